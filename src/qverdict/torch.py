"""A circuit as a PyTorch layer, and a module as an estimator. Both need the extra ``torch``."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from qverdict.backends import Backend, resolve
from qverdict.backends.measurement import Measurement
from qverdict.circuits.observables import read_observables
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import is_function, read_circuit
from qverdict.engine.derivatives import Pullback
from qverdict.engine.observables import Observables
from qverdict.errors import InputError, require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

from qverdict.models.pytorch.estimators import TorchClassifier, TorchRegressor

__all__ = ["QuantumLayer", "TorchClassifier", "TorchRegressor"]


class QuantumLayer(torch.nn.Module):
    """A batch of inputs in, expectations out, with adjoint gradients for inputs and weights.

    The circuit runs on the CPU in double precision, and the result has the inputs' type and
    device. ``torch.func.grad``, ``jacrev`` and ``vmap`` work. A second derivative raises an error.

    Parameters
    ----------
    circuit : circuit, path or callable
        In any form that `QuantumKernel` takes. Parameters named x are inputs and the others are
        weights, unless a `ParametricCircuit` says otherwise.
    observables : str, SparsePauliOp or a list of them, optional
        By default those of the circuit, or else Z on each measured qubit. For a QNode, the outputs
        are the values of its ``qml.expval`` and ``qml.probs``, joined in the order of its return.
    n_inputs : int, optional
        For a QNode or a function. A QNode's default is the number of its device's wires, less any
        last inputs that it does not use.
    weight_shapes : dict, optional
        For a QNode with weights, as for PennyLane's ``TorchLayer``.
    backend : Backend or str, optional
        On any but the exact simulator, gradients are by parameter shift.

    Attributes
    ----------
    weight : torch.nn.Parameter of shape (n_weights,)
        It starts uniform in a whole turn, drawn by PyTorch's generator.
    in_features, out_features : int

    Examples
    --------
    >>> import torch
    >>> from qiskit.circuit.library import real_amplitudes, z_feature_map
    >>> from qverdict.torch import QuantumLayer
    >>> layer = QuantumLayer(z_feature_map(3).compose(real_amplitudes(3)))
    >>> network = torch.nn.Sequential(torch.nn.Linear(5, 3), layer, torch.nn.Linear(3, 2))
    >>> network(torch.ones(8, 5)).sum().backward()
    >>> layer.weight.grad.shape
    torch.Size([12])
    """

    def __init__(
        self,
        circuit: Any,
        observables: Any = None,
        *,
        n_inputs: int | None = None,
        weight_shapes: Mapping[str, int | Sequence[int]] | None = None,
        backend: Backend | str | None = None,
    ) -> None:
        super().__init__()
        self.circuit = own = _read(circuit, n_inputs, weight_shapes)
        if observables is not None:
            self.observables = read_observables(observables, own.numberings)
        elif own.observables is None and _device(circuit) is not None:
            raise InputError(
                "The QNode returns qml.state, qml.sample or qml.counts, and a layer gives "
                "expectations. Return qml.expval or qml.probs, or give observables."
            )
        else:
            self.observables = own.observables or Observables.each("Z", own.measured)
        self.backend = resolve(backend)
        self.in_features, self.out_features = len(own.inputs), len(self.observables)
        self.weight = torch.nn.Parameter(torch.empty(len(own.weights)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weights anew."""
        torch.nn.init.uniform_(self.weight, -np.pi, np.pi)

    def forward(self, inputs: "torch.Tensor") -> "torch.Tensor":
        """Map inputs of shape (..., in_features) to expectations of shape (..., out_features)."""
        if inputs.shape[-1:] != (self.in_features,) or inputs.is_complex():
            raise InputError(
                f"The circuit takes {self.in_features} real inputs, and the tensor has shape "
                f"{tuple(inputs.shape)} and type {inputs.dtype}. For a QNode or a function, "
                "n_inputs sets the number of inputs."
            )
        # PyTorch's seed governs the shots too.
        seed = int(torch.randint(2**31, ())) if self.backend.shots else None
        measurement = Measurement(self.backend, self.circuit, self.observables, seed)
        call = _Call(measurement, self.out_features, inputs.requires_grad)
        # A later change in place does not reach these copies, which the backward pass reads.
        return _Expectations.apply(call, inputs.clone(), self.weight.clone())

    def extra_repr(self) -> str:
        return f"{self.circuit!r}, in_features={self.in_features}, out_features={self.out_features}"


class _Call:
    """One call of a layer. It keeps the latest simulation, which the backward pass uses again."""

    def __init__(self, measurement: Measurement, n_outputs: int, by_inputs: bool) -> None:
        self._measurement, self._n_outputs, self._by_inputs = measurement, n_outputs, by_inputs
        self._arguments: tuple[np.ndarray, ...] = ()

    def linearise(self, inputs: Any, weight: Any, by_inputs: bool) -> tuple[np.ndarray, Pullback]:
        rows = _array(inputs).reshape(inputs.shape[:-1].numel(), inputs.shape[-1])
        weights = _array(weight)
        if not len(rows):
            return np.empty((0, self._n_outputs)), lambda _: np.zeros(len(weights))
        same = self._arguments and all(map(np.array_equal, self._arguments, (rows, weights)))
        if not same or (by_inputs and not self._by_inputs):
            self._arguments, self._by_inputs = (rows, weights), by_inputs or self._by_inputs
            self._result = self._measurement.readout(rows, self._by_inputs).linearise(weights)
        return self._result


class _Expectations(torch.autograd.Function):
    @staticmethod
    def forward(call: _Call, inputs: Any, weight: Any) -> Any:
        values, _ = call.linearise(inputs, weight, by_inputs=False)
        dtype = (inputs if inputs.is_floating_point() else weight).dtype
        shape = (*inputs.shape[:-1], values.shape[1])
        return torch.tensor(values.reshape(shape), dtype=dtype, device=inputs.device)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple, output: Any) -> None:
        ctx.call = inputs[0]
        ctx.save_for_backward(*inputs[1:])

    @staticmethod
    def backward(ctx: Any, cotangent: Any) -> Any:
        by_inputs = ctx.needs_input_grad[1]
        gradients = _Gradients.apply(ctx.call, by_inputs, cotangent, *ctx.saved_tensors)
        return None, gradients[1] if by_inputs else None, gradients[0]

    @staticmethod
    def vmap(info: Any, axes: tuple, call: _Call, inputs: Any, weight: Any) -> Any:
        if axes[2] is None:
            return _Expectations.apply(call, inputs.movedim(axes[1], 0), weight), 0
        return torch.stack(_each(_Expectations, info, axes, (call, inputs, weight))), 0


class _Gradients(torch.autograd.Function):
    """The backward pass, as a node of the graph, so that a second derivative is not taken as 0."""

    @staticmethod
    def forward(call: _Call, by_inputs: bool, cotangent: Any, inputs: Any, weight: Any) -> Any:
        values, pullback = call.linearise(inputs, weight, by_inputs)
        gradient = pullback(_array(cotangent).reshape(values.shape))
        parts = np.split(gradient, [len(weight)])
        return tuple(
            torch.tensor(part.reshape(like.shape), dtype=like.dtype, device=like.device)
            for part, like in zip(parts, (weight, inputs) if by_inputs else (weight,), strict=False)
        )

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple, output: Any) -> None:
        """Keep nothing. ``torch.func`` requires this method."""

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        raise NotImplementedError(
            "QuantumLayer has no second derivatives. Take finite differences of its gradients."
        )

    @staticmethod
    def vmap(info: Any, axes: tuple, *arguments: Any) -> Any:
        parts = zip(*_each(_Gradients, info, axes, arguments), strict=True)
        return tuple(map(torch.stack, parts)), 0


def _each(function: Any, info: Any, axes: tuple, arguments: tuple) -> list[Any]:
    """Apply a function to each element of a batch of ``torch.func.vmap`` in turn."""
    pairs = list(zip(arguments, axes, strict=True))
    return [
        function.apply(*(each if axis is None else each.select(axis, k) for each, axis in pairs))
        for k in range(info.batch_size)
    ]


def _array(tensor: Any) -> np.ndarray:
    return tensor.detach().to("cpu", torch.float64).contiguous().numpy()


def _device(source: Any) -> Any:
    """Return the device of a QNode or of a ``functools.partial`` of one, and otherwise None."""
    return getattr(source.func if isinstance(source, partial) else source, "device", None)


def _read(source: Any, n_inputs: int | None, weight_shapes: Any) -> ParametricCircuit:
    if is_function(source) and not n_inputs:
        return _read_at_default_width(source, weight_shapes)
    if is_function(source) and weight_shapes:
        return ParametricCircuit.from_pennylane(source, n_inputs or 0, weight_shapes)
    return read_circuit(source, n_inputs or 0)


def _read_at_default_width(source: Any, weight_shapes: Any) -> ParametricCircuit:
    """Read a QNode with one input for each wire, or with fewer if it leaves the last unused."""
    n_wires = len(getattr(_device(source), "wires", None) or ())
    if not n_wires:
        raise InputError("Give n_inputs, the width at which to call the circuit's function.")
    whole = _read(source, n_wires, weight_shapes)
    present = set(whole.circuit.parameters)
    used = max((k + 1 for k, each in enumerate(whole.inputs) if each in present), default=n_wires)
    if used < n_wires:
        with suppress(InputError):
            return _read(source, used, weight_shapes)
    return whole
