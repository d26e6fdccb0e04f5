"""Repeated stratified k-fold cross-validation, the default."""

from functools import cached_property

import numpy as np
import pandas as pd

from qverdict.errors import InputError, option
from qverdict.records.splits import SplitDescription
from qverdict.resampling.base import Request, Resampling
from qverdict.stats.sampling import Fold

SETTLING_LEVELS = 0.85, 0.98
"""The verdict of two repeats is settled if it is the same at both these levels of confidence."""


class RepeatedKFold(Resampling):
    @classmethod
    def suits(cls, request: Request) -> bool:
        return request.cv is None

    @cached_property
    def outer(self) -> list[Fold]:
        request, everything = self.request, self.rows.used
        self._check_sizes()
        return self.of_used_rows(
            fold
            for repeat in range(request.repeats)
            for fold in self.rows.shuffled_folds(everything, request.folds, request.rng(repeat, 0))
        )

    @property
    def description(self) -> SplitDescription:
        folds, repeats = self.request.folds, self.request.repeats
        method = f"{repeats} x {folds}-fold stratified cross-validation"
        if self.request.sequential:
            levels = " and ".join(f"{level:.0%}" for level in SETTLING_LEVELS)
            method += (
                " (a third repeat is left out if two give the same verdict, other than a quantum "
                f"win, at {levels} confidence)"
            )
        return self.described("kfold", f"{repeats} x {folds} folds", method, repeats)

    def _check_sizes(self) -> None:
        if self.rows.classes:
            self._check_class_sizes(self.request.folds)
        else:
            self._check_regression_size(self.request.folds)

    def _check_regression_size(self, n_folds: int) -> None:
        rows, needed = self.rows, max(10, 3 * n_folds)
        if len(rows.used) < needed:
            raise InputError(
                f"A regression on {n_folds} folds needs {needed} rows, and there are "
                f"{len(rows.used)}. Add rows, or lower {option('folds')}."
            )
        if rows.together is not None and len(set(rows.together)) < max(4, n_folds):
            raise InputError(
                f"{n_folds} folds need {max(4, n_folds)} groups. Add groups, or lower "
                f"{option('folds')}."
            )

    def _check_class_sizes(self, n_folds: int) -> None:
        # Each test fold needs a row of every class, and each training fold two, to tune on.
        needed = 4 if n_folds == 2 else n_folds
        rows = self.rows
        units = np.arange(len(rows)) if rows.together is None else rows.together
        units, strata = units[rows.used], rows.strata[rows.used]
        sizes = [len(set(units[strata == code])) for code in range(len(rows.classes))]
        size = min(sizes)
        if size < needed:
            row = "row" if rows.copies is None else "distinct row"
            unit = row if rows.groups is None else "group"
            others = sum(other < needed for other in sizes) - 1
            numbers = pd.to_numeric(pd.Series(rows.classes), errors="coerce")
            amounts = ""
            if len(numbers) > 2 and numbers.notna().all():
                amounts = f" If the labels are amounts, give {option('task', 'regression')}."
            raise InputError(
                f"Class '{rows.classes[sizes.index(size)]}' of '{rows.target}' has only {size} "
                f"{unit}{'' if size == 1 else 's'}, and {n_folds} folds need {needed}"
                + (f" ({others} more of the {len(sizes)} classes are too small)" if others else "")
                + ". Merge it with another class, remove its rows"
                + (f", or use {option('folds', size)}." if size >= 3 else ", or add more.")
                + amounts
            )
