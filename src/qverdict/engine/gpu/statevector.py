"""States, overlaps and adjoint gradients of a block of rows, in the GPU's memory."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import cupy as cp
import numpy as np
from cupy import cublas
from scipy.sparse import csr_array

from qverdict.engine.angles import AngleValues
from qverdict.engine.gpu import kernels
from qverdict.engine.gpu.kernels import Array
from qverdict.engine.gpu.plan import Block, Pass, fused, passes
from qverdict.engine.program import Program
from qverdict.engine.statevector import Statevectors

SPEED = 100
"""Roughly how many times as fast as a CPU a GPU is, for the choice between routes."""

_FEW_PAIRS = 64 * 64
_PIECE = 512
# cuBLAS multiplies copies of the pieces, and this many amplitudes are copied at a time.
_COPIED = 2**23


class GpuStatevectors:
    """The statevector route for `program`. The caller chooses blocks of rows that fit."""

    single = False

    def __init__(self, program: Program) -> None:
        self.program, self._fused = program, fused(program)
        self.n_qubits = self._fused.n_qubits

    def bytes_per_row(self, gradients: bool = False) -> int:
        """Return the GPU memory that a row takes."""
        blocks, n_states = self._fused.blocks, 1.0
        if any(len(block.qubits) > 2 for block in blocks):
            n_states += 2
        if gradients:
            longest = max(len(each.blocks) for each, _ in self._backward if isinstance(each, Pass))
            n_states += 2 + longest * 17 / (1 << kernels.BACKWARD_QUBITS)
        return int(n_states * 16 * 2**self.n_qubits) + 1024 * len(blocks) + self.host_bytes_per_row

    @property
    def host_bytes_per_row(self) -> int:
        return 24 * len(self.program.angles.nodes) + 48 * len(self._fused.steps)

    def cost(self, n_rows: int, n_pairs: int) -> float:
        return Statevectors(self.program, 0).cost(n_rows, n_pairs) / SPEED

    def embed(self, inputs: np.ndarray) -> Array:
        """Return the statevectors on the GPU, of shape (n_rows, 2^n_qubits)."""
        return self.states(self.program.angles.evaluate(inputs))

    def states(self, angles: AngleValues) -> Array:
        return self._run(self._matrices(cp.asarray(angles.table())))

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return cp.asnumpy(squared_moduli(self.embed(inputs)))[:, : 1 << self.program.n_qubits]

    def fidelities(self, left: Array, right: Array) -> np.ndarray:
        """Return the matrix |<left_i|right_j>|², which is symmetric if `right is left`."""
        out = squared_moduli(_overlaps(left, right))
        return cp.asnumpy((out + out.T) / 2 if right is left else out)

    def bloch_vectors(self, inputs: np.ndarray) -> np.ndarray:
        """Undo identities, with the states as their own costates: ψλ† is then a density matrix."""
        states, n = self.embed(inputs), self.n_qubits
        pairs = [Block((low, low + 1), []) for low in range(n - 1)]
        plan = _uploaded(passes(pairs, n, kernels.BACKWARD_QUBITS, touched=(1 << n) - 1))
        identities = cp.tile(cp.asarray(np.eye(4, dtype=complex)), (n - 1, len(inputs), 1, 1))
        products = self._undo(plan, identities, states, states)
        both = cp.asnumpy(products).reshape(n - 1, len(inputs), 2, 2, 2, 2)
        each = np.concatenate(
            [np.einsum("qrabac->qrbc", both), np.einsum("qrbaca->qrbc", both[-1:])]
        )
        coherence, excited = each[..., 1, 0], each[..., 1, 1].real
        vectors = np.array([2 * coherence.real, 2 * coherence.imag, 1 - 2 * excited]).T
        return np.ascontiguousarray(vectors[:, : self.program.n_qubits])

    def slopes(self, angles: AngleValues, diagonal: Array) -> np.ndarray:
        """Return the derivative of <ψ|diagonal|ψ> by each angle, of shape (n_angles, n_rows)."""
        table = cp.asarray(angles.table())
        matrices = self._matrices(table)
        states = self._run(matrices)
        products = self._undo(self._backward, _adjoints(matrices), states, diagonal * states)
        by_step = cp.empty((len(self._fused.steps), table.shape[1], 4), complex)
        terms, steps, starts = self._tables
        arguments = _adjoints(terms), steps, starts, table, len(states), products, by_step
        _launch(kernels.differentiate_steps, -(-products.size // 4 // kernels.THREADS), *arguments)
        return self._angle_of_step @ cp.asnumpy(by_step.real.sum(axis=2))

    @cached_property
    def _angle_of_step(self) -> csr_array:
        angles = self._fused.steps[:, 1]
        shape = len(self.program.angles.outputs), len(angles)
        return csr_array((np.ones(len(angles)), (angles, np.arange(len(angles)))), shape)

    @cached_property
    def _tables(self) -> list[Array]:
        return [*map(cp.asarray, (self._fused.terms, self._fused.steps, self._fused.starts))]

    @cached_property
    def _forward(self) -> "_Plan":
        return _uploaded(passes(self._fused.blocks, self.n_qubits, kernels.FORWARD_QUBITS))

    @cached_property
    def _backward(self) -> "_Plan":
        return _uploaded(passes(self._fused.blocks, self.n_qubits, kernels.BACKWARD_QUBITS))

    def _matrices(self, angles: Array) -> Array:
        """Return the matrix of each block for each row, of shape (n_blocks, n_rows, 4, 4)."""
        n_rows = angles.shape[1]
        matrices = cp.empty((len(self._fused.blocks), n_rows, 4, 4), complex)
        n_groups = -(-matrices.size // 4 // kernels.THREADS)
        _launch(kernels.multiply_steps, n_groups, *self._tables, angles, n_rows, matrices)
        return matrices

    def _run(self, matrices: Array) -> Array:
        states = cp.zeros((matrices.shape[1], 1 << self.n_qubits), complex)
        states[:, 0] = 1
        for each, blocks in self._forward:
            if isinstance(each, Block):
                _multiply(states, self.program.matrices[each.gates[0].operand], each.qubits)
            else:
                n_tiles, layout = self._layout(each, len(states))
                _launch(kernels.forward_pass, n_tiles, states, matrices, blocks, *layout)
        return states

    def _undo(self, plan: "_Plan", inverses: Array, states: Array, costates: Array) -> Array:
        """Undo `plan` in place. Return each block's ψλ†, of shape (n_blocks, n_rows, 4, 4)."""
        products, n_rows = cp.zeros(inverses.shape, complex), len(states)
        for each, blocks in reversed(plan):
            if isinstance(each, Block):
                inverse = self.program.matrices[each.gates[0].operand].conj().T
                _multiply(states, inverse, each.qubits)
                _multiply(costates, inverse, each.qubits)
                continue
            n_tiles, layout = self._layout(each, n_rows)
            # The tiles are summed in two stages, since one long sum would leave the GPU idle.
            parts = cp.empty((len(blocks), n_rows, 1 << each.outer.bit_count(), 4, 4), complex)
            arrays = states, costates, parts, inverses, blocks
            _launch(kernels.backward_pass, n_tiles, *arrays, *layout)
            while (count := parts.shape[2]) > 1:
                parts = parts.reshape(len(blocks), n_rows, -1, min(count, 64), 4, 4).sum(axis=3)
            products[blocks[:, 0]] = parts[:, :, 0]
        return products

    def _layout(self, each: Pass, n_rows: int) -> tuple[int, tuple]:
        """Return the number of tiles in a pass, and the last arguments of its kernel."""
        size, outer = np.int32(1 << each.inner.bit_count()), each.outer | -1 << self.n_qubits
        return n_rows << each.outer.bit_count(), (each.inner, outer, size, self.n_qubits, n_rows)


_Plan = list[tuple[Pass | Block, Array]]
"""Passes, each with its blocks on the GPU."""


def squared_moduli(values: Array) -> Array:
    moduli = cp.abs(values)
    moduli *= moduli
    return moduli


def _overlaps(left: Array, right: Array) -> Array:
    """Return <right_j|left_i>. A few long states are multiplied in pieces, which are summed."""
    size, n_pairs = left.shape[1], len(left) * len(right)
    if n_pairs > _FEW_PAIRS or size <= 16 * _PIECE:
        # The transposes present C-ordered arrays to cuBLAS without a copy.
        return cublas.gemm("H", "N", right.T, left.T).T
    total = cp.zeros((len(left), len(right)), complex)
    width = max(_PIECE, _COPIED >> (len(left) + len(right) - 1).bit_length())
    for start in range(0, size, width):
        kets, bras = (
            s[:, start : start + width].reshape(len(s), -1, _PIECE) for s in (left, right)
        )
        total += (kets.transpose(1, 0, 2) @ bras.conj().transpose(1, 2, 0)).sum(axis=0)
    return total


def _uploaded(plan: Iterable[Pass | Block]) -> _Plan:
    return [(each, cp.asarray(each.blocks) if isinstance(each, Pass) else None) for each in plan]


def _adjoints(matrices: Array) -> Array:
    return cp.ascontiguousarray(matrices.conj().swapaxes(-1, -2))


def _launch(kernel: Any, n_groups: int, *arguments: Any) -> None:
    """Run groups of threads on flat views of the arrays. Python's integers become 64 bits wide."""
    flat = (
        np.int64(value) if isinstance(value, int) else value.ravel() if value.ndim else value
        for value in arguments
    )
    kernel((n_groups,), (kernels.THREADS,), tuple(flat))


def _multiply(states: Array, matrix: np.ndarray, qubits: tuple[int, ...]) -> None:
    """Apply a fixed matrix in place. The first of `qubits` is the lowest bit of its indices."""
    descending = sorted(qubits, reverse=True)
    gaps = [1 << high - low - 1 for high, low in pairwise([*descending, -1])]
    view = states.reshape(-1, *(size for gap in gaps for size in (2, gap)))
    axes = [2 * descending.index(qubit) + 1 for qubit in reversed(qubits)]
    view = view.transpose(*range(0, view.ndim, 2), *axes)
    view[...] = (view.reshape(-1, len(matrix)) @ cp.asarray(matrix).T).reshape(view.shape)
