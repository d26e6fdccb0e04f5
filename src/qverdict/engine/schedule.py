"""Encode fused stages as the flat arrays that the compiled loops read."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qverdict.engine.fusion import fuse
from qverdict.engine.program import Gate, Kind, Program

# The operation codes. Each comment lists the operands that it reads from `Schedule.words`.
HADAMARD = 0  # the qubits
DIAGONAL = 1  # (mask, angle) for each phase on one or two qubits, by ascending mask
PHASE = 2  # mask, angle
ROTATE_X = 3  # qubit, angle
ROTATE_Y = 4  # qubit, angle
PERMUTE = 5  # the image of index 0, then for each k the change when bits 0 to k all flip
MATRIX = 6  # where its entries start, the mask of its qubits, then each basis state's offset

# Building a diagonal costs about as much as applying this many phases one by one.
_MIN_PHASES_IN_DIAGONAL = 4


class Schedule(NamedTuple):
    ops: np.ndarray
    """Shape (n_ops, 3): the operation, and where its words start and stop."""
    words: np.ndarray
    entries: np.ndarray
    """The fixed matrices, flattened."""


@lru_cache(maxsize=64)
def schedule(program: Program) -> Schedule:
    """Return the operations that apply `program` to a state."""
    starts = np.cumsum([0, *(matrix.size for matrix in program.matrices)]).tolist()
    ops: list[tuple[int, int, int]] = []
    words: list[int] = []
    for stage in fuse(program.gates):
        for op, operands in _encode(stage, program.n_qubits, starts):
            ops.append((op, len(words), len(words) + len(operands)))
            words += operands
    table = np.array(ops, dtype=np.int64).reshape(-1, 3)
    return Schedule(table, np.array(words, dtype=np.int64), flatten(program.matrices))


def flatten(matrices: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, complex), *(matrix.ravel() for matrix in matrices)])


def _encode(stage: list[Gate], n_qubits: int, starts: list[int]) -> Iterator[tuple[int, list[int]]]:
    kind, qubits, operand = stage[0]
    if kind is Kind.H:
        yield HADAMARD, [gate.qubits[0] for gate in stage]
    elif kind is Kind.PHASE:
        yield from _encode_phases(stage)
    elif kind is Kind.FLIP:
        origin = _image(stage, 0)
        yield PERMUTE, [origin, *(_image(stage, (2 << k) - 1) ^ origin for k in range(n_qubits))]
    elif kind is Kind.MATRIX:
        offsets = [0]
        for qubit in qubits:
            offsets += [offset | 1 << qubit for offset in offsets]
        yield MATRIX, [starts[operand], _mask(qubits), *offsets]
    else:
        yield ROTATE_X if kind is Kind.RX else ROTATE_Y, [qubits[0], operand]


def _encode_phases(stage: list[Gate]) -> Iterator[tuple[int, list[int]]]:
    terms = sorted((_mask(gate.qubits), gate.operand) for gate in stage)
    tabled = [term for term in terms if term[0].bit_count() <= 2]
    if len(tabled) >= _MIN_PHASES_IN_DIAGONAL:
        yield DIAGONAL, [word for term in tabled for word in term]
        terms = [term for term in terms if term[0].bit_count() > 2]
    for term in terms:
        yield PHASE, list(term)


def _mask(qubits: tuple[int, ...]) -> int:
    return sum(1 << qubit for qubit in qubits)


def _image(flips: list[Gate], index: int) -> int:
    """Return the basis state to which a run of X and CX gates sends `index`."""
    for gate in flips:
        *controls, target = gate.qubits
        if all(index >> control & 1 for control in controls):
            index ^= 1 << target
    return index
