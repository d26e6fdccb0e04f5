"""Find out what a module's outputs are, and read them as logits or as a standardised target."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch

from qverdict.errors import InputError
from qverdict.models.pytorch.fresh import seeded
from qverdict.phrases import counted

_PROBE_ROWS, _PROBES, _SPREAD, _ROUNDING = 8, 16, 5.0, 1e-4
_GAIN = 4.0
"""Outputs within ±1, such as expectations, are too small to serve as logits by themselves."""
_INFINITY = float("inf")


@dataclass(frozen=True)
class Outputs:
    """The range that a module's outputs keep to, whatever its weights."""

    low: float
    """One of -inf, -1 and 0."""
    high: float
    """One of 0, 1 and inf."""
    sum_to_one: bool

    @classmethod
    def of(cls, module: Any, X: Any, n_classes: int) -> "Outputs":
        """Check the module's widths, and run a copy with large random weights to see its range."""
        rows = X[:_PROBE_ROWS]
        with torch.no_grad():  # A lazy layer draws its weights here.
            _check_width(_first_outputs(module, rows), len(rows), n_classes)
        with torch.no_grad(), seeded(0):
            probe, seen = deepcopy(module), []
            for _ in range(_PROBES):
                for weight in probe.parameters():
                    weight.normal_(0, _SPREAD)
                seen.append(probe(rows).reshape(len(rows), -1).nan_to_num())
                if seen[-1].min() < -2 and seen[-1].max() > 2:
                    break
        values = torch.cat(seen)
        low = next(end for end in (0, -1, -_INFINITY) if values.min() >= end - _ROUNDING)
        high = next(end for end in (0, 1, _INFINITY) if values.max() <= end + _ROUNDING)
        if values.shape[1] == 1 and values.max() - values.min() <= _ROUNDING:
            raise InputError(
                "The module's output is the same whatever its weights, as after a softmax of one "
                "value. Remove that last layer."
            )
        sums = values.sum(dim=1)
        return cls(low, high, values.shape[1] > 1 and bool((abs(sums - 1) < 1e-3).all()))

    def logits(self, values: Any) -> Any:
        """Return a logit for each class. Log-probabilities of all the classes are logits too."""
        values, tiny = values.reshape(len(values), -1), torch.finfo(values.dtype).tiny ** 0.5
        if (self.low, self.high) == (0, 1):
            others = 0 if self.sum_to_one else (1 - values).clamp(tiny).log()
            values = values.clamp(tiny).log() - others
        elif self.high == 0 and values.shape[1] == 1:  # the logarithm of one probability
            values = values - (-values.expm1()).clamp(tiny).log()
        elif self.low == 0 and values.shape[1] == 1:  # It must be able to favour the first class.
            values = _GAIN * (values - 0.5)
        elif (self.low, self.high) == (-1, 1):
            values = _GAIN * values
        return torch.cat([torch.zeros_like(values), values], 1) if values.shape[1] == 1 else values

    def fitting(self, least: float, most: float) -> tuple[float, float]:
        """Return a factor and an offset with which the outputs can cover a standardised target."""
        room = 0.1 * (most - least)
        least, most = least - room, most + room
        if self.low > -_INFINITY and self.high < _INFINITY:
            factor = (most - least) / (self.high - self.low)
            return factor, least - factor * self.low
        if self.low > -_INFINITY:
            return 1.0, least - self.low
        return 1.0, most - self.high if self.high < _INFINITY else 0.0


def _first_outputs(module: Any, rows: Any) -> Any:
    try:
        return module(rows)
    except Exception as error:  # a user's module may raise anything
        raise InputError(
            f"The module cannot take rows of {counted(rows.shape[1], 'column')}, which is the "
            "table's width once its text is encoded. Give the first layer that many inputs, or "
            f"start with torch.nn.LazyLinear. The module's error was: {error}"
        ) from error


def _check_width(outputs: Any, n_rows: int, n_classes: int) -> None:
    if not isinstance(outputs, torch.Tensor):
        raise InputError(
            f"The module returns a {type(outputs).__name__}. Return one tensor, with a row for "
            "each row of the table."
        )
    widths = {0: (1,), 2: (1, 2)}.get(n_classes, (n_classes,))
    if outputs.shape[:1] != (n_rows,) or outputs[0].numel() not in widths:
        target = f"{n_classes} classes need" if n_classes else "a continuous target needs"
        raise InputError(
            f"The module's output for {n_rows} rows has shape {tuple(outputs.shape)}, and {target} "
            f"{' or '.join(str((n_rows, width)) for width in widths)}. Change its last layer."
        )
