import numpy as np
import pytest

from qverdict import CVQNNRegressor, QBMLPRegressor
from qverdict.errors import ReductionWarning, TooLargeError, TruncationWarning
from qverdict.fock import simulate
from qverdict.fock.gates import GATES
from qverdict.models.inspired import qubit_neurons as neurons
from qverdict.training.training_set import TrainingSet

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def central_differences(loss, point, step=1e-6):
    return [(loss(point + s) - loss(point - s)) / (2 * step) for s in step * np.eye(len(point))]


def test_the_qbmlp_gives_an_independently_computed_output_and_gradient():
    weights = np.array(
        [
            [0.1, 0.2, 0.3, 0.7, 0.1],
            [-0.4, 0.5, -0.6, -0.8, -0.2],
            [2.5, 2.8, 1.9, 0.9, 0.3],
            [0.3, -0.5, 0.8, -0.4, 0.6],
        ]
    ).ravel()
    sizes, gradient = np.array([3, 3, 1]), np.empty(20)
    units = neurons.workspace(sizes, np.array([[0.2, 0.5, 0.8]]))
    assert neurons.forward(weights, sizes, units)[0] ** 2 == pytest.approx(0.087062774, abs=1e-9)
    neurons.loss_and_gradient(weights, sizes, units, np.array([0.5]), np.ones(1), gradient)
    last = [-0.026767840, -0.101331050, -0.101889464, -0.002847973, 0.260251346]
    np.testing.assert_allclose(gradient[15:], last, atol=1e-9)
    np.testing.assert_allclose(
        gradient[3:15:5], [-0.013824021, 0.009370787, 0.022699055], atol=1e-9
    )


@pytest.mark.parametrize("sizes", [[2, 1], [3, 3, 1], [4, 5, 2, 3, 1]])
def test_qbmlp_gradients_equal_finite_differences(sizes, rng):
    sizes = np.array(sizes)
    units, (targets, shares) = (
        neurons.workspace(sizes, rng.random((11, sizes[0]))),
        rng.random((2, 11)),
    )
    point, gradient = rng.uniform(-2, 2, (2, neurons.n_weights(sizes)))

    def loss(weights):
        return neurons.loss_and_gradient(weights, sizes, units, targets, shares, gradient)

    expected = central_differences(loss, point)
    loss(point)
    np.testing.assert_allclose(gradient, expected, atol=1e-6)


def test_the_papers_qbmlp_takes_all_its_steps(rng):
    X = rng.random((100, 3))
    model = QBMLPRegressor((3,), optimizer="gd", learning_rate=0.001, max_iter=15_000, headroom=0)
    model.fit(X, X.sum(axis=1))
    assert (len(model.weights_), model.n_iter_) == (20, 15_000)
    assert model.score(X, X.sum(axis=1)) > 0.95


@pytest.mark.parametrize(("layer", "n_layers"), [("standard", 1), ("light", 2)])
def test_cvqnn_gradients_equal_finite_differences(layer, n_layers, rng):
    X, y = rng.normal(size=(7, 3)), rng.normal(size=7)
    model = CVQNNRegressor(n_layers=n_layers, layer=layer, max_iter=1).fit(X, y)
    loss = model._objective(TrainingSet(X / 3, y, rng.random(7), np.empty(0), np.empty(0)))
    point = rng.normal(0, 0.2, len(model.weights_))
    expected = central_differences(lambda weights: loss(weights)[0], point)
    np.testing.assert_allclose(loss(point)[1](), expected, atol=1e-6)


def test_the_default_cvqnn_predicts_what_an_untruncated_state_gives(rng):
    X = rng.normal(size=(60, 2))
    model = CVQNNRegressor().fit(X, np.sin(2 * X[:, 0]) + X[:, 1])
    far, values = np.array([[4.0, -4.5]]), iter(model.weights_)
    gates = [
        {"name": "displacement", "modes": [mode], "params": {"r": r, "phi": 0}}
        for mode, r in enumerate(model.encoding_(far)[0])
    ] + [
        {"name": name, "modes": modes, "params": {p: next(values) for p in GATES[name].parameters}}
        for name, modes in model.network_.steps
    ]
    assert model.predict(far)[0] == pytest.approx(model._output(simulate(gates, 2).x[0]), abs=1e-3)
    assert model.trace_ > 1 - 1e-6


def test_an_outlier_does_not_drive_the_cutoff_up_without_end(rng):
    X, y = rng.normal(0, 0.1, (60, 3)), rng.normal(0, 0.1, 60)
    X[:3], y[:3] = [[9, 9, 9], [9, -9, 9], [-9, 9, 0]], [9, -9, 5]
    model = CVQNNRegressor().fit(X, y)
    assert model.cutoff_ <= 13
    assert np.isfinite(model.predict(100 * X)).all()


def test_a_cutoff_that_is_too_low_or_too_high_is_named(rng):
    X = rng.random((20, 3))
    with pytest.warns(TruncationWarning, match="cutoff 3"):
        model = CVQNNRegressor(cutoff=3, scaling="minmax", max_iter=2).fit(X, X[:, 0])
    assert model.trace_ < 0.95
    assert len(model.weights_) == 33 + 2
    with pytest.raises(TooLargeError, match="12 modes"):
        CVQNNRegressor(12).fit(X, X[:, 0])


def test_reducing_features_keeps_the_one_that_matters(rng):
    X = rng.normal(size=(700, 8))
    with pytest.warns(ReductionWarning):
        model = CVQNNRegressor(layer="light").fit(X, 5 * X[:, 7])
    assert model.score(X, 5 * X[:, 7]) > 0.95
