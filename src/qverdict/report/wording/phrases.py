"""Lists, counts and intervals as they appear inside a sentence."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import astuple

from qverdict.records.findings import leader
from qverdict.report.cells import LARGE, SMALL, decimals
from qverdict.stats.intervals import CONFIDENCE, Interval


def and_list(names: Iterable[str]) -> str:
    """Join names as "a, b and c"."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def tally(counts: Mapping[str, int]) -> str:
    """Write how often each model was selected, as "qsvm (4), vqc (1)", or the only model's name."""
    if len(counts) == 1:
        return next(iter(counts))
    return ", ".join(f"{name} ({count})" for name, count in Counter(counts).most_common())


def interval_parts(interval: Interval, confidence: float = CONFIDENCE) -> tuple[str, str]:
    """Return the estimate and the range, as "+0.175" and "95% interval -0.067 to +0.417"."""
    size, width = max(abs(interval.low), abs(interval.high)), interval.high - interval.low
    # Show two digits of the larger end, and enough for the two ends to differ.
    digits = max(decimals(10 * size), decimals(100 * width) if width > 1e-6 * size else 0)
    if size >= 1_000 and width >= 10:
        digits = 0
    if side := leader(interval):
        # An end that is printed as zero would contradict the verdict.
        nearest = interval.low if side == "quantum" else interval.high
        digits = next((d for d in range(digits, digits + 4) if round(nearest, d)), digits + 4)
    form = "+z.3g" if 0 < size < SMALL or size >= LARGE else f"+z,.{digits}f"
    estimate, low, high = (format(value, form) for value in astuple(interval))
    return estimate, f"{100 * confidence:.3g}% interval {low} to {high}"


def format_interval(interval: Interval, confidence: float = CONFIDENCE) -> str:
    return "{} ({})".format(*interval_parts(interval, confidence))


def cell_at(value: float, column: str, row: str) -> str:
    """Name a cell by its value and column, and by its row if that has a label."""
    return f"{value:.10g} in {column!r}" + (f" at index {row}" if row else "")
