"""Mistakes that a user can put right. Each message gives the cause, then the remedy."""

import math
import shlex
from collections.abc import Collection
from contextvars import ContextVar
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType


class InputError(ValueError):
    """The data, a circuit or a setting cannot be used as given."""


class TooLargeError(InputError):
    """The job is past a stated limit, and was refused before it took the memory."""


class DomainError(InputError):
    """A gate's angle is no real number for some row."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


class MissingDataError(InputError):
    """A data set is neither in the data folder nor within reach."""


class BudgetError(InputError):
    """A device run would cost more than the user allowed. Nothing of it was sent."""


class DeviceError(InputError):
    """A device or its service failed. What it did deliver is stored."""


class ReductionWarning(UserWarning):
    """A model kept only principal components of its features, or only a sample of its rows."""

    def __init__(self, message: str, method: str = "pca", n_components: int = 0) -> None:
        super().__init__(message)
        self.method = method
        self.n_components = n_components


class NewRowsWarning(UserWarning):
    """New rows differ from the training rows in a unit, in their categories or in their range."""


class ConcentrationWarning(UserWarning):
    """A kernel gives nearly every pair of rows the same value, so little can be learnt from it."""


class BarrenPlateauWarning(UserWarning):
    """A circuit's gradients are too small, at nearly all weights, for a device to follow."""


class TruncationWarning(UserWarning):
    """A state did not fit in the Fock cutoff that the user fixed."""


COMMAND_LINE = ContextVar("command_line", default=False)
"""True under the command line, so that messages name `--seed` in place of `random_state`."""

_FLAGS = {"groups": "group", "n_jobs": "jobs", "random_state": "seed", "cv": "split"}


def option(name: str, value: object = None) -> str:
    """Return an option as the user would type it: ``n_jobs=2`` in Python, or ``--jobs 2``."""
    if not COMMAND_LINE.get():
        return f"`{name}`" if value is None else f"{name}={value!r}"
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if value is None or value is True:
        return flag
    return f"{flag} {shlex.quote('none' if value is False else str(value))}"


def check_choice(name: str, value: object, choices: Collection, besides: str = "") -> None:
    """Raise `InputError` unless `value` is one of `choices`, which are strings or None."""
    if not (isinstance(value, str | None) and value in choices):
        options = ", ".join([*map(repr, choices), *filter(None, [besides])])
        raise InputError(f"{name} cannot be {value!r}. Choose from: {options}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    """Raise `InputError` unless `value` is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_positive(name: str, value: object, or_zero: bool = False) -> None:
    """Raise `InputError` unless `value` is a finite number above zero, or 0 with `or_zero`."""
    if not (isinstance(value, Real) and (0 < float(value) < math.inf or (or_zero and value == 0))):
        wanted = "0 or a positive number" if or_zero else "a positive number"
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {module}, which comes with the '{extra}' extra. In qverdict's folder, "
            f"run: pip install '.[{extra}]'"
        ) from error
