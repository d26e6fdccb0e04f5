"""Noisy circuits on the statevector engine.

A density matrix of n qubits is a vector of 2n: the row's bits, then the column's. A fixed gate and
its error are one matrix on both halves; a parameterised gate acts on the rows, and its conjugate
on the columns.

The probability of an outcome of U(x) followed by U(y)† is Tr[ρ(x) M(y)], where M is that outcome's
projector sent backwards through the noisy U(y)†. So n states and n operators give all n² entries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate
from qiskit.circuit.library import UGate, UnitaryGate
from qiskit.quantum_info import SuperOp

from qverdict.backends.noise import Noise
from qverdict.circuits.expansion import has_parameters
from qverdict.circuits.lowering import lower
from qverdict.circuits.placement import Placement, gates_of
from qverdict.engine.statevector import Statevectors
from qverdict.errors import InputError
from qverdict.limits import MEMORY_BUDGET

_Step = tuple[Gate, list[int]]

_SYMMETRIC = ("rz", "rx", "p", "u1")


@dataclass(frozen=True, eq=False)
class NoisyCircuit:
    """Simulates the active qubits of a placement. Each input row holds the circuit's angles."""

    placement: Placement
    noise: Noise

    @property
    def rows_at_once(self) -> int:
        return max(1, MEMORY_BUDGET // 4 // (16 << 2 * len(self.placement.active)))

    def confusions(self, qubits: Sequence[int]) -> np.ndarray:
        return np.array([self.noise.confusion(qubit) for qubit in qubits])

    def populations(self, rows: np.ndarray) -> np.ndarray:
        """Return outcome probabilities before readout error, of shape (n_rows, 2^n_qubits)."""
        active, end = self.placement.active, self.placement.end
        blocks = np.split(rows, range(self.rows_at_once, len(rows), self.rows_at_once))
        embed, diagonal = self._before_readout.embed, np.s_[:, :: (1 << len(active)) + 1]
        diagonals = np.concatenate([embed(block)[diagonal].real.copy() for block in blocks])
        index = np.arange(diagonals.shape[1])
        outcome = (index[:, None] >> [*map(active.index, end)] & 1) @ (1 << np.arange(len(end)))
        return diagonals @ (outcome[:, None] == np.arange(1 << len(end)))

    def states(self, rows: np.ndarray) -> np.ndarray:
        """Return ρ for each row as real numbers, whose dot product with an effect is Tr[ρ M]."""
        return self._forward.embed(rows).view(float)

    def effects(self, scores: np.ndarray) -> Statevectors:
        """Return an engine for M, where a shot scores the product of `scores[qubit, bit]`."""
        active, start = self.placement.active, self.placement.start
        steps = []
        for position, qubit in enumerate(active):
            zero, one = scores[start.index(qubit)] if qubit in start else (1, 1)
            steps.append(self._both_halves(np.outer([zero, 0, 0, one], [1, 0, 0, 0]), [position]))
        noisy = [*self._steps(self.placement.backward), *self._measurement_errors(start)]
        return self._engine(steps + [(_adjoint(gate), wires) for gate, wires in reversed(noisy)])

    @cached_property
    def _forward(self) -> Statevectors:
        return self._engine(list(self._steps(self.placement.forward)))

    @cached_property
    def _before_readout(self) -> Statevectors:
        errors = self._measurement_errors(self.placement.end)
        return self._engine([*self._steps(self.placement.forward), *errors])

    def _engine(self, steps: list[_Step]) -> Statevectors:
        circuit = QuantumCircuit(2 * len(self.placement.active))
        for gate, wires in steps:
            circuit.append(gate, wires, copy=False)
        return Statevectors(lower(circuit, self.placement.parameters), MEMORY_BUDGET)

    def _steps(self, circuit: QuantumCircuit) -> Iterator[_Step]:
        active = self.placement.active
        for gate, qubits in gates_of(circuit):
            wires = [active.index(qubit) for qubit in qubits]
            error = self.noise.channel(gate.name, qubits)
            if has_parameters(gate) or (gate.name == "rz" and error is None):
                yield gate, wires
                yield _conjugate(gate), [wire + len(active) for wire in wires]
                if error is not None:
                    yield self._both_halves(error, wires)
            else:
                ideal = SuperOp(gate).data
                yield self._both_halves(ideal if error is None else error @ ideal, wires)

    def _measurement_errors(self, qubits: Sequence[int]) -> Iterator[_Step]:
        for qubit in qubits:
            if (error := self.noise.channel("measure", (qubit,))) is not None:
                yield self._both_halves(error, [self.placement.active.index(qubit)])

    def _both_halves(self, superop: np.ndarray, wires: list[int]) -> _Step:
        columns = [wire + len(self.placement.active) for wire in wires]
        return UnitaryGate(superop, check_input=False), wires + columns


def _adjoint(gate: Gate) -> Gate:
    if isinstance(gate, UnitaryGate):
        return UnitaryGate(gate.to_matrix().conj().T, check_input=False)
    return gate.inverse()


def _conjugate(gate: Gate) -> Gate:
    if gate.name in _SYMMETRIC:
        return gate.inverse()
    if gate.name == "ry":
        return gate
    theta, phi, lam = euler_angles(gate)
    return UGate(theta, -phi, -lam)


def euler_angles(gate: Gate) -> list:
    """Return θ, φ and λ of a U gate, and refuse any other gate."""
    if gate.name in ("u", "u2", "u3"):
        return [np.pi / 2, *gate.params][-3:]
    raise InputError(
        f"A parameterised '{gate.name}' cannot be simulated under noise. Give the noise model the "
        "basis gates rz and sx, or u."
    )
