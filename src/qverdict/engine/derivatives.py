"""Carry derivatives back from gate angles to the weights and inputs that they depend on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from qverdict.engine.affine import affine_form
from qverdict.engine.angles import Angles, AngleValues

_TINY = 1e-300

Pullback = Callable[[np.ndarray], np.ndarray]
"""Maps dL/d(values) to dL/d(weights), followed by the flattened dL/d(inputs) if `by_inputs`."""

Linearise = Callable[[np.ndarray], tuple[np.ndarray, Pullback]]
"""Maps the weights to values and their pullback."""

Slopes = Callable[[np.ndarray], AngleValues]
"""Maps dL/d(values) to dL/d(angles)."""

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
    "atan2": lambda a, b: (b / (a**2 + b**2 + _TINY), -a / (a**2 + b**2 + _TINY)),
    "hypot": lambda a, b: (a / (np.hypot(a, b) + _TINY), b / (np.hypot(a, b) + _TINY)),
}


class AngleMap:
    """The angles of fixed rows of `inputs`, as a function of the weights."""

    def __init__(
        self, angles: Angles, inputs: np.ndarray, n_weights: int, by_inputs: bool = False
    ) -> None:
        """With `by_inputs`, gradients include the derivatives by the inputs."""
        self._angles, self._inputs, self._n_weights = angles, inputs, n_weights
        self._by_inputs, self._affine = by_inputs, affine_form(angles)
        if self._affine:
            self._factors = self._affine.factors(inputs)

    def linearised(
        self, weights: np.ndarray, run: Callable[[AngleValues], tuple[np.ndarray, Slopes]]
    ) -> tuple[np.ndarray, Pullback]:
        """Return `run`'s values at `weights`, and their pullback. `weights` is copied."""
        weights = np.array(weights, dtype=float)
        values, slopes = run(self.values(weights))
        return values, lambda cotangent: self.gradient(weights, slopes(cotangent))

    def values(self, weights: np.ndarray) -> AngleValues:
        if self._affine is None:
            return self._angles.evaluate(self._inputs, weights)
        return self._affine.values(self._factors, weights)

    def gradient(self, weights: np.ndarray, slopes: AngleValues) -> np.ndarray:
        """Return the gradient that `Pullback` describes, given dL/d(angles) as `slopes`."""
        if self._affine is None:
            seeds = {node: slopes.of(k) for k, node in enumerate(self._angles.outputs)}
            by_weight, by_input = self._backpropagate(self._angles, weights, seeds)
        else:
            by_weight, by_factor = self._affine.pullback(
                self._factors, weights, slopes, self._by_inputs
            )
            if not self._by_inputs:
                return by_weight
            if (columns := self._affine.columns) is not None:
                by_input = np.zeros(self._inputs.shape)
                by_input[:, columns] = by_factor.T
            else:
                seeds = dict(zip(self._affine.basis.outputs, by_factor, strict=True))
                by_input = self._backpropagate(self._affine.basis, weights, seeds)[1]
        return np.concatenate([by_weight, by_input.ravel()]) if self._by_inputs else by_weight

    def _backpropagate(
        self, angles: Angles, weights: np.ndarray, totals: dict[int, Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return dL/d(weights) and dL/d(inputs), given dL/d(node) for some nodes in `totals`."""
        values = angles.node_values(self._inputs, weights)
        by_weight, by_input = np.zeros(self._n_weights), np.zeros(self._inputs.shape)
        reached = np.array(angles.depends_on("weight"))
        reached |= np.array(angles.depends_on("input")) & self._by_inputs
        with np.errstate(all="ignore"):
            for node in np.flatnonzero(reached)[::-1]:
                (op, operands, position), total = angles.nodes[node], totals.pop(node, 0.0)
                if op == "weight":
                    by_weight[int(position)] = np.sum(total)
                elif op == "input":
                    by_input[:, int(position)] = total
                else:
                    partials = _PARTIALS[op](*(values[operand] for operand in operands))
                    for operand, partial in zip(operands, partials, strict=True):
                        part, per_row = total * partial, isinstance(values[operand], np.ndarray)
                        totals[operand] = totals.get(operand, 0) + (
                            part if per_row else np.sum(part)
                        )
        return by_weight, by_input
