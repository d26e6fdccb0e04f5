"""Angles that are affine in the weights, such as w x + b. Nearly every trainable circuit's are.

Each is then a sum of terms: a number, times a weight or 1, times a function of the inputs or 1.
Those functions are evaluated once for a whole fit.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from qverdict.engine.angles import FUNCTIONS, NOT_FINITE, AngleBuilder, Angles, AngleValues
from qverdict.engine.parallel import compiler
from qverdict.errors import DomainError

_ONE = -1
_Sum = dict[tuple[int, int], float]
"""The coefficient of each term, keyed by (weight, node that depends on inputs); _ONE is 1."""


class _Terms(NamedTuple):
    """Term k adds numbers[k] * weight weights[k] * factor factors[k] to angle targets[k]."""

    targets: np.ndarray
    weights: np.ndarray
    factors: np.ndarray
    numbers: np.ndarray


@dataclass(frozen=True, eq=False)
class Affine:
    n_angles: int
    varying: np.ndarray
    basis: Angles
    """The expressions of the factors, which are the functions of the inputs."""
    shared: _Terms
    per_row: _Terms
    """The terms of the angles that vary by row. Their targets are positions in `varying`."""

    @cached_property
    def columns(self) -> list[int] | None:
        """Return the input column of each factor, or None unless every factor is a plain input."""
        nodes = [self.basis.nodes[node] for node in self.basis.outputs]
        return [int(n.value) for n in nodes] if all(n.op == "input" for n in nodes) else None

    def factors(self, inputs: np.ndarray) -> np.ndarray:
        """Return the factors' values, of shape (n_factors + 1, n_rows). The last row is ones."""
        table = np.ones((len(self.basis.outputs) + 1, len(inputs)))
        is_plain = self.columns is not None
        table[:-1] = inputs.T[self.columns] if is_plain else self.basis.evaluate(inputs).per_row
        return table

    def values(self, factors: np.ndarray, weights: np.ndarray) -> AngleValues:
        padded, terms = np.append(weights, 1.0), self.shared
        shared = np.bincount(terms.targets, terms.numbers * padded[terms.weights], self.n_angles)
        per_row = np.zeros((len(self.varying), factors.shape[1]))
        targets, which, sources, numbers = self.per_row
        total = _add_rows(per_row, targets, factors, sources, numbers * padded[which])
        if not np.isfinite(total + shared.sum()):
            raise DomainError(NOT_FINITE)
        return AngleValues(shared.astype(float), self.varying, per_row)

    def pullback(
        self, factors: np.ndarray, weights: np.ndarray, slopes: AngleValues, by_factors: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return dL/d(weights) and dL/d(factors). The second is empty unless `by_factors`."""
        targets, which, sources, numbers = self.per_row
        by_factor, products = np.zeros(factors.shape if by_factors else 0), np.empty(len(which))
        _dot_rows(slopes.per_row, targets, factors, sources, products)
        if by_factors:
            scales = numbers * np.append(weights, 1.0)[which]
            _add_rows(by_factor, sources, slopes.per_row, targets, scales)
        size, fixed = len(weights) + 1, self.shared
        by_weight = np.bincount(which % size, numbers * products, size) + np.bincount(
            fixed.weights % size, fixed.numbers * slopes.shared[fixed.targets], size
        )
        return by_weight[:-1].astype(float), by_factor[:-1]


@lru_cache(maxsize=512)  # An encoding search goes round its circuits again on every split.
def affine_form(angles: Angles) -> Affine | None:
    """Return `angles` as sums of terms, or None if they are not affine in the weights."""
    if (sums := _expand(angles)) is None:
        return None
    nodes = sorted({node for terms in sums for _, node in terms} - {_ONE})
    builder, places = AngleBuilder(), {_ONE: len(nodes)}
    for node, copy in zip(nodes, builder.copy(angles, nodes), strict=True):
        places[node] = builder.output(copy)

    def as_arrays(numbered: dict[int, _Sum]) -> _Terms:
        rows = [
            (k, w, places[n], c) for k, terms in numbered.items() for (w, n), c in terms.items()
        ]
        *indices, numbers = np.reshape(rows, (-1, 4)).T.copy()
        targets, weights, factors = (column.astype(np.int64) for column in indices)
        return _Terms(targets, weights, factors, numbers)

    varying = set(angles.varying)
    shared = as_arrays({k: terms for k, terms in enumerate(sums) if k not in varying})
    per_row = as_arrays({k: sums[angle] for k, angle in enumerate(angles.varying)})
    return Affine(len(sums), angles.varying, builder.build(), shared, per_row)


def _expand(angles: Angles) -> list[_Sum] | None:
    """Return each angle multiplied out into a sum of terms, or None if one is not affine."""
    trainable, varying = angles.depends_on("weight"), angles.depends_on("input")
    uses = Counter([*angles.outputs, *(k for node in angles.nodes for k in node.operands)])
    found: list[_Sum] = []
    for node, (op, operands, value) in enumerate(angles.nodes):
        parts = [found[operand] for operand in operands]
        numbers = [part[_ONE, _ONE] for part in parts if part.keys() == {(_ONE, _ONE)}]
        if op == "constant":
            terms = {(_ONE, _ONE): value}
        elif op == "weight":
            terms = {(int(value), _ONE): 1.0}
        elif not (trainable[node] or varying[node]):
            with np.errstate(all="ignore"):
                terms = {(_ONE, _ONE): float(FUNCTIONS[op](*numbers))}
        elif op == "neg" or (op == "div" and parts[1].keys() == {(_ONE, _ONE)} and numbers[-1]):
            terms = {key: -c if op == "neg" else c / numbers[-1] for key, c in parts[0].items()}
        elif op == "mul" and (product := _product(*parts)) is not None:
            terms = product
        elif not trainable[node]:
            terms = {(_ONE, node): 1.0}
        elif op in ("add", "sub"):
            (a, b), sign = parts, 1 if op == "add" else -1
            # A long sum, such as a global phase, grows in place and not by a copy for each term.
            terms = a if uses[operands[0]] == 1 else dict(a)
            for key, number in b.items():
                terms[key] = terms.get(key, 0) + sign * number
        else:
            return None
        found.append(terms)
    return [found[node] for node in angles.outputs]


def _product(a: _Sum, b: _Sum) -> _Sum | None:
    """Return the product of two sums, or None if a term would have two weights or two factors."""
    terms: _Sum = {}
    for (v, m), c in a.items():
        for (w, n), d in b.items():
            if _ONE not in (v, w) or _ONE not in (m, n):
                return None
            terms[max(v, w), max(m, n)] = terms.get((max(v, w), max(m, n)), 0) + c * d
    return terms


@compiler("contract", "reassoc")
def _add_rows(
    out: np.ndarray, targets: np.ndarray, table: np.ndarray, sources: np.ndarray, scales: np.ndarray
) -> float:
    """Add scaled rows of `table` to rows of `out`. Return a sum that is finite if they all are."""
    total = 0.0
    for k in range(len(targets)):
        target, source, scale = out[targets[k]], table[sources[k]], scales[k]
        for row in range(len(target)):
            target[row] += scale * source[row]
            total += target[row]
    return total


@compiler("contract", "reassoc")
def _dot_rows(
    left: np.ndarray, first: np.ndarray, right: np.ndarray, second: np.ndarray, out: np.ndarray
) -> None:
    for k in range(len(first)):
        a, b, total = left[first[k]], right[second[k]], 0.0
        for row in range(len(a)):
            total += a[row] * b[row]
        out[k] = total
