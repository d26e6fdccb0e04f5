"""A model's side follows from what it holds and what it really runs."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from qiskit.circuit.library import real_amplitudes, z_feature_map
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator
from qiskit_machine_learning.algorithms import QSVC, VQC
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qverdict
from qverdict import Contender, QuantumKernel

compare = partial(qverdict.compare, repeats=1, folds=2, n_jobs=1, timeout=None, refit=False)
X = np.random.default_rng(0).normal(size=(40, 2))
y = X[:, 0] > 0
MAP = z_feature_map(2, reps=1)


class Features(ClassifierMixin, BaseEstimator):
    """A logistic regression, after a call of `effect`."""

    def __init__(self, effect=None, part=None):
        self.effect = effect
        self.part = part

    def fit(self, X, y):
        self.effect()
        self.model_ = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def pennylane():
    qml.QNode(lambda: qml.expval(qml.Z(0)), qml.device("default.qubit"))()


def statevector():
    Statevector(MAP.assign_parameters([0, 1]))


def primitive():
    StatevectorEstimator().run([(MAP, "ZZ", [0, 1])]).result()


def aer():
    AerSimulator().run(MAP.assign_parameters([0, 1]).measure_all(inplace=False), shots=1).result()


def our_kernel():
    QuantumKernel()(X[:2])


def in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(statevector).result()


def only_names_a_library(quantum=False):
    return qml.kernels.kernel_matrix(X, X, None) if quantum else qml.numpy.ones(2)


def only_builds_a_circuit():
    real_amplitudes(2)


@cache
def cached():
    statevector()


KNOWN = {}


def remembered():
    if not KNOWN:
        KNOWN["state"] = statevector()


def row_of(model, **options):
    return compare(X, y, [("mine", model)], **options).summary.models[0]


def test_known_libraries_have_the_side_of_their_parts():
    sampled = FidelityStatevectorKernel(feature_map=MAP, shots=9)
    quantum = [
        SVC(kernel=QuantumKernel()),
        type("QSVC", (SVC,), {"__module__": "squlearn.kernel.qsvc"})(),
        VQC(feature_map=MAP, ansatz=real_amplitudes(2)),
        QSVC(quantum_kernel=sampled),
        make_pipeline(StandardScaler(), SVC(kernel=sampled.evaluate)),
    ]
    contenders = [Contender("m", model) for model in [*quantum, make_pipeline(GaussianNB())]]
    assert [c.family for c in contenders] == ["quantum"] * len(quantum) + ["classical"]
    assert not any(c.watched for c in contenders)


@pytest.mark.parametrize(
    "effect", [pennylane, statevector, primitive, aer, our_kernel, in_a_thread]
)
def test_a_model_that_runs_a_circuit_is_quantum(effect):
    assert row_of(Features(effect)).family == "quantum"


def test_a_model_that_only_names_a_library_is_classical():
    row = row_of(Features(only_names_a_library))
    assert (row.family, row.failure) == ("classical", None)


@pytest.mark.parametrize(
    "model", [Features(only_builds_a_circuit), Features(only_names_a_library, part=MAP)]
)
def test_an_unclear_side_is_asked_for(model):
    result = compare(X, y, [("mine", model), "logistic"])
    assert "family='quantum'" in result.summary.models[0].failure
    assert compare(X, y, [Contender("mine", model, "quantum")]).summary.models[0].score > 0.8


@pytest.mark.parametrize("effect", [cached, remembered])
def test_a_warm_cache_does_not_make_a_model_classical(effect):
    effect()
    result = compare(X, y, [("mine", Features(effect)), "logistic"])
    assert "from a cache" in result.summary.models[0].failure


def test_the_side_that_was_seen_decides_the_verdict_in_workers_too():
    result = compare(X, y, [("mine", Features(our_kernel)), "logistic"], n_jobs=2, timeout=60)
    assert list(result.summary.champions["quantum"]) == ["mine"]


def test_only_a_model_that_turns_out_quantum_is_set_aside_under_shots():
    models = {"runs": Features(statevector), "plain": Features(only_names_a_library)}
    members = compare(X, y, models, backend="shots:10").summary.findings.members
    assert (members["quantum"], members["classical"]) == ([], ["plain"])


def test_a_network_around_a_quantum_layer_is_quantum():
    torch = pytest.importorskip("torch")
    from qverdict.torch import QuantumLayer

    def network():
        layer = QuantumLayer(MAP.compose(real_amplitudes(2, reps=1)))
        torch.nn.Sequential(layer)(torch.zeros(1, 2))

    assert row_of(Features(network)).family == "quantum"


class Forecaster(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        statevector()
        self.model_ = Ridge().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def test_a_forecast_watches_its_models_too():
    steps = np.random.default_rng(0).normal(size=80)
    series = pd.Series(50 + steps.cumsum(), pd.date_range("2020-01-01", periods=80))
    models = [("mine", Forecaster()), "naive"]
    result = qverdict.forecast(series, models=models, horizon=2, n_jobs=1, timeout=None)
    assert [model.family for model in result.summary.models] == ["quantum", "classical"]
