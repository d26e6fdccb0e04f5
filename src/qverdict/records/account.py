"""What the methods paragraph must say about the data and the user's circuits."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class DataAccount:
    group_column: str | None = None
    time_column: str | None = None
    """The columns that the user named. Those that a comparison found are among its safeguards."""
    unused_columns: list[str] = field(default_factory=list)
    """The columns that were neither features nor the target."""
    n_unlabelled: int = 0
    """The rows of the file that were dropped for having no label."""


@dataclass(frozen=True)
class OwnCircuit:
    model: str
    n_qubits: int
    n_inputs: int
    n_weights: int
    n_gates: int
    digest: str
