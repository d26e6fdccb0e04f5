"""A report says what was run, and nothing else."""

import hashlib
import html

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from typer.testing import CliRunner

import qverdict
from qverdict.cli import app

QUICK = {"folds": 2, "repeats": 1, "n_jobs": 1, "timeout": None, "refit": False}
IRIS = load_iris(return_X_y=True)


def methods(result):
    return html.unescape(result.to_html().split("<h2>Methods</h2>")[1])


def checks(result):
    return {check["name"]: check["status"] for check in result.to_dict()["checks"]}


def test_no_circuit_or_interval_is_claimed_where_there_was_none():
    result = qverdict.compare(*IRIS, "logistic", **QUICK)
    assert not [word for word in ("circuit", "interval", "PCA") if word in methods(result)]
    assert "No verdict" in result.to_html()
    assert checks(result).keys() == {"Leakage", "Baselines"}


def test_reductions_are_stated():
    narrow = qverdict.QuantumSVC(max_qubits=2)
    result = qverdict.compare(*IRIS, [("narrow", narrow), "logistic"], **QUICK)
    text = methods(result)
    assert "For narrow, the features were reduced to 2 principal components (PCA)" in text
    assert "in simulation" in text
    assert "95% interval" in text
    assert checks(result)["Baselines"] == "attention"
    assert checks(result)["Noise and device time"] == "not run"


def test_a_search_on_a_sample_is_stated(rng):
    X = rng.normal(size=(6_000, 2))
    result = qverdict.compare(X, X[:, 0] > 0, "logistic", **QUICK)
    assert "Settings were searched on a stratified sample of" in methods(result)


def test_noise_that_hurts_is_a_finding():
    models = [("one shot", qverdict.QuantumSVC(bandwidth=0.2, C=1000)), "logistic"]
    result = qverdict.compare(*IRIS, models, backend="exact,shots:1", **QUICK | {"folds": 5})
    (found,) = (c for c in result.to_dict()["checks"] if c["name"].startswith("Noise"))
    assert found["status"] == "attention"
    assert "On shots:1, the lead of one shot over itself on exact is -0." in found["findings"][0]


def test_a_forecast_names_its_rows_covariates_and_file(tmp_path, rng):
    days = pd.date_range("2024-01-01", periods=70)
    table = pd.DataFrame({"date": [*days, *days], "store": np.repeat(["Bergen", "Oslo"], 70)})
    table[["price", "sales"]] = rng.normal(10, 1, (140, 2))
    table.to_csv(path := tmp_path / "stores.csv", index=False)
    options = "--target sales --where store=Bergen --covariate price --models naive,ridge --jobs 1"
    done = CliRunner().invoke(
        app, ["forecast", str(path), *options.split(), "--out", str(tmp_path / "out")]
    )
    assert "store = Bergen" in done.stdout
    text = methods(qverdict.load_results(tmp_path / "out"))
    assert "(store = Bergen)" in text
    assert "the past of price" in text
    assert hashlib.sha256(path.read_bytes()).hexdigest() in text


@pytest.mark.parametrize("is_broken", [False, True])
def test_a_study_shows_every_cell_with_its_notes(is_broken):
    fixed = {"bandwidth": -1.0 if is_broken else 0.2, "C": 1.0, "entanglement": "none"}
    result = qverdict.run_study(
        data=["iris"],
        models=[
            {"model": "qsvm", "params": fixed, "tune": False},
            {"model": "knn", "tune": False, "scalings": ["none"]},
        ],
        seeds=list(range(2 if is_broken else 62)),
        protocol={"folds": 2, "repeats": 1, "metric": "accuracy"},
        n_jobs=1,
    )
    assert "accuracy" in methods(result)
    if is_broken:
        assert "cannot tell" not in result.sentence
        assert set(result.tables["verdicts"]["verdict"]) == {"no verdict"}
        assert result.tables["notes"]["note"].str.contains("bandwidth must be").sum() == 2
        return
    labels = [
        label.get_text()
        for name in result.figures
        if name.startswith("differences")
        for label in result.figures[name].axes[0].get_yticklabels()
    ]
    assert labels == [f"seed {seed}" for seed in range(62)]
