"""Comparisons on quantum states."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.circuit.library import real_amplitudes
from qiskit.quantum_info import Statevector
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

from qverdict import Contender, Grid, PauliExpectations, compare, load
from qverdict.cli import app
from qverdict.comparison.intake import make_problem
from qverdict.datasets import read_table
from qverdict.datasets.spin_chains import ising_states
from qverdict.errors import InputError
from qverdict.models.circuit_model import CircuitModel

HERE = {"n_jobs": 1, "timeout": None, "cv": 3}
FIELDS = np.linspace(0.1, 1.9, 60)
# A phase gate on qubit 0 makes the amplitudes complex.
X, y = ising_states(3, FIELDS) * np.tile([1, 1j], 4), FIELDS > 1


class Spy(ClassifierMixin, BaseEstimator):
    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.seen.append(np.asarray(X))
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[np.arange(len(X)) % 2]


def rows_seen(model, **options):
    Spy.seen.clear()
    compare(X, y, [model, "majority"], **HERE, refit=False, **options)
    return Spy.seen


@pytest.mark.parametrize("family", ["classical", "quantum-inspired"])
@pytest.mark.parametrize(
    "spy", [Spy(), make_pipeline(Spy()), make_pipeline(PauliExpectations(None), Spy())]
)
def test_a_users_classical_model_gets_one_set_of_measurements_and_nothing_else(spy, family):
    model = Contender("spy", spy, family, Grid(), ("standard",))
    seen = np.vstack(rows_seen(model, state_copies=30, random_state=5))
    expected = PauliExpectations(30, measurement_seed=5).fit_transform(X)
    np.testing.assert_array_equal(np.unique(seen, axis=0), np.unique(expected, axis=0))


def test_a_users_quantum_model_gets_the_states():
    for states in rows_seen(Contender("spy", Spy(), "quantum")):
        np.testing.assert_allclose(abs(states.conj() @ X.T).max(axis=1), 1, atol=1e-8)


@pytest.mark.parametrize("option", [{"select": 2}, {"positive_control": True}])
def test_steps_that_would_read_amplitudes_are_refused(option):
    with pytest.raises(InputError, match="no classical step may see"):
        compare(X, y, **HERE, **option)


def test_a_win_from_too_few_copies_says_so():
    result = compare(X, y, ["qsvm", "shadow-svm"], state_copies=1, **HERE | {"cv": 5})
    assert result.verdict == "quantum_better"
    assert "from the limit on copies" in result.sentence
    assert "measured 1 copy of each state" in result.sentence
    assert result.summary.findings.matches(0.02).keys() == {"copies"}
    assert not result.summary.findings.circuits
    assert result.summary.diagnostics is None


def test_a_users_ansatz_is_saved_and_its_network_gets_the_measurements(tmp_path):
    own = Contender("own", LogisticRegression(), search=Grid({"C": [1, 100]}))
    result = compare(X, y, [real_amplitudes(3, reps=1), own], out=tmp_path, **HERE)
    assert result.summary.same_size[0].layer_sizes[0] == 3 * 3 + 3 * 9
    assert "10,000 copies of each state" in " ".join(result.notes)
    new = [Statevector(-state) for state in X[[0, -1]]]
    for name in ("circuit", "own"):
        assert load(tmp_path / f"models/{name}.qv").predict(new).tolist() == [False, True]


def test_no_score_of_a_regression_on_shots_depends_on_global_phases(rng):
    models, options = "qsvr,projected-qsvr,shadow-svm,ridge", {"backend": "shots:1024"}
    first, second = (
        compare(states, FIELDS, models, refit=False, **options, **HERE).table["score"]
        for states in (X, X * np.exp(1j * rng.uniform(0, 7, (60, 1))))
    )
    assert first.equals(second)
    assert first.min() > 0.5


def test_a_sweep_stays_shuffled_and_states_that_differ_by_a_phase_are_copies():
    assert not make_problem(X, y).safeguards
    copies = make_problem(np.vstack([X, np.exp(1j) * X]), np.tile(y, 2)).copies
    assert (copies[:60] == copies[60:]).all()
    assert len(set(copies)) == 60


def test_the_command_writes_states_that_a_saved_model_predicts(tmp_path, monkeypatch):
    def command(line):
        done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    monkeypatch.chdir(tmp_path)
    Path("mine.qasm").write_text(qasm3.dumps(real_amplitudes(3, reps=1)))
    new = ising_states(3, [0.1, 1.9])
    np.save("complex.npy", 1j * new)
    np.save("real.npy", new)
    for name, reading in (("a.npz", {}), ("a.csv", {"target": "phase", "kind": "states"})):
        command(f"data ising-chain --set qubits=3 --set rows=30 --out {name}")
        own = CircuitModel("mine.qasm", observables=["IZZ"])
        compare(read_table(name, **reading), models=[own, "knn"], out=name[2:], **HERE)
        for file in ("complex.npy", "real.npy"):
            lines = command(f"predict {name[2:]}/models/mine.qv {file}").split()
            assert lines[1:] == ["1,ferromagnetic", "2,paramagnetic"]
