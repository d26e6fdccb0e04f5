"""Compare a translated circuit with its PennyLane source, at random inputs and weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pennylane as qml
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector

from qverdict.circuits.lowering import lower
from qverdict.circuits.observables import Unreadable
from qverdict.circuits.pennylane.gates import circuit_of
from qverdict.circuits.pennylane.measurements import read_measurements
from qverdict.circuits.pennylane.source import Source
from qverdict.engine.observables import Observables
from qverdict.engine.program import Program
from qverdict.engine.statevector import Statevectors
from qverdict.errors import DomainError, InputError
from qverdict.limits import MEMORY_BUDGET

_MOST_WIRES_SIMULATED = 12
_MOST_WIRES_AS_MATRIX = 6
_N_POINTS = 7
# The wide ranges reach the points where an angle wraps, in circuits that scale their inputs down.
_WIDE_RANGES = [(-1e3, 1e3), (-1e5, 1e5)]
# The later ranges serve circuits whose angles have a domain, such as an arccos or a square root.
_RANGES = [(-20, 20), (-np.pi, np.pi), (-1, 1), (0, 20), (-20, 0)]
_RANGES += [(0, 1), (1, 3), (-0.1, 0.1), (0, 0.1)]
# PennyLane computes a gate in single precision if its angle is a float32.
_TOLERANCE = 1e-6
# Rounding alone would move a larger angle by more than the tolerance allows.
_LARGEST_VALUE = 1e6


@dataclass(frozen=True)
class Translation:
    """A circuit and its observables, beside the source from which they were read."""

    source: Source
    wires: Sequence[Any]
    circuit: QuantumCircuit
    parameters: Sequence[Parameter]
    observables: Observables | None

    def difference(self) -> str | None:
        """Return what differs from the source, such as "another state", or None."""
        narrow = len(self.wires) <= _MOST_WIRES_SIMULATED
        compare = self._by_simulation if narrow else self._by_gates
        for point, tape in islice(self._trials(), _N_POINTS):
            if self.source.batched and self._mixes_rows(point, tape):
                return "gates that depend on the other rows of a batch"
            try:
                if found := compare(point, *self.source.transforms([tape])):
                    return found
            except DomainError:
                return "finite angles where a part of their formulas is not finite"
        return None

    @cached_property
    def _program(self) -> Program:
        return lower(self.circuit, self.parameters)

    @property
    def _has_values(self) -> bool:
        return self.observables is not None and not isinstance(self.observables, Unreadable)

    def _trials(self) -> Iterator[tuple[np.ndarray, Any]]:
        """Yield points at which the source is defined, each with its tape."""
        rng, n_inputs = np.random.default_rng(0), self.source.sizes[0]
        reason, found = "its angles are not finite, or are above a million", False
        for low, high in _WIDE_RANGES + _RANGES * 3:
            point = rng.uniform(low, high, len(self.parameters))
            # AmplitudeEmbedding without `normalize` takes only rows of unit length.
            unit = np.r_[point[:n_inputs] / np.linalg.norm(point[:n_inputs]), point[n_inputs:]]
            for each in (point, unit):
                try:
                    tape = self.source.tape(each)
                except (ValueError, ArithmeticError) as error:
                    reason = str(error).rstrip(".")
                    continue
                if self._is_comparable(each, tape):
                    found = True
                    yield each, tape
                break
        if not found:
            raise InputError(
                "The PennyLane circuit cannot be checked, since it fails at every random input "
                f"that was tried ({reason}). Change it so that it accepts scaled features, which "
                "are small real numbers."
            )

    def _is_comparable(self, point: np.ndarray, tape: Any) -> bool:
        theirs = [qml.math.to_numpy(value) for gate in tape.operations for value in gate.data]
        ours = np.hstack(self._program.angles.node_values(point[None], np.empty(0)))
        is_finite = all(np.isfinite(np.asarray(value, complex)).all() for value in theirs)
        return is_finite and not (abs(ours) > _LARGEST_VALUE).any()

    def _mixes_rows(self, point: np.ndarray, tape: Any) -> bool:
        longer = self.source.tape(point, [point[: self.source.sizes[0]][::-1] * (1 - 1e-6)])
        alone, beside = (qml.transforms.broadcast_expand(each)[0][0] for each in (tape, longer))
        return not _same_gates(*(circuit_of(t.operations, self.wires) for t in (alone, beside)))

    def _by_simulation(self, point: np.ndarray, tapes: Sequence[Any], finish: Any) -> str | None:
        ours = Statevectors(self._program, MEMORY_BUDGET).embed(point[None])[0]
        device = qml.device("default.qubit", wires=self.wires[::-1])
        for tape in tapes:
            if not set(tape.wires) <= set(self.wires):
                return "gates on other wires"
            (theirs,) = qml.execute(
                [qml.tape.QuantumScript(tape.operations, [qml.state()])], device
            )
            theirs = _flat(theirs)
            if not _close(ours * np.exp(1j * np.angle(np.vdot(ours, theirs))), theirs):
                return "another state"
        if self._has_values:
            # Only a measurement of all wires needs the device's idle ones, which may be many.
            of_all = any(not each.wires and not each.obs for t in tapes for each in t.measurements)
            wires = (self.source.device_wires or None) if of_all else self.wires
            results = qml.execute(tapes, qml.device("default.qubit", wires=wires))
            if not _close(self._values(ours), _flat(finish(results))):
                return "other measured values"
        return None

    def _values(self, state: np.ndarray) -> np.ndarray:
        assert self.observables is not None
        strings, factors = self.observables.strings
        listed = [(letters, qubits, 1) for _, _, letters, qubits in strings.terms]
        paulis = SparsePauliOp.from_sparse_list(listed, len(self.wires)).paulis[: len(listed)]
        return np.real([*map(Statevector(state).expectation_value, paulis)]) @ factors

    def _by_gates(self, point: np.ndarray, tapes: Sequence[Any], finish: Any) -> str | None:
        """Compare a circuit that is too wide to simulate with the translation of a numeric tape."""
        if len(tapes) != 1:
            return "several circuits"
        (tape,) = tapes
        self._program.angles.evaluate(point[None])
        values = dict(zip(self.parameters, point, strict=True))
        bound = self.circuit.assign_parameters(values, strict=False)
        if not set(tape.wires) <= set(self.wires):
            return "gates on other wires"
        if not _same_gates(bound, circuit_of(tape.operations, self.wires)):
            return "other gates"
        for operation in {(each.name, len(each.wires)): each for each in tape.operations}.values():
            if not _has_its_matrix(operation):
                return f"a matrix of {operation.name} that is not that of its decomposition"
        if self._has_values:
            _, observables = read_measurements(tape, self.wires, self.source.device_wires)
            if observables != self.observables or not _keeps_results(tape, finish):
                return "other measured values"
        return None


def _same_gates(ours: QuantumCircuit, theirs: QuantumCircuit) -> bool:
    return len(ours) == len(theirs) and all(
        (a.name, a.qubits) == (b.name, b.qubits) and _close(*map(_numbers, (a, b)))
        for a, b in zip(ours.data, theirs.data, strict=True)
    )


def _numbers(gate: Any) -> np.ndarray:
    numbers = np.array(gate.params, complex).ravel()
    # PennyLane has normalised its amplitudes, and our gate does so when it runs.
    return numbers / np.linalg.norm(numbers) if gate.name == "amplitude_encoding" else numbers


def _has_its_matrix(operation: Any) -> bool:
    """Return False if a small operation's gates differ from PennyLane's matrix of it."""
    if not (operation.has_matrix and 0 < len(operation.wires) <= _MOST_WIRES_AS_MATRIX):
        return True
    ours = Operator(circuit_of([operation], list(operation.wires)[::-1]))
    return ours.equiv(_flat(operation.matrix()).reshape(ours.dim), atol=_TOLERANCE)


def _keeps_results(tape: Any, finish: Any) -> bool:
    """Return True if the transforms' post-processing leaves random results as they are."""
    rng = np.random.default_rng(0)
    results = tuple(rng.uniform(-1, 1, each.shape(None, 0)) for each in tape.measurements)
    return _close(_flat(results), _flat(finish([results if len(results) > 1 else results[0]])))


def _flat(results: Any) -> np.ndarray:
    if isinstance(results, list | tuple):
        return np.concatenate([_flat(each) for each in results])
    return np.ravel(np.asarray(qml.math.to_numpy(results)))


def _close(ours: np.ndarray, theirs: np.ndarray) -> bool:
    size = abs(theirs).max(initial=1)
    return ours.shape == theirs.shape and bool((abs(ours - theirs) <= _TOLERANCE * size).all())
