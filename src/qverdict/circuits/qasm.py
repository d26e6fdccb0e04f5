"""Build a Qiskit circuit from OpenQASM.

A defined gate is written out where it is called, with its arguments bound in declared order.
"""

import math
import operator
from collections import ChainMap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from openqasm3 import ast
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    Clbit,
    ControlModifier,
    Gate,
    InverseModifier,
    Parameter,
    ParameterExpression,
    PowerModifier,
    Qubit,
)
from qiskit.exceptions import QiskitError
from qiskit.transpiler import PassManager
from qiskit.transpiler.passes import ApplyLayout, SetLayout

from qverdict.circuits.expansion import STANDARD, check_gates, keep_parameters
from qverdict.circuits.qasm_syntax import parse
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_ANGLE_TERMS, MAX_FILE_GATES, MAX_QUBITS

_GATES = {name: gate for name, gate in STANDARD.items() if isinstance(gate, Gate)}
_SYNONYMS = {"U": "u", "CX": "cx", "phase": "p", "cphase": "cp", "gphase": "global_phase"}
_GATES |= {synonym: _GATES[name] for synonym, name in _SYNONYMS.items()}
_CONSTANTS = {"pi": math.pi, "tau": math.tau, "euler": math.e}
_CONSTANTS |= {"π": math.pi, "τ": math.tau, "ℇ": math.e}
_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "**": operator.pow,
}
# Each function's name in NumPy and on a ParameterExpression. Qiskit writes asin for arcsin.
_FUNCTIONS = {name: name for name in ("sin", "cos", "tan", "exp", "log", "abs", "sign")}
_FUNCTIONS |= {a + name: f"arc{name}" for a in ("a", "arc") for name in ("sin", "cos", "tan")}
_FUNCTIONS |= {"ln": "log", "conj": "conjugate"}
# A term of an expression takes about this share of the time that a gate takes.
_TERM = 0.1


class _Value(NamedTuple):
    value: Any
    terms: int = 1
    """The size of its expression, which can double with each level of nesting."""


class _Definition(NamedTuple):
    node: ast.QuantumGateDefinition
    n_gates: int


Scope = ChainMap[str, _Value]


def read_qasm(text: str, name: str, limit: int = MAX_FILE_GATES) -> QuantumCircuit:
    """Return the circuit in OpenQASM text of at most `limit` gates. Errors call the text `name`."""
    reader = _Reader(limit)
    try:
        for statement in parse(text):
            reader.run(statement, reader.scope)
        return reader.finished()
    except RecursionError as error:
        raise TooLargeError(f"{name} is nested too deeply. Flatten it.") from error
    except SyntaxError as error:
        raise InputError(
            f"{name} cannot be read as OpenQASM: {error}. Correct it, or save the circuit with "
            "qiskit.qpy.dump."
        ) from error
    except InputError:
        raise
    except (QiskitError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        fault = str(error).strip("'\".")[:400]
        raise InputError(f"{name} cannot be read at line {reader.line}: {fault}.") from error


class _Reader:
    def __init__(self, limit: int) -> None:
        self.line = 1
        self.scope: Scope = ChainMap({}, {k: _Value(v) for k, v in _CONSTANTS.items()})
        self._circuit = QuantumCircuit()
        self._inputs: dict[str, Parameter] = {}
        self._physical: list[Qubit] = []
        self._definitions: dict[str, _Definition] = {}
        self._limit = limit
        self._work = 0.0
        self._terms = 0

    def finished(self) -> QuantumCircuit:
        circuit = self._circuit
        keep_parameters(circuit, self._inputs.values())
        if not self._physical:
            return circuit
        if len(self._physical) < circuit.num_qubits:
            raise ValueError("it has both declared qubits and physical ones, such as $0")
        layout = SetLayout(list(range(circuit.num_qubits)))
        return PassManager([layout, ApplyLayout()]).run(circuit)

    def run(self, node: Any, scope: Scope) -> None:
        self.line = node.span.start_line if node.span else self.line
        match node:
            case ast.QuantumGate():
                self._apply(node.name.name, node.arguments, node.qubits, node.modifiers, scope)
            case ast.QuantumGateDefinition():
                self._define(node)
            case ast.QuantumMeasurementStatement(measure=ast.QuantumMeasurement() as measure):
                bits = node.target and self._bits(node.target, Clbit, scope)
                self._measure(measure, bits, scope)
            case ast.ForInLoop():
                values = self._members(node.set_declaration, scope)
                self._reserve(len(values[: self._limit + 1]) * max(self._count(node.block), 1))
                for value in values:
                    counter = {node.identifier.name: _Value(_converted(value, node.type))}
                    self._run_all(node.block, scope.new_child(counter))
            case ast.Box(body=block):
                self._run_all(block, scope.new_child())
            case ast.QubitDeclaration():
                self._declare(node.qubit, _Value(self._register(Qubit, node.size, scope)), scope)
            case ast.AliasStatement():
                self._declare(node.target, self._counted(node.value, scope), scope)
            case ast.ClassicalDeclaration() | ast.IODeclaration():
                self._declare(node.identifier, self._variable(node, scope), scope)
            case ast.Include(filename=filename):
                if filename not in ("stdgates.inc", "qelib1.inc"):
                    raise ValueError(
                        f"qverdict does not open the included file {filename}, so copy its gates "
                        "into the file"
                    )

    def _run_all(self, block: Sequence[Any], scope: Scope) -> None:
        # Opening a block is charged too, since a billion empty ones also take time.
        self._spend(_TERM * (len(block) + 1))
        for statement in block:
            self.run(statement, scope)

    def _reserve(self, n_gates: float) -> None:
        check_gates(self._work + n_gates, self._limit)

    def _spend(self, n_gates: float) -> None:
        self._reserve(n_gates)
        self._work += n_gates

    def _count(self, block: Sequence[Any]) -> int:
        """Return the fewest gates that a block expands to."""
        names = (node.name.name for node in block if isinstance(node, ast.QuantumGate))
        return sum(d.n_gates if (d := self._definitions.get(name)) else 1 for name in names)

    def _declare(self, identifier: ast.Identifier, value: _Value, scope: Scope) -> None:
        if identifier.name in scope.maps[0]:
            raise ValueError(f"the name {identifier.name} is declared twice")
        scope[identifier.name] = value

    def _define(self, node: ast.QuantumGateDefinition) -> None:
        name, names = node.name.name, [each.name for each in (*node.arguments, *node.qubits)]
        if name in self._definitions or len(set(names)) < len(names):
            raise ValueError(f"the gate {name}, or one of its arguments, is declared twice")
        self._definitions[name] = _Definition(node, self._count(node.body))

    def _variable(self, node: Any, scope: Scope) -> _Value:
        kind, name, initial = (
            node.type,
            node.identifier.name,
            getattr(node, "init_expression", None),
        )
        if isinstance(kind, ast.BitType):
            bits = self._register(Clbit, kind.size, scope)
            if isinstance(initial, ast.QuantumMeasurement):
                self._measure(initial, bits if isinstance(bits, list) else [bits], scope)
            return _Value(bits)
        if getattr(node, "io_identifier", None) is ast.IOKeyword.input:
            match kind:
                case ast.FloatType() | ast.AngleType():
                    return _Value(self._inputs.setdefault(name, Parameter(name)))
                case ast.ArrayType(base_type=ast.FloatType() | ast.AngleType(), dimensions=[size]):
                    self._spend(count := max(self._whole(size, scope), 0))
                    made = {(key := f"{name}[{k}]"): Parameter(key) for k in range(count)}
                    self._inputs |= made
                    return _Value(list(made.values()))
            raise ValueError(f"the input {name} must be a float, an angle or one array of them")
        if initial is None:
            return _Value(None)
        value, terms = self._counted(initial, scope, isinstance(kind, ast.IntType | ast.UintType))
        return _Value(_converted(value, kind), terms)

    def _register(self, kind: type, size: ast.Expression | None, scope: Scope) -> Any:
        bits = self._new_bits(kind, 1 if size is None else self._whole(size, scope))
        return bits[0] if size is None else bits

    def _new_bits(self, kind: type, count: int) -> list[Any]:
        held = self._circuit.num_qubits if kind is Qubit else self._circuit.num_clbits
        if held + count > MAX_QUBITS:
            raise TooLargeError(f"The circuit is past the limit of {MAX_QUBITS:,} qubits or bits.")
        self._circuit.add_bits(bits := [kind() for _ in range(count)])
        return bits

    def _measure(self, node: ast.QuantumMeasurement, bits: Any, scope: Scope) -> None:
        qubits = self._bits(node.qubit, Qubit, scope)
        if bits and len(bits) != len(qubits):
            raise ValueError(f"{len(qubits)} qubits are measured into {len(bits)} bits")
        self._spend(len(qubits))
        self._circuit.measure(qubits, bits or self._new_bits(Clbit, len(qubits)))

    def _apply(
        self, name: str, arguments: Any, operands: Any, modifiers: Any, scope: Scope
    ) -> None:
        """Apply a gate, once for each qubit of any register among its operands."""
        if definition := self._definitions.get(name):
            self._check_qiskit_call(definition.node, arguments)
            n_angles, width = len(definition.node.arguments), len(definition.node.qubits)
        elif name in _GATES:
            n_angles, width = len(_GATES[name].params), _GATES[name].num_qubits
        else:
            raise ValueError(f"the gate {name} is not defined")
        changes = [self._modifier(each, scope) for each in reversed(modifiers)]
        total = width + sum(getattr(change, "num_ctrl_qubits", 0) for change in changes)
        if not width:
            operands = operands[:total]  # A global phase may name qubits that it does not need.
        if (len(arguments), len(operands)) != (n_angles, total):
            raise ValueError(
                f"the gate {name} takes {n_angles} arguments and {total} qubits, and was given "
                f"{len(arguments)} and {len(operands)}"
            )
        angles = [self._angle(argument, scope) for argument in arguments]
        registers = [self._bits(operand, Qubit, scope) for operand in operands]
        if len(lengths := {len(each) for each in registers} - {1}) > 1:
            raise ValueError(f"the registers of {name} differ in length")
        count = max(lengths, default=1)
        self._reserve(count * (definition.n_gates if definition else 1))
        for k in range(count):
            qubits = [register[k % len(register)] for register in registers]
            if len(set(qubits)) < total:
                raise ValueError(f"the gate {name} is given one qubit twice")
            if changes:
                self._circuit.append(self._modified(name, angles, width, changes), qubits)
            else:
                self._call(name, angles, qubits)

    def _call(self, name: str, angles: list[_Value], qubits: Sequence[Qubit]) -> None:
        if definition := self._definitions.get(name):
            names = (each.name for each in (*definition.node.arguments, *definition.node.qubits))
            own = dict(zip(names, [*angles, *map(_Value, qubits)], strict=True))
            self._run_all(definition.node.body, self.scope.new_child(own))
        else:
            self._spend(1 + _TERM * sum(angle.terms - 1 for angle in angles))
            gate = _GATES[name].base_class(*(angle.value for angle in angles))
            self._circuit.append(gate, qubits, copy=False)

    def _modified(self, name: str, angles: list[_Value], width: int, changes: list[Any]) -> Any:
        outer, self._circuit = self._circuit, QuantumCircuit(width)
        self._call(name, angles, self._circuit.qubits)
        body, self._circuit = self._circuit, outer
        self._spend(len(body) + 3)
        if name in self._definitions:
            gate = Gate(name, width, list(body.parameters))
            gate.definition = body
            return AnnotatedOperation(gate, changes)
        gate, first = body.data[0].operation, changes[0]
        # As in Qiskit, the power of a rotation is a rotation by that multiple of its angle.
        if isinstance(first, PowerModifier) and type(gate).power is not Gate.power and gate.params:
            gate, changes = gate.power(first.power), changes[1:]
        return AnnotatedOperation(gate, changes) if changes else gate

    def _modifier(self, node: Any, scope: Scope) -> Any:
        if node.modifier is ast.GateModifierName.inv:
            return InverseModifier()
        if node.modifier is ast.GateModifierName.pow:
            if isinstance(power := self._angle(node.argument, scope).value, ParameterExpression):
                raise ValueError("pow needs a constant, so put the input in a rotation's angle")
            return PowerModifier(power)
        n = 1 if node.argument is None else self._whole(node.argument, scope)
        if not 0 < n <= MAX_QUBITS:
            raise ValueError(f"a gate cannot have {n} controls")
        return ControlModifier(n, 2**n - 1 if node.modifier is ast.GateModifierName.ctrl else 0)

    def _check_qiskit_call(self, node: ast.QuantumGateDefinition, arguments: Any) -> None:
        """Refuse a call that `qasm3.dumps` writes wrongly.

        Qiskit defines a block in terms of the circuit's own inputs, with its arguments already
        put in, and then passes those arguments again. Standard gates get the names p0 to p3.
        """
        names = [each.name for each in node.arguments]
        if (
            [qubit.name for qubit in node.qubits[:1]] == ["_gate_q_0"]
            and all(name in self._inputs for name in names)
            and names != [f"p{k}" for k in range(len(names))]
            and names != [getattr(argument, "name", None) for argument in arguments]
        ):
            raise ValueError(
                f"Qiskit wrote the gate {node.name.name} wrongly: its definition has the arguments "
                "already put in, and its call passes them a second time. This file is therefore "
                "not the circuit that was saved. Save the circuit with qiskit.qpy.dump, or dump "
                "transpile(circuit, basis_gates=['u', 'cx'])"
            )

    def _bits(self, node: Any, kind: type, scope: Scope) -> list[Any]:
        value = self._counted(node, scope, True).value
        bits = value if isinstance(value, list) else [value]
        if not all(isinstance(bit, kind) for bit in bits):
            raise ValueError(f"a {'qubit' if kind is Qubit else 'bit'} is needed")
        return bits

    def _whole(self, node: Any, scope: Scope) -> int:
        if not isinstance(value := self._counted(node, scope, True).value, int):
            raise ValueError("a constant whole number is needed")
        return value

    def _angle(self, node: Any, scope: Scope) -> _Value:
        value, terms = self._counted(node, scope)
        if isinstance(value, ParameterExpression):
            return _Value(value, terms)
        if not (isinstance(value, int | float) and math.isfinite(value)):
            raise ValueError("an angle must be a finite real number")
        return _Value(float(value))

    def _counted(self, node: Any, scope: Scope, whole: bool = False) -> _Value:
        """Evaluate an expression, and count its terms."""
        outer, self._terms = self._terms, 0
        value = self._evaluate(node, scope, whole)
        terms, self._terms = self._terms, outer
        return _Value(value, terms if isinstance(value, ParameterExpression) else 1)

    def _members(self, node: Any, scope: Scope, size: int = 0) -> Any:
        """Return the values of a set, or of a range with its end. `size` is for a slice."""
        if isinstance(node, ast.DiscreteSet):
            return [self._counted(each, scope).value for each in node.values]
        if not isinstance(node, ast.RangeDefinition):
            return self._counted(node, scope).value
        step = 1 if node.step is None else self._whole(node.step, scope)
        first, last = (0, size - 1) if step > 0 else (size - 1, 0)
        start = first if node.start is None else self._whole(node.start, scope)
        end = last if node.end is None else self._whole(node.end, scope)
        if size:
            start, end = (k + size if k < 0 else k for k in (start, end))
        elif node.start is None or node.end is None:
            raise ValueError("the range of a loop needs a start and an end")
        return range(start, end + (1 if step > 0 else -1), step)

    def _indexed(self, items: Any, index: Any, scope: Scope) -> Any:
        if not isinstance(items, list):
            raise ValueError("only a register or an array takes an index")
        try:
            if isinstance(index, ast.DiscreteSet | ast.RangeDefinition):
                self._spend(_TERM * len(items) / 10)
                return [items[k] for k in self._members(index, scope, len(items))]
            return items[self._whole(index, scope)]
        except IndexError:
            raise ValueError(f"an index is past the end of a register of {len(items)}") from None

    def _evaluate(self, node: Any, scope: Scope, whole: bool) -> Any:
        """Return an expression's value. With `whole`, a division of integers is rounded to zero."""
        self._spend(_TERM / 10)
        match node:
            case ast.IntegerLiteral(value=value) | ast.FloatLiteral(value=value):
                return value
            case ast.Identifier(name=name) if name in scope:
                value, terms = scope[name]
                self._terms += terms
                if self._terms > MAX_ANGLE_TERMS:
                    raise TooLargeError(
                        f"An angle at line {self.line} is past the limit of {MAX_ANGLE_TERMS:,} "
                        "terms, once the arguments of its gates are put in."
                    )
                return value
            case ast.Identifier(name=name) if name.startswith("$"):
                self._physical += self._new_bits(Qubit, int(name[1:]) + 1 - len(self._physical))
                return self._physical[int(name[1:])]
            case ast.Identifier(name=name):
                raise ValueError(
                    f"the name {name} is not declared. For a feature or a weight, add the line "
                    f"'input float {name};' before its first use"
                )
            case ast.IndexExpression(index=[index]):
                items = self._evaluate(node.collection, scope, whole)
                return self._indexed(items, index, scope)
            case ast.DiscreteSet():
                return [self._evaluate(each, scope, whole) for each in node.values]
            case ast.Concatenation():
                sides = (self._evaluate(side, scope, whole) for side in (node.lhs, node.rhs))
                joined = [b for side in sides for b in (side if isinstance(side, list) else [side])]
                self._spend(_TERM * len(joined))
                return joined
            case ast.Cast():
                return _converted(self._evaluate(node.argument, scope, True), node.type)
            case ast.UnaryExpression():
                return -self._evaluate(node.expression, scope, whole)
            case ast.BinaryExpression():
                left, right = (self._evaluate(side, scope, whole) for side in (node.lhs, node.rhs))
                return _calculated(node.op.name, left, right, whole)
            case ast.FunctionCall(name=ast.Identifier(name=name), arguments=[argument]):
                self._terms += 1
                return _function(name, self._evaluate(argument, scope, whole))
        raise ValueError("a number, a qubit or a function of one argument is needed")


def _calculated(symbol: str, left: Any, right: Any, whole: bool) -> Any:
    if not all(isinstance(side, int | float | ParameterExpression) for side in (left, right)):
        raise ValueError(f"the operator {symbol} needs two numbers")
    if not (isinstance(left, int) and isinstance(right, int)):
        return _OPERATORS[symbol](left, right)
    value = _OPERATORS[symbol](float(left), float(right))
    if symbol == "/" and not (whole or value.is_integer()):
        raise ValueError(
            f"some tools round {left}/{right} to a whole number and others do not. Write "
            f"{left}.0/{right} for the fraction"
        )
    return int(value) if abs(value) < 2**53 and (symbol == "/" or value.is_integer()) else value


def _function(name: str, value: Any) -> Any:
    if name == "sqrt":
        return _calculated("**", value, 0.5, False)
    if name not in _FUNCTIONS:
        raise ValueError(f"the function {name} is unknown. Use sqrt, {', '.join(_FUNCTIONS)}")
    if isinstance(value, ParameterExpression):
        return getattr(value, _FUNCTIONS[name])()
    with np.errstate(all="ignore"):
        return float(getattr(np, _FUNCTIONS[name])(float(value)))


def _converted(value: Any, kind: Any) -> Any:
    match kind:
        case ast.IntType() | ast.UintType():
            return int(value)
        case ast.FloatType() | ast.AngleType():
            return value if isinstance(value, ParameterExpression) else float(value)
        case ast.ArrayType(dimensions=[_]):
            return [_converted(each, kind.base_type) for each in value]
    raise ValueError("only integers, floats, angles and one-dimensional arrays hold numbers")
