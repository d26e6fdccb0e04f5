"""Carry derivatives back from gate angles to the weights that they are expressions in."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.engine.angles import Angles, AngleValues

# For each function, its derivative by each operand.
_PARTIALS: dict[str, Callable[..., tuple]] = {
    "add": lambda a, b: (1, 1),
    "sub": lambda a, b: (1, -1),
    "mul": lambda a, b: (b, a),
    "div": lambda a, b: (1 / b, -a / b**2),
    "pow": lambda a, b: (b * np.power(a, b - 1), np.log(a) * np.power(a, b)),
    "neg": lambda a: (-1,),
    "abs": lambda a: (np.sign(a),),
    "sign": lambda a: (0,),
    "exp": lambda a: (np.exp(a),),
    "log": lambda a: (1 / a,),
    "sin": lambda a: (np.cos(a),),
    "cos": lambda a: (-np.sin(a),),
    "tan": lambda a: (1 / np.cos(a) ** 2,),
    "asin": lambda a: (1 / np.sqrt(1 - a**2),),
    "acos": lambda a: (-1 / np.sqrt(1 - a**2),),
    "atan": lambda a: (1 / (1 + a**2),),
}


class AngleMap:
    """The angles of fixed rows of `inputs`, as a function of the weights."""

    def __init__(self, angles: Angles, inputs: np.ndarray, n_weights: int) -> None:
        self._angles, self._inputs, self._n_weights = angles, inputs, n_weights
        self._trainable = angles.depends_on("weight")

    def values(self, weights: np.ndarray) -> AngleValues:
        if self._affine is None:
            return self._angles.evaluate(self._inputs, weights)
        origin, jacobian = self._affine
        return AngleValues(origin.shared + jacobian @ weights, origin.varying, origin.per_row)

    def gradient(self, weights: np.ndarray, slopes: AngleValues) -> np.ndarray:
        """The derivative by each weight, from the derivative by each angle."""
        if self._affine is not None:
            return slopes.shared @ self._affine[1]
        nodes, values = self._angles.nodes, self._angles.node_values(self._inputs, weights)
        gradient = np.zeros(self._n_weights)
        totals: list[Any] = [0.0] * len(nodes)
        for angle, node in enumerate(self._angles.outputs):
            totals[node] = slopes.of(angle)
        with np.errstate(all="ignore"):
            for node in np.flatnonzero(self._trainable)[::-1]:
                op, operands, position = nodes[node]
                if op == "weight":
                    gradient[int(position)] = np.sum(totals[node])
                    continue
                partials = _PARTIALS[op](*(values[operand] for operand in operands))
                for operand, partial in zip(operands, partials, strict=True):
                    part = totals[node] * partial
                    per_row = isinstance(values[operand], np.ndarray)
                    totals[operand] = totals[operand] + (part if per_row else np.sum(part))
        return gradient

    @cached_property
    def _affine(self) -> tuple[AngleValues, np.ndarray] | None:
        """The angles at zero weights and their constant Jacobian, as in most ansatzes."""
        varying = self._angles.depends_on("input")
        for node, (op, operands, _) in enumerate(self._angles.nodes):
            trainable = [self._trainable[operand] for operand in operands]
            linear = op in ("add", "sub", "neg") or (op == "mul" and not all(trainable))
            if any(trainable) and (varying[node] or not linear):
                return None
        origin = self._angles.evaluate(self._inputs, np.zeros(self._n_weights))
        units = [self._angles.evaluate(self._inputs[:1], w).shared for w in np.eye(self._n_weights)]
        return origin, (np.reshape(units, (-1, len(origin.shared))) - origin.shared).T
