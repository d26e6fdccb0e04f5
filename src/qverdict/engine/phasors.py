"""Fill the slots that `frame` describes with each gate's phasor, exp(iθ), in every lane."""

from typing import NamedTuple

import numpy as np

from qverdict.engine.angles import AngleValues
from qverdict.engine.frame import CONSTANTS, Action
from qverdict.engine.lanes import load, store, unit
from qverdict.engine.parallel import compiled_in_place, inner_in_place
from qverdict.engine.schedule import Schedule
from qverdict.engine.trigonometry import cos_and_sin, reduce_angles


class Phasors(NamedTuple):
    """The phasors of `AngleValues`, with those of the constants after the shared ones."""

    shared: np.ndarray
    varying: np.ndarray
    per_row: np.ndarray

    @classmethod
    def of(cls, angles: AngleValues, kind: type) -> "Phasors":
        thetas = np.concatenate([angles.per_row.ravel(), angles.shared, CONSTANTS])
        phasors: np.ndarray = np.empty(len(thetas), kind)
        n = angles.per_row.size
        _exponentiate(reduce_angles(thetas), phasors)
        return cls(phasors[n:], angles.varying, phasors[:n].reshape(angles.per_row.shape))

    def of_rows(self, rows: slice) -> "Phasors":
        return self._replace(per_row=np.ascontiguousarray(self.per_row[:, rows]))


@compiled_in_place
def _exponentiate(angles: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(angles)):
        cosine, sine = cos_and_sin(angles[k])
        out[k] = complex(cosine, sine)


@inner_in_place
def merge_runs(plan: Schedule, first: int, stop: int, slots: np.ndarray) -> None:
    """Write each run of gates on one qubit as a phase, a real rotation, a phase and a global phase.

    A 2 x 2 unitary is fixed by its first column and its determinant.
    """
    for run in range(first, stop):
        slot = plan.runs[run, 0]
        store(slots, slot, 1.0)
        top = determinant = load(slots, slot)
        bottom = top * 0.0
        for gate in range(plan.runs[run, 1], plan.runs[run, 2]):
            action, operand = plan.run_gates[gate, 0], plan.run_gates[gate, 1]
            if action == Action.MATRIX.value:
                a, b = plan.entries[operand], plan.entries[operand + 1]
                c, d = plan.entries[operand + 2], plan.entries[operand + 3]
                top, bottom = top * a + bottom * b, top * c + bottom * d
                determinant *= a * d - b * c
            elif action == Action.PHASE.value:
                bottom *= load(slots, operand)
                determinant *= load(slots, operand)
            else:
                cos, sin = load(slots, operand).real, load(slots, operand).imag
                top, bottom = cos * top - sin * bottom, cos * bottom + sin * top
        upper, lower = unit(top).conjugate(), unit(bottom).conjugate()
        store(slots, slot, determinant * upper * lower)
        store(slots, slot + 1, (top * upper).real + 1j * (bottom * lower).real)
        store(slots, slot + 2, upper * lower.conjugate())
        store(slots, slot + 3, upper.conjugate())
