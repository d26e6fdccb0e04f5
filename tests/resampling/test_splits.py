from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from sklearn import model_selection as ms
from sklearn.metrics import balanced_accuracy_score

import qverdict
from qverdict.comparison.intake import make_problem
from qverdict.comparison.plan import Plan
from qverdict.comparison.settings import Settings
from qverdict.comparison.verdict import decide
from qverdict.errors import InputError, TooLargeError
from qverdict.metrics import METRICS, Predictions, Scorer
from qverdict.resampling import Request, Rows, resampling_for
from qverdict.stats.intervals import unseen_share

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False)
N = 120
Y = np.arange(N) % 2
X = np.random.default_rng(0).normal(size=(N, 2)) + Y[:, None]
GROUPS = np.arange(N) // 6
PAIR = [(np.arange(80), np.arange(80, N))]


def every_fold(cv=None, **structure):
    """Outer and inner, as rows of the table."""
    for split in Plan(make_problem(X, Y, **structure), [], Settings(), cv).splits:
        yield split.train, split.test
        for train, test in (*split.inner.of_sample, *split.inner.of_all):
            yield split.train[train], split.train[test]


@pytest.mark.parametrize(
    "cv", [None, ms.GroupKFold(4), ms.LeaveOneGroupOut(), [(np.arange(78), np.arange(78, N))]]
)
def test_groups_are_never_parted(cv):
    assert not any(set(GROUPS[a]) & set(GROUPS[b]) for a, b in every_fold(cv, groups=GROUPS))


@pytest.mark.parametrize("groups", [None, GROUPS, np.arange(N) % 15])
def test_the_future_never_helps(groups, rng):
    time = rng.integers(40, size=N)
    folds = list(every_fold(time=time, groups=groups))
    assert len(folds) > 10
    for train, test in folds:
        assert time[train].max() < time[test].min()
        assert groups is None or not set(groups[train]) & set(groups[test])


def test_a_time_series_split_gives_its_order_and_gap_to_the_inner_folds():
    assert all(b.min() - a.max() > 4 for a, b in every_fold(ms.TimeSeriesSplit(3, gap=4)))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%d %b %Y", None])
def test_dates_are_ordered_as_dates_and_are_no_feature(spelling, rng):
    days = pd.Series(pd.date_range("2023-11-20", periods=N)[rng.permutation(N)])
    table = pd.DataFrame(X).assign(Day=days.dt.strftime(spelling) if spelling else days)
    result = compare(table, Y, ["logistic"], time="day")
    assert result.summary.n_features == 2
    assert sorted(result.outcomes("logistic")[-1].rows) == sorted(days.argsort()[-12:])


def test_leave_one_out_scores_all_rows_together():
    y = (np.arange(40) % 4 == 0) * 1
    result = compare(X[:40] + y[:, None], y, ["logistic"], cv=ms.LeaveOneOut())
    guesses = [outcome.predictions[0] for outcome in result.outcomes("logistic")]
    assert result.table["score"][0] == pytest.approx(balanced_accuracy_score(y, guesses))
    assert "pooled" in result.to_html()


def test_a_splitter_without_a_seed_takes_the_runs():
    first, second = (next(every_fold(ms.ShuffleSplit()))[1] for _ in range(2))
    assert (first == second).all()


def test_a_class_that_training_lacks_is_missed_and_named():
    y = np.where(np.arange(N) > 110, 2, Y)
    result = compare(X, y, ["qsvm", "boosting"], cv=PAIR, metric="log_loss", refit=True)
    assert any("training rows lack: 2" in note for note in result.notes)
    assert result.best("quantum").predict_proba(X)[:, 2].mean() < 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": [(np.arange(90), np.arange(80, N))]}, "tests on 10 of its own training rows"),
        ({"cv": PAIR[0]}, r"cv=\[\(train, test\)\]"),
        ({"cv": [([0, 1], [N])]}, "from 0 to 119"),
        ({"cv": iter([])}, "no split"),
        ({"cv": "random"}, "cv cannot be 'random'"),
        ({"cv": ms.GroupKFold()}, "cannot split these rows"),
        ({"cv": ms.KFold(7), "groups": GROUPS}, "in both its training and its test rows"),
        ({"cv": ms.KFold(), "time": np.arange(N)}, "not earlier than its test rows"),
        ({"cv": [(np.arange(80), [81, 83])]}, "Every test row has '1'"),
        ({"time": Y + np.arange(N) / 1e3}, "Every test row has '1'"),
        ({"cv": [(np.arange(0, 80, 2), np.arange(80, N))]}, "all of class '0'"),
        ({"time": np.zeros(N)}, "interval needs two"),
        ({"time": "day"}, "must be a DataFrame"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(X, Y, ["logistic"], **arguments)


def test_too_many_splits_are_refused_before_they_are_all_made():
    with pytest.raises(TooLargeError, match="10,000 splits"):
        compare(X, Y, ["logistic"], cv=ms.LeavePOut(9))


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_on_one_test_set_a_mean_gets_the_paired_t_interval(groups, rng):
    differences = rng.normal(size=60)
    request = Request(Rows(Y, (0, 1), groups=groups), cv=[(np.arange(60), np.arange(60, N))])
    found = resampling_for(request, X, Y).interval(lambda at: differences[at].mean(), 0, 0.95)
    units = differences if groups is None else differences.reshape(-1, 6).mean(axis=1)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(units, 0).confidence_interval()
    )


def drifting(rng, n):
    """Noise whose neighbours are alike, with a correlation of 0.9."""
    return lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.normal(size=(2, n, 3)), axis=1)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc"])
@pytest.mark.parametrize("kind", ["kfold", "holdout", "groups", "time", "shuffle"])
def test_two_equally_good_sides_seldom_give_a_winner(kind, metric, rng):
    """Each side is a nearest-mean rule on its own half of equally informative columns."""
    n, trials, winners = 200, 150, 0
    y, scorer, rows = np.arange(n) // 5 % 2, Scorer(METRICS[metric], 2), np.arange(n)
    pair = [(rows[:130], rows[130:])]
    cv = {"holdout": pair, "groups": pair, "shuffle": ms.ShuffleSplit(10, test_size=0.25)}.get(kind)
    structure = {"groups": {"groups": rows // 5}, "time": {"time": rows}}.get(kind, {})
    resampling = resampling_for(Request(Rows(y, (0, 1), **structure), cv=cv), rows, y)
    truth = y[resampling.tested]

    def answers(X):
        scores = []
        for train, test in resampling.outer:
            low, high = (X[train][y[train] == code].mean(axis=0) for code in (0, 1))
            scores += list((X[test] - (low + high) / 2) @ (high - low))
        return Predictions((np.array(scores) > 0) * 1, np.array(scores))

    for _ in range(trials):
        noise = drifting(rng, n) if kind == "time" else rng.normal(size=(2, n, 3))
        if kind == "groups":
            noise = 0.4 * noise + noise[:, rows // 5]
        a, b = (answers(side + 0.8 * y[:, None]) for side in noise)
        lead = resampling.interval(
            lambda at, a=a, b=b: scorer(truth[at], a.take(at)) - scorer(truth[at], b.take(at)),
            unseen_share(len(set(resampling.units))),
            0.95,
        )
        winners += decide(lead, 0.02, lambda side: True).endswith("better")
    assert stats.binomtest(winners, trials, 0.05, alternative="greater").pvalue > 0.01
