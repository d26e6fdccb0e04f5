"""A least-squares QSVM, with the preparation of its columns, as one JSON document."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from qverdict._version import __version__
from qverdict.errors import InputError
from qverdict.export.evaluation import from_card, on_rows
from qverdict.models.least_squares.classifier import LeastSquaresQSVM
from qverdict.models.predictor import TablePredictor
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder

FORMAT = 3

Inputs = list[dict[str, Any]]


def rule_document(model: Any, held_out: tuple[Any, Any] | None = None) -> dict[str, Any]:
    """Return the document that docs/formats.md describes. It holds no training row."""
    estimator, inputs = _estimator_and_inputs(model)
    predictor = model if isinstance(model, TablePredictor) else None
    card = predictor.card if predictor else {}
    classes = predictor.classes if predictor else estimator.classes_.tolist()
    logistic, logistic_inputs = estimator.baseline_, [dict(entry) for entry in inputs]
    if rival := card.get("logistic"):
        logistic = np.column_stack([rival[-1].coef_, rival[-1].intercept_])
        logistic = np.vstack([0 * logistic, logistic]) if len(logistic) == 1 else logistic
        logistic_inputs = _encoded_inputs(rival[0], rival[1])
    _describe(inputs, estimator, predictor)
    return {
        "format": FORMAT,
        "kind": "least-squares QSVM",
        "target": predictor.target if predictor else "class",
        "classes": classes,
        "inputs": inputs,
        "rules": [
            {"positive": int(sides[0]), "negative": int(sides[1]), **asdict(rule)}
            for sides, rule in zip(estimator.sides_, estimator.rules_, strict=True)
        ],
        "logistic": logistic,
        "logistic_inputs": logistic_inputs,
        "evaluation": on_rows(model, classes, *held_out) if held_out else from_card(model, card),
        "provenance": {
            "version": __version__,
            "data": card.get("data"),
            "file_hashes": card.get("file_hashes", {}),
            "data_hash": card.get("data_hash", estimator.data_hash_),
            "backend": estimator.backend_,
            "credit": card.get("credit"),
            "counts": estimator.counts_,
            "alpha": estimator.alpha_,
            "kernel": estimator.kernel_,
            "circuits": estimator.cost_.circuits,
            "shots": estimator.cost_.shots,
        },
    }


def _estimator_and_inputs(model: Any) -> tuple[LeastSquaresQSVM, Inputs]:
    """Return the LeastSquaresQSVM in `model`, and how each input is computed from a column."""
    inner = model.model if isinstance(model, TablePredictor) else model
    parts = [step for _, step in inner.steps] if isinstance(inner, Pipeline) else [inner]
    *steps, estimator = parts
    if not isinstance(estimator, LeastSquaresQSVM):
        raise InputError(
            f"Only a LeastSquaresQSVM is a rule small enough for JSON or a page, and this is a "
            f"{type(estimator).__name__}. Run compare with --models ls-qsvm,logistic, or use "
            "--format qasm."
        )
    if not hasattr(estimator, "ranges_"):
        raise InputError("The model is not fitted. Fit it, and save it again.")
    if not steps:
        names = getattr(estimator, "feature_names_in_", None)
        names = [f"x{k}" for k in range(estimator.n_features_in_)] if names is None else names
        plain = {"knee": None, "centre": 0.0, "scale": 1.0}
        inputs = [{"column": name, "fill": None, **plain} for name in names]
    elif [type(step) for step in steps] == [TableEncoder, Scaler] and steps[1].components_ is None:
        inputs = _encoded_inputs(*steps)
    else:
        raise InputError("The steps of your own pipeline cannot be exported. Export the estimator.")
    return estimator, inputs


def _describe(
    inputs: Inputs, estimator: LeastSquaresQSVM, predictor: TablePredictor | None
) -> None:
    """Add what a page needs to ask for each column's value as its user knows it."""
    two_valued = estimator.two_valued_
    for entry, ends, two in zip(inputs, estimator.ranges_.T, two_valued, strict=True):
        ends = ends * entry["scale"] + entry["centre"]
        ends = np.sinh(ends) * entry["knee"] if entry["knee"] else ends
        # Undoing the scaling leaves rounding errors.
        ends[abs(ends) < 1e-13 * np.ptp(ends)] = 0
        entry["range"] = [float(f"{end:.14g}") for end in ends]
        if "equals" in entry and predictor:
            entry["categories"] = predictor.columns[entry["column"]]
        else:
            written = predictor.card.get("written_as", {}) if predictor else {}
            entry |= {"two_valued": bool(two), "written_as": written.get(entry["column"])}


def _encoded_inputs(encoder: TableEncoder, scaler: Scaler) -> Inputs:
    """Return an entry for each encoded input: its column, its fill or category, and its scaling."""
    if encoder.means_:
        name = next(iter(encoder.means_))
        raise InputError(f"{name!r} has too many categories for an exported rule. Drop it.")
    inputs: Inputs = [{"column": c, "fill": v} for c, v in encoder.fills_.items()]
    inputs += [
        {"column": column, "equals": category, "opposite": encoder.opposites_.get(column)}
        for column, known in encoder.categories_.items()
        for category in known
    ]
    knees = iter(scaler.knees_)
    return [
        {**entry, "knee": next(knees) if logged else None, "centre": centre, "scale": scale}
        for entry, logged, centre, scale in zip(
            inputs, scaler.logged_, scaler.centre_, scaler.scale_, strict=True
        )
    ]
