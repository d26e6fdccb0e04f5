"""Parse the part of OpenQASM 2 and 3 that a unitary circuit can use, into `openqasm3`'s tree.

That package's own parser is not used, because it takes minutes for a megabyte.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from openqasm3 import ast

from qverdict.circuits.expansion import not_unitary

# Annotations, pragmas, spaces and comments are skipped.
_TOKEN = re.compile(
    r"""(?P<skipped>^[ \t]*(?:@[^\W\d]|\#?pragma\b).*|\n|[^\S\n]+|//.*|/\*[\s\S]*?(?:\*/|\Z))
    |(?:\d[\d_]*\.?[\d_]*|\.\d+)(?:[eE][-+]?\d+)?|\$\d+|\w+|"[^"\n]*"|'[^'\n]*'|\*\*|\+\+|->|.""",
    re.VERBOSE | re.MULTILINE,
)
_STRENGTHS = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2, "**": 4}
_STRENGTH_OF_NEGATION = 3
_TYPES: dict[str, Any] = {"int": ast.IntType, "uint": ast.UintType, "float": ast.FloatType}
_TYPES |= {"angle": ast.AngleType, "bit": ast.BitType}
_NOT_UNITARY = ("reset", "if", "while", "switch", "break", "continue")
_WITHOUT_EFFECT = ("OPENQASM", "barrier", "delay", "duration", "stretch", "nop")
_UNSUPPORTED = ("def", "defcal", "defcalgrammar", "cal", "extern", "bool", "complex", "end")
_END = "the end"


def parse(text: str) -> Iterator[ast.Statement]:
    """Yield the statements that have an effect, or raise `SyntaxError` with the line."""
    parser = _Parser(_without_unused_arguments(text))
    while parser.next != _END:
        yield from parser.statements()


def _without_unused_arguments(text: str) -> str:
    """Put zeros for the arguments that Qiskit passes to a gate that never uses them.

    Such an argument need not be OpenQASM: a state preparation has labels or complex numbers.
    """
    heads = r"(?m)^gate (\w+)\(_gate_p_0[\w, ]*\)[\w, ]*\{([^{}]*)\}"
    unused = {name for name, body in re.findall(heads, text) if "_gate_p_" not in body}

    def zeroed(call: re.Match[str]) -> str:
        if call[2] not in unused:
            return call[0]
        return f"{call[1]}{call[2]}({', '.join('0' for _ in call[3].split(','))})"

    return re.sub(r"(?m)^( *)(\w+)\(([^;\n]*)\)", zeroed, text) if unused else text


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.finditer(text)
        self._line = 1
        self.next = ""
        self._take()

    def _take(self) -> str:
        taken, self.next = self.next, _END
        for match in self._tokens:
            if not match.lastgroup:
                self.next = match[0]
                break
            self._line += match[0].count("\n")
        if taken == _END:
            raise self._unexpected()
        return taken

    def _accept(self, token: str) -> bool:
        return self.next == token and bool(self._take())

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected()

    def _unexpected(self) -> SyntaxError:
        found = "ends too early" if self.next == _END else f"has an unexpected {self.next[:30]!r}"
        return SyntaxError(f"line {self._line} {found}")

    def _list(self, item: Callable[[], Any], end: str) -> list[Any]:
        items = []
        while not self._accept(end):
            items.append(item())
            if self.next != end:
                self._expect(",")
        return items

    def statements(self) -> list[Any]:
        """Return the next statement in a list, which is empty if the statement has no effect."""
        line, word = self._line, self.next
        if word in _NOT_UNITARY:
            raise not_unitary(word)
        if word in _UNSUPPORTED:
            raise SyntaxError(f"'{word}' at line {line} is not supported")
        if word in _WITHOUT_EFFECT:
            while self._take() != ";":
                pass
            return []
        if self._accept("gate"):
            name = self._name()
            arguments = self._list(self._name, ")") if self._accept("(") else []
            qubits = self._list(self._name, "{")
            node: Any = ast.QuantumGateDefinition(name, arguments, qubits, self._rest_of_block())
        elif self._accept("for"):
            kind, counter = self._type(), self._name()
            self._expect("in")
            values = self._index() if self._accept("[") else self._expression()
            node = ast.ForInLoop(kind, counter, values, self._block())
        elif word in ("box", "{"):
            if self._accept("box") and self._accept("["):
                while self._take() != "]":
                    pass
            node = ast.Box(None, self._block())
        else:
            node = self._simple_statement()
        node.span = ast.Span(line, 0, line, 0)
        return [node]

    def _block(self) -> list[Any]:
        return self._rest_of_block() if self._accept("{") else self.statements()

    def _rest_of_block(self) -> list[Any]:
        block = []
        while not self._accept("}"):
            block += self.statements()
        return block

    def _simple_statement(self) -> ast.Statement:
        node: ast.Statement
        if self._accept("include"):
            node = ast.Include(self._take()[1:-1])
        elif self._accept("qubit"):
            size = self._size()
            node = ast.QubitDeclaration(self._name(), size)
        elif self._accept("qreg"):
            node = ast.QubitDeclaration(self._name(), self._size())
        elif self._accept("creg"):
            name = self._name()
            node = ast.ClassicalDeclaration(ast.BitType(self._size()), name, None)
        elif self.next in ("input", "output"):
            node = ast.IODeclaration(ast.IOKeyword[self._take()], self._type(), self._name())
        elif self._accept("const") or self.next in _TYPES or self.next == "array":
            kind, name = self._type(), self._name()
            node = ast.ClassicalDeclaration(kind, name, self._value() if self.next == "=" else None)
        elif self._accept("let"):
            node = ast.AliasStatement(self._name(), self._value())
        elif self._accept("measure"):
            measure = ast.QuantumMeasurement(self._primary())
            target = self._primary() if self._accept("->") else None
            node = ast.QuantumMeasurementStatement(measure, target)
        else:
            return self._gate_call()
        self._expect(";")
        return node

    def _gate_call(self) -> ast.Statement:
        """Parse a gate's call, or a measurement into a bit, which also begins with a name."""
        modifiers = []
        while self.next in ast.GateModifierName.__members__:
            kind = ast.GateModifierName[self._take()]
            argument = self._primary() if self.next == "(" else None
            modifiers.append(ast.QuantumGateModifier(kind, argument))
            self._expect("@")
        name = self._name()
        if self.next in ("[", "="):
            target, measure = self._indexed(name), self._value()
            if not isinstance(measure, ast.QuantumMeasurement):
                raise SyntaxError(f"line {self._line} changes a variable, which is not supported")
            self._expect(";")
            return ast.QuantumMeasurementStatement(measure, target)
        arguments = self._list(self._expression, ")") if self._accept("(") else []
        return ast.QuantumGate(modifiers, name, arguments, self._list(self._primary, ";"))

    def _value(self) -> Any:
        self._expect("=")
        if self._accept("measure"):
            return ast.QuantumMeasurement(self._primary())
        value = self._expression()
        while self._accept("++"):
            value = ast.Concatenation(value, self._expression())
        return value

    def _name(self) -> ast.Identifier:
        if not (self.next.isidentifier() or re.fullmatch(r"\$\d+", self.next)):
            raise self._unexpected()
        return ast.Identifier(self._take())

    def _type(self) -> Any:
        if self._accept("array"):
            self._expect("[")
            base = self._type()
            self._expect(",")
            return ast.ArrayType(base, self._list(self._expression, "]"))
        if self.next not in _TYPES:
            raise self._unexpected()
        return _TYPES[self._take()](self._size())

    def _size(self) -> Any:
        return self._index() if self._accept("[") else None

    def _index(self) -> Any:
        """Parse an index, a set or a range, up to and including its closing bracket."""
        parts = [None if self.next == ":" else self._expression()]
        while len(parts) < 3 and self._accept(":"):
            parts.append(None if self.next in (":", "]") else self._expression())
        self._expect("]")
        if len(parts) == 1:
            return parts[0]
        return ast.RangeDefinition(parts[0], parts[-1], parts[1] if len(parts) == 3 else None)

    def _indexed(self, node: Any) -> Any:
        while self._accept("["):
            node = ast.IndexExpression(node, [self._index()])
        return node

    def _expression(self, strength: int = 0) -> Any:
        """Parse as far as the operators bind more tightly than `strength`."""
        if self._accept("-"):
            operand = self._expression(max(strength, _STRENGTH_OF_NEGATION))
            node: Any = ast.UnaryExpression(ast.UnaryOperator["-"], operand)
        else:
            node = self._primary()
        while (own := _STRENGTHS.get(self.next, 0)) > strength:
            symbol = self._take()
            right = self._expression(own - 1 if symbol == "**" else own)
            node = ast.BinaryExpression(ast.BinaryOperator[symbol], node, right)
        return node

    def _primary(self) -> Any:
        if self._accept("("):
            node = self._expression()
            self._expect(")")
            return node
        if self._accept("{"):
            return ast.DiscreteSet(self._list(self._expression, "}"))
        if self.next in _TYPES:
            return ast.Cast(self._type(), self._primary())
        if self.next.lstrip(".")[:1].isdecimal():
            digits = self._take().replace("_", "")
            if digits.isdecimal():
                return ast.IntegerLiteral(int(digits))
            return ast.FloatLiteral(float(digits))
        name = self._name()
        if self._accept("("):
            return ast.FunctionCall(name, self._list(self._expression, ")"))
        return self._indexed(name)
