"""A least-squares QSVM, with the preparation of its columns, as one JSON document."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from qverdict._version import __version__
from qverdict.errors import InputError
from qverdict.metrics.labels import confusion
from qverdict.models.least_squares.classifier import LeastSquaresQSVM
from qverdict.models.predictor import TablePredictor
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder

FORMAT = 1


def rule_document(model: Any, held_out: tuple[Any, Any] | None = None) -> dict[str, Any]:
    """docs/formats.md describes it. It holds no training row."""
    estimator, inputs = _parts(model)
    predictor = model if isinstance(model, TablePredictor) else None
    card = predictor.card if predictor else {}
    classes = predictor.classes if predictor else estimator.classes_.tolist()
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
        "logistic": estimator.baseline_,
        "evaluation": _evaluation(model, classes, *held_out)
        if held_out
        else _from_card(model, card),
        "provenance": {
            "version": __version__,
            "data": card.get("data"),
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


def _parts(model: Any) -> tuple[LeastSquaresQSVM, list[dict[str, Any]]]:
    """The estimator, and how each of its inputs comes from a column."""
    inner = model.model if isinstance(model, TablePredictor) else model
    *steps, estimator = (
        [step for _, step in inner.steps] if isinstance(inner, Pipeline) else [inner]
    )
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
    for entry, ends in zip(inputs, estimator.ranges_.T, strict=True):
        ends = ends * entry["scale"] + entry["centre"]
        entry["range"] = np.sinh(ends) * entry["knee"] if entry["knee"] else ends
    return estimator, inputs


def _encoded_inputs(encoder: TableEncoder, scaler: Scaler) -> list[dict[str, Any]]:
    for name in encoder.means_:
        raise InputError(f"{name!r} has too many categories for an exported rule. Drop it.")
    inputs: list[dict[str, Any]] = [{"column": c, "fill": v} for c, v in encoder.fills_.items()]
    inputs += [
        {"column": c, "equals": v} for c, known in encoder.categories_.items() for v in known
    ]
    knees = iter(scaler.knees_)
    return [
        {**entry, "knee": next(knees) if logged else None, "centre": centre, "scale": scale}
        for entry, logged, centre, scale in zip(
            inputs, scaler.logged_, scaler.centre_, scaler.scale_, strict=True
        )
    ]


def _from_card(model: Any, card: dict[str, Any]) -> dict[str, Any] | None:
    if not (tables := card.get("held_out")):
        return None
    return {
        "method": card["held_out_by"],
        "rule": tables[model.name],
        "logistic": tables.get("logistic"),
    }


def _evaluation(model: Any, classes: list, X: Any, y: Any) -> dict[str, Any]:
    inner, rows = model, X
    if isinstance(model, TablePredictor):
        inner, rows = model.model[-1], model.model[:-1].transform(model.matched(X))
    codes = {str(label): k for k, label in enumerate(classes)}
    if unknown := sorted(set(map(str, y)) - codes.keys()):
        raise InputError(f"The held-out rows have classes that the model lacks: {unknown[:5]}.")
    truth, guesses = (np.array([codes[str(v)] for v in labels]) for labels in (y, model.predict(X)))
    logits = np.asarray(rows, dtype=float) @ inner.baseline_[:, :-1].T + inner.baseline_[:, -1]
    return {
        "method": "Rows that were given at export.",
        "rule": confusion(truth, guesses, len(classes)),
        "logistic": confusion(truth, logits.argmax(axis=1), len(classes)),
    }
