"""Translate Qiskit's parameter expressions into the engine's angle nodes.

Qiskit offers no public view of an expression's tree except its printed form, so that is parsed
(never executed), and the result is checked against Qiskit's own value at a trial point.
"""

import ast
import cmath
import math
import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit.circuit import Parameter, ParameterExpression, ParameterVector

from qverdict.engine.angles import FUNCTIONS, AngleBuilder
from qverdict.errors import InputError

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}


class Translator:
    """Adds expressions in the given inputs and weights to `builder`."""

    def __init__(
        self, builder: AngleBuilder, inputs: Sequence[Parameter], weights: Sequence[Parameter]
    ) -> None:
        self._builder = builder
        self._leaves = [("input", k) for k in range(len(inputs))]
        self._leaves += [("weight", k) for k in range(len(weights))]
        self._position = {parameter: k for k, parameter in enumerate([*inputs, *weights])}
        # A parameter's own name can be any text; these print as a Python subscript.
        self._aliases = ParameterVector(f"p{uuid.uuid4().hex}", len(self._leaves))
        self._nodes: dict[str, int] = {}
        self._trial = np.random.default_rng(0).uniform(0.1, 0.9, len(self._leaves))

    def node(self, angle: ParameterExpression | float) -> int:
        """Add `angle` to the builder, and return the node that computes it."""
        if not isinstance(angle, ParameterExpression) or not angle.parameters:
            return self._builder.leaf("constant", float(angle))
        positions = {parameter: self._position[parameter] for parameter in angle.parameters}
        text = str(angle.subs({p: self._aliases[k] for p, k in positions.items()}))
        if text in self._nodes:
            return self._nodes[text]
        expected = complex(angle.bind_all({p: self._trial[k] for p, k in positions.items()}))
        try:
            with np.errstate(all="ignore"):
                node, value = self._walk(ast.parse(text, mode="eval").body)
        except (SyntaxError, NotImplementedError):
            pass
        else:
            # NaN means only that the trial point lies outside the expression's real domain.
            if math.isnan(value) or cmath.isclose(value, expected, abs_tol=1e-9):
                return self._nodes.setdefault(text, node)
        raise InputError(
            f"The gate angle {angle} cannot be evaluated. Write it with real numbers, + - * / ** "
            "and the functions that Qiskit's Parameter offers."
        )

    def _walk(self, tree: ast.expr) -> tuple[int, Any]:
        """Return the node for `tree`, and its value at the trial point."""
        match tree:
            case ast.Constant(value=int() | float() as value):
                return self._builder.leaf("constant", value), float(value)
            case ast.Subscript(slice=ast.Constant(value=int() as position)):
                return self._builder.leaf(*self._leaves[position]), self._trial[position]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._apply("neg", operand)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], left, right)
            case ast.Call(func=ast.Name(id="conj"), args=[operand]):
                return self._walk(operand)
            case ast.Call(func=ast.Name(id=name), args=[operand]) if name in FUNCTIONS:
                return self._apply(name, operand)
        raise NotImplementedError

    def _apply(self, op: str, *operands: ast.expr) -> tuple[int, Any]:
        nodes, values = zip(*(self._walk(operand) for operand in operands), strict=True)
        return self._builder.apply(op, *nodes), FUNCTIONS[op](*values)
