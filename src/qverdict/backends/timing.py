"""How long circuits keep a device busy, which is what IBM bills.

By IBM's own formula: about 2 s for each job, and for each shot the device's repetition delay and
the length of the circuit.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from qiskit import QuantumCircuit
from qiskit.circuit.library import CZGate
from qiskit.transpiler import CouplingMap, PassManager, Target, TranspilerError
from qiskit.transpiler.passes import InverseCancellation, Optimize1qGatesDecomposition, SabreLayout
from qiskit.transpiler.preset_passmanagers import (
    generate_translation_passmanager,
    generate_unroll_3q,
)

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Placement
from qverdict.circuits.untied import untie

JOB_SECONDS = 2.0
MOST_EXECUTIONS = 10_000_000
"""Circuits times shots in one job."""
USUAL_SHOTS = 1_024

# The medians of Qiskit's calibration of ibm_marrakesh.
_USUAL_DELAY = 250e-6
_USUAL_SECONDS = {"rz": 0.0, "sx": 36e-9, "x": 36e-9, "cz": 68e-9, "measure": 2.584e-6}
_MOST_REMEMBERED = 256
_remembered: dict[Any, "Size"] = {}


class Size(NamedTuple):
    """Of a transpiled circuit, with its measurement."""

    depth: int
    two_qubit_gates: int
    seconds: float


@dataclass(frozen=True, eq=False)
class Clock:
    """A device's repetition delay and gate times."""

    name: str = "a device like ibm_marrakesh"
    delay: float = _USUAL_DELAY
    target: Target | None = None

    @classmethod
    def of(cls, device: Any) -> "Clock":
        """From a `BackendV2`. One that states no delay gets the usual one."""
        if device is None:
            return USUAL_CLOCK
        settings = device.configuration() if hasattr(device, "configuration") else None
        delay = getattr(settings, "default_rep_delay", None) or _USUAL_DELAY
        return cls(device.name.replace("fake_", "ibm_"), delay, device.target)

    def size(self, circuit: QuantumCircuit) -> Size:
        ends, n_pairs = dict.fromkeys(circuit.qubits, 0.0), 0
        for gate in circuit.data:
            qubits = tuple(circuit.find_bit(qubit).index for qubit in gate.qubits)
            end = max(map(ends.__getitem__, gate.qubits), default=0) + self._seconds(
                gate.name, qubits
            )
            ends.update(dict.fromkeys(gate.qubits, end))
            n_pairs += len(qubits) == 2 and gate.name != "barrier"
        return Size(circuit.depth(), n_pairs, max(ends.values()))

    def seconds(self, size: Size, executions: int, jobs: int) -> float:
        return JOB_SECONDS * jobs + executions * (self.delay + size.seconds)

    def _seconds(self, name: str, qubits: tuple[int, ...]) -> float:
        known = self.target[name].get(qubits) if self.target and name in self.target else None
        if (duration := getattr(known, "duration", None)) is not None:
            return duration
        return _USUAL_SECONDS.get(name, _USUAL_SECONDS["cz" if len(qubits) > 1 else "sx"])


USUAL_CLOCK = Clock()


@lru_cache(maxsize=64)
def placed_size(placement: Placement, clock: Clock, pair: bool) -> Size:
    return clock.size(placement.pair()[0] if pair else placement.measured())


def usual_size(source: ParametricCircuit, pair: bool) -> Size:
    """Transpiled to a heavy-hexagon lattice. With `pair`, followed by its inverse."""
    # Circuits that differ only in their angles are of one size.
    shape = source.program.n_qubits, tuple(gate[:2] for gate in source.program.gates)
    if shape not in _remembered:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        _remembered[shape] = USUAL_CLOCK.size(_on_usual_device(source))
    depth, n_pairs, seconds = (part * (1 + pair) for part in _remembered[shape])
    return Size(int(depth) + 1, int(n_pairs), seconds + _USUAL_SECONDS["measure"])


def _on_usual_device(source: ParametricCircuit) -> QuantumCircuit:
    n, distance, circuit = source.program.n_qubits, 3, source.circuit
    if circuit.num_clbits or any(encodes_amplitudes(gate.operation) for gate in circuit.data):
        circuit = untie(source).circuit.circuit
    while (5 * distance**2 - 2 * distance - 1) // 2 < n:
        distance += 2
    lattice = None if source.program.is_line else CouplingMap.from_heavy_hex(distance)
    try:
        return _passes(lattice).run(circuit)
    except (TranspilerError, TypeError):  # a gate that is defined only for numbers
        bound = source.circuit.assign_parameters([0.3] * source.circuit.num_parameters)
        return _passes(lattice).run(bound)


def _passes(lattice: CouplingMap | None) -> PassManager:
    """The core of optimisation level 1. `transpile` would first import every installed plugin."""
    basis, manager = ["rz", "sx", "x", "cz"], generate_unroll_3q(None)
    if lattice:
        manager.append(SabreLayout(lattice, seed=0, swap_trials=5, layout_trials=5))
    manager += generate_translation_passmanager(None, basis)
    manager.append([Optimize1qGatesDecomposition(basis), InverseCancellation([CZGate()])] * 2)
    return manager
