"""How rows were held out, as a summary stores it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SplitDescription:
    kind: str
    """One of kfold, blocks, holdout, time and custom."""
    short: str
    method: str
    interval: str
    folds: int
    repeats: int
    n_test: int
    """The number of distinct rows that were held out."""
