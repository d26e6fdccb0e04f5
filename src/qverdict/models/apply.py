"""Apply any saved model to a table from a file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qverdict.backends import resolve
from qverdict.datasets.dataset import Notation
from qverdict.datasets.tables import Table, labels
from qverdict.datasets.tables.cells import spell, to_cell
from qverdict.datasets.tables.matching import match_columns, matcher
from qverdict.datasets.tables.notation import with_notation
from qverdict.errors import InputError, option
from qverdict.estimators.open_settings import settings_named
from qverdict.models.predictor import TablePredictor
from qverdict.phrases import listed


def predict_table(
    model: Any, table: Table, carry: Sequence[str], proba: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """Return a table of predictions, and notes on how the input was read.

    Each row has its number, the carried columns, the prediction and, with `proba`, each class's
    probability. A row that the reader left out, such as a blank one, has only its number, so that
    the answers line up with the input.
    """
    if proba and not hasattr(model, "predict_proba"):
        raise InputError(
            "This model gives no probabilities: it is a regression, or has no predict_proba. "
            "Leave out --proba."
        )
    carried = {
        n: table.cells[n].map(spell).tolist() for n in (table.find(c, "--carry") for c in carry)
    }
    features, notes = _features(model, table)
    try:
        ours = isinstance(model, TablePredictor)
        answers = {
            "prediction": np.ravel((model.predict_matched if ours else model.predict)(features))
        }
        if proba:
            chances = (model.predict_proba_matched if ours else model.predict_proba)(features)
            answers |= zip((f"probability_{c}" for c in model.classes_), chances.T, strict=True)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"The model cannot take this table: {str(error).splitlines()[0]}"
        ) from error
    backends = settings_named(model.model if ours else model, "backend").values()
    if shots := min(filter(None, (resolve(each).shots for each in backends)), default=0):
        notes.append(
            f"The model measures each circuit {shots:,} times, so its answers have a sampling "
            "error, and a row can get another answer in another table."
        )
    rows = pd.DataFrame(dict(enumerate([*carried.values(), *answers.values()])), table.cells.index)
    if table.skipped_rows:
        rows = rows.map(str).reindex(sorted([*rows.index, *table.skipped_rows]))
        notes.append(f"Left the answer empty for {table.unit} {listed(table.skipped_rows)}.")
    rows.insert(0, "row", np.arange(len(rows)) + 1)
    return rows.set_axis(["row", *carried, *answers], axis=1), notes


def labelled_rows(model: Any, table: Table, target: str | None) -> tuple[Any, list[str], list[str]]:
    """Return a table's features for `model`, its labels spelt as the model's classes, and notes."""
    target = target or getattr(model, "target", None)
    if target is None:
        raise InputError(
            f"Name the column of labels with {option('target')}. {table.describe_columns()}"
        )
    target, notes = table.find(target, option("target")), list[str]()
    table = with_notation(table, getattr(model, "notation", Notation()))
    table, y = labels.labelled_rows(table, target, notes)
    find = matcher(map(str, getattr(model, "classes_", ())))
    rest = replace(table, cells=table.cells.drop(columns=target))
    X, matched = _features(model, rest)
    return X, [find(v) or spell(v) for v in map(to_cell, y)], [*notes, *matched]


def _features(model: Any, table: Table) -> tuple[Any, list[str]]:
    if isinstance(model, TablePredictor):
        found = model.match_table(table)
        return found.features, found.notes
    if not (hasattr(model, "predict") and hasattr(model, "n_features_in_")):
        raise InputError(f"This {type(model).__name__} is not a fitted model that predicts.")
    named = hasattr(model, "feature_names_in_")
    names = list(model.feature_names_in_ if named else table.cells)
    if len(names) != model.n_features_in_:
        raise InputError(
            f"The model was fitted to {model.n_features_in_} columns without names, and the table "
            f"has {len(names)}. Give it exactly those, in order; or fit it to a DataFrame."
        )
    found = match_columns(table, dict.fromkeys(names), Notation(), {})
    return found.features if named else found.features.to_numpy(), found.notes
