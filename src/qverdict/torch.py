"""A circuit as a PyTorch layer. It needs the extra ``torch``."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qverdict.backends import Backend, resolve
from qverdict.backends.measurement import Measurement
from qverdict.circuits.observables import read_observables
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import is_function, read_circuit
from qverdict.engine.observables import Observables
from qverdict.errors import InputError, require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")

__all__ = ["QuantumLayer"]


class QuantumLayer(torch.nn.Module):
    """A batch of inputs in, expectations out, with adjoint gradients for inputs and weights.

    The circuit runs on the CPU in double precision, and the result has the inputs' type and
    device. There are no second derivatives.

    Parameters
    ----------
    circuit : circuit, path or callable
        In any form that `QuantumKernel` takes. Parameters named x are inputs and the others are
        weights, unless a `ParametricCircuit` says otherwise.
    observables : str, SparsePauliOp or a list of them, optional
        By default those of the circuit, or else Z on each measured qubit.
    n_inputs : int, optional
        For a QNode or a function. A QNode's default is the number of its device's wires.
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
        self.observables = own.observables or Observables.each("Z", own.measured)
        if observables is not None:
            self.observables = read_observables(observables, own.numberings)
        self.backend = resolve(backend)
        self.in_features, self.out_features = len(own.inputs), len(self.observables)
        self.weight = torch.nn.Parameter(torch.empty(len(own.weights)).uniform_(-np.pi, np.pi))

    def forward(self, inputs: "torch.Tensor") -> "torch.Tensor":
        """Map inputs of shape (..., in_features) to expectations of shape (..., out_features)."""
        if inputs.shape[-1:] != (self.in_features,) or inputs.is_complex():
            raise InputError(
                f"The circuit takes {self.in_features} real inputs, and the tensor has shape "
                f"{tuple(inputs.shape)} and type {inputs.dtype}."
            )
        # PyTorch's seed governs the shots too.
        seed = int(torch.randint(2**31, ())) if self.backend.shots else None
        measurement = Measurement(self.backend, self.circuit, self.observables, seed)
        return _Expectations.apply(inputs, self.weight, measurement, self.out_features)

    def extra_repr(self) -> str:
        return f"{self.circuit!r}, in_features={self.in_features}, out_features={self.out_features}"


class _Expectations(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Any, weight: Any, measurement: Measurement, n_outputs: int
    ) -> Any:
        rows = _copied(inputs).reshape(inputs.shape[:-1].numel(), inputs.shape[-1])
        values, ctx.pullback = np.empty((0, n_outputs)), lambda _: np.zeros(len(weight))
        if len(rows):
            readout = measurement.readout(rows, ctx.needs_input_grad[0])
            values, ctx.pullback = readout.linearise(_copied(weight))
        ctx.likes = [(each.shape, each.dtype, each.device) for each in (weight, inputs)]
        dtype = (inputs if inputs.is_floating_point() else weight).dtype
        return _tensor(values, (*inputs.shape[:-1], n_outputs), dtype, inputs.device)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, cotangent: Any) -> Any:
        gradient = ctx.pullback(_copied(cotangent).reshape(-1, cotangent.shape[-1]))
        (size,) = ctx.likes[0][0]
        by_inputs = _tensor(gradient[size:], *ctx.likes[1]) if ctx.needs_input_grad[0] else None
        return by_inputs, _tensor(gradient[:size], *ctx.likes[0]), None, None


def _copied(tensor: Any) -> np.ndarray:
    """Copy a tensor, so that a later change in place does not reach the backward pass."""
    return tensor.detach().to("cpu", torch.float64, copy=True).numpy()


def _tensor(values: np.ndarray, shape: Any, dtype: Any, device: Any) -> Any:
    return torch.from_numpy(np.ascontiguousarray(values).reshape(shape)).to(device, dtype)


def _read(source: Any, n_inputs: int | None, weight_shapes: Any) -> ParametricCircuit:
    if is_function(source):
        n_inputs = n_inputs or len(getattr(getattr(source, "device", None), "wires", None) or ())
        if not n_inputs:
            raise InputError("Give n_inputs, the width at which to call the circuit's function.")
        if weight_shapes:
            return ParametricCircuit.from_pennylane(source, n_inputs, weight_shapes)
    return read_circuit(source, n_inputs or 0)
