import numpy as np
import pytest
from scipy import stats

from qverdict.comparison.verdict import decide
from qverdict.stats.intervals import Interval, corrected_interval, split_correlation
from qverdict.stats.sampling import stratified_folds


def test_the_interval_is_the_plain_one_widened_by_nadeau_and_bengios_factor(rng):
    values = rng.normal(0.1, 0.05, 15)
    plain = stats.ttest_1samp(values, 0).confidence_interval()
    interval = corrected_interval(values, n_folds=5, n_rows=1000)
    assert interval.high - interval.low == pytest.approx(
        (plain.high - plain.low) * np.sqrt(1 + 15 / 4)
    )


def test_folds_that_all_agree_do_not_make_a_small_table_certain():
    assert (
        decide(corrected_interval(np.zeros(15), 5, n_rows=40), 0.02, lambda side: True)
        == "inconclusive"
    )
    assert (
        decide(corrected_interval(np.zeros(15), 5, n_rows=4000), 0.02, lambda side: True)
        == "equivalent"
    )


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.01, 0.05, "quantum_better"),
        (-0.05, -0.01, "classical_better"),
        (-0.019, 0.01, "equivalent"),
        (0.001, 0.01, "equivalent"),
        (-0.021, 0.01, "inconclusive"),
    ],
)
def test_verdicts(low, high, verdict):
    assert decide(Interval((low + high) / 2, low, high), 0.02, lambda side: True) == verdict


def test_two_equally_good_sides_seldom_give_a_winner(rng):
    """Each side is a nearest-mean rule on its own half of equally informative columns."""

    def accuracy(X, y, train, test):
        means = np.array([X[train][y[train] == c].mean(axis=0) for c in (0, 1)])
        return np.mean(((X[test, None] - means) ** 2).sum(axis=2).argmin(axis=1) == y[test])

    trials, y, winners = 400, np.arange(200) % 2, 0
    for _ in range(trials):
        A, B = rng.normal(size=(2, 200, 3)) + 0.6 * y[:, None]
        folds = [fold for _ in range(3) for fold in stratified_folds(y, 5, rng)]
        leads = np.array([accuracy(A, y, *fold) - accuracy(B, y, *fold) for fold in folds])
        winners += decide(corrected_interval(leads, 5, 200), 0.02, lambda side: True).endswith(
            "better"
        )
    assert stats.binomtest(winners, trials, 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.parametrize("partitions", [True, False], ids=["repeated folds", "shuffled"])
def test_the_correlation_of_splits_is_midway_between_that_of_rows_and_of_pairs(partitions, rng):
    orders = [rng.permutation(60) for _ in range(3 if partitions else 12)]
    tests = [part for order in orders for part in np.split(order, 4)[: 4 if partitions else 1]]
    masks = np.array([np.isin(np.arange(60), test) for test in tests], float)
    pairs = np.array([(np.outer(m, 1 - m) + np.outer(1 - m, m)).ravel() for m in masks])

    def mean_cosine(vectors):
        products = vectors @ vectors.T
        return products[np.triu_indices(12, 1)].mean() / products[0, 0]

    expected = (mean_cosine(masks) + mean_cosine(pairs)) / 2
    assert split_correlation(masks.sum(axis=0), 12, 0.25) == pytest.approx(expected, abs=0.015)
