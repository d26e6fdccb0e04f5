"""A `torch.nn.Module` as a model."""

from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from qiskit.circuit.library import real_amplitudes, z_feature_map
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import qverdict as q
from qverdict.errors import InputError
from qverdict.execution.keys import content_key

torch = pytest.importorskip("torch")
pytest.importorskip("skorch")
from torch import nn  # noqa: E402

from qverdict.torch import QuantumLayer, TorchClassifier, TorchRegressor  # noqa: E402

compare = partial(q.compare, cv=2, n_jobs=1, timeout=None, refit=False)
X = np.random.default_rng(0).normal(size=(60, 2))
TWO = np.where(X[:, 0] > 0, "ill", "well")
THREE = np.where(X.max(axis=1) < 0, 2, X.argmax(axis=1))
BRIEF = q.Grid({"max_epochs": [5], "learning_rate": [0.2]})


def brief(name, module):
    return q.Contender(name, module, search=BRIEF, scalings=("standard",))


@qml.qnode(qml.device("default.qubit", wires=1))
def node(inputs, weights):
    qml.RY(inputs[..., 0] + weights, 0)
    return qml.expval(qml.Z(0))


class Own(nn.Module):
    """It has a bare parameter, a frozen one, and running statistics."""

    def __init__(self):
        super().__init__()
        self.norm, self.first = nn.BatchNorm1d(2), nn.Linear(2, 3).requires_grad_(False)
        self.last = nn.Parameter(torch.randn(3))

    def forward(self, rows):
        return self.first(self.norm(rows)) @ self.last


class CallsNode(nn.Linear):
    def forward(self, rows):
        return node(super().forward(rows), 0.0).float()


@pytest.mark.parametrize(
    ("y", "width", "last"),
    [
        *((TWO, 1, last) for last in (nn.Flatten(0), nn.Sigmoid(), nn.LogSigmoid())),
        *((THREE, 3, last) for last in (nn.Softmax(1), nn.LogSoftmax(1))),
        (TWO, 2, nn.Softmax(1)),
    ],
)
def test_each_kind_of_output_gives_the_fit_of_plain_logits(y, width, last):
    fit = partial(TorchClassifier, max_epochs=6, learning_rate=0.2)
    plain, other = fit(nn.Linear(2, width)), fit(nn.Sequential(nn.Linear(2, width), last))
    assert plain.fit(X, y).score(X, y) > 0.85
    np.testing.assert_allclose(other.fit(X, y).predict_proba(X), plain.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("last", [nn.Identity(), nn.Sigmoid(), nn.Tanh(), nn.Softplus()])
def test_a_regression_reaches_its_target_through_any_output(last):
    y, module = 500 - 90 * X[:, 0], nn.Sequential(nn.LazyLinear(1), last).double()
    assert TorchRegressor(module, max_epochs=10, learning_rate=0.2).fit(X, y).score(X, y) > 0.9


def test_earlier_training_has_no_effect_and_the_module_is_untouched():
    first, trained = Own(), Own()
    trained(torch.randn(9, 2) + 5).sum().backward()
    before, state = deepcopy(trained.state_dict()), torch.get_rng_state()
    models = [TorchClassifier(module, max_epochs=2) for module in (first, trained)]
    with pytest.warns(UserWarning, match="frozen"):
        found = [model.fit(X, TWO).predict_proba(X) for model in models]
    np.testing.assert_array_equal(*found)
    torch.testing.assert_close(trained.state_dict(), before, rtol=0, atol=0)
    assert trained.training
    assert torch.equal(state, torch.get_rng_state())
    assert models[0].n_parameters_ == 2 + 2 + 3
    assert content_key(models[0]) == content_key(models[1])


def test_a_key_follows_the_architecture():
    def key(*layers):
        return content_key(TorchClassifier(nn.Sequential(*layers)))

    def layer(reps):
        return QuantumLayer(z_feature_map(2).compose(real_amplitudes(2, reps=reps)))

    others = [nn.Linear(2, 3), nn.Linear(2, 2), nn.Dropout(0.1), nn.Dropout(0.2), nn.Tanh()]
    assert len({key(each) for each in (*others, layer(1), layer(2))}) == 7
    assert key(layer(1)) == key(layer(1))


def test_class_weights_move_the_threshold():
    rare, fit = X[:, 0] > 1, partial(TorchClassifier, nn.Linear(2, 2), max_epochs=10)
    plain, balanced = (fit(class_weight=w).fit(X, rare).predict(X) for w in (None, "balanced"))
    assert balanced[rare].all()
    assert balanced.sum() > plain.sum()


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Linear(5, 3), "cannot take rows of 2 columns"),
        (nn.Linear(2, 2), r"shape \(8, 2\), and 3 classes need \(8, 3\)"),
        (nn.RNN(2, 3), "returns a tuple"),
        (nn.Tanh(), "no parameters to train"),
    ],
)
def test_a_module_that_cannot_work_is_refused(module, message):
    with pytest.raises(InputError, match=message):
        TorchClassifier(module).fit(X, THREE)


def test_a_module_with_a_circuit_is_quantum_and_meets_a_network_of_its_size():
    layer = QuantumLayer(z_feature_map(2, reps=1).compose(real_amplitudes(2, reps=1)))
    once = q.Grid({"max_epochs": [1], "batch_size": [99]})
    modules = {
        "ours": nn.Sequential(layer, nn.Linear(2, 2)),
        "pennylane": qml.qnn.TorchLayer(node, {"weights": 1}),
        "calls": CallsNode(2, 1),
        "plain": nn.Linear(2, 1),
    }
    models = [q.Contender(n, m, search=once, scalings=(None,)) for n, m in modules.items()]
    summary = compare(X, TWO, models).summary
    found = [(model.family, model.n_parameters) for model in summary.models[:4]]
    assert found == [("quantum", 10), ("quantum", 1), ("quantum", 3), ("classical", 3)]
    assert [each.network_parameters for each in summary.same_size] == [9, 3, 3]


def test_a_module_in_a_study_gets_the_task_of_each_data_set():
    entry = {"model": nn.Linear(2, 1), "params": {"max_epochs": 8, "learning_rate": 0.2}}
    data, protocol = [(X, TWO), (X, X[:, 0] + X[:, 1] ** 2 / 9)], {"cv": 2, "timeout": None}
    models = [entry | {"scalings": ["standard"]}]
    scores = q.run_study(data=data, models=models, protocol=protocol, n_jobs=1).tables["scores"]
    assert scores["name"].tolist() == ["Linear"] * 2
    assert (scores["score"] > 0.85).all()


def test_a_module_can_end_a_pipeline():
    pipeline = make_pipeline(PCA(1), module := nn.Linear(1, 1))
    grid = q.Grid({"linear__max_epochs": [8], "linear__learning_rate": [0.2]})
    result = compare(X * [3, 1], 7 * X[:, 0] + X[:, 1], [q.Contender("net", pipeline, search=grid)])
    assert result.table["score"][0] > 0.9
    assert result.table["n_parameters"][0] == 2
    assert pipeline[-1] is module


def test_the_best_module_predicts_a_table_with_a_rare_category():
    table = pd.DataFrame({"x": X[:, 0], "ward": ["a", "b"] * 29 + ["a", "c"]})
    result = compare(table, TWO, [brief("net", nn.Linear(4, 2))], refit=True)
    assert result.best("classical").score(table, TWO) > 0.85


def test_a_fitted_skorch_network_does_not_remember_the_test_rows():
    from skorch import NeuralNetClassifier

    rng = np.random.default_rng(0)
    rows, noise = rng.normal(size=(60, 100)).astype(np.float32), np.arange(60) % 2
    settings = {"criterion": nn.CrossEntropyLoss, "train_split": None, "verbose": 0}
    net = NeuralNetClassifier(nn.Linear(100, 2), lr=1.0, max_epochs=20, **settings).fit(rows, noise)
    net.set_params(max_epochs=1, lr=1e-3)
    assert compare(rows, noise, [net]).summary.models[0].score < 0.7
    assert net.score(rows, noise) == 1


def test_layers_that_the_module_does_not_register_are_refused():
    module = nn.Linear(2, 2)
    module.more = [nn.Linear(2, 2)]
    with pytest.raises(InputError, match="ModuleList"):
        TorchClassifier(module, max_epochs=1).fit(X, TWO)
