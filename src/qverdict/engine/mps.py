"""Overlaps of matrix product states (MPS), in time linear in the number of qubits.

An overlap carries a matrix E along the line. At each site, with tensors A and B for the two rows,

    T[l', s, r] = Σ_l E[l', l] B[l, s, r]        E[r', r] = Σ_{l', s} conj(A[l', s, r']) T[l', s, r]

Most entries of these tensors are zero whatever the angles (for the ZZ map, three products in
four), so the products that remain are listed once and the compiled loop follows that list.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qverdict.engine import lanes
from qverdict.engine.parallel import compiled, in_threads, thread_count
from qverdict.engine.program import Program
from qverdict.engine.reduced import bloch_of_mps
from qverdict.engine.tensors import bond_dimensions, site_patterns, site_tensors

MAX_BOND = 32


class _Products(NamedTuple):
    """Sums of products, two passes a site. Indices count the non-zero entries only."""

    pass_ends: np.ndarray
    """Where each pass's sums end in `sum_ends`."""
    sum_ends: np.ndarray
    """Where each sum's terms end in `carried` and `entry`."""
    carried: np.ndarray
    """For each term, which sum of the previous pass it takes."""
    entry: np.ndarray
    """For each term, which entry of an embedded row it takes."""


@dataclass(frozen=True)
class MPS:
    """Simulates `program` as a matrix product state. Check first that `bond` is affordable."""

    program: Program

    name = "mps"
    single = False
    """An MPS always computes overlaps in double precision."""

    @cached_property
    def bond(self) -> int:
        """Return the largest bond dimension."""
        return max(bond_dimensions(self.program), default=1)

    @cached_property
    def bytes_per_row(self) -> int:
        # The whole tensors, their packed copy, and the temporaries of the largest.
        sizes = [pattern.size for pattern in self._patterns]
        return 16 * (sum(sizes) + self._n_entries + 3 * max(sizes) + len(self.program.angles.nodes))

    @property
    def workspace(self) -> int:
        """Return the bytes needed whatever the number of rows."""
        return 2 * sum(array.nbytes for array in self._products)

    def cost(self, n_rows: int, n_pairs: int) -> float:
        """Return the estimated time, in units of one BLAS multiply-add."""
        per_gate = 200_000 + 60 * n_rows * self.bond**2
        return 1.7 * n_pairs * len(self._products.entry) + per_gate * len(self.program.gates)

    def embed(self, inputs: np.ndarray) -> np.ndarray:
        """Return the non-zero entries of every site tensor, of shape (n_rows, n_entries)."""
        sites = site_tensors(self.program, self.program.angles.evaluate(inputs).of)
        packed = np.empty((len(inputs), self._n_entries), dtype=complex)
        start = 0
        for site, pattern in zip(sites, self._patterns, strict=True):
            entries = site[pattern]
            packed[:, start : start + len(entries)] = entries.T
            start += len(entries)
        return packed

    def bloch_vectors(self, inputs: np.ndarray) -> np.ndarray:
        sites = site_tensors(self.program, self.program.angles.evaluate(inputs).of)
        return bloch_of_mps(sites, len(inputs))

    def fidelities(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the matrix |<left_i|right_j>|². If `right is left`, only half is computed."""
        products = self._products
        out = np.empty((len(left), len(right)))
        threads = thread_count(out.size * len(products.entry) / 4)

        def contract(thread: int) -> None:
            sums = lanes.buffer(2 * self.bond**2), lanes.buffer(2 * self.bond**2)
            block = lanes.buffer(self._n_entries)
            _fidelities(products, left, right, right is left, block, *sums, out, thread, threads)

        in_threads(contract, threads)
        return out

    @cached_property
    def _patterns(self) -> list[np.ndarray]:
        return site_patterns(self.program)

    @cached_property
    def _n_entries(self) -> int:
        return sum(int(pattern.sum()) for pattern in self._patterns)

    @cached_property
    def _products(self) -> _Products:
        counts, carried, entry = [], [], []
        environment = np.ones((1, 1), dtype=bool)
        offset = 0
        for pattern in self._patterns:
            number = _ranks(pattern) + offset
            offset += int(pattern.sum())
            # Axes (l', s, r, l), and then (r', r, l', s): the summed indices come last.
            first = environment[:, None, None, :] & pattern.transpose(1, 2, 0)
            middle = first.any(axis=3)
            second = pattern.transpose(2, 0, 1)[:, None] & middle.transpose(2, 0, 1)

            bra, s, r, ket = np.nonzero(first)
            counts.append(first.sum(axis=3)[middle])
            carried.append(_ranks(environment)[bra, ket])
            entry.append(number[ket, s, r])

            environment = second.any(axis=(2, 3))
            r_bra, r, bra, s = np.nonzero(second)
            counts.append(second.sum(axis=(2, 3))[environment])
            carried.append(_ranks(middle)[bra, s, r])
            entry.append(number[bra, s, r_bra])
        return _Products(
            np.cumsum([len(count) for count in counts], dtype=np.uint32),
            np.cumsum(np.concatenate(counts), dtype=np.uint32),
            np.concatenate(carried),
            np.concatenate(entry),
        )


def _ranks(pattern: np.ndarray) -> np.ndarray:
    """Return, for each true entry of `pattern`, how many true entries come before it."""
    return (np.cumsum(pattern) - 1).astype(np.uint32).reshape(pattern.shape)


@compiled
def _fidelities(
    products: _Products,
    left: np.ndarray,
    right: np.ndarray,
    symmetric: bool,
    block: np.ndarray,
    environment: np.ndarray,
    middle: np.ndarray,
    out: np.ndarray,
    thread: int,
    threads: int,
) -> None:
    """Fill `out`, pairing one row of `left` with eight rows of `right` at a time."""
    pass_ends, sum_ends, carried, entry = products
    one = np.uint64(1)  # unsigned counters spare every lookup its test for a negative index
    for first in range(thread * lanes.WIDTH, len(right), threads * lanes.WIDTH):
        last = min(first + lanes.WIDTH, len(right)) - 1
        for lane in range(lanes.WIDTH):
            for k in range(len(block)):
                lanes.set_lane(block, k, lane, right[min(first + lane, last), k])
        for i in range(last + 1 if symmetric else len(left)):
            lanes.store(environment, 0, 1.0)
            current = term = np.uint64(0)
            for site in range(len(pass_ends) // 2):
                for k in range(np.int64(pass_ends[2 * site] - current)):
                    total = 0j
                    while term < sum_ends[current]:
                        ket = lanes.load(block, entry[term])
                        total += lanes.load(environment, carried[term]) * ket
                        term += one
                    lanes.store(middle, k, total)
                    current += one
                for k in range(np.int64(pass_ends[2 * site + 1] - current)):
                    total = 0j
                    while term < sum_ends[current]:
                        bra = left[i, entry[term]].conjugate()
                        total += lanes.load(middle, carried[term]) * bra
                        term += one
                    lanes.store(environment, k, total)
                    current += one
            for j in range(max(first, i) if symmetric else first, last + 1):
                overlap = lanes.get_lane(environment, 0, j - first)
                out[i, j] = overlap.real**2 + overlap.imag**2
                if symmetric:
                    out[j, i] = out[i, j]
