"""How rows were held out, as a result says it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SplitDescription:
    kind: str
    """kfold, holdout, time or custom."""
    short: str
    method: str
    interval: str
    folds: int
    repeats: int
    n_test: int
    """Distinct rows that were held out."""
