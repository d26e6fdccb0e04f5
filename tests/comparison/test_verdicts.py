"""What a comparison says: each model's verdict, ties, wild targets, checks and rows needed."""

import json
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold

import qverdict
from qverdict import Contender
from qverdict.comparison.rows_needed import rows_to_settle
from qverdict.records.findings import Entanglement, NoControl, Noise, OwnModel, Surrogate
from qverdict.report.wording.checks import entanglement_check, noise_check, surrogate_check
from qverdict.report.wording.comparison import worded_comparison
from qverdict.report.wording.phrases import format_interval
from qverdict.stats.intervals import Interval

compare = partial(qverdict.compare, repeats=1, n_jobs=1, timeout=None, refit=False)


class Column(RegressorMixin, BaseEstimator):
    """Predicts one of the columns, so that a test sets each model's errors."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        return np.asarray(X)[:, self.column]


def reader(name, column, family="quantum", **options):
    return Contender(name, Column(column), family, scalings=None, centred=False, **options)


def noisy_copies(rng, errors, n=400):
    y = rng.normal(size=n)
    return y[:, None] + rng.normal(size=(n, len(errors))) * errors, y


def test_each_quantum_model_has_a_verdict_at_bonferronis_level(rng, tmp_path):
    X, y = noisy_copies(rng, [0.5, 0.2, 0.9, 0.5])
    quantum = [reader(name, k) for k, name in enumerate(["good", "bad", "level"], start=1)]
    result = compare(X, y, [reader("rival", 0, "classical"), *quantum], out=tmp_path)
    rival, *models = json.loads((tmp_path / "summary.json").read_text())["models"]
    assert (rival["verdict"], rival["difference"]) == (None, None)
    assert [m["verdict"] for m in models[:3]] == [
        "quantum_better",
        "classical_better",
        "inconclusive",
    ]
    assert models[3]["name"] == "quantum-ensemble"
    for model in models:
        leads = result.fold_scores[model["name"]] - result.fold_scores["rival"]
        reach = stats.t.ppf(1 - 0.025 / 4, 4) * leads.std() * np.sqrt(1 / 5 + 1 / 4)
        expected = [leads.mean(), leads.mean() - reach, leads.mean() + reach]
        assert list(model["difference"].values()) == pytest.approx(expected)
    assert result.tables["verdicts"]["verdict"].tolist() == [m["verdict"] for m in models]
    assert result.page.headline.startswith("1 of your 3 quantum models predicts better")


def test_the_users_model_leads_although_another_one_wins(rng):
    X, y = noisy_copies(rng, [0.5, 0.2, 0.9])
    rival, stock = reader("rival", 0, "classical"), reader("stock", 1, built_in=True)
    result = compare(X, y, [rival, stock, reader("mine", 2)])
    assert result.verdict == "quantum_better"
    assert result.sentence.startswith("Your model mine predicts worse than rival on this data")
    assert re.search("quantum side predicts better than rival .* with .*stock", result.sentence)
    assert result.page.headline == "Your model mine predicts worse than the classical side"
    assert result.page.figures[0].label == "Lead of mine"
    (own,) = (model for model in result.summary.findings.own if model.side == "quantum")
    assert own.judgement.difference == compare(X, y, [rival, reader("mine", 2)]).difference
    assert compare(X, y, [rival, stock]).sentence.startswith("Your model rival is the classical")


def test_a_failed_model_of_the_users_is_not_mistaken_for_the_winner(rng):
    X, y = noisy_copies(rng, [0.5, 0.2])
    models = [reader("rival", 0, "classical"), reader("stock", 1, built_in=True), reader("mine", 9)]
    result = compare(X, y, models)
    assert result.sentence.startswith("Your model mine has no result. Counting all models, the")
    assert result.page.headline == "No verdict on your model"


def test_many_models_of_the_users_are_grouped_by_verdict(rng):
    X, y = noisy_copies(rng, [0.5, 0.9, 0.1, 0.9, 0.1])
    models = [reader("rival", 0, "classical"), *(reader(f"q{k}", k) for k in range(1, 5))]
    assert "is better for q2, q4; worse for q1, q3." in compare(X, y, models).sentence


def test_a_tie_names_hand_picked_rivals_and_no_ensemble(rng):
    X, y = noisy_copies(rng, [0.5, 0.5])
    models = [
        reader("q", 0, built_in=True),
        reader("c", 0, "classical", built_in=True),
        reader("classical-ensemble", 0, "classical", is_ensemble=True),
    ]
    assert compare(X, y, models).sentence.startswith("The two sides, q against c, predict equally")


def test_sides_that_only_guess_do_not_tie(rng):
    blind = Contender("blind", DummyClassifier(), "quantum", built_in=True)
    X, y = rng.normal(size=(300, 2)), rng.random(300) < 0.1
    result = compare(X, y, [blind, "majority"], metric="accuracy")
    assert result.difference.within(0.02)
    assert (result.verdict, result.summary.rows_needed) == ("inconclusive", None)
    assert result.sentence.startswith("Neither side beats guessing")


@pytest.mark.parametrize("error", [0.1, 1e-3])
@pytest.mark.parametrize(
    ("ratio", "verdict"),
    [(1.03, "equivalent"), (1.2, "classical_better"), (1 / 1.11, "quantum_better")],
)
def test_a_tie_in_r2_needs_errors_within_a_tenth(error, ratio, verdict, rng):
    y, noise = rng.normal(size=(2, 400))
    X = y[:, None] + noise[:, None] * [error, error * ratio]
    run = partial(compare, X, y, [reader("c", 0, "classical"), reader("q", 1)], keep=["x0", "x1"])
    assert run().verdict == verdict
    assert run(margin=0.02).verdict == "equivalent"


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [("r2", "r2"), ("mae", "neg_mean_absolute_error"), ("rmse", "neg_root_mean_squared_error")],
)
def test_a_wild_target_is_named_and_has_no_part_in_any_score(metric, scoring, rng):
    X, y = noisy_copies(rng, [0.2, 0.6])
    y[7] = 1e6
    folds = list(KFold(5).split(X))
    result = compare(X, y, [reader("c", 0, "classical"), reader("q", 1)], metric=metric, cv=folds)
    rest = [np.setdiff1d(test, [7]) for _, test in folds]
    expected = np.mean([get_scorer(scoring)(Column(0), X[rows], y[rows]) for rows in rest])
    assert result.summary.models[0].score == pytest.approx(abs(expected))
    assert result.verdict == "classical_better"
    assert result.summary.margin < 0.02
    assert any("1000000 in 'y' at index 7" in note for note in result.notes)
    assert max(result.page.charts["fit-quantum"].layers[0].x) < 10


def test_a_wild_target_may_be_a_whole_test_set(rng):
    X, y = noisy_copies(rng, [0.2, 0.9], n=30)
    y[7] = 1e6
    result = compare(X, y, [reader("c", 0, "classical"), reader("q", 1)], cv=KFold(30))
    assert result.summary.models[0].score > 0.9
    assert result.difference.high < 1


def test_the_most_rows_needed_settle_four_in_five_verdicts_whatever_the_truth():
    ranges = [rows_to_settle(Interval.around(lead, 0.04), 0.02, 330) for lead in (0, 0.01, 0.035)]
    (most,) = {most for _, most in ranges}
    assert all(330 < fewest < most for fewest, _ in ranges)

    def least_power(n_rows):
        reach = 0.04 * np.sqrt(330 / n_rows)
        leads = stats.norm(np.linspace(0, 0.08, 200), reach / 1.96)
        tie = (leads.cdf(0.02 - reach) - leads.cdf(reach - 0.02)).clip(0)
        return (leads.sf(reach) + leads.cdf(-reach) + tie).min()

    assert least_power(most / 2) < 0.8 < least_power(most)


@pytest.fixture(scope="module")
def iris():
    return compare(*load_iris(return_X_y=True), "qsvm,logistic")


def test_an_open_verdict_gives_a_range_of_rows(iris):
    fewest, most = iris.summary.rows_needed_range
    assert (iris.verdict, iris.to_dict()["rows_needed"]) == ("inconclusive", most)
    assert any(f"Between {fewest:,} and {most:,} rows" in note for note in iris.notes)


def test_the_rows_needed_hardly_move_with_the_seed(rng):
    y, noise = rng.normal(size=(2, 300))
    X = y[:, None] + 0.5 * np.column_stack([noise, rng.permutation(noise)])
    models = [reader("c", 0, "classical"), reader("q", 1)]
    found = [compare(X, y, models, random_state=seed).summary for seed in range(8)]
    widths = [each.difference.high - each.difference.low for each in found]
    most = [each.rows_needed for each in found]
    assert max(most) / min(most) <= 1.5 < (max(widths) / min(widths)) ** 2
    typical = Interval.around(0, np.sqrt(np.mean(np.square(widths))) / 2)
    assert most[0] == pytest.approx(rows_to_settle(typical, 0.02, 300)[1], rel=0.5)


def test_a_check_of_another_model_does_not_vouch_for_the_users(iris):
    found = replace(iris.summary.findings, entanglement=Entanglement(BEHIND, {"qsvm": 5}, []))

    def status(*own):
        checks = worded_comparison(replace(iris.summary, findings=replace(found, own=own))).checks
        return next(check.status for check in checks if check.name == "Entanglement")

    assert status() == status(OwnModel("qsvm", "quantum")) == "clear"
    assert status(OwnModel("mine", "quantum")) == "attention"


MATCH, OPEN, BEHIND = Interval(0.01, 0.001, 0.019), Interval(0, -0.1, 0.1), Interval(0.2, 0.1, 0.3)


@pytest.mark.parametrize(
    ("findings", "said"),
    [
        ({"surrogate": Surrogate(MATCH)}, "Fourier frequencies matches it"),
        ({"surrogate": Surrogate(OPEN, kinds=["closed form"])}, "closed form cannot be told apart"),
        ({"surrogate": Surrogate(BEHIND)}, "does not match it"),
        ({"surrogate": Surrogate(failure="No.")}, "No classical surrogate was tested"),
        ({"entanglement": Entanglement(MATCH, {"qsvm": 5}, [])}, "entangling gates, matches it"),
        ({"entanglement": Entanglement(OPEN, {"qsvm": 5}, [])}, "told apart from its control"),
        (
            {"entanglement": Entanglement(None, {}, [NoControl("qsvm", "no entanglement", 5)])},
            "has no entanglement",
        ),
    ],
)
def test_a_quantum_win_says_what_matches_it(findings, said, iris):
    found = replace(iris.summary.findings, **findings)
    won = replace(iris.summary, verdict="quantum_better", difference=BEHIND, findings=found)
    assert said in worded_comparison(won).sentence


@pytest.mark.parametrize(
    ("lead", "status", "noise"),
    [
        (MATCH, "attention", "clear"),
        (OPEN, "attention", "attention"),
        (BEHIND, "clear", "attention"),
    ],
)
def test_a_check_is_clear_only_for_what_it_showed(lead, status, noise, iris):
    def entanglement(*without):
        found = replace(iris.summary.findings, entanglement=Entanglement(lead, {"a": 4}, without))
        return entanglement_check(found, 5, 0.02)

    assert surrogate_check(Surrogate(lead), 0.02).status == entanglement().status == status
    partly = entanglement(NoControl("b", "other library", 1))
    assert partly.status == "attention"
    assert "no difference" not in partly.findings[0]
    assert noise_check(Noise("a", "exact", {"noisy": lead}, True), 0.02, []).status == noise
    assert noise_check(Noise("a", "exact", {"shots": lead}, False), 0.02, []).status == "attention"


def test_checks_do_not_vouch_for_models_that_they_could_not_look_into(rng):
    X, y = noisy_copies(rng, [0.5, 0.5])
    result = compare(X, y, [reader("forest", 0, "classical"), reader("opaque", 1)])
    checks = {check.name: check for check in result.summary.checks}
    assert checks["Trainability"].status == checks["Noise and device time"].status == "not run"
    assert "forest" in result.summary.findings.missing_baselines


def test_an_interval_that_excludes_zero_is_not_printed_as_reaching_it():
    assert format_interval(Interval(-0.004, -0.008, -0.00004)).endswith("-0.00800 to -0.00004)")
