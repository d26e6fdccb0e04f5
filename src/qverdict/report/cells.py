"""Numbers, headings and whole tables, as people are to read them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from qverdict.report.parts import Table

_HEADINGS = {
    "name": "model",
    "low": "95% low",
    "high": "95% high",
    "estimate": "lead",
    "relative_mase": "relative MASE",
    "seconds": "time (s)",
    "one_class": "one answer for all",
    "n_parameters": "trained parameters",
    "network_parameters": "network's parameters",
    "network_score": "network's score",
    "roc_auc": "ROC AUC",
    "mcc": "MCC",
    "mase": "MASE",
    "rmse": "RMSE",
    "r2": "R²",
    "backend": "back end",
    "qpu_seconds": "QPU time (s)",
    "two_qubit_gates": "two-qubit gates",
    "p_value": "p",
    "uncorrected": "on its own",
    "average_precision": "average precision",
    "quantum_ahead": "quantum ahead",
    "classical_ahead": "classical ahead",
    "feature_map": "feature map",
    "splits_won": "splits won",
    "inner_score": "inner score",
    "mean_rank": "mean rank",
    "gradient_variance": "gradient variance",
}
_CORRECTED = ("verdicts", "overall", "model-verdicts", "overall-models", "same-size", "by-size")
"""The tables whose intervals may be wider than 95%, as a correction for their number."""
VERDICTS = {
    "quantum_better": "quantum better",
    "classical_better": "classical better",
    "inconclusive": "cannot tell",
}
_PRINTED_WIDTH = 104
"""The number of a table's letters that fit across an A4 page."""
PROSE = 26
"""The number of letters past which a cell wraps."""
SMALL, LARGE = 1e-4, 1e15
"""A number whose size is outside this range is written with an exponent, such as 1.37e-07."""


def decimals(size: float) -> int:
    """Return 3 decimals, or as many as it takes to show three digits of a smaller number."""
    return max(3, 2 - math.floor(math.log10(size))) if 0 < size < math.inf else 3


def decimals_for(values: Iterable[float], width: float) -> int:
    """Return the decimals that show two digits of `width` and three of the largest value."""
    sizes = ((width, 1), (max(map(abs, values), default=0), 2))
    return max(
        (more - math.floor(math.log10(size)) if size > 0 else 0 for size, more in sizes), default=0
    )


def shown(value: Any, digits: int = 3, whole_past: float = 1_000) -> str:
    """Format a cell. A number is shown as zero only if it is zero but for rounding error."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    size = abs(value)
    if size >= LARGE:
        return f"{value:.4g}"
    if 10.0 ** -(digits + 9) < size < SMALL:
        # A forecast may need many digits to tell the ends of its interval apart.
        needed = digits - decimals(size) + 3 if whole_past == math.inf else 3
        return f"{value:.{max(3, needed)}g}"
    if SMALL <= size < 10.0**-digits / 2:
        return f"{value:.1g}" if digits <= 3 else f"{value:.2g}"
    if whole_past < math.inf:
        # The decimals that a table's smallest number needs are too many for its largest.
        digits = min(digits, decimals(size) + (size < 10) if size >= SMALL else 4)
    return f"{value:z,.{max(digits, 0) if size < whole_past else 0}f}"


def cell(table: Table, column: str, value: Any) -> str:
    if column in ("verdict", "uncorrected"):
        return VERDICTS.get(value, str(value))
    if column.endswith(("energy", "disorder")) and table.name in ("slopes", "transitions"):
        return f"{value:g}"
    if column.endswith("seconds") and isinstance(value, float) and table.name != "timing":
        return shown(value, 1)
    return shown(value, table.digits, math.inf if table.name == "forecast" else 1_000)


def heading(table: Table, column: str) -> str:
    """Return a column's heading. A column that is named after a model keeps that name."""
    if table.name == "forecast" or (column in ("low", "high") and table.name in _CORRECTED):
        return column
    return column if table.name == "folds" else _HEADINGS.get(column, column)


def with_headings(table: Table) -> Table:
    """Return the table with its columns named by their headings, as the terminal prints them."""
    rows = [{heading(table, column): row[column] for column in row} for row in table.rows]
    return replace(table, rows=rows)


def is_numeric(part: Table, column: str) -> bool:
    return any(type(row[column]) in (int, float) for row in part.rows)


def column_groups(table: Table) -> list[list[str]]:
    """Divide the columns into groups that each fit across a printed page."""

    def width(column: str) -> int:
        texts = [cell(table, column, row[column]) for row in table.rows]
        return min(max(map(len, [*heading(table, column).split(), *texts])), PROSE) + 2

    widths = {name: width(name) for name in table.rows[0]}
    return grouped_columns(widths, table.keys, _PRINTED_WIDTH)


def grouped_columns(widths: Mapping[str, float], n_keys: int, room: float) -> list[list[str]]:
    """Divide columns into groups no wider than `room`. Each repeats the first `n_keys` columns."""
    names = list(widths)
    groups = [names[:n_keys]]
    for name in names[n_keys:]:
        too_wide = sum(widths[n] for n in [*groups[-1], name]) > room
        if too_wide and len(groups[-1]) > n_keys:
            groups.append(names[:n_keys])
        groups[-1].append(name)
    return groups
