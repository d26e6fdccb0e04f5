"""Tell classes from a continuous target, and check either."""

import re
from typing import Any

import numpy as np
import pandas as pd

from qverdict.arrays import check_magnitude
from qverdict.datasets.tables.cells import MISSING, fold, to_cell
from qverdict.datasets.tables.columns import Column, summarise, type_column
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.remedies import offering
from qverdict.datasets.tables.table import Table
from qverdict.errors import COMMAND_LINE, InputError, check_choice, option
from qverdict.limits import MAX_CLASSES, MOST_NUMERIC_CLASSES
from qverdict.phrases import counted, joined, listed
from qverdict.records.findings import Remark, RemarkKind

TASKS = ("classification", "regression", "anomaly")

_NEGATIVE = {"0", "-1", "false", "f", "no", "n", "negative", "neg", "absent", "absence", "-"}
_POSITIVE = {"1", "+1", "true", "t", "yes", "y", "positive", "pos", "present", "presence", "+"}
_NEGATION = "no[nt]?|never|without|un|i[nmlr]|dis"
_WELL = {"normal", "healthy"}
"""Words whose negation, such as unhealthy, is usually the class that is looked for."""
_NORMAL = {*_WELL, "inlier", "nominal", "benign", "ok", "good"}
_ANOMALOUS = {"anomaly", "anomalous", "abnormal", "outlier", "novel", "fraud", "fault", "attack"}


def read_target(y: pd.Series, task: str | None) -> tuple[np.ndarray, tuple[Any, ...], list[Remark]]:
    """Return codes and classes, or values and no classes, and a remark if the task was guessed."""
    if task is not None:
        check_choice("task", task, TASKS)
    y = y.infer_objects()
    declared = isinstance(y.dtype, pd.CategoricalDtype)
    if task == "regression" or (task is None and not declared):
        amounts = y if y.dtype.kind in "biuf" else _as_amounts(y)
        if task or _is_continuous(amounts):
            guess = Remark("guessed regression", [str(y.name)], amounts.nunique())
            return _continuous(amounts), (), [] if task else [guess]
    return *_classes(y), []


def tidied_labels(y: pd.Series) -> tuple[pd.Series, list[str]]:
    """Return labels given in Python with one spelling for each class, as in a file, and notes.

    Each label stays one of the user's objects. A mark of a missing label, such as "?", is refused.
    """
    if y.infer_objects().dtype.kind in "biuf":
        return y, []
    typed = _typed(y, as_text=isinstance(y.dtype, pd.CategoricalDtype))
    marks = [label for label in y.unique() if isinstance(label, str) and _is_mark(label)]
    if (gaps := y.astype(object).isin(marks).to_numpy() | typed.values.isna().to_numpy()).any():
        raise InputError(
            f"y is missing in {counted(gaps.sum(), 'row')}, written as {listed(y[gaps].unique())}, "
            f"first at index {y.index[gaps][0]}. Drop those rows, or rename the label if it is a "
            "class."
        )
    if _is_continuous(typed.values):
        unit = ["Read the target's durations as days."] if y.dtype.kind == "m" else []
        return y, [*unit, *summarise([typed])]
    spelling, meaning = pd.factorize(y)[0], pd.factorize(typed.values)[0]
    rows = pd.Series(np.bincount(spelling)[spelling])
    usual = rows.groupby(meaning).transform("idxmax").to_numpy()
    if not (changed := spelling[usual] != spelling).any():
        return y, []
    merged = y.iloc[usual].set_axis(y.index)
    pairs = dict(zip(y[changed].tolist(), merged[changed].tolist(), strict=True))
    return merged, [f"Merged spellings: {joined(f'{a!r} as {b!r}' for a, b in pairs.items())}."]


def _as_amounts(y: pd.Series) -> pd.Series:
    """Return decimals, durations and text such as $3.50 as floats, and other labels unchanged."""
    values = _typed(y).values
    return values if values.dtype == float and values.notna().all() else y


def _is_mark(label: str) -> bool:
    return fold(to_cell(label)) in MISSING


def _typed(y: pd.Series, as_text: bool = False) -> Column:
    """Type labels as a file's target is typed. A few that are not clearly numbers are text."""
    table = Table.from_frame(y.to_frame("y" if y.name is None else str(y.name)))
    name = table.cells.columns[0]
    try:
        with offering():
            return type_column(table, name, as_text, as_labels=True, find_codes=True)
    except InputError:
        if y.nunique() > MAX_CLASSES:
            raise
        return type_column(table, name, as_text=True)


def positive_class(
    codes: np.ndarray, classes: tuple[Any, ...], positive: Any
) -> tuple[int, list[Remark]]:
    """Return the positive class's code, and a remark if it was guessed.

    By default the positive class is 1, true or yes, or the one that the other negates, as notckd
    negates ckd. Otherwise it is the rarer class.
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
        if words.count(word := fold(to_cell(positive))) != 1:
            raise InputError(
                f"{option('positive', positive)} is not a class. Choose {classes[0]!r} or "
                f"{classes[1]!r}."
            )
        return words.index(word), []
    for code in (1, 0):
        if _negates(words[1 - code], words[code]):
            return code, []
    code = int(codes.mean() <= 0.5)
    kind: RemarkKind = "guessed second class" if codes.mean() == 0.5 else "guessed rarer class"
    return code, [Remark(kind, [classes[code]])]


def anomaly_class(
    codes: np.ndarray, classes: tuple[Any, ...], positive: Any
) -> tuple[int, list[Remark]]:
    """Return the code of the anomalies, and a remark if it was guessed.

    Unless one label says that it is normal or an anomaly, the anomalies are the rarer class. The
    numbers settle nothing, since scikit-learn marks an anomaly by -1, and PyOD by 1.
    """
    if len(classes) != 2:
        raise InputError(
            f"{option('task', 'anomaly')} needs two classes, normal and anomalous, and the target "
            f"has {len(classes)}: {listed(classes)}. Merge them into two."
        )
    if positive is not None:
        return positive_class(codes, classes, positive)
    words = [fold(to_cell(label)) for label in classes]
    for code in (0, 1):
        if words[code] in _ANOMALOUS or words[1 - code] in _NORMAL:
            return code, []
    if abs(codes.mean() - 0.5) < 0.1 and words not in (["0", "1"], ["false", "true"]):
        raise InputError(
            f"The classes {listed(classes)} are about equally common, so say which one holds the "
            f"anomalies with {option('positive')}."
        )
    code = int(codes.mean() < 0.6)
    return code, [Remark("guessed anomalies", [classes[code]])]


def _negates(negative: str, positive: str) -> bool:
    """Return True for pairs such as (no, yes), (notckd, ckd) and (has no tumour, has tumour)."""
    first, second = (re.findall(r"^[-+]\d+|[^\W_]+|[-+]$", label) for label in (negative, positive))
    only_negative = "".join(word for word in first if word not in second)
    only_positive = "".join(word for word in second if word not in first)
    if only_negative in _NEGATIVE and only_positive in _POSITIVE:
        return True
    stem = "" if only_positive == "with" else re.escape(only_positive)
    negated = re.fullmatch(f"({_NEGATION}){stem}|{stem}(free|less)", only_negative)
    return bool(negated) and _WELL.isdisjoint(second)


def _is_continuous(y: pd.Series) -> bool:
    if y.dtype.kind not in "iuf" or not len(y):
        return False
    counts = y.value_counts()
    if len(counts) <= MOST_NUMERIC_CLASSES:
        return len(counts) > 2 and (2 * len(counts) > len(y) or _are_amounts(counts))
    # Class codes run without gaps and are about equally common. Ages and counts have thin tails.
    coded = (y % 1 == 0).all() and y.min() in (0, 1) and np.ptp(y) + 1 == len(counts)
    return not (coded and len(counts) <= MAX_CLASSES and counts.min() >= max(5, counts.max() / 2))


def _are_amounts(counts: pd.Series) -> bool:
    """Return True for a target such as insurance claims: one value in most rows, and amounts.

    `counts` holds each value's rows, the commonest value first. Grades such as 0, 0.5 and 1 are
    classes, and so are whole numbers unless they are scattered and seldom repeat.
    """
    others = counts.iloc[1:]
    if counts.iloc[0] <= others.sum():
        return False
    amounts = others.index.to_numpy(float)
    if counts.index[0] == 0 and np.any(amounts[np.isfinite(amounts)] % 0.5):
        return True
    return 2 * len(others) > others.sum() and amounts.max() > amounts.min() + MAX_CLASSES


def _continuous(y: pd.Series) -> np.ndarray:
    values = pd.to_numeric(y.astype(object), errors="coerce").to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise InputError(
            f"The target '{y.name}' holds '{y[~np.isfinite(values)].iloc[0]}', and a regression "
            f"needs finite numbers. Correct it, or {_drop_its_rows()}."
        )
    check_magnitude(values, f"The target '{y.name}'")
    if not (len(values) and np.ptp(values)):
        raise InputError(f"The target '{y.name}' does not vary. Choose another.")
    return values


def _drop_its_rows() -> str:
    return "give it to --missing to drop those rows" if COMMAND_LINE.get() else "drop those rows"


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
            f"different numbers. Correct it, or {_drop_its_rows()}."
        )
    if len(classes) > MAX_CLASSES:
        remedy = "Merge them into fewer classes, or choose another target."
        if not words:
            remedy = (
                f"If they are amounts, give {option('task', 'regression')}. Or else merge them."
            )
        raise InputError(
            f"The target '{y.name}' has {len(classes):,} different values, and the limit is "
            f"{MAX_CLASSES} classes. {remedy}"
        )
    return codes, classes
