"""A fitted model together with all that it needs to read a new table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from qverdict.datasets.tables import Table
from qverdict.datasets.tables.cells import fold, spell, to_cell
from qverdict.datasets.tables.matching import Columns, match_columns
from qverdict.errors import InputError
from qverdict.storable import storable


@storable("table-predictor")
class TablePredictor(BaseEstimator):
    """What a comparison saves. It is already fitted.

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
    """

    def __init__(
        self,
        name: str,
        model: BaseEstimator,
        columns: Columns,
        target: str,
        classes: list[Any],
        card: dict[str, Any],
    ) -> None:
        self.name = name
        self.model = model
        self.columns = columns
        self.target = target
        self.classes = classes
        self.card = card

    def predict(self, X: Any) -> np.ndarray:
        """Labels, or values in the target's units.

        A DataFrame's columns are matched by name, and others are ignored. An array's are taken
        in order.
        """
        return self.predict_matched(self.matched(X))

    def matched(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            if np.ndim(X) != 2 or np.shape(X)[1] != len(self.columns):
                raise InputError(f"Give a DataFrame, or an array of {len(self.columns)} columns.")
            X = pd.DataFrame(X, columns=list(self.columns))
        return match_columns(Table.from_frame(X), self.columns)[0]

    def predict_matched(self, features: pd.DataFrame) -> np.ndarray:
        found = np.ravel(self.model.predict(features))
        return pd.Series(self.classes).to_numpy()[found.astype(int)] if self.classes else found


def predict_table(
    model: Any, table: Table, carry: Sequence[str], missing: Sequence[str], decimal: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """For each row of `table`: its number, the carried columns and the prediction; and notes."""
    carried = {
        n: table.cells[n].map(spell).tolist() for n in (table.find(c, "--carry") for c in carry)
    }
    features, notes = _features(model, table, missing, decimal)
    try:
        found = getattr(model, "predict_matched", model.predict)(features)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"The model cannot take this table: {str(error).splitlines()[0]}"
        ) from error
    columns = [np.arange(len(table.cells)) + 1, *carried.values(), np.ravel(found)]
    rows = pd.DataFrame(dict(enumerate(columns)))
    return rows.set_axis(["row", *carried, "prediction"], axis=1), notes


def labelled_rows(model: Any, table: Table, target: str | None) -> tuple[Any, list[str]]:
    """A table's features for `model`, and its labels in the spelling of the model's classes."""
    target = target or getattr(model, "target", None)
    if target is None:
        raise InputError(f"Name the column of labels with --target. {table.describe_columns()}")
    labels = table.cells[table.find(target, "--target")]
    classes = getattr(model, "classes", getattr(model, "classes_", ()))
    spellings = {fold(to_cell(label)): str(label) for label in classes}
    rest = replace(table, cells=table.cells.drop(columns=labels.name))
    return _features(model, rest, (), None)[0], [spellings.get(fold(v), spell(v)) for v in labels]


def _features(
    model: Any, table: Table, missing: Sequence[str], decimal: str | None
) -> tuple[Any, list[str]]:
    if isinstance(model, TablePredictor):
        return match_columns(table, model.columns, missing, decimal)
    if not (hasattr(model, "predict") and hasattr(model, "n_features_in_")):
        raise InputError(f"This {type(model).__name__} is not a fitted model that predicts.")
    named = hasattr(model, "feature_names_in_")
    names = list(model.feature_names_in_ if named else table.cells)
    if len(names) != model.n_features_in_:
        raise InputError(
            f"The model was fitted to {model.n_features_in_} columns without names, and the table "
            f"has {len(names)}. Give it exactly those, in order; or fit it to a DataFrame."
        )
    features, notes = match_columns(table, dict.fromkeys(names), missing, decimal)
    return features if named else features.to_numpy(), notes
