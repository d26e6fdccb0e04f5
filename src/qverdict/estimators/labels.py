"""Train a model on the user's own labels, and verify that its answers mean what ours do.

scikit-learn's estimators and qverdict's number the classes in sorted order, as a comparison does,
so they get the codes. Any other estimator may depend on the labels, such as -1 and 1.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from qverdict.arrays import take_rows
from qverdict.backends import metered
from qverdict.estimators.adapted import Adapted
from qverdict.estimators.decisions import decision_values
from qverdict.estimators.detector import Detector
from qverdict.estimators.given import Given
from qverdict.estimators.inspection import respond
from qverdict.estimators.open_settings import parameter_name, parts_of
from qverdict.estimators.protocol import NativeModel
from qverdict.metrics import Predictions
from qverdict.stats.sampling import stratified_sample

_TRANSLATED = ("class_weight", "constant", "positive_class")
"""The parameters that name classes, and that `with_codes` rewrites."""
_NOT_TRANSLATED = ("pos_label", "scoring", "param_grid", "param_distributions")
"""The parameters that may name classes in ways that cannot be rewritten."""
_PROBE_ROWS = 24


def needs_labels(estimator: Any, grid: Iterable[Mapping[str, Any]]) -> bool:
    """Return True if the estimator, under some setting of `grid`, may depend on the labels."""
    if isinstance(estimator, Detector):
        return False
    searched = [(path, value) for params in grid for path, value in params.items()]
    if any(parameter_name(path) in _TRANSLATED for path, _ in searched):
        return True
    return any(
        _is_foreign(part) or (parameter_name(inner or path) in _NOT_TRANSLATED and part is not None)
        for path, value in [("", estimator), *searched]
        for inner, part in parts_of(value).items()
    )


def with_codes(estimator: Any, classes: Sequence[Any]) -> Any:
    """Rewrite, in place, the parameters that name the user's labels so that they name codes."""
    codes, params = {label: code for code, label in enumerate(classes)}, dict[str, Any]()
    for path, value in parts_of(estimator).items():
        if parameter_name(path) in _TRANSLATED and isinstance(value, Mapping):
            if value.keys() <= codes.keys():
                params[path] = {codes[label]: weight for label, weight in value.items()}
        elif parameter_name(path) in _TRANSLATED[1:] and np.ndim(value) == 0 and value in codes:
            params[path] = codes[value]
    return estimator.set_params(**params) if params else estimator


def fit_as_given(
    model: Any, X: Any, y: np.ndarray, given: Given, fit: Callable[[Any, Any, Any], None]
) -> Any:
    """Fit a copy of `model` by `fit`, on the user's target, and return a model that predicts `y`.

    A model that refuses the user's labels, as XGBoost refuses words, gets the codes instead.
    """
    labels, target = list(given.classes) or None, given.target(y, X)
    codes = list(range(len(given.classes))) or None
    attempts, errors = [(codes, y)], []
    if not (
        isinstance(target, np.ndarray) and target.dtype == y.dtype and np.array_equal(target, y)
    ):
        attempts.insert(0, (labels, target))
    for names, values in attempts:
        adapted = Adapted(clone(model), names, given.is_single)
        try:
            fit(adapted.estimator, adapted.inputs(X), values)
            adapted = _verified(adapted, X, y) if names else adapted
        except Exception as error:  # a user's estimator may raise anything
            errors.append(error)
            continue
        if (names, adapted.single, adapted.columns, adapted.signs) == (codes, False, None, (1, 1)):
            return adapted.estimator
        return adapted
    raise errors[0]


def _verified(model: Adapted, X: Any, y: np.ndarray) -> Adapted:
    """Predict some training rows, and turn the scores so that they agree with those predictions."""
    assert model.labels is not None
    seen = np.unique(y)
    own = np.ravel(getattr(model.estimator, "classes_", ())).tolist()
    if all(model.labels[code] in own for code in seen):
        columns = [own.index(model.labels[code]) for code in seen]
        model = replace(model, columns=None if columns == list(range(len(own))) else columns)
    rows = stratified_sample(y, max(_PROBE_ROWS, 2 * len(seen)), np.random.default_rng(0))
    model, found = _working(model, take_rows(X, rows))
    predicted, (scores, chances) = found.labels[:, None] == seen, model.signs
    signs = scores * _sign(found.scores, predicted), chances * _sign(found.probabilities, predicted)
    # Of more than two classes, probabilities that fall with their class cannot be turned.
    return replace(model, signs=(signs[0], 0 if signs[1] < 0 and len(seen) > 2 else signs[1]))


def _working(model: Adapted, X: Any) -> tuple[Adapted, Predictions]:
    """Return the model without any method that fails, as an inherited one may; and its answers."""
    with metered(alone=True):
        for signs in ((1, 1), (1, 0)):
            with suppress(Exception):  # a user's estimator may raise anything
                usable = replace(model, signs=signs)
                return usable, respond(usable, X, "probabilities")
        return replace(model, signs=(0, 0)), respond(model, X, "labels")


def _sign(values: np.ndarray | None, predicted: np.ndarray) -> int:
    """Return 1 if each class's values are higher where it is predicted, -1 if lower, or else 0.

    `predicted` has a column for each class. The comparison is by rank, so that a model may have a
    threshold of its own. Only where it predicts a single class does the sign of a value count.
    """
    n_rows, n_classes = predicted.shape
    if values is None:
        return 1
    if n_classes == 2 and values.size in (n_rows, 2 * n_rows):
        second = decision_values(values) if values.size > n_rows else np.ravel(values)
        values = np.column_stack([-second, second])
    if values.shape != predicted.shape:
        return 1  # They are left out later, as are any without scikit-learn's shape.
    leads = [
        np.sign(np.median(column[where]) - np.median(column[~where]))
        for column, where in zip(values.T, predicted.T, strict=True)
        if where.any() and not where.all()
    ]
    if not leads:
        top = values.max(axis=1, keepdims=True)
        return -1 if predicted.any() and (values < top)[predicted].all() else 1
    # With few rows in a class, the medians of a sound model can cross by chance.
    against = np.mean(np.less(leads, 0))
    return 1 if against <= 0.25 else -1 if against >= 0.75 else 0


def _is_foreign(part: Any) -> bool:
    is_known = isinstance(part, NativeModel) or type(part).__module__.startswith("sklearn.")
    is_step = type(part).__module__.startswith("qverdict.preprocessing.")
    return hasattr(part, "fit") and not (is_known or is_step)
