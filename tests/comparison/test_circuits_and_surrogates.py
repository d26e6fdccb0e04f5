import json

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.circuit.library import real_amplitudes, z_feature_map, zz_feature_map
from typer.testing import CliRunner

import qverdict as q
from qverdict.backends import Exact
from qverdict.cli import app
from qverdict.comparison.lineup import lineup
from qverdict.datasets import load_builtin
from qverdict.models.classical.fourier import FourierKernel
from qverdict.models.registry import CLASSIFIERS

QUICK = {"folds": 4, "repeats": 2, "n_jobs": 1, "timeout": None, "refit": False}


def test_all_and_default():
    every, usual, more = (
        [model.name for model in lineup(models, CLASSIFIERS, [Exact()], 4)]
        for models in ("all", None, "default,qcnn,qsvm")
    )
    assert every == [model.name for model in CLASSIFIERS]
    assert set(more) - set(usual) == {"qcnn"}


def run(tmp_path, circuit, *more):
    (tmp_path / "mine.qasm").write_text(qasm3.dumps(circuit))
    line = ["compare", "iris", "--models", "logistic", "--circuit", str(tmp_path / "mine.qasm")]
    line += ["--folds", "3", "--repeats", "1", "--json", "--out", str(tmp_path / "out"), *more]
    return json.loads(CliRunner().invoke(app, line, catch_exceptions=False).stdout)


def test_a_circuit_file_joins_the_models_and_an_edit_is_seen(tmp_path):
    first, second = (run(tmp_path, each) for each in (zz_feature_map(4), z_feature_map(4)))
    assert [(m["name"], m["family"]) for m in first["models"]] == [
        ("logistic", "classical"),
        ("mine", "quantum"),
    ]
    assert first["trials"]["mine"] != second["trials"]["mine"]
    (tmp_path / "mine.qasm").unlink()
    assert len(q.load(tmp_path / "out/models/mine.qv").predict(load_builtin("iris").X)) == 150


@pytest.mark.parametrize(
    ("more", "words"),
    [(["--observable", "IIZZ"], "variational"), (["--circuit-as", "kernel"], "alignment")],
)
def test_a_circuit_with_weights(more, words, tmp_path):
    # As many parameters as iris has features, of which two are named as weights.
    found = run(
        tmp_path,
        z_feature_map(2).compose(real_amplitudes(2, reps=0)),
        *[m[-2:] if m == "IIZZ" else m for m in more],
    )
    (note,) = [note for note in found["notes"] if "Its circuit has" in note]
    assert "2 inputs (x) and 2 weights (θ)" in note
    assert words in note
    assert found["models"][1]["failure"] is None


def test_the_fourier_kernel_is_that_of_its_gates_without_entanglement(rng):
    X = rng.normal(size=(6, 3))
    expected = q.QuantumKernel("angle", reps=1)(X[:, [0, 1, 1, 2]])
    np.testing.assert_allclose(FourierKernel((1, 2, 1))(X, X), expected, atol=1e-12)


@pytest.mark.parametrize("model", ["vqc", q.QuantumSVC("angle", reps=1, bandwidth=1.0)])
def test_a_surrogate_matches_a_winner_that_needs_only_its_frequencies(model, rng):
    X = rng.uniform(-2, 2, (400, 2))
    X = X[abs(np.hypot(*X.T) - 1.5) > 0.15]
    result = q.compare(X, np.hypot(*X.T) < 1.5, [model, "logistic"], **QUICK)
    assert result.verdict == "quantum_better"
    assert [note for note in result.notes if "frequencies matches it" in note]


def test_a_surrogate_does_not_match_on_engineered_data():
    result = q.compare(load_builtin("engineered"), models="qsvm,rbf-svm", **QUICK)
    assert result.summary.over_surrogate.low > 0
