"""Transpile a circuit and its inverse, apart, onto the same qubits of a device."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.circuit import Gate, Parameter, ParameterVector
from qiskit.transpiler import Target, TranspilerError, generate_preset_pass_manager

from qverdict.circuits.lines import best_line
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError

_MAX_QUBITS_LEFT_TO_TRANSPILER = 4
"""A wider nearest-neighbour circuit is placed by `best_line`, and not by the transpiler."""
_KEEP_LAYOUT = {"layout_method": "trivial", "routing_method": "none"}

Device: TypeAlias = Target | tuple[str, ...]
"""A device's target, or the basis gates of one whose qubits are all coupled."""


@dataclass(frozen=True, eq=False)
class Placement:
    """A transpiled circuit, as wide as the device, and where its qubits lie on the device."""

    forward: QuantumCircuit
    parameters: Sequence[Parameter]
    device: Device
    start: list[int]
    """The device qubit that holds each of the circuit's qubits before `forward`."""
    end: list[int]
    """The device qubit that holds each of the circuit's qubits after `forward`."""

    @cached_property
    def backward(self) -> QuantumCircuit:
        """Return the inverse of `forward`. It needs no routing, and ends where `forward` began."""
        inverse = QuantumCircuit(self.forward.num_qubits).compose(self.forward.inverse())
        return _transpiled(inverse, self.device, 1, **_KEEP_LAYOUT)

    @cached_property
    def active(self) -> list[int]:
        """Return the device qubits in use, including those borrowed for routing."""
        touched = {qubit for _, qubits in gates_of(self.forward) for qubit in qubits}
        return sorted(touched | {*self.start, *self.end})

    def measured(self) -> QuantumCircuit:
        return _measure(self.forward, self.end)

    def pair(self) -> tuple[QuantumCircuit, list[Parameter]]:
        """Return the measured circuit U(y)† U(x), and the parameters for x and then for y."""
        others = list(ParameterVector("u", len(self.parameters)))
        renamed = dict(zip(self.parameters, others, strict=True))
        circuit = self.forward.compose(self.backward.assign_parameters(renamed, strict=False))
        return _measure(circuit, self.start), [*self.parameters, *others]

    def calibration(self, qubits: Sequence[int]) -> list[QuantumCircuit]:
        """Return two circuits that measure `qubits` after setting them all to 0, and all to 1."""
        zeros, ones = (QuantumCircuit(self.forward.num_qubits) for _ in range(2))
        ones.x(qubits)
        ones = _transpiled(ones, self.device, 0, **_KEEP_LAYOUT)
        return [_measure(circuit, qubits) for circuit in (zeros, ones)]


def place(source: ParametricCircuit, device: Device) -> Placement:
    """Transpile `source` for `device`. The same circuit and device always give the same result."""
    n_qubits = source.circuit.num_qubits
    if isinstance(device, Target) and n_qubits > (device.num_qubits or n_qubits):
        raise InputError(
            f"The circuit has {n_qubits} qubits and the device {device.num_qubits}. Use fewer "
            "features, or set max_qubits."
        )
    # With measurements the layout weighs readout errors. Their barrier keeps the last phases,
    # which the inverse needs.
    wide = n_qubits > _MAX_QUBITS_LEFT_TO_TRANSPILER and source.program.is_line
    line = best_line(device, n_qubits) if wide and isinstance(device, Target) else None
    how = {"initial_layout": line} if line else {}
    placed = _transpiled(source.circuit.measure_all(inplace=False), device, 3, **how)
    forward = QuantumCircuit(placed.num_qubits)
    for gate, qubits in gates_of(placed):
        if gate.name not in ("measure", "barrier"):
            forward.append(gate, qubits)
    start = end = list(range(n_qubits))
    if placed.layout is not None:
        start = placed.layout.initial_index_layout(filter_ancillas=True)
        end = placed.layout.final_index_layout()
    return Placement(forward, source.inputs, device, start, end)


def check_against(target: Target, circuit: QuantumCircuit) -> None:
    """Raise `InputError` if the device lacks a gate of `circuit` on those qubits.

    IBM's Sampler does not check locally, and the device rejects a job only after it has queued.
    """
    for gate, qubits in gates_of(circuit):
        if not target.instruction_supported(gate.name, qubits):
            raise InputError(f"The device has no '{gate.name}' on qubits {qubits}. Choose another.")


def gates_of(circuit: QuantumCircuit) -> Iterator[tuple[Gate, tuple[int, ...]]]:
    """Yield each gate with the indices of its qubits."""
    for step in circuit.data:
        yield step.operation, tuple(circuit.find_bit(qubit).index for qubit in step.qubits)


def _transpiled(circuit: QuantumCircuit, device: Device, level: int, **how: Any) -> QuantumCircuit:
    where = {"target": device, **how} if isinstance(device, Target) else {"basis_gates": [*device]}
    try:
        # The inverse starts from a state other than zero.
        return generate_preset_pass_manager(
            level, seed_transpiler=0, qubits_initially_zero=False, **where
        ).run(circuit)
    except TranspilerError as error:
        raise InputError(f"The circuit cannot be written in the device's gates: {error}") from error


def _measure(circuit: QuantumCircuit, qubits: Sequence[int]) -> QuantumCircuit:
    measured = circuit.copy()
    measured.add_register(ClassicalRegister(len(qubits), "meas"))
    measured.measure(qubits, measured.clbits)
    return measured
