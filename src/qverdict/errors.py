"""Mistakes that a user can put right. Each message gives the cause, then the remedy."""

from collections.abc import Collection


class InputError(ValueError):
    """The data, a circuit or a setting cannot be used as given."""


class TooLargeError(InputError):
    """The job is past a stated limit, and was refused before it took the memory."""


class ReductionWarning(UserWarning):
    """A model had more features than qubits and kept only their principal components."""


def check_choice(name: str, value: object, choices: Collection, besides: str = "") -> None:
    """Raise `InputError` unless `value` is one of `choices`, which are strings or None."""
    if not (isinstance(value, str | None) and value in choices):
        options = ", ".join([*map(repr, choices), *filter(None, [besides])])
        raise InputError(f"{name} cannot be {value!r}. Choose from: {options}.")
