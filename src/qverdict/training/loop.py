"""Run an optimiser: the history, the callback, and when to stop."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from qverdict.errors import InputError, check_choice, check_count, check_positive
from qverdict.training.optimisers import OPTIMISERS, Objective
from qverdict.training.training_set import TrainingSet

Callback = Callable[[int, float, np.ndarray], bool | None]
"""Called with the iteration (from 1), the loss and the weights. Returning True stops training."""


class _Stop(Exception):
    pass


@dataclass
class Training:
    """One run of an optimiser. It converges when `patience` iterations gain less than `tol`."""

    optimizer: str
    max_iter: int
    learning_rate: float | None
    tol: float
    patience: int = 10
    callback: Callback | None = None
    validate: Callable[[np.ndarray], float] | None = None
    """Returns the loss on held-out rows. If given, it decides when to stop and what to keep."""
    steady: bool = True
    """False if the loss is noisy, so that a flat stretch must not stop training early."""
    losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    converged: bool = True

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, OPTIMISERS)
        check_count("max_iter", self.max_iter)
        check_count("n_iter_no_change", self.patience)
        check_positive("tol", self.tol, or_zero=True)
        if self.learning_rate is not None:
            check_positive("learning_rate", self.learning_rate)

    def over_rows(
        self,
        objective: Callable[[TrainingSet], Objective],
        data: TrainingSet,
        batch_size: int | None,
        rng: np.random.Generator,
    ) -> Objective:
        """Return the objective on all of `data`, or on a new weighted minibatch at each call."""
        if batch_size is not None:
            check_count("batch_size", batch_size)
            check_choice("With a batch_size, optimizer", self.optimizer, ("adam", "sgd"))
        if batch_size is None or batch_size >= len(data.y):
            return objective(data)
        self.steady = False
        shares = data.weights / data.weights.sum()

        def on_a_batch(weights: np.ndarray) -> tuple[float, Callable[[], np.ndarray]]:
            batch = data.take(rng.choice(len(shares), batch_size, p=shares))
            even = replace(batch, sample_weights=batch.sample_weights / batch.weights)
            return objective(even)(weights)

        return on_a_batch

    def run(self, loss: Objective, start: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Minimise `loss` from `start`. Return the last weights, or the best on held-out rows."""
        kept = start
        watched = self.validation_losses if self.validate else self.losses
        steady = self.validate or (self.steady and self.optimizer not in ("spsa", "cobyla"))

        def report(weights: np.ndarray, value: float) -> None:
            nonlocal kept
            if not np.isfinite(value):
                raise InputError("Training diverged. Lower the learning_rate.")
            self.losses.append(float(value))
            if self.validate:
                watched.append(self.validate(weights))
            if not self.validate or watched[-1] == min(watched):
                kept = weights.copy()
            if self.callback and self.callback(len(self.losses), float(value), weights.copy()):
                raise _Stop
            last = len(self.losses) >= self.max_iter
            if steady or last:
                self.converged = _has_converged(watched, self.patience, self.tol)
                if self.converged or last:
                    raise _Stop

        with suppress(_Stop):
            OPTIMISERS[self.optimizer](loss, start.copy(), report, self.learning_rate, rng)
        if not self.losses:  # it began at a minimum
            self.losses.append(loss(start)[0])
        if not self.converged and len(self.losses) >= self.max_iter:
            warnings.warn(
                f"Training had not converged after max_iter={self.max_iter} iterations. Raise it.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return kept


def _has_converged(losses: list[float], patience: int, tol: float) -> bool:
    if len(losses) <= patience or not tol:
        return False
    return min(losses[:-patience]) - min(losses[-patience:]) < tol
