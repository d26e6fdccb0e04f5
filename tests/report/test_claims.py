"""A sentence or a check claims no more than was run."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qverdict
from qverdict.datasets.tables.table import Table
from qverdict.models.apply import predict_table
from qverdict.report.wording.study import worded_study

QUICK = {"folds": 3, "repeats": 1, "timeout": None}


def compare(X, y, models, **options):
    return qverdict.compare(X, y, models, **QUICK | {"refit": False, "n_jobs": 1} | options)


def wave(seed, n_features=1, n_rows=90):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    return X, np.sin(3 * X[:, 0]) + rng.normal(0, 0.1, n_rows)


def check(result, name):
    return next(each for each in result.summary.checks if each.name.startswith(name))


def test_a_gaussian_process_that_beats_a_weak_rival_is_matched_without_its_circuit():
    result = compare(*wave(0, 2), ["projected-qgpr", "ridge"])
    assert result.verdict == "quantum_better"
    assert abs(result.summary.over_surrogate.estimate) < 0.02
    assert "is the winner without its circuit" in result.sentence
    assert check(result, "Classical surrogate").status == "attention"


@pytest.mark.parametrize(("shots", "status"), [("", "attention"), (":100000", "clear")])
def test_noise_is_of_no_concern_only_if_shots_were_simulated_too(shots, status):
    X, y = np.repeat([[-1.0], [1.0]], 90, axis=0) + wave(0, 1, 180)[0] / 10, np.arange(180) < 90
    model = "mine", qverdict.QuantumSVC("angle", kernel="projected", bandwidth=0.5, gamma=1, C=1)
    result = compare(X, y, [model, "logistic"], backend=f"exact,noisy:melbourne{shots}")
    assert check(result, "Noise").status == status
    assert result.to_html().count("simulated with unlimited shots") == (0 if shots else 2)


def test_the_methods_say_that_the_target_weighted_the_features_before_their_reduction():
    result = compare(*wave(0, 17, 45), ["projected-qgpr"], backend="noisy:melbourne")
    assert "divided by a length scale that a classical Gaussian" in " ".join(
        result.summary.departures
    )


def test_the_methods_count_the_rows_that_own_folds_test():
    rows = np.arange(90)
    folds = [(np.setdiff1d(rows, test), test) for test in np.split(rows[:60], 3)]
    result = qverdict.compare(*wave(0), ["ridge"], cv=folds, refit=False, n_jobs=1, timeout=None)
    assert "which together test 60 of the 90 rows" in html.unescape(result.to_html())
    assert "90 rows and 1 feature, 3 splits that test 60 rows" in str(result)


def test_a_study_names_the_rival_and_cites_no_control_that_did_not_run():
    data = {"first": wave(0), "second": wave(1)}
    protocol = QUICK | {"folds": 6}
    result = qverdict.run_study(data=data, models=["qsvr", "ridge"], protocol=protocol, n_jobs=1)
    sentence = result.summary.sentence
    assert "is better in 2. The classical side had only ridge." in sentence
    assert "The winning circuit has no entanglement on first, second." in sentence
    assert "The control" not in sentence
    assert not any("after the correction" in note for note in result.summary.cells[0].notes)
    lost = replace(result.summary.cells[0], verdict="inconclusive")
    (cell,) = worded_study(replace(result.summary, cells=[lost]), 1).cells
    assert "would be a quantum win, but not after the correction" in cell.notes[0]


def test_predict_says_when_its_answers_are_sampled():
    X, y = wave(0)
    for backend, n_notes in (("exact", 0), ("shots:100", 1)):
        model = qverdict.QuantumSVR(bandwidth=0.5, C=1, backend=backend).fit(X, y)
        notes = predict_table(model, Table.from_frame(pd.DataFrame({"x": X[:, 0]})), [])[1]
        assert sum("measures each circuit 100 times" in note for note in notes) == n_notes
