"""The folds of a scikit-learn splitter, or a list of (train, test) pairs."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.errors import InputError, TooLargeError, option
from qverdict.limits import MAX_SPLIT_ROWS, MAX_SPLITS
from qverdict.records.splits import SplitDescription
from qverdict.resampling.base import Request, Resampling
from qverdict.resampling.rows import Rows
from qverdict.silence import silenced
from qverdict.stats.intervals import overlap_factor, split_correlation
from qverdict.stats.sampling import Fold


class GivenFolds(Resampling):
    @classmethod
    def suits(cls, request: Request) -> bool:
        return isinstance(request.cv, tuple)

    @cached_property
    def outer(self) -> tuple[Fold, ...]:
        return self.request.cv

    @property
    def description(self) -> SplitDescription:
        short = f"{len(self.outer):,} splits"
        method = f"{short} ({self.request.source})"
        if (n_tested := len(set(self.tested))) < len(self.rows.used):
            short += f" that test {n_tested:,} rows"
            method += f", which together test {n_tested:,} of the {len(self.rows.used):,} rows"
        return self.described("custom", short, method)

    def widening(self, values: np.ndarray) -> float:
        """Allow also for the rows that one split trains on and another tests on."""
        tested = sum(len(fold.test) for fold in self.outer)
        share = tested / (tested + sum(len(fold.train) for fold in self.outer))
        correlation = split_correlation(np.bincount(self.tested), len(self.outer), share)
        wider = overlap_factor(len(self.outer), correlation / (1 - correlation))
        return max(super().widening(values), wider)


def with_folds(request: Request, X: Any, y: np.ndarray) -> Request:
    """Return the request with its splitter or (train, test) pairs turned into checked folds."""
    cv, rows = request.cv, request.rows
    folds: dict[tuple[bytes, ...], Fold] = {}
    size = 0
    try:
        with silenced():
            for number, pair in enumerate(_pairs(cv, X, y, request), start=1):
                given = Fold(*(_indices(part, len(rows)) for part in pair))
                fold = Fold(*(part[np.isin(part, rows.used)] for part in given))
                if len(given.test) and not len(fold.test):
                    continue  # every test row was interpolated
                fold = _checked(fold, rows, number)
                # A repeated split adds no evidence, so it is kept only once.
                folds[fold.train.tobytes(), fold.test.tobytes()] = fold
                size += len(fold.train) + len(fold.test)
                if number > MAX_SPLITS or size > MAX_SPLIT_ROWS:
                    raise TooLargeError(
                        f"cv gives over {MAX_SPLITS:,} splits, or over {MAX_SPLIT_ROWS:,} rows in "
                        "all of them. Choose fewer splits."
                    )
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"cv cannot split these rows: {error} Give a scikit-learn splitter, or a list of "
            "(train, test) pairs of row positions."
        ) from error
    if not folds:
        raise InputError("cv gives no split. A generator is empty after one use; pass a list.")
    if hasattr(cv, "split") and request.source == Request.source:
        request = replace(request, source=" ".join(repr(cv).split())[:120])
    outer = tuple(_purged(fold, rows) for fold in folds.values())
    lost = max(len(a.train) - len(b.train) for a, b in zip(folds.values(), outer, strict=True))
    return replace(request, cv=outer, purged=lost, rows=_with_implied_time(rows, outer))


def _pairs(cv: Any, X: Any, y: np.ndarray, request: Request) -> Iterable:
    if not hasattr(cv, "split"):
        return cv
    # Without a seed, a rerun would split differently and could reuse no stored trial.
    if getattr(cv, "random_state", 0) is None:
        cv = copy(cv)
        cv.random_state = request.seed % 2**32
    return cv.split(X, y, request.rows.groups)


def _indices(part: Any, n_rows: int) -> np.ndarray:
    rows = np.asarray(part)
    if rows.dtype == bool and rows.shape == (n_rows,):
        return np.flatnonzero(rows)
    if not rows.size:
        return np.empty(0, int)
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise InputError(
            f"cv must hold pairs of arrays of row positions, from 0 to {n_rows - 1}. For one test "
            "set, write cv=[(train, test)]."
        )
    return np.unique(rows).astype(int)


def _checked(fold: Fold, rows: Rows, number: int) -> Fold:
    train, test = fold
    if not (len(train) and len(test)):
        raise InputError(f"Split {number} has no {'test' if len(train) else 'training'} rows.")
    if shared := len(np.intersect1d(train, test)):
        raise InputError(f"Split {number} tests on {shared:,} of its own training rows.")
    groups = rows.groups if rows.groups_given else None
    if groups is not None and (shared := len(np.intersect1d(groups[train], groups[test]))):
        raise InputError(
            f"Split {number} has {shared:,} of the groups in both its training and its test rows. "
            f"Split by whole groups, as GroupKFold does, or leave out {option('groups')}."
        )
    if rows.time is not None and rows.time[train].max() >= rows.time[test].min():
        raise InputError(
            f"Split {number} trains on rows that are not earlier than its test rows. Split forward "
            f"in time, or leave out {option('time')}."
        )
    return fold


def _purged(fold: Fold, rows: Rows) -> Fold:
    """Return the fold without training rows that duplicate, or share a group with, a test row."""
    if rows.together is None:
        return fold
    train = fold.train[~np.isin(rows.together[fold.train], rows.together[fold.test])]
    if len(train) < len(fold.train) / 5:
        raise InputError(
            f"{len(fold.train) - len(train):,} of a split's {len(fold.train):,} training rows are "
            "copies of its test rows, or in their groups. Split by whole groups."
        )
    return Fold(train, fold.test)


def _with_implied_time(rows: Rows, folds: tuple[Fold, ...]) -> Rows:
    """Return `rows` with row order as time if all folds test after training (TimeSeriesSplit)."""
    gap = min(test.min() - train.max() - 1 for train, test in folds)
    if rows.time is not None or len(folds) < 2 or gap < 0:
        return rows
    return replace(rows, time=np.arange(len(rows)), gap=int(gap))
