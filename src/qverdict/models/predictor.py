"""A fitted model together with all that it needs to read a new table."""

from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if

from qverdict.arrays import as_pandas
from qverdict.datasets.dataset import Notation
from qverdict.datasets.form import Form
from qverdict.datasets.samples import as_rows
from qverdict.datasets.tables import Table
from qverdict.datasets.tables.matching import (
    Columns,
    Matched,
    gap_warnings,
    match_columns,
    read_frame,
)
from qverdict.datasets.tables.notation import Range
from qverdict.datasets.tables.remedies import offering
from qverdict.datasets.tables.sample_columns import match_samples
from qverdict.datasets.tables.table import name_columns
from qverdict.errors import InputError, NewRowsWarning
from qverdict.estimators.calibration import Calibration
from qverdict.estimators.decisions import for_all_classes
from qverdict.phrases import listed
from qverdict.silence import warn
from qverdict.storable import storable


@storable("table-predictor")
@dataclass(eq=False, repr=False)
class TablePredictor(BaseEstimator):
    """What a comparison saves: a fitted classifier or regressor, as scikit-learn's tools expect.

    Attributes
    ----------
    name, target : str
    model : estimator
        Usually a pipeline. It predicts positions in `classes`.
    columns : dict
        Each feature's known categories, or None for numbers.
    classes : list
        Empty for a regression.
    card : dict
        Where it came from, and how it did on held-out rows.
    calibration : Calibration or None
        From the model's scores to probabilities.
    seen : ndarray or None
        The positions in `classes` that the training rows had.
    notation : Notation
        How the training table was written. New rows are read in the same way.
    ranges : dict
        The least and greatest training value of each numeric feature.
    table_columns : list of str
        All columns of the training table, with those that are no features.
    complete : list of str
        The features that are known to have had no gap in the training rows.
    form : Form or None
        The kind and shape of the samples, if they are images, series or quantum states.
    """

    name: str
    model: BaseEstimator
    columns: Columns
    target: str
    classes: list[Any]
    card: dict[str, Any]
    calibration: Calibration | None = None
    seen: np.ndarray | None = None
    notation: Notation = field(default_factory=Notation)
    ranges: dict[str, Range] = field(default_factory=dict)
    table_columns: list[str] = field(default_factory=list)
    complete: list[str] = field(default_factory=list)
    form: Form | None = None

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict_proba`."""
        return pd.Series(self.classes).to_numpy()

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The training table's columns, which are also those of an array of new rows."""
        return np.array(self.table_columns or list(self.columns), dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    def fit(self, X: Any, y: Any) -> NoReturn:
        raise InputError(
            "A comparison tuned and fitted this model, and it cannot be fitted again. To train on "
            "other rows, call compare on those."
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, or R² in a regression, as scikit-learn's estimators do."""
        metric = accuracy_score if self.classes else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """Return labels, or values in the target's units.

        A DataFrame's columns are matched by name, and others are ignored. An array has the
        training table's columns, or only the features among them, in order. Images, series and
        states are given as they were to `compare`.

        A column in another unit is converted or refused. A `NewRowsWarning` names each
        conversion, unseen categories, values far outside the training range, gaps in a column that
        had none in training, and rows without any value. In a column that had no gaps, NaN is taken
        for a known category that pandas reads as NaN, such as "None".
        """
        return self.predict_matched(self.matched(X))

    @available_if(lambda self: self.classes)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return calibrated probabilities, of shape (n_rows, n_classes).

        They estimate how often each class occurs. Under a balanced metric `predict` favours the
        rarer classes, so it need not name the likeliest.
        """
        return self.predict_proba_matched(self.matched(X))

    def matched(self, X: Any) -> pd.DataFrame:
        if self.form:
            samples = self._by_name(X, self.form) if isinstance(X, pd.DataFrame) else X
            rows = as_rows(samples, self.form.kind, self.form)[0]
            return rows.set_axis(list(self.columns), axis=1)
        if not isinstance(X := as_pandas(X), pd.DataFrame):
            layouts = {len(names): names for names in (list(self.columns), self.table_columns)}
            if np.ndim(X) != 2 or not layouts.get(np.shape(X)[1]):
                raise InputError(f"Give a DataFrame, or an array of {max(layouts)} columns.")
            X = pd.DataFrame(X, columns=layouts[np.shape(X)[1]])
        with offering(in_pandas=True):
            table, restored = read_frame(X, self.columns, self.complete)
            found = self.match_table(table)
        for sentence in [*restored, *found.warnings]:
            warn(NewRowsWarning(sentence), stacklevel=3)
        return found.features.set_axis(X.index)

    def _by_name(self, X: pd.DataFrame, form: Form) -> Any:
        """Return the samples in the training columns' order, if both have named their columns."""
        named = X.set_axis(name_columns(X.columns), axis=1)
        if not (lacking := [name for name in self.columns if name not in named]):
            return form.transform(named[list(self.columns)])
        unnamed = form.columns, [str(k) for k in range(len(self.columns))]
        if list(self.columns) in unnamed or X.columns.dtype.kind in "iu":
            return X
        raise InputError(f"The model needs the columns {listed(lacking)}. Add or rename them.")

    def match_table(self, table: Table) -> Matched:
        if not len(table.cells):
            raise InputError("The table has no rows. Give at least one row to predict.")
        if self.form:
            return match_samples(table, self.columns, self.notation, self.form, self.classes)
        found = match_columns(table, self.columns, self.notation, self.ranges)
        on_gaps = gap_warnings(found.gaps, set(self.complete), table.unit)
        return replace(found, notes=found.notes + on_gaps, warnings=found.warnings + on_gaps)

    def predict_matched(self, features: pd.DataFrame) -> np.ndarray:
        found = np.ravel(self.model.predict(features))
        return self.classes_[found.astype(int)] if self.classes else found

    def predict_proba_matched(self, features: pd.DataFrame) -> np.ndarray:
        # Imported here, so that `predict` loads only the libraries that its model needs.
        from qverdict.estimators.inspection import respond

        if self.calibration is None or self.seen is None:
            raise InputError(
                "This model was saved without a calibration, by qverdict 0.1. Run its comparison "
                "again to get probabilities."
            )
        found = respond(self.model, features, "scores")
        return self.calibration(for_all_classes(found, self.seen, len(self.classes)))

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        if self.classes:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
