"""Gate angles as expressions in a row's features and the circuit's weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qverdict.errors import DomainError

FUNCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "neg": np.negative,
    "abs": np.absolute,
    "sign": np.sign,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "hypot": np.hypot,
}

NO_WEIGHTS = np.empty(0)

NOT_FINITE = (
    "A gate angle is not a finite real number for these values. Scale the features into the "
    "domain of the circuit's expressions: arccos needs -1 to 1, and an amplitude encoding a row "
    "that is not all zeros."
)


class Node(NamedTuple):
    """A function of earlier nodes, or a leaf: a ``constant``, an ``input`` or a ``weight``."""

    op: str
    operands: tuple[int, ...] = ()
    value: float = 0
    """A constant's value, or the position of an input or a weight."""


class AngleValues(NamedTuple):
    """The gate angles of a batch of rows. An angle that depends on no feature is held once."""

    shared: np.ndarray
    """Shape (n_angles,); the entries listed in `varying` are unused."""
    varying: np.ndarray
    """Shape (n_varying,): which angles differ between rows."""
    per_row: np.ndarray
    """Shape (n_varying, n_rows)."""

    def of(self, angle: int) -> np.ndarray:
        """Return one angle's values, of shape (n_rows,), or (1,) if all rows share it."""
        (position,) = np.nonzero(self.varying == angle)
        return self.per_row[position[0]] if position.size else self.shared[angle : angle + 1]

    def table(self) -> np.ndarray:
        """Return every angle for every row, of shape (n_angles, n_rows)."""
        table = np.repeat(self.shared[:, None], self.per_row.shape[1], axis=1)
        table[self.varying] = self.per_row
        return table


@dataclass(frozen=True, eq=False)
class Angles:
    """A straight-line program: angle ``k`` is the value of node ``outputs[k]``."""

    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]

    def depends_on(self, leaf: str) -> list[bool]:
        """Return, for each node, whether it depends on a `leaf`: "input" or "weight"."""
        flags: list[bool] = []
        for node in self.nodes:
            flags.append(node.op == leaf or any(flags[i] for i in node.operands))
        return flags

    @cached_property
    def varying(self) -> np.ndarray:
        """Return the indices of the angles that depend on a feature."""
        flags = self.depends_on("input")
        return np.flatnonzero([flags[node] for node in self.outputs])

    @cached_property
    def constants(self) -> dict[int, float]:
        """Return the value of each angle that depends on no feature or weight, by its index."""
        size = 1 + max(int(n.value) if n.op in ("input", "weight") else 0 for n in self.nodes)
        values = self.node_values(np.ones((1, size)), np.ones(size))
        free = np.logical_or(self.depends_on("input"), self.depends_on("weight"))
        return {k: float(values[node]) for k, node in enumerate(self.outputs) if not free[node]}

    def evaluate(self, inputs: np.ndarray, weights: np.ndarray = NO_WEIGHTS) -> AngleValues:
        """Return the value of every angle, for `inputs` of shape (n_rows, n_inputs)."""
        values = self.node_values(inputs, weights)
        outputs = [values[node] for node in self.outputs]
        shared = np.array([0.0 if isinstance(v, np.ndarray) else v for v in outputs])
        per_row = np.empty((len(self.varying), len(inputs)))
        for row, angle in zip(per_row, self.varying, strict=True):
            row[:] = outputs[angle]
        if not (np.isfinite(per_row).all() and np.isfinite(shared).all()):
            raise DomainError(NOT_FINITE)
        return AngleValues(shared, self.varying, per_row)

    def node_values(self, inputs: np.ndarray, weights: np.ndarray) -> list[Any]:
        """Return each node's value: an array over rows if it uses a feature, else a number."""
        values: list[Any] = []
        with np.errstate(all="ignore"):
            for op, operands, value in self.nodes:
                if op == "weight":
                    values.append(weights[int(value)])
                elif op == "input":
                    values.append(inputs[:, int(value)])
                elif op == "constant":
                    values.append(np.float64(value))
                else:
                    values.append(FUNCTIONS[op](*(values[i] for i in operands)))
        return values


class AngleBuilder:
    """Collects expressions into `Angles`; equal subexpressions share a node."""

    def __init__(self) -> None:
        self._nodes: dict[Node, int] = {}
        self._outputs: dict[int, int] = {}

    def leaf(self, kind: str, value: float) -> int:
        return self._nodes.setdefault(Node(kind, (), float(value)), len(self._nodes))

    def apply(self, op: str, *operands: int) -> int:
        return self._nodes.setdefault(Node(op, operands), len(self._nodes))

    def scaled(self, node: int, factor: float) -> int:
        return node if factor == 1 else self.apply("mul", self.leaf("constant", factor), node)

    def copy(self, angles: Angles, nodes: Sequence[int]) -> list[int]:
        """Copy `nodes` and their operands from `angles`, and return the copies' indices."""
        needed, copies = set(nodes), dict[int, int]()
        for node in reversed(range(len(angles.nodes))):
            if node in needed:
                needed.update(angles.nodes[node].operands)
        for node in sorted(needed):
            op, operands, value = angles.nodes[node]
            own = [copies[operand] for operand in operands]
            copies[node] = self.apply(op, *own) if own else self.leaf(op, value)
        return [copies[node] for node in nodes]

    def output(self, node: int) -> int:
        """Make `node` an angle, and return that angle's number."""
        return self._outputs.setdefault(node, len(self._outputs))

    def build(self) -> Angles:
        return Angles(tuple(self._nodes), tuple(self._outputs))
