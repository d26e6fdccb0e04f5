"""Ways to hold rows out, each with the interval that suits it."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from qverdict.errors import InputError, check_count
from qverdict.resampling import blocks, forward, given, holdout, kfold
from qverdict.resampling.base import Request, Resampling, Statistic
from qverdict.resampling.rows import Rows

__all__ = [
    "RESAMPLINGS",
    "Request",
    "Resampling",
    "Rows",
    "Statistic",
    "is_own_split",
    "resampling_for",
]

RESAMPLINGS: list[type[Resampling]] = [
    holdout.Holdout,
    forward.Forward,
    given.GivenFolds,
    blocks.Blocks,
    kfold.RepeatedKFold,
]
"""The first class whose `suits` accepts a request is used."""


def is_own_split(cv: Any) -> bool:
    """Return True if `cv` chooses the test rows, and is not merely a number of folds."""
    return not (cv is None or isinstance(cv, Integral))


def resampling_for(request: Request, X: Any, y: np.ndarray) -> Resampling:
    """Return the resampling that suits `request`. `X` and `y` are for a scikit-learn splitter."""
    if isinstance(request.cv, Integral):
        check_count("cv", request.cv, least=2)
        request = replace(request, cv=None, folds=int(request.cv), repeats=1)
    if not (request.cv is None or isinstance(request.cv, str)):
        request = given.with_folds(request, X, y)
    for kind in RESAMPLINGS:
        if kind.suits(request):
            return kind(request)
    raise InputError(
        f"cv cannot be {request.cv!r}. Give a number of folds, a scikit-learn splitter, or a list "
        "of (train, test) pairs."
    )
