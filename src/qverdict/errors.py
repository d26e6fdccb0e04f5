"""Mistakes that a user can put right. Each message gives the cause, then the remedy."""


class InputError(ValueError):
    """The data, a circuit or a setting cannot be used as given."""


class TooLargeError(InputError):
    """The job is past a stated limit, and was refused before it took the memory."""


class ReductionWarning(UserWarning):
    """A model had more features than qubits and kept only their principal components."""
