import logging
import re

import numpy as np
import pytest
from qiskit.circuit.library import efficient_su2, zz_feature_map
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from qverdict import QuantumKernel, QuantumSVC, VariationalClassifier, compare, memory
from qverdict.backends import Exact
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.comparison import duration
from qverdict.engine import demand
from qverdict.errors import TooLargeError
from qverdict.execution.runner import Execution
from qverdict.phrases import rough_duration

GIB = 2**30


@pytest.fixture(autouse=True)
def known_machine(monkeypatch):
    monkeypatch.setattr(demand, "seconds_per_unit", lambda: 2e-10)


def table(n_rows, n_columns):
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    return X, X[:, 0] + X[:, 1] > 0


def wide(n_qubits):
    return zz_feature_map(n_qubits, entanglement="full")


@pytest.mark.parametrize(
    "model",
    [
        QuantumSVC(wide(22)),
        QuantumSVC(entanglement="full", max_qubits=22),
        QuantumSVC(wide(22), kernel="projected"),
        make_pipeline(StandardScaler(), QuantumSVC(wide(22))),
        SVC(kernel=QuantumKernel(wide(22))),
        CalibratedClassifierCV(QuantumSVC(wide(22))),
        VariationalClassifier(wide(22), efficient_su2(22, entanglement="full")),
    ],
)
def test_a_model_that_cannot_finish_is_refused_before_any_folder_is_made(model, tmp_path):
    with pytest.raises(
        TooLargeError, match=r"'mine' would take roughly .* use \d+ fewer.*timeout="
    ):
        compare(*table(400, 22), {"mine": model}, out=tmp_path / "out", timeout=60, n_jobs=1)
    assert not (tmp_path / "out").exists()


def test_the_remedies_would_fit(monkeypatch):
    class Accepted(Exception):
        pass

    def accept(*_):
        raise Accepted

    def attempt(n_rows=400, n_qubits=20, timeout=60):
        compare(*table(n_rows, n_qubits), [QuantumSVC(wide(n_qubits))], timeout=timeout, n_jobs=1)

    monkeypatch.setattr(Execution, "start", accept)
    with pytest.raises(TooLargeError) as refusal:
        attempt()
    pattern = r"use (\d+) fewer.*at most (\d+) of.*timeout=(\d+)"
    fewer, n_rows, timeout = map(int, re.search(pattern, str(refusal.value)).groups())
    for remedy in ({"n_qubits": 20 - fewer}, {"n_rows": n_rows}, {"timeout": timeout}):
        with pytest.raises(Accepted):
            attempt(**remedy)


def test_only_the_trials_that_are_missing_are_announced(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(duration, "_LONG_SECONDS", 0)
    options = {"out": tmp_path, "repeats": 1, "refit": False, "n_jobs": 1, "timeout": None}
    with caplog.at_level(logging.WARNING, "qverdict"):
        for models in ("logistic", "logistic", "logistic,knn"):
            compare(*table(40, 2), models, **options)
    assert [re.findall(r"(\d+) trials.*'(\w+)'", text) for text in caplog.messages] == [
        [("5", "logistic")],
        [("5", "knn")],
    ]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0.2, "1 second"),
        (94, "90 seconds"),
        (1400, "20 minutes"),
        (2e4, "6 hours"),
        (3e5, "3 days"),
    ],
)
def test_an_estimate_has_one_digit(seconds, text):
    assert rough_duration(seconds) == f"roughly {text}"


@pytest.mark.parametrize(("n_workers", "n_qubits"), [(1, 28), (2, 27), (64, 24)])
def test_the_default_budget_follows_the_machine_and_its_workers(n_workers, n_qubits, monkeypatch):
    monkeypatch.setattr(memory, "usable_memory", lambda: 12 * GIB)
    token = memory.N_WORKERS.set(n_workers)
    try:
        Exact().check_fits(ParametricCircuit(wide(n_qubits)), "overlaps")
        with pytest.raises(TooLargeError, match=f"reach {n_qubits} qubits"):
            Exact().check_fits(ParametricCircuit(wide(n_qubits + 1)), "overlaps")
    finally:
        memory.N_WORKERS.reset(token)


def test_a_containers_limit_counts(monkeypatch, tmp_path):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(memory, "_CONTAINER_LIMIT", limit)
    whole = memory.usable_memory.__wrapped__()
    for text, expected in (("max\n", whole), (f"{GIB}\n", GIB // 2)):
        limit.write_text(text)
        assert memory.usable_memory.__wrapped__() == expected


def test_a_circuit_too_wide_for_memory_fails_with_that_reason():
    models = {"mine": QuantumSVC(wide(16), backend=Exact(memory=2**20)), "knn": "knn"}
    result = compare(*table(30, 16), models, repeats=1, refit=False, n_jobs=1, timeout=None)
    assert "too wide to simulate" in result.summary.models[0].failure
