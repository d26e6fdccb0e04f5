"""Estimate the size of a circuit on a device like ibm_marrakesh, without Qiskit's transpiler.

Every fit reports its cost. Transpiling can take longer than the fit, and it starts a pool of
threads that hangs any process that is forked afterwards. So the engine's gates are counted here as
the device's RZ, SX and CZ gates, in one pass.

The tests compare the result with Qiskit's optimisation level 1 on a heavy-hexagon lattice. Between
neighbours on a line, the number of two-qubit gates is equal and the depth is within 30%. With
routing or unitary matrices, both are within a factor of 2.5.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, cycle, islice, pairwise
from math import isclose, isqrt, pi

import numpy as np
from qiskit.synthesis import two_qubit_cnot_decompose

from qverdict.backends.timing import USUAL_GATE_SECONDS, Size
from qverdict.circuits.states import state_circuit, with_preparation
from qverdict.engine.program import Kind, Program

# A step is "h", "sx", "u" for any other fixed gate, "rz" for a parameterised phase, or "cz".
Step = tuple[str, tuple[int, ...]]

_TOFFOLI_CZ = 6
# The depth and the number of SX gates of a run of fixed gates. Any other run is RZ SX RZ SX RZ.
_SHORT_RUNS = {"": (0, 0), "sx": (1, 1), "h": (3, 1), "hsx": (3, 1), "sxh": (3, 1)}


def estimated_size(program: Program, pair: bool) -> Size:
    """Return the size with a final measurement. With `pair`, the circuit's inverse follows it."""
    size, copies = _size_before_measurement(program), 2 if pair else 1
    return Size(
        copies * size.depth + 1,
        copies * size.two_qubit_gates,
        copies * size.seconds + USUAL_GATE_SECONDS["measure"],
    )


@lru_cache(maxsize=64)
def _size_before_measurement(program: Program) -> Size:
    steps, schedule = list(_steps(program)), _Schedule(program.n_qubits)
    pairs = [qubits for name, qubits in steps if name == "cz"]
    swaps = iter([0] * len(pairs) if program.is_line else _count_swaps(pairs))
    for name, qubits in steps:
        if name == "cz":
            schedule.add_cz(qubits[0], qubits[1], next(swaps))
        else:
            schedule.add_single(name, *qubits)
    if not program.loaded_qubits:
        return schedule.finish()
    first = _size_before_measurement(with_preparation(state_circuit(program.loaded_qubits)))
    return Size._make(a + b for a, b in zip(first, schedule.finish(), strict=True))


def _steps(program: Program) -> Iterator[Step]:
    constants = program.angles.constants
    for kind, qubits, operand in program.gates:
        if kind is Kind.PHASE:
            yield from _phase(qubits, constants.get(operand))
        elif kind is Kind.H:
            yield "h", qubits
        elif kind is Kind.FLIP and len(qubits) == 2:
            yield from _cx(*qubits)
        elif kind is Kind.MATRIX and len(qubits) > 1:
            yield from _unitary(qubits, program.matrices[operand])
        elif kind in (Kind.RX, Kind.RY) and operand not in constants:
            turn = "h" if kind is Kind.RX else "sx"
            yield from ((turn, qubits), ("rz", qubits), (turn, qubits))
        else:
            yield "u", qubits


def _cx(control: int, target: int) -> list[Step]:
    return [("h", (target,)), ("cz", (control, target)), ("h", (target,))]


def _phase(qubits: tuple[int, ...], angle: float | None) -> list[Step]:
    """Gather the parity with a ladder of CX gates. A phase of π/2 on a pair is the engine's CZ."""
    if angle is not None:
        if len(qubits) == 1:
            return []  # A fixed phase merges into the fixed gates beside it.
        if len(qubits) == 2 and isclose(angle % pi, pi / 2):
            return [("cz", qubits)]
    ladder = [step for pair in pairwise(qubits) for step in _cx(*pair)]
    return [*ladder, ("rz", qubits[-1:]), *reversed(ladder)]


def _unitary(qubits: tuple[int, ...], matrix: np.ndarray) -> Iterator[Step]:
    pairs = [(qubits[0], other) for other in qubits[1:]]
    for pair in islice(cycle(pairs), _count_cz(matrix)):
        yield from (("u", pair[:1]), ("u", pair[1:]), ("cz", pair))
    yield from (("u", (qubit,)) for qubit in qubits)


def _count_cz(matrix: np.ndarray) -> int:
    """Return the number of CZ gates that it takes to synthesise a unitary matrix."""
    size = len(matrix)
    if size == 4:
        return two_qubit_cnot_decompose.num_basis_gates(matrix)
    if size == 8 and np.count_nonzero(matrix) == size:
        return _TOFFOLI_CZ
    # The quantum Shannon decomposition (arXiv quant-ph/0406176).
    return (23 * size**2 - 72 * size + 64) // 48


def _count_swaps(pairs: list[tuple[int, ...]]) -> Iterator[int]:
    """Yield the number of swaps that each two-qubit gate needs first.

    The qubits lie on a line, in the order of their first use. One of two distant qubits moves
    beside the other, in the way that leaves the next pair closest. The line winds through a
    lattice, whose shortcuts make the number of swaps grow as the square root of the distance.
    """
    line = list(dict.fromkeys(chain.from_iterable(pairs)))
    for k, pair in enumerate(pairs):
        between = _qubits_between(pair, line)
        if between:
            later = (pairs[j] for j in range(k, len(pairs)) if {*pairs[j]} != {*pair})
            line = min(_joined(pair, line), key=partial(_qubits_between, next(later, pair)))
        yield isqrt(between)


def _qubits_between(pair: tuple[int, ...], line: list[int]) -> int:
    return abs(line.index(pair[0]) - line.index(pair[1])) - 1


def _joined(pair: tuple[int, ...], line: list[int]) -> Iterator[list[int]]:
    """Yield each order of the line in which one qubit of the pair has moved beside the other."""
    for moving, staying in (pair, pair[::-1]):
        rest = line.copy()
        rest.remove(moving)
        for place in (rest.index(staying), rest.index(staying) + 1):
            yield [*rest[:place], moving, *rest[place:]]


class _Schedule:
    """Start each gate as soon as its qubits are free, and merge runs of fixed one-qubit gates."""

    def __init__(self, n_qubits: int) -> None:
        self._depths = [0] * n_qubits
        self._seconds = [0.0] * n_qubits
        self._runs = [""] * n_qubits
        self._n_cz = 0

    def add_single(self, name: str, qubit: int) -> None:
        if name == "rz":
            self._end_run(qubit)
            self._depths[qubit] += 1
        else:
            self._runs[qubit] = (self._runs[qubit] + name).removesuffix("hh")

    def add_cz(self, first: int, second: int, n_swaps: int) -> None:
        """A swap is three CZ gates, each after about one SX and one RZ gate."""
        self._end_run(first)
        self._end_run(second)
        depths, seconds, n_cz = self._depths, self._seconds, 1 + 3 * n_swaps
        duration = n_cz * USUAL_GATE_SECONDS["cz"] + 3 * n_swaps * USUAL_GATE_SECONDS["sx"]
        depths[first] = depths[second] = max(depths[first], depths[second]) + n_cz + 6 * n_swaps
        seconds[first] = seconds[second] = max(seconds[first], seconds[second]) + duration
        self._n_cz += n_cz

    def finish(self) -> Size:
        for qubit in range(len(self._runs)):
            self._end_run(qubit)
        return Size(max(self._depths), self._n_cz, max(self._seconds))

    def _end_run(self, qubit: int) -> None:
        depth, n_sx = _SHORT_RUNS.get(self._runs[qubit], (5, 2))
        self._depths[qubit] += depth
        self._seconds[qubit] += n_sx * USUAL_GATE_SECONDS["sx"]
        self._runs[qubit] = ""
