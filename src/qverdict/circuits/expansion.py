"""Rewrite a circuit in gates that mean the same to every back end.

Qiskit can give one gate several meanings: its simulator takes the matrix, and its transpiler the
definition or a synthesis of its own choice. The simulator's meaning is settled here, once.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    BoxOp,
    BreakLoopOp,
    ContinueLoopOp,
    ControlFlowOp,
    ControlModifier,
    ForLoopOp,
    Gate,
    InverseModifier,
    Operation,
    Parameter,
    ParameterExpression,
    Store,
)
from qiskit.circuit.library import (
    GlobalPhaseGate,
    HamiltonianGate,
    Initialize,
    PauliEvolutionGate,
    PermutationGate,
    PhaseGate,
    UnitaryGate,
    XGate,
    get_standard_gate_name_mapping,
)
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Clifford, Operator, SparsePauliOp
from qiskit.synthesis import synth_permutation_basic

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_GATES

STANDARD = get_standard_gate_name_mapping()
EVOLUTION = "exact_evolution"
"""The name of the only block that stays closed: exp(-iHt), with a definition that is exact."""

# The matrix of a wider gate would take more than 16 MiB.
_MAX_QUBITS_AS_MATRIX = 10


class _Step(NamedTuple):
    operation: Any
    qubits: tuple[int, ...] = ()
    clbits: tuple[int, ...] = ()


def expand(circuit: QuantumCircuit, limit: int = MAX_GATES) -> QuantumCircuit:
    """Return the circuit with its blocks, loops and modifiers written out.

    What remains are standard gates, unitary matrices, amplitude encodings, exact evolutions,
    barriers, measurements and resets. A repetition is counted against `limit` before it is made.
    """
    check_gates(len(circuit), limit)
    if is_expanded(circuit):
        return circuit
    try:
        steps = _Expansion(limit).of_circuit(circuit)
    except RecursionError as error:
        raise TooLargeError(
            "The circuit's gates are nested too deeply. Flatten the circuit with "
            "circuit.decompose()."
        ) from error
    check_gates(sum(_size(step.operation) for step in steps), limit)
    return _assembled(steps, circuit)


def is_expanded(circuit: QuantumCircuit) -> bool:
    return all(each.is_standard_gate() or _is_basic(each.operation) for each in circuit.data)


def check_gates(count: float, limit: int) -> None:
    if count > limit:
        raise TooLargeError(
            f"The circuit is past the limit of {limit:,} gates, once its definitions, loops and "
            "powers are written out. Use fewer repetitions."
        )


def not_unitary(name: str, qubit: int | None = None) -> InputError:
    where = "" if qubit is None else f" on qubit {qubit}"
    return InputError(
        f"The circuit has '{name}'{where}, and only unitary circuits can be simulated. Remove "
        "resets, 'initialize' (use 'prepare_state') and classical control flow."
    )


def keep_parameters(circuit: QuantumCircuit, parameters: Iterable[Parameter]) -> None:
    """Keep in the circuit those parameters that no gate uses, since each still takes a column."""
    used = set(circuit.parameters)
    for parameter in parameters:
        if parameter not in used:
            circuit.append(GlobalPhaseGate(parameter), ())


def standard_name(operation: Operation) -> str | None:
    """Return a standard gate's name, or None for any other, even one that shares such a name."""
    standard = STANDARD.get(operation.name)
    is_standard = standard and getattr(operation, "base_class", None) is standard.base_class
    return operation.name if is_standard else None


def has_parameters(operation: Operation) -> bool:
    # Instruction.is_parameterized overlooks the parameters of controlled gates.
    return any(isinstance(p, ParameterExpression) and p.parameters for p in operation.params)


def _is_basic(operation: Any) -> bool:
    is_evolution = operation.name == EVOLUTION and operation.definition is not None
    return (
        bool(standard_name(operation))
        or is_evolution
        or isinstance(operation, UnitaryGate | Barrier | Initialize)
        or encodes_amplitudes(operation)
    )


class _Expansion:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._work = 0
        # A block that is used twice is opened once. Holding the block keeps its id its own.
        self._opened: dict[int, tuple[Any, list[_Step]]] = {}

    def _spend(self, n_gates: int) -> None:
        """Count work that leaves few gates, as the number of gates that would take as long."""
        self._work += n_gates
        check_gates(self._work, self._limit)

    def of_circuit(self, circuit: QuantumCircuit) -> list[_Step]:
        steps = [_Step(GlobalPhaseGate(circuit.global_phase))] if circuit.global_phase != 0 else []
        place = {bit: k for bits in (circuit.qubits, circuit.clbits) for k, bit in enumerate(bits)}
        for each in circuit.data:
            qubits, clbits = (tuple(map(place.get, bits)) for bits in (each.qubits, each.clbits))
            self._add(steps, _Step(each.operation, qubits, clbits))  # type: ignore[arg-type]
        return steps

    def _add(self, steps: list[_Step], step: _Step) -> None:
        operation, qubits, clbits = step
        if _is_basic(operation):
            check_gates(len(steps) + 1, self._limit)
            steps.append(step)
            return
        if id(operation) not in self._opened:
            self._opened[id(operation)] = operation, self._open(operation)
        inner = self._opened[id(operation)][1]
        check_gates(len(steps) + len(inner), self._limit)
        steps += [
            _Step(gate, tuple(qubits[k] for k in on), tuple(clbits[k] for k in bits))
            for gate, on, bits in inner
        ]

    def _open(self, operation: Any) -> list[_Step]:
        qubits = tuple(range(operation.num_qubits))
        if isinstance(operation, BoxOp):
            return self.of_circuit(operation.body)
        if isinstance(operation, ForLoopOp):
            return self._unrolled(*operation.params)
        if isinstance(operation, ControlFlowOp | BreakLoopOp | ContinueLoopOp | Store):
            raise not_unitary(operation.name)
        if isinstance(operation, AnnotatedOperation):
            return self._modified(operation)
        if isinstance(operation, Clifford):
            return self.of_circuit(operation.to_circuit())
        if isinstance(operation, PermutationGate):
            return self.of_circuit(synth_permutation_basic(operation.pattern))
        if isinstance(operation, HamiltonianGate):
            return [_Step(self._evolution(*operation.params), qubits)]
        if isinstance(operation, PauliEvolutionGate):
            return self._pauli_evolution(operation)
        # A small gate's own matrix is exact where a synthesis may not be.
        if len(qubits) <= 3 and (matrix := _own_matrix(operation)) is not None:
            return [_Step(UnitaryGate(matrix), qubits)]
        if getattr(operation, "definition", None) is None:
            raise InputError(
                f"The gate '{operation.name}' has neither a matrix nor a definition. "
                "Give it one, or build it from standard gates."
            )
        return self.of_circuit(operation.definition)

    def _unrolled(self, values: Any, counter: Any, body: QuantumCircuit) -> list[_Step]:
        count = len(values[: self._limit + 1])
        check_gates(count * len(body), self._limit)
        self._spend(count)
        steps: list[_Step] = []
        for value in values:
            counted = isinstance(counter, Parameter) and counter in body.parameters
            steps += self.of_circuit(body.assign_parameters({counter: value}) if counted else body)
            check_gates(len(steps), self._limit)
        return steps

    def _modified(self, operation: AnnotatedOperation) -> list[_Step]:
        width, steps = operation.base_op.num_qubits, list[_Step]()
        self._add(steps, _Step(operation.base_op, tuple(range(width))))
        try:
            for modifier in operation.modifiers:
                if isinstance(modifier, InverseModifier):
                    steps = self._power(steps, width, -1)
                elif isinstance(modifier, ControlModifier):
                    steps = self._controlled(steps, modifier.num_ctrl_qubits, modifier.ctrl_state)
                    width += modifier.num_ctrl_qubits
                else:
                    steps = self._power(steps, width, modifier.power)
        except (QiskitError, TypeError) as error:
            raise InputError(
                f"The modified gate '{operation.base_op.name}' cannot be expanded ({error}). "
                "Build it from standard gates."
            ) from error
        return steps

    def _power(self, steps: list[_Step], width: int, power: float) -> list[_Step]:
        if power != int(power):
            self._spend(100 + 4**width // 8 + 4 * len(steps))
            circuit = _assembled(steps, QuantumCircuit(width))
            if circuit.parameters or width > 6:
                raise TypeError(
                    "a fractional power needs a gate without parameters, on at most 6 qubits"
                )
            matrix = Operator(circuit).power(power).data
            if not width:
                return [_Step(GlobalPhaseGate(np.angle(matrix.item())))]
            return [_Step(UnitaryGate(matrix), tuple(range(width)))]
        check_gates(max(len(steps), 1) * abs(power), self._limit)
        if power >= 0:
            return steps * int(power)
        inverse: list[_Step] = []
        for gate, qubits, _ in reversed(steps):
            inverted = gate.inverse()
            if gate.name == EVOLUTION:
                inverted.name = EVOLUTION
            self._add(inverse, _Step(inverted, qubits))
        return self._power(inverse, width, -power)

    def _controlled(self, steps: list[_Step], n: int, state: int) -> list[_Step]:
        """Return the steps under `n` new first qubits, which must hold the bits of `state`."""
        flips = [_Step(XGate(), (k,)) for k in range(n) if not state >> k & 1]
        controlled, made = list(flips), dict[int, Gate]()
        for gate, qubits, _ in steps:
            if id(gate) not in made:
                made[id(gate)] = _with_controls(gate, n)
            self._add(controlled, _Step(made[id(gate)], (*range(n), *(n + k for k in qubits))))
        return controlled + flips

    def _pauli_evolution(self, gate: PauliEvolutionGate) -> list[_Step]:
        """Return the exponential, as Qiskit's Statevector does, and not the gate's synthesis."""
        parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
        if sum(map(len, parts)) > 1:
            hamiltonian = SparsePauliOp.sum([*map(self._as_paulis, parts)])
            paulis = hamiltonian.paulis
            if len(paulis.commutes_with_all(paulis)) < len(paulis):
                if gate.num_qubits > _MAX_QUBITS_AS_MATRIX:
                    raise InputError(
                        f"'{gate.name}' on {gate.num_qubits} qubits has terms that do not commute, "
                        "and is too wide to exponentiate exactly. Call circuit.decompose() to "
                        "replace it by a product formula."
                    )
                evolution = self._evolution(hamiltonian.to_matrix(), gate.time)
                return [_Step(evolution, tuple(range(gate.num_qubits)))]
        # Where the terms commute, one step of the default product formula is exact.
        return self.of_circuit(PauliEvolutionGate(gate.operator, gate.time).definition)

    def _as_paulis(self, operator: Any) -> SparsePauliOp:
        if isinstance(operator, SparsePauliOp):
            return operator
        # Each projector is a sum of two Paulis.
        projectors = (sum(c not in "XYZ" for c in term.bit_labels()) for term in operator)
        check_gates(sum(2**count for count in projectors), self._limit)
        return SparsePauliOp.from_sparse_observable(operator)

    def _evolution(self, hamiltonian: np.ndarray, time: ParameterExpression | float) -> Gate:
        """Return exp(-iHt) as one block: rotations about products of Z, in H's eigenbasis."""
        self._spend(20 + 2 * len(hamiltonian))
        energies, basis = np.linalg.eigh(hamiltonian)
        diagonal = SparsePauliOp.from_operator(np.diag(energies), atol=1e-14, rtol=0)
        diagonal.coeffs = diagonal.coeffs.real.astype(complex)
        circuit = QuantumCircuit(diagonal.num_qubits)
        circuit.append(UnitaryGate(basis.conj().T, check_input=False), circuit.qubits)
        circuit.compose(PauliEvolutionGate(diagonal, time).definition, inplace=True)
        circuit.append(UnitaryGate(basis, check_input=False), circuit.qubits)
        gate = Gate(EVOLUTION, circuit.num_qubits, list(circuit.parameters))
        gate.definition = circuit
        return gate


def _size(operation: Any) -> int:
    """Return the gates that an operation counts as: one, or two for each row of its matrix."""
    is_dense = operation.name in ("unitary", EVOLUTION) or encodes_amplitudes(operation)
    return 2 << operation.num_qubits if is_dense else 1


def _own_matrix(operation: Any) -> np.ndarray | None:
    if not isinstance(operation, Gate) or has_parameters(operation) or not operation.num_qubits:
        return None
    try:
        matrix = operation.to_matrix()
    except QiskitError:
        return None
    if not Operator(matrix).is_unitary():
        raise InputError(f"The matrix of the gate '{operation.name}' is not unitary. Correct it.")
    return matrix


def _with_controls(gate: Gate, n: int) -> Gate:
    if isinstance(gate, GlobalPhaseGate):
        gate, n = PhaseGate(gate.params[0]), n - 1
    return gate.control(n, annotated=False) if n else gate


def _assembled(steps: list[_Step], like: QuantumCircuit) -> QuantumCircuit:
    circuit = like.copy_empty_like()
    circuit.global_phase = 0
    for operation, qubits, clbits in steps:
        if isinstance(operation, GlobalPhaseGate) and not has_parameters(operation):
            circuit.global_phase += float(operation.params[0])
        else:
            circuit.append(operation, qubits, clbits, copy=operation.name == EVOLUTION)
    keep_parameters(circuit, like.parameters)
    return circuit
