"""A table and its target, checked and in the one form that every model is given."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.dataset import Notation
from qverdict.estimators.given import Given
from qverdict.execution.keys import content_key
from qverdict.files import file_hashes
from qverdict.kinds import Kind
from qverdict.metrics import Metric, Scorer
from qverdict.models.anomaly import as_detector
from qverdict.models.contender import Contender
from qverdict.preprocessing.table_encoder import encoded_width
from qverdict.records.account import DataAccount
from qverdict.records.findings import Remark
from qverdict.records.leakage import Leak, Leakage, Safeguard
from qverdict.resampling import Rows
from qverdict.stats.sampling import quantile_strata
from qverdict.stats.wild import wild_cells


@dataclass(frozen=True)
class Problem:
    X: pd.DataFrame
    """Columns are float64 or category; a missing cell is NaN. The index is the user's."""
    y: np.ndarray
    """Each row's position in `classes`; in a regression, its target."""
    classes: tuple[Any, ...]
    """The labels, or none in a regression."""
    target: str
    name: str = "X"
    notes: tuple[str, ...] = ()
    """The table reader's notes."""
    guesses: tuple[Remark, ...] = ()
    """What was assumed about the target."""
    positive: int = 1
    """Of two classes, the one that is looked for."""
    groups: np.ndarray | None = None
    """Each row's group, as a number."""
    groups_given: bool = False
    """Whether the user gave the groups, as opposed to their being found in an identifier."""
    copies: np.ndarray | None = None
    """A number that copies and near-copies of a row share."""
    left_out: np.ndarray | None = None
    """A mask of the rows that were interpolated from others. They keep their places in `X`."""
    reach: int = 0
    """If neighbouring rows of the table are alike, over how many rows."""
    places: np.ndarray | None = None
    """Each row's rank among those neighbours, if that is not its position in the table."""
    time: np.ndarray | None = None
    """Each row's moment, counted from 0."""
    test_fold: pd.Series | None = None
    """The fold that tests each row, as in `Dataset`."""
    safeguards: tuple[Safeguard, ...] = ()
    """What was done, unasked, to keep a row from helping to predict itself."""
    looked_for: tuple[Leak, ...] = ()
    switched_off: tuple[Leak, ...] = ()
    files: tuple[Path, ...] = ()
    written_as: Mapping[str, str] = field(default_factory=dict)
    notation: Notation = field(default_factory=Notation)
    given: Given | None = None
    kind: Kind = field(default_factory=Kind)
    account: DataAccount = field(default_factory=DataAccount)
    one_class: bool = False
    """The positive class holds anomalies, on which no model trains."""

    @property
    def task(self) -> str:
        return "anomaly" if self.one_class else "classification" if self.classes else "regression"

    @property
    def offered(self) -> Sequence[Contender]:
        """The built-in models for this kind of data and this task."""
        return self.kind.models(self.task)

    def prepared(self, model: Contender) -> Contender:
        """Return a model in the form that this kind of data and this task call for."""
        model = self.kind.prepared(model)
        return as_detector(model, self.positive) if self.one_class else model

    @cached_property
    def strata(self) -> np.ndarray:
        return self.y if self.classes else quantile_strata(self.y)

    @cached_property
    def wild_targets(self) -> np.ndarray:
        """The rows whose continuous target is wild. No model trains on them."""
        return np.flatnonzero([] if self.classes else wild_cells(self.y[:, None]))

    @cached_property
    def digest(self) -> str:
        """A hash of every value, label and group."""
        content = hashlib.sha256(repr((list(self.X.columns), self.classes)).encode())
        content.update(pd.util.hash_pandas_object(self.X, index=False).to_numpy().tobytes())
        for codes in (self.y, self.groups):
            content.update(b"none" if codes is None else codes.astype("<f8").tobytes())
        return content.hexdigest()

    @cached_property
    def form_key(self) -> str:
        """A hash of what a user's own estimator can see beside the values: the index and dtypes."""
        index = pd.util.hash_pandas_object(self.X.index).to_numpy()
        return content_key(index, self.given, self.one_class)

    @cached_property
    def file_hashes(self) -> dict[str, str]:
        return file_hashes(self.files)

    @property
    def n_encoded(self) -> int:
        """The number of columns after text columns are encoded as numbers."""
        return encoded_width(self.X, len(self.classes) if len(self.classes) > 2 else 1)

    @property
    def rows(self) -> Rows:
        structure = self.groups, self.groups_given, self.copies, self.time
        return Rows(
            self.strata,
            self.classes,
            self.target,
            *structure,
            reach=self.reach,
            places=self.places,
            left_out=self.left_out,
        )

    @property
    def leakage(self) -> Leakage:
        by_time = self.time is not None
        return Leakage(
            list(self.looked_for),
            list(self.safeguards),
            self.groups_given,
            by_time,
            list(self.switched_off),
        )

    def scorer(self, metric: Metric) -> Scorer:
        return Scorer(metric, len(self.classes), self.positive)

    def inner_scorer(self, metric: Metric) -> Scorer:
        """Return the scorer by which settings, champions and ensembles are chosen."""
        return self.scorer(metric.selected_by or metric)

    def safeguarded(self, *remarks: Safeguard, **changes: Any) -> "Problem":
        return replace(self, safeguards=(*self.safeguards, *remarks), **changes)
