"""A study's page and a phase diagram's page say what their records hold."""

import html
from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from qiskit import qasm3
from qiskit.circuit.library import z_feature_map
from sklearn.linear_model import LinearRegression, Ridge

import qverdict
from qverdict.records.transitions import Transition, transitions_of
from qverdict.report.pages import build_page

QUICK = {"folds": 3, "repeats": 1, "timeout": None}
FIXED = {"tune": False, "scalings": ["standard"]}


def methods(result):
    return html.unescape(result.to_html().split("<h2>Methods</h2>")[1])


@pytest.fixture(scope="module")
def by_mae():
    """One table, with its target in metres and in nanometres."""
    rng = np.random.default_rng(0)
    X, Z = rng.normal(size=(2, 45, 2))
    data = {"metres": (X, 1e-7 * np.sin(X[:, 0])), "nanometres": (Z, 100 * np.sin(Z[:, 0]))}
    quantum = {"model": "qsvr", "params": {"bandwidth": 0.3, "C": 10.0}, **FIXED}
    return qverdict.run_study(
        data=data,
        models=[quantum, {"model": Ridge(), **FIXED}, {"model": LinearRegression(), **FIXED}],
        protocol={"metric": "mae", **QUICK},
        volatility={"splits": 3},
        n_jobs=1,
    )


def test_leads_in_different_units_are_drawn_as_shares_of_the_error(by_mae):
    (chart,) = by_mae.page.lead
    assert "share of the classical side's" in chart.x
    for row, cell in zip(chart.layers[0].rows, by_mae.summary.cells, strict=True):
        shares = np.divide(astuple(cell.difference), cell.sides["classical"].estimate)
        np.testing.assert_allclose([row.estimate, row.low, row.high], shares)
        assert 0.01 < abs(row.estimate) < 10
    charts = [chart for name, chart in by_mae.page.charts.items() if name.startswith("volat")]
    assert [len(chart.layers[0].rows) for chart in charts] == [1, 1]


def test_an_older_study_without_the_sides_scores_gets_an_axis_for_each_unit(by_mae):
    cells = [replace(cell, sides={}) for cell in by_mae.summary.cells]
    charts = build_page(replace(by_mae.summary, cells=cells), by_mae._store.records).lead
    assert [chart.x.split()[-1] for chart in charts] == ["metres", "nanometres"]


def test_a_tiny_lead_keeps_its_digits_beside_a_large_one(by_mae):
    small, large = (cell.difference.estimate for cell in by_mae.summary.cells)
    for text in (repr(by_mae), by_mae.to_html(), by_mae.to_latex()):
        assert f"{small:.2e}"[:3] in text
        assert "0.00000" not in text
        assert f"{large:.6f}" not in text


def test_the_methods_name_preprocessing_circuit_failure_and_back_ends(tmp_path, rng):
    (path := tmp_path / "mine.qasm").write_text(qasm3.dumps(z_feature_map(2, reps=1)))
    X = rng.normal(size=(36, 2))
    result = qverdict.run_study(
        data={"blobs": (X, X[:, 0] > 0)},
        preprocessing=["none", "randomise"],
        backends=["exact", "shots:64"],
        models=[
            {"circuit": str(path), **FIXED},
            {"model": "knn", **FIXED},
            {"model": "knn", "name": "broken", "params": {"metric": "no such"}, **FIXED},
        ],
        protocol=QUICK,
        n_jobs=1,
    )
    text, cells = methods(result), result.summary.cells
    assert "We ran mine and knn." in text
    assert "The model broken failed" in text
    assert "The model mine used our own circuit of 2 qubits" in text
    assert cells[0].circuits[0].digest in text
    assert "none and randomise" in text
    assert "each of the back ends exact and shots:64" in text
    assert "own back end" not in text
    assert result.tables["data"].loc[0, ["rows", "features"]].tolist() == [36, 2]
    for backend in ("exact", "shots:64"):
        assert (
            f"Of 2 comparisons by balanced accuracy on the back end {backend}," in result.sentence
        )
    wins = sum(cell.verdict == "classical_better" for cell in cells)
    assert result.page.headline.endswith(f"wins {wins}" if wins else "wins in 4 comparisons")


def test_the_methods_name_the_rows_and_columns_that_one_table_lost(tmp_path, rng):
    table = pd.DataFrame(rng.normal(size=(40, 3)), columns=["a", "b", "c"])
    table.assign(label=[*"xy" * 19, None, None]).to_csv(path := tmp_path / "t.csv", index=False)
    data = [{"source": str(path), "name": "mine", "target": "label", "drop": ["c"]}, "iris"]
    result = qverdict.run_study(
        data=data, models=[{"model": "knn", **FIXED}], protocol=QUICK, n_jobs=1
    )
    assert "On mine: We first dropped 2 rows without a label." in methods(result)
    assert "On mine: We withheld 1 column from every model: 'c'." in methods(result)
    assert result.page.headline == "None of the 2 comparisons has a verdict"


def test_a_study_of_drift_alone_states_its_conclusion_and_metric(rng):
    X = rng.normal(size=(3, 40, 2))
    first, *later = ({"name": f"day {k}", "source": (x, x[:, 0] > 0)} for k, x in enumerate(X))
    result = qverdict.run_study(
        drift={"train": first, "test": later},
        models=[{"model": name, **FIXED} for name in ("qsvm", "knn")],
        protocol={"metric": "accuracy", "timeout": None},
        n_jobs=1,
    )
    assert len(result.summary.drift_verdicts) == 2
    assert result.sentence.startswith("Of 2 tests on a later table, ")
    assert "2 later tables" in result.page.headline
    assert "scored by accuracy on each later table, with circuits on exact" in methods(result)


def point(disorder, slope, error=0.1, energy=0.0):
    phase = "" if slope is None else "conductor" if slope > 0 else "insulator"
    return {"energy": energy, "disorder": disorder, "slope": slope, "error": error, "phase": phase}


def test_only_certain_points_place_a_transition():
    centre = [point(k, slope) for k, slope in enumerate([3, 1, -0.1, 0.15, None, -1, -2])]
    edge = [point(k, slope, energy=7.0) for k, slope in enumerate([-1, 1, -1])]
    assert transitions_of([*edge, *centre]) == [
        Transition(0, 1, 5, "conductor", "insulator"),
        Transition(7, 0, 1, "insulator", "conductor"),
        Transition(7, 1, 2, "conductor", "insulator"),
    ]


def test_a_phase_diagram_brackets_the_transition_and_draws_the_errors():
    result = qverdict.phase_diagram([0.25], [2, 6, 16, 30, 40], (3, 5), 30, n_jobs=1)
    table = result.table
    lower = table["disorder"][table["slope"] > 2 * table["error"]].max()
    upper = table["disorder"][table["slope"] < -2 * table["error"]].min()
    assert lower < 16.5 < upper  # the accepted critical disorder
    for text in (result.sentence, result.page.headline):
        assert f"between disorders {lower:g} and {upper:g}" in text
    curve = result.page.charts["slope-curve"].layers[-1]
    np.testing.assert_allclose(curve.high - curve.low, 4 * table["error"])
    bars = {row.label: row for row in result.page.charts["slope-errors"].layers[0].rows}
    assert bars[f"disorder {lower:g}"].low > 0 > bars[f"disorder {upper:g}"].high


def test_a_phase_diagram_without_a_transition_says_so():
    result = qverdict.phase_diagram([0.25], [1, 2], (3, 5), 5, n_jobs=1)
    assert result.sentence.startswith("No transition was found between disorders 1 and 2")
    assert "transitions" not in result.tables


def test_the_terminal_names_its_columns_and_verdicts_in_words(by_mae):
    assert "with its 97.5% interval" in " ".join(str(by_mae).split())
    assert "estimate" not in str(by_mae)
    assert not any(name in str(by_mae) for name in ("_better", "inconclusive "))
