"""What a kind of data decides for a comparison. The base class is the ordinary table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, get_args

import numpy as np
import pandas as pd

from qverdict.datasets.form import Form
from qverdict.leakage.copies import merged
from qverdict.leakage.geometry import Cells
from qverdict.leakage.near_copies import find_near_copies
from qverdict.leakage.partial_copies import find_partial_copies
from qverdict.leakage.series_copies import Overlaps
from qverdict.models.anomaly import one_class_qsvm
from qverdict.models.contender import Contender
from qverdict.models.registry import BY_TASK
from qverdict.records.findings import Remark
from qverdict.records.leakage import Leak


@dataclass(frozen=True)
class Kind:
    form: Form | None = None

    leaks: ClassVar[tuple[Leak, ...]] = get_args(Leak)
    """The leaks that can be looked for in such data."""
    is_measured: ClassVar[bool] = False
    """Classical models may see only measurements of the samples, and never their values."""

    def models(self, task: str) -> Sequence[Contender]:
        """Return the built-in models."""
        return BY_TASK[task]

    def circuit_models(self, task: str) -> Mapping[str, Callable[[Any], Any]]:
        """Return the kind's own ways to make an estimator of a user's circuit, the usual first.

        Without any, the circuit runs as a kernel or a variational model.
        """
        if task != "anomaly":
            return {}
        return {"kernel": one_class_qsvm, "projected": partial(one_class_qsvm, kernel="projected")}

    def prepared(self, model: Contender) -> Contender:
        """Return a model of the line-up with any steps that this kind of data puts before it."""
        return model

    def surrogate(self, task: str) -> Contender | None:
        """Return the model that tests a quantum win, if that is no imitation of the winner."""
        return None

    def near_copies(self, cells: Cells, y: np.ndarray, n_classes: int) -> np.ndarray | None:
        """Return a number for each row that its near-copies share, or None if there are none."""
        return merged(find_near_copies(cells, y, n_classes), find_partial_copies(cells, y))

    def overlaps(self, cells: Cells, y: np.ndarray, n_classes: int) -> Overlaps:
        """Return how to keep apart any rows that are overlapping windows of one recording."""
        return Overlaps()

    def departures(self, models: Sequence[Contender]) -> Sequence[Remark]:
        """Return what the notes and the methods must say about what these models saw."""
        return ()


@dataclass(frozen=True)
class Samples(Kind):
    """The base of the kinds whose columns have no meaning one by one, so that none is changed."""

    leaks: ClassVar[tuple[Leak, ...]] = ("copies", "near-copies", "identifiers", "order")

    def samples(self, rows: pd.DataFrame) -> np.ndarray:
        assert self.form is not None
        return self.form.transform(rows)
