"""Tell classes from a continuous target, and check either."""

from typing import Any

import numpy as np
import pandas as pd

from qverdict.arrays import check_magnitude
from qverdict.datasets.tables.cells import fold, to_cell
from qverdict.datasets.tables.numbers import read_number
from qverdict.errors import InputError, check_choice, option
from qverdict.limits import MAX_CLASSES, MOST_NUMERIC_CLASSES
from qverdict.records.findings import Remark, RemarkKind

TASKS = ("classification", "regression")

_NEGATIVE = {"0", "-1", "false", "no", "n", "negative", "neg", "absent"}
_POSITIVE = {"1", "+1", "true", "yes", "y", "positive", "pos", "present"}


def read_target(y: pd.Series, task: str | None) -> tuple[np.ndarray, tuple[Any, ...], list[Remark]]:
    """Return codes and classes, or values and no classes, and a remark if the task was guessed."""
    if task is not None:
        check_choice("task", task, TASKS)
    y = y.infer_objects()
    if task == "regression" or (task is None and _is_continuous(y)):
        guess = Remark("guessed regression", [str(y.name)], y.nunique())
        return _continuous(y), (), [] if task else [guess]
    return *_classes(y), []


def positive_class(
    codes: np.ndarray, classes: tuple[Any, ...], positive: Any
) -> tuple[int, list[Remark]]:
    """Return the positive class's code, and a remark if it was guessed.

    By default the positive class is 1, true or yes, and otherwise the rarer class.
    """
    if len(classes) != 2:
        if positive is not None:
            found = f"{len(classes)} classes" if classes else "a continuous target"
            raise InputError(
                f"{option('positive')} names one of two classes, and here there "
                f"{'are' if classes else 'is'} {found}. Leave it out."
            )
        return 1, []
    words = [fold(to_cell(label)) for label in classes]
    if positive is not None:
        if positive in classes:
            return classes.index(positive), []
        if (word := fold(to_cell(positive))) not in words:
            raise InputError(
                f"{option('positive', positive)} is not a class. Choose {classes[0]!r} or "
                f"{classes[1]!r}."
            )
        return words.index(word), []
    for code in (1, 0):
        if words[code] in _POSITIVE and words[1 - code] in _NEGATIVE:
            return code, []
    code = int(codes.mean() <= 0.5)
    kind: RemarkKind = "guessed second class" if codes.mean() == 0.5 else "guessed rarer class"
    return code, [Remark(kind, [classes[code]])]


def _is_continuous(y: pd.Series) -> bool:
    if y.dtype.kind not in "iuf" or not len(y):
        return False
    counts = y.value_counts()
    if len(counts) <= MOST_NUMERIC_CLASSES:
        return 2 * len(counts) > len(y) and len(counts) > 2
    # Class codes run without gaps and are about equally common. Ages and counts have thin tails.
    coded = (y % 1 == 0).all() and y.min() in (0, 1) and np.ptp(y) + 1 == len(counts)
    return not (coded and len(counts) <= MAX_CLASSES and counts.min() >= max(5, counts.max() / 2))


def _continuous(y: pd.Series) -> np.ndarray:
    values = pd.to_numeric(y.astype(object), errors="coerce").to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise InputError(
            f"The target '{y.name}' holds '{y[~np.isfinite(values)].iloc[0]}', and a regression "
            "needs finite numbers. Correct it, or give it to --missing."
        )
    check_magnitude(values, f"The target '{y.name}'")
    if not (len(values) and np.ptp(values)):
        raise InputError(f"The target '{y.name}' does not vary. Choose another.")
    return values


def _classes(y: pd.Series) -> tuple[np.ndarray, tuple[Any, ...]]:
    codes, uniques = pd.factorize(y.astype(object), sort=True)
    classes = tuple(uniques.tolist())
    if len(classes) < 2:
        found = f"only one class, '{classes[0]}'" if classes else "no rows"
        raise InputError(
            f"The target '{y.name}' has {found}. A comparison needs rows of at least two classes; "
            "add them, or choose another target."
        )
    words = [label for label in classes if read_number(to_cell(label)) is None]
    if len(classes) > MOST_NUMERIC_CLASSES and 0 < len(words) <= 5:
        raise InputError(
            f"The target '{y.name}' holds '{words[0]}' among {len(classes) - len(words):,} "
            f"different numbers. Correct it, or give --missing '{words[0]}' to drop those rows."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The target '{y.name}' has {len(classes):,} different values, and the limit is "
            f"{MAX_CLASSES} classes. Merge them into fewer classes, or choose another target."
        )
    return codes, classes
