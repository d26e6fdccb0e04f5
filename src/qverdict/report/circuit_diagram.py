"""A circuit as an SVG drawing. Qiskit is not needed, so a stored report can be made again."""

import math
from collections import defaultdict
from dataclasses import dataclass

from qverdict.records.comparison import Drawing, DrawnGate

_WIRE = 34
"""The distance between two wires. Every length here is in pixels."""
_MARGIN = 40
"""The room for a wire's name."""
_LETTER, _GAP = 5.6, 8
_MOST_LETTERS = 48
_PAGE_WIDTH, _PAGE_HEIGHT = 900, 1_200


@dataclass(frozen=True)
class PlacedGate:
    gate: DrawnGate
    x: float
    """The gate's centre."""
    ys: list[float]
    """The height of each of the gate's qubits."""
    width: float
    angles: str


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    wires: list[tuple[int, float]]
    """The qubit and the height of each wire. A circuit that is folded has several for a qubit."""
    gates: list[PlacedGate]


def laid_out(circuit: Drawing) -> Diagram:
    """Put each gate in the first column that is free, and fold a long circuit into rows."""
    columns = _columns(circuit)
    widths = [max(map(_width, column)) + _GAP for column in columns]
    row_height = (circuit.n_qubits + 0.5) * _WIRE
    room = max(_PAGE_WIDTH, sum(widths) / max(_PAGE_HEIGHT // row_height, 1) + max(widths))
    placed, x, row, furthest = [], float(_MARGIN), 0, 0.0
    for column, width in zip(columns, widths, strict=True):
        if x + width > room + _MARGIN:
            x, row = _MARGIN, row + 1
        for gate in column:
            ys = [row * row_height + (qubit + 0.5) * _WIRE for qubit in gate.qubits]
            placed.append(PlacedGate(gate, round(x + width / 2), ys, _width(gate), _angles(gate)))
        x += width
        furthest = max(furthest, x)
    wires = [
        (qubit, each * row_height + (qubit + 0.5) * _WIRE)
        for each in range(row + 1)
        for qubit in range(circuit.n_qubits)
    ]
    return Diagram(math.ceil(furthest) + _GAP, wires[-1][1] + _WIRE / 2, wires, placed)


def _columns(circuit: Drawing) -> list[list[DrawnGate]]:
    """A gate takes up every wire that it crosses."""
    free, columns = [0] * circuit.n_qubits, defaultdict(list)
    for gate in circuit.gates:
        top, bottom = min(gate.qubits), max(gate.qubits) + 1
        column = max(free[top:bottom])
        free[top:bottom] = [column + 1] * (bottom - top)
        columns[column].append(gate)
    return [columns[k] for k in range(len(columns))]


def _angles(gate: DrawnGate) -> str:
    text = gate.angles
    return text if len(text) <= _MOST_LETTERS else f"{text[: _MOST_LETTERS - 1]}…"


def _width(gate: DrawnGate) -> float:
    return 2 * round(max(1.3 * len(gate.name), len(_angles(gate)), 2) * _LETTER / 2 + 5)
