"""Transpile a circuit and its inverse, apart, onto the same qubits of a device."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.circuit import Gate, Parameter, ParameterVector
from qiskit.circuit.library import CXGate, get_standard_gate_name_mapping
from qiskit.transpiler import CouplingMap, Target, TranspilerError, generate_preset_pass_manager
from qiskit.transpiler.passes import Optimize1qGatesDecomposition

from qverdict.circuits.lines import best_line, couplers
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError

_MAX_QUBITS_LEFT_TO_TRANSPILER = 4
"""A wider nearest-neighbour circuit is placed by `best_line`, and not by the transpiler."""
_KEEP_LAYOUT = {"layout_method": "trivial", "routing_method": "none"}

Device: TypeAlias = Target | tuple[str, ...]
"""A device's target, or the basis gates of one whose qubits are all coupled."""

# A forked process inherits Qiskit's pool of Rust threads without the threads, and would wait for
# them forever. Qiskit sets this variable in its own child processes to keep them off that pool.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: os.environ.update(QISKIT_IN_PARALLEL="TRUE"))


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
            f"The circuit has {n_qubits} qubits, but the device has only {device.num_qubits}. Use "
            "fewer features, or set max_qubits."
        )
    # With measurements the layout weighs readout errors. Their barrier keeps the last phases,
    # which the inverse needs.
    wide = n_qubits > _MAX_QUBITS_LEFT_TO_TRANSPILER and source.program.is_line
    line = best_line(device, n_qubits) if wide and isinstance(device, Target) else None
    how = {"initial_layout": line} if line else {}
    mixed = device if isinstance(device, Target) and _has_mixed_couplers(device) else None
    measured = source.circuit.measure_all(inplace=False)
    placed = _transpiled(measured, device if mixed is None else _with_cx_only(mixed), 3, **how)
    forward = QuantumCircuit(placed.num_qubits)
    for gate, qubits in gates_of(placed):
        if mixed is not None and gate.name == "cx":
            forward.compose(_cx_on(mixed, qubits), qubits, inplace=True)
        elif gate.name not in ("measure", "barrier"):
            forward.append(gate, qubits)
    if mixed is not None:
        forward = Optimize1qGatesDecomposition(target=mixed)(forward)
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
            raise InputError(
                f"The device has no '{gate.name}' on qubits {qubits}. Choose another device."
            )


def gates_of(circuit: QuantumCircuit) -> Iterator[tuple[Gate, tuple[int, ...]]]:
    """Yield each gate with the indices of its qubits."""
    for step in circuit.data:
        yield step.operation, tuple(circuit.find_bit(qubit).index for qubit in step.qubits)


def _has_mixed_couplers(target: Target) -> bool:
    """Return True if no one gate serves every coupler, as on cairo, which has both CX and ECR.

    Qiskit cannot orient gates for such a device, so it is given one with CX in both directions.
    """
    pairs: dict[str, set[frozenset[int]]] = {}
    for name, qubits in couplers(target):
        pairs.setdefault(name, set()).add(frozenset(qubits))
    return bool(pairs) and set().union(*pairs.values()) not in pairs.values()


def _with_cx_only(target: Target) -> Target:
    plain = Target(num_qubits=target.num_qubits, dt=target.dt)
    cx = {}
    for name, (a, b) in couplers(target):
        cx[a, b] = cx[b, a] = target[name][a, b]
    plain.add_instruction(CXGate(), cx)
    for name in sorted(set(target.operation_names) & set(get_standard_gate_name_mapping())):
        if (operation := target.operation_from_name(name)).num_qubits == 1:
            plain.add_instruction(operation, dict(target[name]))
    return plain


def _cx_on(target: Target, qubits: tuple[int, ...]) -> QuantumCircuit:
    """Return a CX on two coupled qubits, written with their coupler's own gate and direction."""
    natives = [(name, at != qubits) for name, at in couplers(target) if {*at} == {*qubits}]
    return _cx_from(*min(natives))


@cache
def _cx_from(gate: str, is_reversed: bool) -> QuantumCircuit:
    circuit = QuantumCircuit(2)
    circuit.cx(0, 1)
    coupling = CouplingMap([(1, 0) if is_reversed else (0, 1)])
    pair = Target.from_configuration([gate, "rz", "sx", "x"], 2, coupling)
    return _transpiled(circuit, pair, 1, **_KEEP_LAYOUT)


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
