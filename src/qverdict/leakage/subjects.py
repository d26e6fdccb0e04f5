"""Rows that belong together because an identifier repeats."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from qverdict.datasets.tables.screening import names_a_row_number, names_a_subject
from qverdict.errors import InputError, option

_MIN_GROUPS = 10
_MIN_PER_CLASS = 5
# These patterns find the subject P07 in P07_2, P07-b.wav or P07/take2.
_PREFIXES = (r"^(.+)[_\-/#:.][^_\-/#:]*$", r"^(.+)[_\-/#:][^_\-/#:]*$", r"^([^_\-/#:]+)[_\-/#:]")


def find_subjects(
    identifiers: pd.DataFrame, strata: np.ndarray, n_classes: int
) -> tuple[np.ndarray | None, list[str]]:
    """Return group codes from a repeated identifier, or None, and notes for the user.

    An identifier named for a subject, such as patient_id, is preferred, and then the one with the
    fewest groups.
    """
    found = [
        (not names_a_subject(str(name)), groups.max(), k, words, groups)
        for k, (name, column) in enumerate(identifiers.items())
        for words, groups in _groupings(str(name), column, strata, n_classes)
    ]
    if not found:
        return None, []
    *_, words, groups = min(found, key=lambda option: option[:3])
    return groups, [
        f"{words} repeats, so its {groups.max() + 1:,} groups each stay on one side of every split "
        f"({option('groups', False)} overrides)."
    ]


def without_row_numbers(
    identifiers: pd.DataFrame, own_split: bool, test_fold: pd.Series | None
) -> pd.DataFrame:
    """Return the identifiers without row numbers, which repeat where a second file starts again.

    `own_split` says that the user chose the test rows, and `test_fold` which those are, if known.
    """

    def numbers_rows(name: str, column: pd.Series) -> bool:
        if names_a_subject(name) or not (own_split or names_a_row_number(name)):
            return False
        digits = column.astype(str).str.extract(r"^\D*(\d{1,15})(?:\.0|\D*)$")[0].astype(float)
        if (digits.diff() > 0).mean() > 0.9:
            return True
        if test_fold is None or digits.isna().any():
            return False
        # Shuffled or filtered, a file's row numbers still start near zero and do not repeat.
        files = [part for _, part in digits.groupby(test_fold.to_numpy())]
        return all(part.is_unique and part.max() < 3 * len(part) for part in files)

    return identifiers[[n for n, column in identifiers.items() if not numbers_rows(str(n), column)]]


def _groupings(
    name: str, column: pd.Series, strata: np.ndarray, n_classes: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield at most one (description, group codes), from the column's values or their prefixes."""

    def can_split(groups: np.ndarray) -> bool:
        sizes = [len(set(groups[strata == code])) for code in range(n_classes)]
        return groups.max() + 1 >= _MIN_GROUPS and all(n >= _MIN_PER_CLASS for n in sizes)

    groups = _group_codes(column)
    if groups.max() + 1 < len(groups):
        # Two patients are two groups, but any other ID with few values is more like a category.
        count = groups.max() + 1
        is_label = count == n_classes == len(set(zip(groups, strata, strict=True)))
        if count >= (2 if names_a_subject(name) else _MIN_GROUPS) and not is_label:
            yield f"The identifier {name!r}", groups
        return
    if column.dtype == float:
        return
    for pattern in _PREFIXES:
        prefixes = column.astype(object).str.extract(pattern)[0]
        groups = _group_codes(prefixes)
        if 2 * (groups.max() + 1) <= len(groups) and can_split(groups):
            yield f"The prefix of {name!r}, such as {prefixes.dropna().iloc[0]!r},", groups
            return


def given_groups(values: pd.Series, pattern: str | None) -> np.ndarray:
    """Return codes for the user's groups. The regex `pattern` picks the group out of each value."""
    if pattern is not None:
        try:
            compiled = re.compile(pattern)
        except re.error as error:
            raise InputError(
                f"{option('group_pattern')} is not a valid regular expression: {error}."
            ) from error
        matches = {value: compiled.search(str(value)) for value in values.unique()}
        if bad := [value for value, match in matches.items() if not match]:
            raise InputError(f"{option('group_pattern', pattern)} matches nothing in {bad[0]!r}.")
        values = values.map({v: m[min(compiled.groups, 1)] for v, m in matches.items() if m})
    groups = _group_codes(values)
    if groups.max() + 1 == len(groups):
        raise InputError(
            f"Every group is one row, so grouping would keep nothing apart. If only a part of "
            f"{str(values.iloc[0])!r} names the group, pick it with a regular expression, as in "
            f"{option('group_pattern', '^[^_]+')} for the text before an underscore."
        )
    return groups


def _group_codes(values: pd.Series) -> np.ndarray:
    """Return an integer code for each value. A row without a value is a group of its own."""
    codes = pd.factorize(values)[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.sum(codes < 0))
    return codes
