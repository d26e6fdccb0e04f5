"""Fuse a program's gates into two-qubit blocks, and group the blocks into passes over memory.

A *tile* is the amplitudes of one state that differ only in a few chosen qubits. It fits in a GPU's
shared memory, so one pass applies every block that lies within those qubits.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qverdict.engine.program import Gate, Kind, Program
from qverdict.engine.tensors import pair_matrices

# Every tile has the two lowest qubits, so that memory is read in runs of 64 bytes.
_LOW_QUBITS = 0b11
_LOOK_AHEAD = 128


class Block(NamedTuple):
    """Gates on two qubits, in ascending order; or one fixed matrix on more, in its own order."""

    qubits: tuple[int, ...]
    gates: list[Gate]


class Pass(NamedTuple):
    inner: int
    """The mask of the qubits within a tile."""
    outer: int
    """The mask of the qubits that number the tiles. Any other qubit is still 0 in every state."""
    blocks: np.ndarray
    """Shape (n_blocks, 3): each block's number, and the places of its qubits within a tile."""


@dataclass(frozen=True, eq=False)
class Fused:
    """A program as blocks. A *step* is one gate of a block, as a matrix A + B cos θ + C sin θ."""

    n_qubits: int
    blocks: list[Block]
    starts: np.ndarray
    """Shape (n_blocks + 1,): the first step of each block."""
    steps: np.ndarray
    """Shape (n_steps, 2): the number of each step's terms, and of its angle."""
    terms: np.ndarray
    """Shape (n_distinct_steps, 3, 4, 4): the matrices A, B and C."""


@lru_cache(maxsize=64)
def fused(program: Program) -> Fused:
    """Return `program` as blocks, global phase included. One qubit gets an idle second one."""
    blocks = _blocks(program.gates)
    # The first block has only the first step: exp(iθ) times the identity.
    terms, steps, starts = (
        [np.multiply.outer([0, 1, 1j], np.eye(4))],
        [(0, program.global_phase)],
        [0, 1],
    )
    numbers: dict[Gate, int] = {}
    for qubits, gates in blocks:
        for gate in gates if len(qubits) == 2 else ():
            matrix = gate.operand if gate.kind is Kind.MATRIX else -1
            form = Gate(gate.kind, tuple(map(qubits.index, gate.qubits)), matrix)
            if form not in numbers:
                numbers[form] = len(terms)
                zero, quarter, half = pair_matrices(program, form, np.pi * np.array([0, 0.5, 1]))
                mean = (zero + half) / 2
                terms.append(np.array([mean, zero - mean, quarter - mean]))
            # A fixed gate may read any angle. Like the global phase, it has a slope of 0.
            steps.append((numbers[form], gate.operand if gate.has_angle else program.global_phase))
        starts.append(len(steps))
    return Fused(
        max(2, program.n_qubits),
        [Block((0, 1), []), *blocks],
        np.array(starts, np.int32),
        np.array(steps, np.int32),
        np.array(terms),
    )


def passes(
    blocks: Sequence[Block], n_qubits: int, tile_qubits: int, touched: int = 0
) -> Iterator[Pass | Block]:
    """Yield passes that apply the blocks, and the blocks of over two qubits as they are.

    `touched` is the mask of the qubits that may be 1 at the start.
    """
    masks = [sum(1 << qubit for qubit in block.qubits) for block in blocks]
    waiting = list(range(len(blocks)))
    while waiting:
        if len(blocks[waiting[0]].qubits) > 2:
            touched |= masks[waiting[0]]
            yield blocks[waiting.pop(0)]
            continue
        inner, blocked, taken, skipped = _LOW_QUBITS, 0, [], []
        for k in waiting[:_LOOK_AHEAD]:
            fits = len(blocks[k].qubits) == 2 and (inner | masks[k]).bit_count() <= tile_qubits
            if fits and not masks[k] & blocked:
                inner, touched = inner | masks[k], touched | masks[k]
                taken.append(k)
            else:
                blocked |= masks[k]
                skipped.append(k)
        waiting[:_LOOK_AHEAD] = skipped
        while inner.bit_count() < min(tile_qubits, n_qubits):
            inner |= inner + 1
        places = [[k, *((inner % (1 << q)).bit_count() for q in blocks[k].qubits)] for k in taken]
        yield Pass(inner, touched & ~inner, np.array(places, np.int32))


def _blocks(gates: Iterable[Gate]) -> list[Block]:
    """Add each gate to the latest block on its qubits if there is one, or else start a block."""
    blocks: list[Block] = []
    latest: dict[int, Block] = {}
    # One-qubit gates that have no block yet wait for the next one on their qubit.
    early: dict[int, list[Gate]] = {}

    def start(*qubits: int) -> Block:
        block = Block(tuple(sorted(qubits)), [g for q in qubits for g in early.pop(q, ())])
        blocks.append(block)
        latest.update(dict.fromkeys(qubits, block))
        return block

    def flush(qubits: Iterable[int]) -> None:
        alone = sorted(early.keys() & qubits)
        if len(alone) % 2:
            alone.append(0 if alone[-1] else 1)
        for pair in zip(alone[::2], alone[1::2], strict=True):
            start(*pair)

    for gate in _without_wide_phases(gates):
        block = latest.get(gate.qubits[0])
        if len(gate.qubits) > 2:
            flush(gate.qubits)
            blocks.append(Block(gate.qubits, [gate]))
            for qubit in gate.qubits:
                latest.pop(qubit, None)
        elif block and block is latest.get(gate.qubits[-1]):
            block.gates.append(gate)
        elif len(gate.qubits) == 1:
            early.setdefault(gate.qubits[0], []).append(gate)
        else:
            start(*gate.qubits).gates.append(gate)
    flush(early)
    return blocks


def _without_wide_phases(gates: Iterable[Gate]) -> Iterator[Gate]:
    """Rewrite a phase on over two qubits as one on two, between CX gates that add up the parity."""
    for gate in gates:
        if gate.kind is Kind.PHASE and len(gate.qubits) > 2:
            ladder = [Gate(Kind.FLIP, pair) for pair in pairwise(gate.qubits[:-1])]
            yield from (*ladder, gate._replace(qubits=gate.qubits[-2:]), *reversed(ladder))
        else:
            yield gate
