"""Find the tables of a study that share their rows, and so are one piece of evidence.

Two tables are compared on the columns that they seem to have in common, whatever their order and
their targets. They share rows if more rows are in both than when all rows are dealt out afresh.
That test leaves alone the tables whose rows coincide only because they have few possible values.
"""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform

from qverdict.comparison.problem import Problem

_MOST_COLUMNS = 30
_PROBES = 40
_NEAR_ROWS = 800
_LEAST_SHARE = 0.1
"""The least share of the smaller table's rows that must be in both tables, beyond chance."""
_NEAR = 0.25
"""Near-copies are closer to each other than this share of their distance to any third row."""
_STANDARD_ERRORS = 4
_IRREGULAR_BYTES = 40
"""Labels that are sorted or that alternate compress to fewer bytes than this."""


def sharing_rows(problems: Mapping[str, Problem]) -> list[list[str]]:
    """Return the tables' names in groups. Tables that share rows, even through a third, are one."""
    tables = {name: _Table(problem) for name, problem in problems.items()}
    groups = DisjointSet(tables)
    for first, second in combinations(tables, 2):
        if not groups.connected(first, second) and _share_rows(tables[first], tables[second]):
            groups.merge(first, second)
    return [[name for name in tables if name in group] for group in groups.subsets()]


@dataclass(frozen=True)
class _Table:
    problem: Problem

    def values(self, columns: list[int]) -> np.ndarray:
        return np.column_stack([_numbers(self.problem.X.iloc[:, k]) for k in columns])

    @cached_property
    def distinct(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each column's distinct values, and the share of rows below each and above the last."""
        found = (np.unique(_numbers(c), return_counts=True) for _, c in self.problem.X.items())
        return [(values, np.append(0, counts.cumsum()) / counts.sum()) for values, counts in found]

    @cached_property
    def telling(self) -> list[int]:
        """The columns that best tell rows apart."""
        sizes = np.array([len(values) for values, _ in self.distinct])
        return np.argsort(-sizes, kind="stable")[:_MOST_COLUMNS].tolist()


def _numbers(column: pd.Series) -> np.ndarray:
    """Return a column as numbers. A category's number depends on its text alone."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = pd.util.hash_array(column.cat.categories.astype(str).to_numpy(object)) / 2.0**64
        return np.append(codes, 0.0)[column.cat.codes]
    return column.fillna(0.0).to_numpy(float).clip(-1e150, 1e150)


def _share_rows(first: _Table, second: _Table) -> bool:
    if first.problem.digest == second.problem.digest or _same_target(first.problem, second.problem):
        return True
    narrow, wide = sorted([first, second], key=lambda table: table.problem.X.shape[1])
    for pairs in {_by_name(narrow, wide), _by_values(narrow, wide)}:
        if pairs and 2 * len(pairs) >= len(narrow.telling):
            ours, theirs = map(list, zip(*pairs, strict=True))
            codings = _row_codes(narrow.values(ours), wide.values(theirs))
            if any(_overlap_beats_chance(*codes) for codes in codings):
                return True
    return False


def _same_target(first: Problem, second: Problem) -> bool:
    """Return True if both have one irregular target, row by row: the same rows in other columns."""
    if not np.array_equal(first.y, second.y):
        return False
    steps = np.sign(np.diff(first.y)).astype(np.int8)
    return len(zlib.compress(steps.tobytes())) > _IRREGULAR_BYTES


def _by_name(narrow: _Table, wide: _Table) -> tuple[tuple[int, int], ...]:
    names, places = narrow.problem.X.columns, {name: k for k, name in enumerate(wide.problem.X)}
    return tuple(sorted((k, places[names[k]]) for k in narrow.telling if names[k] in places))


def _by_values(narrow: _Table, wide: _Table) -> tuple[tuple[int, int], ...]:
    """Pair the columns that hold the same values, or else values that are spread alike."""
    picked = [narrow.distinct[k] for k in narrow.telling]
    places = [np.linspace(0, len(values) - 1, _PROBES).astype(int) for values, _ in picked]
    probes = np.array([values[at] for (values, _), at in zip(picked, places, strict=True)])
    shares = np.array([below[at + 1] for (_, below), at in zip(picked, places, strict=True)])
    gaps, absent = np.empty((2, len(picked), len(wide.distinct)))
    for k, (values, below) in enumerate(wide.distinct):
        at = np.searchsorted(values, probes, "right")
        gaps[:, k] = abs(below[at] - shares).max(axis=1)
        absent[:, k] = (values[at - 1] != probes).mean(axis=1)
    rows, columns = linear_sum_assignment(gaps + absent)
    costs = (gaps + absent)[rows, columns]
    alike = (costs <= np.median(costs) + 0.3) & (gaps[rows, columns] < 0.5)
    ours = np.array(narrow.telling)[rows[alike]]
    return tuple(sorted(zip(ours.tolist(), columns[alike].tolist(), strict=True)))


def _row_codes(first: np.ndarray, second: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield codes for the rows of both tables that copies share, and then near-copies too."""
    codes = _equal_rows(np.vstack([first, second]))
    yield codes[: len(first)], codes[len(first) :]
    pooled = _standardised(np.vstack([first, second]))
    for rows in pooled, np.vstack([_standardised(first), _standardised(second)]):
        # A slab of the rows keeps near-copies together, where a random sample would part them.
        height = rows @ np.random.default_rng(0).normal(size=rows.shape[1])
        slab = np.argsort(abs(height - np.median(height)))[:_NEAR_ROWS]
        codes = _near_rows(rows[slab])
        yield codes[slab < len(first)], codes[slab >= len(first)]


def _standardised(rows: np.ndarray) -> np.ndarray:
    spread = rows.std(axis=0)
    return (rows - rows.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _equal_rows(rows: np.ndarray) -> np.ndarray:
    return pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(rows + 0.0), index=False))[0]


def _near_rows(rows: np.ndarray) -> np.ndarray:
    codes = _equal_rows(rows)
    distinct = rows[np.unique(codes, return_index=True)[1]]
    if len(distinct) < 3:
        return codes
    distances, own = squareform(pdist(distinct)), np.arange(len(distinct))
    np.fill_diagonal(distances, np.inf)
    nearest, two = distances.argmin(axis=1), np.partition(distances, 1, axis=1)
    twins = (nearest[nearest] == own) & (two[:, 0] < _NEAR * two[:, 1])
    return np.where(twins, np.minimum(own, nearest), own)[codes]


def _overlap_beats_chance(first: np.ndarray, second: np.ndarray) -> bool:
    """Return True if more rows are in both tables than when the rows are dealt out at random."""
    totals = np.bincount(np.concatenate([first, second]))
    counts = np.bincount(first, minlength=len(totals))
    overlap = np.minimum(counts, totals - counts).sum()
    if overlap <= (fewest := _LEAST_SHARE * min(len(first), len(second))):
        return False
    repeated = totals[totals > 1]
    cells = np.append(repeated, np.sum(totals == 1))
    dealt = np.random.default_rng(0).multivariate_hypergeometric(cells, len(first), 100)[:, :-1]
    by_chance = np.minimum(dealt, repeated - dealt).sum(axis=1)
    # Where nearly every row coincides by chance, a few more are significant and yet mean nothing.
    excess = max(fewest, _STANDARD_ERRORS * max(by_chance.std(), 0.5))
    return bool(overlap > by_chance.mean() + excess)
