import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

from qverdict import Contender, compare
from qverdict.resampling.kfold import SETTLING_LEVELS

HERE = {"n_jobs": 1, "timeout": None, "refit": False}


class OneColumn(ClassifierMixin, BaseEstimator):
    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        if self.column is None:
            FAILED.append(1)
            raise ValueError("no column")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (np.asarray(X)[:, self.column] > 0) * 1


FAILED = []


def run(quantum, classical, n_rows=200, more=(), **options):
    """Each side's column has the sign of the class, except in so many rows."""
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    wrong = np.column_stack([rng.permutation(n_rows) < count for count in (quantum, classical)])
    X = np.where(wrong ^ (y == 1)[:, None], 1, -1) * rng.uniform(0.1, 1, wrong.shape)
    sides = enumerate(("quantum", "classical"))
    models = [Contender(side, OneColumn(k), side, scalings=None) for k, side in sides]
    return compare(X, y, [*models, *more], **HERE, **options)


@pytest.mark.parametrize(
    ("quantum", "classical", "verdict", "repeats"),
    [(70, 10, "classical_better", 2), (40, 40, "inconclusive", 2), (10, 70, "quantum_better", 3)],
)
def test_a_settled_verdict_needs_no_third_repeat(quantum, classical, verdict, repeats):
    result = run(quantum, classical)
    assert (result.verdict, result.summary.repeats) == (verdict, repeats)
    assert all(f"{level:.0%}" in result.summary.split.method for level in SETTLING_LEVELS)
    fixed = run(quantum, classical, repeats=repeats)
    assert fixed.difference == result.difference
    assert "left out" not in fixed.summary.split.method


def test_every_verdict_is_that_of_three_repeats_and_near_ones_run_them():
    results = [(run(wrong, 20), run(wrong, 20, repeats=3)) for wrong in range(20, 62, 6)]
    assert [early.verdict for early, _ in results] == [full.verdict for _, full in results]
    assert {full.verdict for _, full in results} == {"inconclusive", "classical_better"}
    repeats = [early.summary.repeats for early, _ in results]
    assert repeats[0] == repeats[-1] == 2
    assert 3 in repeats


@pytest.mark.parametrize(("n_rows", "repeats"), [(2_000, 3), (2_002, 2), (5_002, 1)])
def test_larger_tables_get_fewer_repeats(n_rows, repeats):
    assert run(10, 700, n_rows).summary.repeats == repeats


def test_progress_never_falls_and_a_failed_model_is_not_tried_again():
    events, broken = [], Contender("broken", OneColumn(None), "classical", scalings=None)
    run(10, 70, more=[broken], repeats=1)
    once = len(FAILED)
    run(10, 70, more=[broken], progress=events.append)
    assert len(FAILED) == 2 * once
    assert [event.done for event in events] == sorted(event.done for event in events)
    assert {(event.total, event.resumed) for event in events} == {(45, 0)}
    assert events[-1].done == 45


def test_the_progress_keeps_its_total_when_a_repeat_is_left_out():
    events = []
    assert run(20, 20, progress=events.append).summary.repeats == 2
    assert {event.total for event in events} == {30} == {events[-1].done}
