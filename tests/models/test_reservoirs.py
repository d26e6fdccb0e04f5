from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import SparsePauliOp, Statevector
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import qverdict as q
from qverdict.backends import Shots
from qverdict.errors import InputError
from qverdict.models.features.echo_state import EchoStateNetwork
from qverdict.models.features.reservoir import QuantumReservoir
from qverdict.models.features.windows import Windows

BOTH = pytest.mark.parametrize("kind", [QuantumReservoir, EchoStateNetwork])


def last_windows(X, width, count):
    padded = np.pad(0.4 * (X - X.mean()) / X.std(), ((0, 0), (width, 0)))
    return np.lib.stride_tricks.sliding_window_view(padded, width, axis=1)[:, -count:]


def by_qiskit(circuit, window):
    state, n = Statevector(circuit.assign_parameters(window)), circuit.num_qubits
    places = [*combinations(range(n), 1), *combinations(range(n), 2)]
    strings = [(letter * len(qubits), qubits, 1) for letter in "XYZ" for qubits in places]
    return [state.expectation_value(SparsePauliOp.from_sparse_list([s], n)).real for s in strings]


def test_the_features_equal_qiskits(rng):
    X = rng.normal(3, 2, (2, 10))
    reservoir = QuantumReservoir().fit(X)
    circuit = reservoir.circuit_.circuit
    expected = [[by_qiskit(circuit, each) for each in row] for row in last_windows(X, 8, 5)]
    np.testing.assert_allclose(reservoir.transform(X), np.reshape(expected, (2, -1)), atol=1e-12)


def test_a_users_circuit_takes_consecutive_steps(rng):
    X, circuit = rng.normal(size=(2, 6)), zz_feature_map(3)
    expected = [[by_qiskit(circuit, each) for each in row] for row in last_windows(X, 3, 6)]
    for reservoir in QuantumReservoir(circuit), QuantumReservoir(zz_feature_map, window=3):
        found = reservoir.fit_transform(X)
        np.testing.assert_allclose(found, np.reshape(expected, (2, -1)), atol=1e-12)


def test_inputs_stay_within_the_domain_of_a_users_circuit(rng):
    circuit, x = QuantumCircuit(1), ParameterVector("x", 1)
    circuit.ry(x[0].arccos(), 0)
    found = QuantumReservoir(circuit, input_scale=3).fit_transform(rng.normal(size=(9, 4)))
    assert np.isfinite(found).all()


def test_the_echo_state_network_follows_its_recurrence(rng):
    X = rng.normal(size=(2, 10))
    esn = EchoStateNetwork(7).fit(X)

    def step(state, value):
        return np.tanh(esn.recurrent_ @ state + esn.gains_ * value + esn.biases_)

    expected = [[reduce(step, each, np.zeros(7)) for each in row] for row in last_windows(X, 8, 5)]
    np.testing.assert_allclose(esn.transform(X), np.reshape(expected, (2, -1)), atol=1e-12)
    assert abs(np.linalg.eigvals(esn.recurrent_)).max() == pytest.approx(0.9)


@pytest.mark.parametrize("shape", [(1,), (12,), (13,), (96,), (2, 30), (11, 5)])
def test_the_twins_have_as_many_features_and_variants(shape, rng):
    X, twins = rng.normal(size=(3, *shape)), (QuantumReservoir(), EchoStateNetwork())
    assert twins[0].fit_transform(X).shape == twins[1].fit_transform(X).shape
    assert twins[0].variants() == twins[1].variants()


@pytest.mark.parametrize("n_steps", [1, 7, 12, 13, 40, 97, 1000])
@pytest.mark.parametrize("width", [2, 8])
def test_every_step_reaches_a_window(n_steps, width, rng):
    windows = Windows((1, n_steps), width, np.array([False]), np.zeros(1), np.eye(1))
    assert windows.cut(np.eye(n_steps)).any(axis=(1, 2)).all()


@BOTH
def test_a_row_does_not_depend_on_the_rows_beside_it(kind, rng):
    X = rng.normal(size=(6, 2, 40))
    model = kind().fit(X[:4])
    np.testing.assert_allclose(model.transform(X[5:]), model.transform(X)[5:], atol=1e-12)
    np.testing.assert_allclose(kind().fit(9 * X[:4] + 2).transform(9 * X + 2), model.transform(X))


@BOTH
def test_it_learns_the_henon_map_and_survives_a_model_file(kind, tmp_path):
    values = [0.0, 0.0]
    for _ in range(400):
        values.append(1 - 1.4 * values[-1] ** 2 + 0.3 * values[-2])
    rows = pd.DataFrame(np.lib.stride_tricks.sliding_window_view(values, 11))
    X, y = rows.iloc[:, :-1], rows.iloc[:, -1]
    model = make_pipeline(kind(), Ridge(1e-6)).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.99 > 0.5 > Ridge().fit(X, y).score(X, y)
    q.save(model, tmp_path / "model.qv")
    np.testing.assert_allclose(q.load(tmp_path / "model.qv").predict(X), model.predict(X))


@BOTH
def test_a_skewed_channel_that_is_never_negative_is_read_as_its_root(kind, rng):
    X = rng.uniform(0, 1, (20, 2, 10)) - [[0], [0.3]]
    squared = np.stack([X[:, 0] ** 2, X[:, 1]], axis=1)
    np.testing.assert_allclose(kind().fit_transform(squared), kind().fit_transform(X), atol=1e-12)


def test_shots_scatter_around_the_exact_values_on_the_qubits_that_fit(rng):
    X = rng.normal(size=(3, 10))
    sampled = QuantumReservoir(backend=Shots(10_000, max_qubits=3)).fit_transform(X)
    assert 0 < abs(sampled - QuantumReservoir(n_qubits=3).fit_transform(X)).max() < 0.05


@BOTH
def test_bad_input_is_refused(kind):
    with pytest.raises(InputError, match="have 4 steps, and these have 2 channels of 4 steps"):
        kind().fit(np.eye(4)).transform(np.ones((3, 2, 4)))
    with pytest.raises(InputError, match="one series in each row"):
        kind().fit(np.arange(9.0))
    with pytest.raises(InputError, match="window must be"):
        kind(window=0).fit(np.eye(4))
