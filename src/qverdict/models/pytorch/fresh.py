"""Copy a module with new weights, so that nothing that it learnt before can reach a test row."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import torch
from torch.nn.parameter import is_lazy

from qverdict.errors import InputError

_ANGLES = {"pennylane": (0.0, 2 * torch.pi), "qiskit_machine_learning": (-1.0, 1.0)}
"""The ranges in which `TorchLayer` and `TorchConnector` start. They have no `reset_parameters`."""


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch's generator, and restore the caller's afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def fresh_copy(module: Any) -> Any:
    """Return a copy on the CPU, with every weight drawn anew from PyTorch's generator."""
    for part in module.modules():
        for name, value in vars(part).items():
            if not all(_holds(module, weight) for weight in _weights_in(value)):
                raise InputError(
                    f"The module's attribute {name!r} holds weights that are not among its "
                    "parameters, so they cannot be trained anew. Use torch.nn.Parameter for a "
                    "tensor, and torch.nn.ModuleList or ModuleDict for layers."
                )
    copy = deepcopy(module).cpu().eval()
    copy.zero_grad()
    with torch.no_grad():
        return copy.apply(_redraw)


def outline(module: Any) -> list[Any]:
    """Return all that decides how a module trains, as data that is free of its present weights."""
    with seeded(0):
        parts = fresh_copy(module).named_modules(remove_duplicate=False)
    return [(name, type(part), _plain(vars(part))) for name, part in parts]


def _weights_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.nn.Module):
        yield from value.parameters()
    elif isinstance(value, dict | list | tuple | set):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _weights_in(each)
    elif isinstance(value, torch.Tensor) and value.requires_grad:
        yield value


def _holds(module: Any, tensor: Any) -> bool:
    return any(tensor is weight for weight in module.parameters())


def _redraw(part: Any) -> None:
    """Draw a layer's own weights as `Linear` would, and then by its `reset_parameters`, if any."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(part).__mro__)
    angles = next((_ANGLES[name] for name in libraries if name in _ANGLES), None)
    has_reset = callable(getattr(type(part), "reset_parameters", None))
    for weight in part.parameters(recurse=False):
        if is_lazy(weight) or not weight.numel():
            continue
        bound = (weight[0].numel() if weight.ndim > 1 else weight.numel()) ** -0.5
        drawn = torch.empty_like(weight).uniform_(*(angles or (-bound, bound)))
        # A gain of exactly 1 or an offset of exactly 0 has not been trained, and is meant so.
        if angles or not ((weight == 0).all() or (weight == 1).all()):
            weight.copy_(drawn)
    if has_reset:
        part.reset_parameters()


def _plain(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        values = None if is_lazy(value) else value.detach().to_dense().cdouble().numpy()
        return values, str(value.dtype), value.requires_grad
    if isinstance(value, dict):
        return [(str(key), _plain(each)) for key, each in value.items()]
    return type(value) if isinstance(value, torch.nn.Module) else value
