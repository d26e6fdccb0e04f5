"""A least-squares QSVM, with the preparation of its columns, as one JSON document."""

from dataclasses import asdict
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from qverdict._version import __version__
from qverdict.datasets.dataset import Notation
from qverdict.errors import COMMAND_LINE, InputError, option
from qverdict.export.evaluation import from_card, on_rows, trained_classes
from qverdict.export.scaling import encoded_inputs
from qverdict.models.least_squares.classifier import LeastSquaresQSVM
from qverdict.models.least_squares.prototypes import PrototypeRule
from qverdict.models.predictor import TablePredictor
from qverdict.phrases import listed
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder

FORMAT = 3

_NEVER = -1e300
"""The intercept of a class that logistic regression was not trained on. JSON has no infinity."""

Inputs = list[dict[str, Any]]


def rule_document(model: Any, held_out: tuple[Any, Any] | None = None) -> dict[str, Any]:
    """Return the document that docs/formats.md describes. It holds no training row."""
    estimator, inputs = _estimator_and_inputs(model)
    _refuse_single_rows(estimator)
    predictor = model if isinstance(model, TablePredictor) else None
    card = predictor.card if predictor else {}
    classes = predictor.classes if predictor else estimator.classes_.tolist()
    logistic, logistic_inputs = estimator.baseline_, [dict(entry) for entry in inputs]
    if rival := card.get("logistic"):
        logistic = np.column_stack([rival[-1].coef_, rival[-1].intercept_])
        logistic = np.vstack([0 * logistic, logistic]) if len(logistic) == 1 else logistic
        logistic_inputs = _encoded_inputs(rival[0], rival[1])
        for entry, period in zip(logistic_inputs, rival[1].periods_, strict=True):
            entry |= {"period": period or None, "unit_length": rival[1].scaling == "unit"}
    trained, weights = trained_classes(model), np.zeros((len(classes), logistic.shape[1]))
    weights[:, -1], weights[trained] = _NEVER, logistic
    notation = predictor.notation if predictor else Notation()
    _describe(inputs, estimator, notation, card.get("written_as", {}))
    _refuse_single_values(estimator, inputs)
    return {
        "format": FORMAT,
        "kind": "least-squares QSVM",
        "target": predictor.target if predictor else "class",
        "classes": classes,
        "inputs": inputs,
        "missing": notation.missing,
        "rules": [
            {"positive": int(sides[0]), "negative": int(sides[1]), **asdict(rule)}
            for sides, rule in zip(trained[estimator.sides_], estimator.rules_, strict=True)
        ],
        "logistic": weights,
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
        rivals = "ls-qsvm,logistic" if COMMAND_LINE.get() else ["ls-qsvm", "logistic"]
        raise InputError(
            f"Only a LeastSquaresQSVM can be exported as JSON or as a page, and this model is a "
            f"{type(estimator).__name__}. Compare again with {option('models', rivals)}, or export "
            f"a quantum model's circuits with {option('format', 'qasm')}."
        )
    if not hasattr(estimator, "ranges_"):
        raise InputError("The model is not fitted. Fit it before you export it.")
    if not steps:
        names = getattr(estimator, "feature_names_in_", None)
        names = [f"x{k}" for k in range(estimator.n_features_in_)] if names is None else names
        plain = {"knee": None, "centre": 0.0, "scale": 1.0}
        inputs = [{"column": name, "fill": None, **plain} for name in names]
    elif [type(step) for step in steps] == [TableEncoder, Scaler]:
        _refuse_other_scalings(steps[1])
        inputs = _encoded_inputs(*steps)
    else:
        raise InputError(
            "An exported rule cannot hold the steps of your own pipeline. Export the pipeline's "
            "last step alone, and give it rows that the earlier steps have transformed."
        )
    return estimator, inputs


def _refuse_other_scalings(scaler: Scaler) -> None:
    """Raise `InputError` unless the scaling can be undone, which finds each column's range."""
    mixes = scaler.scaling == "unit" or scaler.components_ is not None
    if mixes or scaler.periods_.any() or scaler.bounds:
        raise InputError(
            "An exported rule can only standardise a column or take its logarithm, and this "
            "model's Scaler does more. Fit the model again with the scaling 'standard' or 'log'."
        )


def _describe(
    inputs: Inputs, estimator: LeastSquaresQSVM, notation: Notation, written_as: dict[str, str]
) -> None:
    """Add what a page needs to ask for each column's value as its user knows it."""
    inner = estimator.ranges_ if estimator.inner_ranges_ is None else estimator.inner_ranges_
    for k, entry in enumerate(inputs):
        extremes, usual = (_unscaled(ends[:, k], entry) for ends in (estimator.ranges_, inner))
        two = estimator.two_valued_[k]
        entry["range"] = extremes if two and extremes == [0, 1] else _rounded_outwards(*usual)
        name = entry["column"]
        if "equals" in entry:
            indicated = [each["equals"] for each in inputs if each["column"] == name]
            entry["categories"] = sorted({*indicated, entry["opposite"]} - {None})
            continue
        how = written_as.get(name)
        entry |= {
            "two_valued": bool(two),
            "written_as": how,
            "whole": _looks_whole([*extremes, *usual], entry["fill"], how),
            "currency": None if how else notation.units.get(name) or None,
            "decimal": notation.decimal.get(name),
            "day_first": notation.day_first.get(name),
        }


def _looks_whole(cells: list[float], median: float | None, written_as: str | None) -> bool:
    """Return True if a column's known cells are all whole numbers, whole per cents or whole days.

    This only sets the steps of the page's slider. Any value can be typed in any case.
    """
    values = np.array([*cells, 2 * (median or 0)]) * (100 if written_as == "percent" else 1)
    slack = 1e-6 * min(1, np.ptp(values[:-1]))
    return bool(np.allclose(values, values.round(), rtol=1e-13, atol=slack))


def _unscaled(ends: np.ndarray, entry: dict[str, Any]) -> list[float]:
    ends = ends * entry["scale"] + entry["centre"]
    ends = np.sinh(ends) * entry["knee"] if entry["knee"] else ends
    # Undoing the scaling leaves rounding errors.
    ends[abs(ends) < 1e-13 * np.ptp(ends)] = 0
    return [float(f"{end:.14g}") for end in ends]


def _rounded_outwards(low: float, high: float) -> list[float]:
    """Return round numbers around a range, since its exact ends are cells of training rows."""

    def rounded(end: float, direction: str) -> float:
        size = min(filter(None, (high - low, abs(end))), default=1.0)
        step = Decimal(1).scaleb(Decimal(f"{size:.12g}").adjusted() - 1)
        return float(Decimal(repr(end)).quantize(step, direction))

    return [rounded(low, ROUND_FLOOR), rounded(high, ROUND_CEILING)]


def _refuse_single_rows(estimator: LeastSquaresQSVM) -> None:
    """Raise `InputError` if a class mean or a prototype is a training row."""
    if estimator.smallest_group_ is not None:
        if estimator.smallest_group_ < 2:
            raise InputError(
                "A class mean or prototype of this model is a single training row, which the "
                "export would publish. Fit it with fewer prototypes, or more rows of each class."
            )
        return
    # Formats 1 and 2 lack the clusters' sizes, but an outlier lies at an end of some range.
    for rule in (rule for rule in estimator.rules_ if isinstance(rule, PrototypeRule)):
        ends = (estimator.ranges_ - rule.centre) / rule.scale
        points = rule.points[:, None, :-1] / rule.points[:, None, -1:]
        varied = ~estimator.two_valued_ & (ends[0] < ends[1])
        if np.isclose(points, ends, rtol=1e-9, atol=0)[..., varied].any():
            raise InputError(
                "A prototype of this model may be a single training row, which the export would "
                "publish. Fit it again with this release of qverdict."
            )


def _refuse_single_values(estimator: LeastSquaresQSVM, inputs: Inputs) -> None:
    """Raise `InputError` if a column's mean would give away the value of one or two rows.

    A column of 0 and 1 is let through, since its mean gives away only a count.
    """
    if estimator.revealing_ is None:
        return  # Formats 1 and 2 hold nothing from which to tell.
    names = [
        str(entry["column"])
        for k, entry in enumerate(inputs)
        if estimator.revealing_[k]
        and not (estimator.two_valued_[k] and _unscaled(estimator.ranges_[:, k], entry) == [0, 1])
    ]
    if names:
        raise InputError(
            f"The export would give away a training row's value of {listed(names, 20)}. In such "
            "a column, all but one or two rows of the table, of a class or of a prototype share "
            "one value, so the rare values can be worked out from the exported mean. Drop the "
            "column, or recode it as 0 and 1, and fit the model again."
        )


def _encoded_inputs(encoder: TableEncoder, scaler: Scaler) -> Inputs:
    """Return an entry for each encoded input: its column, its fill or category, and its scaling."""
    if encoder.means_:
        name = next(iter(encoder.means_))
        raise InputError(
            f"Column {name!r} has too many categories for an exported rule. Drop the column, and "
            "fit the model again."
        )
    inputs, knees = encoded_inputs(encoder), iter(scaler.knees_)
    return [
        {**entry, "knee": next(knees) if logged else None, "centre": centre, "scale": scale}
        for entry, logged, centre, scale in zip(
            inputs, scaler.logged_, scaler.centre_, scaler.scale_, strict=True
        )
    ]
