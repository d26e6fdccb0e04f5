"""Rows that lie on the straight line between two others, as those made by SMOTE do."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from qverdict.leakage.geometry import (
    FEW_VALUES,
    MOST_DIMENSIONS,
    Cells,
    batches,
    dimension,
    distinct_rows,
    nearest,
    rounding_steps,
    sample_of,
)

_FEWEST_ROWS, _FEWEST_FOUND, _FEWEST_LENIENT = 12, 6, 30
_STARTS, _ENDS = 16, 256
"""A line is tried from each of a row's first `_STARTS` neighbours to each of its first `_ENDS`."""
_SAMPLE_ROWS = 400
_LEAST_ODDS = np.log(30)
_MISS = 3
"""A row that is within this many rounding steps of a line, and not within one, is a near miss."""
_DIGITS = (6.7, 5, 3)
"""Values may have been stored in single precision, or written with six or four digits."""


def can_show_interpolation(cells: Cells) -> bool:
    """Return True if two columns have many values. In one, every row is between two others."""
    return bool(np.sum(cells.n_values > FEW_VALUES) >= 2)


def find_interpolated(cells: Cells, y: np.ndarray, n_classes: int) -> np.ndarray | None:
    """Return a mask of the rows that were interpolated between two of their class, or None.

    A row counts if it is on such a line to within the rounding of each column. A continuous target
    has to be interpolated too.
    """
    if not can_show_interpolation(cells):
        return None
    values = cells.numbers[:, np.argsort(-cells.n_values, kind="stable")[:MOST_DIMENSIONS]]
    values = values[:, np.isnan(values).mean(axis=0) < 0.1]
    values = values if n_classes else np.column_stack([values, y])
    complete = np.isfinite(values).all(axis=1)
    if complete.sum() < _FEWEST_ROWS or values.shape[1] < 2:
        return None
    values, found = values[complete], np.zeros(len(y), bool)
    labels = y[complete] if n_classes else np.zeros(len(values), int)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    members = [rows for rows in members if len(rows) >= _FEWEST_ROWS]
    n_sampled, tried = max(24, _SAMPLE_ROWS // max(len(members), 2)), np.empty(0)
    for digits in _DIGITS:
        if np.array_equal(steps := rounding_steps(values, digits), tried):
            continue
        units, tried = ((values - np.median(values, axis=0)) / steps).clip(-1e9, 1e9), steps
        classes = [_Class(units[rows], n_sampled) for rows in members]
        for rows, each in zip(members, classes, strict=True):
            if (stands_out := each.stands_out_from(classes)) or each.is_plainly_interpolated:
                lenient = stands_out or each.chance_hits[1] <= len(each.sample) / 5
                found[np.flatnonzero(complete)[rows]] = each.interpolated(int(lenient))
        if found.any():
            return found
    return None


class _Class:
    """The rows of one class, in units of each column's rounding step.

    Some rows are on a line by chance. That chance is measured on the same rows after a small move.
    Each measure is a pair: for a strict test, and for a lenient one that suits coarse rounding.
    """

    def __init__(self, units: np.ndarray, n_sampled: int) -> None:
        first, self.codes = distinct_rows(units)
        self.units = units[first]
        self.sample = sample_of(np.arange(len(first)), n_sampled)
        self.misses = _misses(self.units, self.sample)
        self.fine = self.units.std(axis=0) > FEW_VALUES / 4
        self.hits = np.sum(self.misses <= 1, axis=0)

    @cached_property
    def chance_hits(self) -> np.ndarray:
        return np.sum(_misses(self.units, self.sample, moved=_MISS + 1) <= 1, axis=0)

    @property
    def is_plainly_interpolated(self) -> bool:
        """Whether strict hits far outnumber both near misses and hits by chance."""
        hits = self.hits[0]
        narrow = np.sum(self.misses[:, 0] <= _MISS) - hits
        least = max(_FEWEST_FOUND, len(self.sample) / 20, 3 * narrow)
        # In two columns, honest rows often share a line, such as that of equal values.
        return bool(self.fine.sum() > 2 and hits >= least and hits >= 3 * self.chance_hits[0])

    def stands_out_from(self, classes: list["_Class"]) -> bool:
        """Return True if the class has many lenient hits, and one of the same size has few."""
        share = self.hits[1] / len(self.sample)
        return bool(
            share > 0.4
            and self.hits[1] >= max(_FEWEST_LENIENT, 1.5 * self.chance_hits[1])
            and any(
                abs(len(other.codes) / len(self.codes) - 1) < 0.1
                and other.hits[1] / len(other.sample) < share / 5
                for other in classes
            )
        )

    def interpolated(self, test: int) -> np.ndarray:
        """Return a mask of the rows that hit a line in the strict `test` (0) or the lenient (1)."""
        left = np.arange(len(self.units))
        left = left[_misses(self.units, left)[:, test] > 1]
        # If few rows are left, there is time to try the lines that have distant ends.
        width = 4 if len(left) <= 1_000 else 1
        left = left[_misses(self.units[left], np.arange(len(left)), width=width)[:, test] > 1]
        # Along a smooth curve every row is between its neighbours, and none was made from them.
        points = self.units[:, self.fine] / self.units[:, self.fine].std(axis=0)
        if self.fine.sum() < 2 or len(left) < 2 or dimension(points[left]) < 1.3:
            return np.zeros(len(self.codes), bool)
        # A row that was made at the very end of its line is that end, to within rounding.
        twins = KDTree(self.units[left]).query_pairs(2.01, p=np.inf, output_type="ndarray")
        return ~np.isin(self.codes, np.delete(left, twins[:, 1]))


def _misses(units: np.ndarray, rows: np.ndarray, moved: int = 0, width: int = 1) -> np.ndarray:
    """Return by how many steps each of `rows` misses a line between two others, for both tests.

    The miss is infinite where it is wide, or the line is so short that a hit would mean nothing.
    Each row is first `moved` by so many steps, in a direction in which the rows vary. The
    search goes `width` times as far as usual.
    """
    if len(units) < 3:
        return np.full((len(rows), 2), np.inf)
    # Rounding is no part of a neighbourhood, so a coarse column counts for less.
    near = nearest(units / (units.std(axis=0) + 1), rows, min(width * _ENDS, len(units) - 1))[1]
    found = []
    for batch in batches(np.arange(len(rows)), 32 * width * _STARTS * near.shape[1]):
        arms = units[near[batch]] - units[rows[batch], None]
        aside = arms[:, -1:] - arms[:, -2:-1]
        arms += moved * aside / abs(aside).max(axis=2, keepdims=True)
        found.append(_least_miss(arms, width * _STARTS))
    return np.vstack(found)


def _least_miss(arms: np.ndarray, starts: int) -> np.ndarray:
    """`arms` has, for each row, the vectors from the row to its neighbours."""
    n_columns, squares = arms.shape[2], np.einsum("ijk,ijk->ij", arms, arms)
    dots = arms[:, :starts] @ arms.transpose(0, 2, 1)
    a, b = squares[:, :starts, None], squares[:, None, :]
    # The squared distance from the line is (|a|²|b|² - (a·b)²) / |a - b|².
    areas, lengths = a * b - dots**2, a + b - 2 * dots
    row, start, end = np.nonzero((areas <= n_columns * _MISS**2 / 3 * lengths) & (dots < 0))
    # Of many candidates, those with the straightest angle at the row say the most.
    bend = (areas[row, start, end] + lengths[row, start, end]) / dots[row, start, end] ** 2
    order = np.lexsort([bend, row])[np.arange(len(row)) - np.searchsorted(row, row) < 2 * _STARTS]
    row = row[order]
    a, b = arms[row, start[order]], arms[row, end[order]]
    share = np.sum(a * (a - b), axis=1) / np.sum((a - b) ** 2, axis=1)
    miss = abs(a + share[:, None] * (b - a)).max(axis=1) - 1e-6
    shorter = np.minimum(abs(a), abs(b))
    strict = _are_long(shorter / _MISS)
    lenient = strict | (_are_long(abs(a - b) / 2) & (shorter.max(axis=1) > 1.5))
    least = np.full((len(arms), 2), np.inf)
    np.minimum.at(least, row, np.where(np.column_stack([strict, lenient]), miss[:, None], np.inf))
    return least


def _are_long(lines: np.ndarray) -> np.ndarray:
    """Return which lines, given by their length in each column, a row would seldom hit by chance.

    Any value of one column is on the line. Each other column is there at odds of its length to 1.
    """
    odds = np.log(np.maximum(lines, 1))
    return odds.sum(axis=1) - odds.max(axis=1) >= _LEAST_ODDS
