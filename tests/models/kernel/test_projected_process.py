import numpy as np
import pytest
from qiskit.quantum_info import Pauli, Statevector
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

import qverdict as q
from qverdict.export import exported
from qverdict.models.classical.gaussian_process import LengthScaleGPRegressor
from qverdict.models.kernel.projected_process import ProjectedGPRegressor

KERNELS = {"rbf": RBF(0.5**0.5), "matern": Matern(1, nu=1.5), "exponential": Matern(2, nu=0.5)}


@pytest.fixture
def table(rng):
    X = rng.normal(size=(80, 3))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=80)


def bloch_vectors(circuit, row):
    state = Statevector(circuit.assign_parameters(row))
    return [state.expectation_value(Pauli(p), [k]).real for k in range(3) for p in "XYZ"]


@pytest.mark.parametrize("outer", KERNELS)
def test_it_is_scikit_learns_process_on_qiskits_bloch_vectors(table, outer):
    (X, y), new = table, table[0][:10] + 0.3
    classical = LengthScaleGPRegressor(outer).fit(X, y)
    model = ProjectedGPRegressor(outer_kernel=outer, sharpness=1.0, scaling=None).fit(X, y)
    circuit, factors = model.kernel_.circuit(3).circuit, classical.weights_
    seen, unseen = (
        np.array([bloch_vectors(circuit, row) for row in rows * factors * model.kernel_.bandwidth])
        for rows in (X, new)
    )
    stretch = np.sqrt((factors**2).sum() / seen.var(axis=0).sum())
    peer = GaussianProcessRegressor(KERNELS[outer], alpha=classical.noise_, optimizer=None)
    expected = peer.fit(seen * stretch, y - y.mean()).predict(unseen * stretch) + y.mean()
    np.testing.assert_allclose(model.predict(new), expected, atol=1e-6)


def test_only_the_circuit_sets_it_apart_from_the_classical_process(table):
    classical = LengthScaleGPRegressor().fit(*table).predict(table[0])
    flat, bent = (
        ProjectedGPRegressor(entanglement="none", sharpness=s, scaling=None).fit(*table)
        for s in (1e-6, 25.0)
    )
    assert abs(flat.predict(table[0]) - classical).max() < 1e-3
    assert abs(bent.predict(table[0]) - classical).max() > 0.05


def test_a_skewed_target_does_not_cost_the_quantum_side_its_score(rng):
    # The noise has a median far below its mean, which a support vector regressor aims near.
    X = rng.normal(size=(400, 2))
    y = X[:, 0] + 4 * (rng.random(400) < 0.25)
    models = ["projected-qsvr", "projected-qgpr", "gaussian-process"]
    result = q.compare(X, y, models, repeats=1, refit=False, n_jobs=1, timeout=None)
    scores = result.table.set_index("name")["score"]
    assert scores["projected-qsvr"] < scores["gaussian-process"] - 0.05
    assert abs(result.summary.difference.estimate) < 0.02


def test_it_is_saved_exported_and_moved_to_another_back_end(table, tmp_path):
    model = ProjectedGPRegressor(sharpness=1.0, backend="shots:200").fit(*table)
    q.save(model, tmp_path / "m.qv")
    loaded = q.load(tmp_path / "m.qv")
    np.testing.assert_allclose(loaded.predict(table[0]), model.predict(table[0]))
    assert loaded.set_params(backend="exact").score(*table) > 0.5
    assert "observables" in exported(loaded, "qasm")
