"""Call a user's QNode or quantum function, on symbols or on numbers, and record its tapes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pennylane as qml

from qverdict.circuits.names import names_a_row
from qverdict.errors import InputError

# These transforms only share the measurements out among several runs, and change no value.
_SPLITS = (qml.transforms.split_non_commuting, qml.transforms.split_to_single_terms)


@dataclass(frozen=True)
class Source:
    """A quantum function, with the shapes of its arguments and its QNode's settings."""

    function: Callable[..., Any]
    shapes: Mapping[str, tuple[int, ...]]
    """The row of features comes first, and then the weights."""
    transforms: Any
    device_wires: tuple[Any, ...]
    batched: bool = False
    """Whether the function takes a batch of rows, as one that indexes ``x[:, k]`` does."""

    @classmethod
    def of(
        cls, given: Any, n_inputs: int, weight_shapes: Mapping[str, int | Sequence[int]]
    ) -> "Source":
        _check_not_layer(given)
        is_partial = isinstance(given, partial)
        node, function = given.func if is_partial else given, given
        transforms, wires, bound = qml.CompilePipeline(), (), given.keywords if is_partial else {}
        if isinstance(node, qml.QNode):
            _check_device(node.device)
            splits = [each.tape_transform for each in _SPLITS]
            kept = [each for each in node.compile_pipeline if each.tape_transform not in splits]
            transforms, wires = qml.CompilePipeline(*kept), tuple(node.device.wires or ())
            function = partial(node.func, *given.args, **bound) if is_partial else node.func
        shapes = {
            name: tuple(np.atleast_1d(shape).tolist()) for name, shape in weight_shapes.items()
        }
        row = _row_name(function, n_inputs, shapes, bound)
        return cls(function, {row: (n_inputs,), **shapes}, transforms, wires)

    @property
    def sizes(self) -> list[int]:
        return [int(prod(shape)) for shape in self.shapes.values()]

    def tape(self, values: np.ndarray, other_rows: Sequence[np.ndarray] = ()) -> Any:
        """Return the tape before any transform. `values` holds the inputs, and then the weights."""
        parts = np.split(values.copy(), np.cumsum(self.sizes)[:-1])
        row, *weights = (p.reshape(s) for p, s in zip(parts, self.shapes.values(), strict=True))
        if self.batched:
            row = np.stack([row, *other_rows])
        arguments = dict(zip(self.shapes, [row, *weights], strict=True))
        return qml.tape.make_qscript(self.function)(**arguments)


def _row_name(
    function: Any, n_inputs: int, weights: Mapping[str, Any], bound: Mapping[str, Any]
) -> str:
    """Return the argument that takes the features: the one that is named so, or the only one."""
    parameters = inspect.signature(function).parameters
    named = {n: p for n, p in parameters.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    free = [name for name in named if name not in weights and name not in bound]
    needed = [name for name in free if named[name].default is inspect.Parameter.empty]
    likely = [name for name in (*needed, *free) if names_a_row(name)]
    rows = [*likely, *needed, *free]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    others = [name for name in needed if name != rows[0]]
    unknown = [name for name in weights if name not in named and not takes_any]
    if unknown:
        raise InputError(
            f"weight_shapes has the key {unknown[0]!r}, but the PennyLane circuit takes "
            f"({', '.join(parameters)}). Use the names of its trained arguments as keys."
        )
    if others or not rows:
        known = [name for name in weights if name in named and rows]
        shapes = ", ".join(f"{name!r}: shape" for name in [*known, *others] or ["weights"])
        raise InputError(
            f"The PennyLane circuit takes ({', '.join(parameters)}). One argument must be a row of "
            "features, and each argument that is trained needs a shape, such as (2, 4, 3). Give "
            f"qverdict.ParametricCircuit.from_pennylane(circuit, n_inputs={n_inputs}, "
            f"weight_shapes={{{shapes}}}) in its place. For a kernel, give the embedding alone, "
            "without its adjoint."
        )
    return rows[0]


def _check_not_layer(given: Any) -> None:
    if hasattr(given, "qnode_weights"):
        shapes = {name: tuple(each.shape) for name, each in given.qnode_weights.items()}
        raise InputError(
            f"A {type(given).__name__} cannot be used as it is. Give its QNode: "
            f"QuantumLayer(layer.qnode, weight_shapes={shapes}), or for a model "
            f"ParametricCircuit.from_pennylane(layer.qnode, n_inputs, {shapes}). "
            "The layer's trained weights are not copied."
        )


def _check_device(device: Any) -> None:
    """Refuse a device that changes the circuit. No device is run, since it may be a paid one."""
    if getattr(device, "readout_err", None):
        raise InputError(
            "The QNode's device has a readout error, which would be lost. Remove readout_prob, "
            "and for noise use backend=Noisy(...)."
        )
    if hasattr(device, "original_device"):
        raise InputError(
            "The QNode's device has a transform, which would be lost. Apply the transform to the "
            "QNode. For noise, use backend=Noisy(...)."
        )
