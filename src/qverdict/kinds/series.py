"""Series: their built-in models and their leaks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline

from qverdict.kinds.kind import Samples
from qverdict.leakage.geometry import Cells
from qverdict.leakage.series_copies import Overlaps, find_overlaps
from qverdict.models.contender import Contender
from qverdict.models.features.echo_state import EchoStateNetwork
from qverdict.models.features.reservoir import QuantumReservoir
from qverdict.models.features.rocket import RandomConvolutions
from qverdict.models.registry import BY_TASK, table_models

_OF_TABLES = {
    "classification": ("majority", "logistic", "rbf-svm", "knn", "forest"),
    "regression": ("mean", "ridge", "rbf-svr", "gaussian-process", "knn", "forest", "mlp"),
}
"""The models for tables that take part unasked, with each step as a column."""


@dataclass(frozen=True)
class Series(Samples):
    """Each row is a whole series, with one or more channels."""

    def models(self, task: str) -> Sequence[Contender]:
        if task not in _OF_TABLES:
            return super().models(task)
        steps = {
            "reservoir": QuantumReservoir(),
            "esn": EchoStateNetwork(),
            "rocket": RandomConvolutions(),
        }
        own = [Contender(name, _before_head(name, step, task)) for name, step in steps.items()]
        return [*own, *table_models(task, _OF_TABLES[task], [each.name for each in BY_TASK[task]])]

    def circuit_models(self, task: str) -> Mapping[str, Callable[[Any], Any]]:
        if task not in _OF_TABLES:
            return super().circuit_models(task)
        return {"reservoir": lambda own: _before_head("reservoir", QuantumReservoir(own), task)}

    def overlaps(self, cells: Cells, y: np.ndarray, n_classes: int) -> Overlaps:
        return find_overlaps(self.samples(cells.X), y, n_classes)


def _before_head(name: str, step: Any, task: str) -> Pipeline:
    if task == "regression":
        return Pipeline([(name, step), ("ridge", Ridge())])
    return Pipeline([(name, step), ("logistic", LogisticRegression(max_iter=200))])
