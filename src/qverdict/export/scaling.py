"""The steps between a table's columns and a circuit's inputs, as plain data.

docs/formats.md describes each step. `apply` is their reference implementation.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn import decomposition, preprocessing

from qverdict.errors import InputError
from qverdict.estimators.given import GivenColumns
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.preprocessing.scaling import Scaler, phases, unit_rows
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.silence import silenced

Step = dict[str, Any]

_COLUMN_BY_COLUMN = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
_PROBE_ROWS = 5


def described(transformer: Any) -> list[Step]:
    """Return the steps that do what a fitted transformer does, after comparing the two.

    A transformer that is not known is only named.
    """
    if isinstance(transformer, GivenColumns) or not hasattr(transformer, "transform"):
        return []
    with silenced():  # a probe has no column names
        if (steps := _steps(transformer)) is None:
            return [{"step": "your own", "name": type(transformer).__name__}]
        rows = probe_rows(transformer)
        expected = np.asarray(transformer.transform(rows))
    if not np.allclose(apply(steps, rows), expected, rtol=1e-7, atol=1e-9):
        raise InputError(
            f"Nothing was exported, because the model's {type(transformer).__name__} could not be "
            "written as steps that give the same values. Export the pipeline's last step alone."
        )
    return steps


def apply(steps: Sequence[Mapping[str, Any]], X: Any) -> np.ndarray:
    """Take the rows `X` through the steps, of which none may be the user's own."""
    for step in steps:
        if (kind := step["step"]) == "encode":
            X = np.column_stack([_encoded(entry, X) for entry in step["inputs"]])
            continue
        X = np.asarray(X, dtype=float)
        if kind == "arcsinh":
            knees = np.array(step["knees"], dtype=float)
            X = np.where(np.isnan(knees), X, np.arcsinh(X / knees))
        elif kind == "unit":
            X = unit_rows(X)
        elif kind == "phase":
            X = phases(X, np.array(step["periods"], dtype=float))
        elif kind == "scale":
            X = (X - step["centre"]) * step["factor"]
        elif kind == "project":
            X = X @ np.transpose(step["components"])
        else:
            X = (X * step["factor"] + step["offset"]).clip(step["low"], step["high"])
    return np.asarray(X, dtype=float)


def encoded_inputs(encoder: TableEncoder) -> list[Step]:
    """Return an entry for each number column, and for each category's indicator."""
    inputs: list[Step] = [{"column": c, "fill": v} for c, v in encoder.fills_.items()]
    return inputs + [
        {"column": column, "equals": category, "opposite": encoder.opposites_.get(column)}
        for column, known in encoder.categories_.items()
        for category in known
    ]


def probe_rows(transformer: Any) -> Any:
    """Return made-up rows that a transformer accepts. A `Scaler` takes them to between 0 and 1."""
    rng = np.random.default_rng(0)
    if isinstance(transformer, TableEncoder):
        known = transformer.categories_ | {n: cells for n, (cells, _) in transformer.means_.items()}
        cells = {name: [*rng.random(_PROBE_ROWS), np.nan] for name in transformer.fills_}
        for name, values in known.items():
            values = [*values, transformer.opposites_.get(name, "")]
            cells[name] = [*rng.choice(values, _PROBE_ROWS).tolist(), None]
        return pd.DataFrame(cells)
    is_weights = isinstance(transformer, FeatureWeights)
    width = len(transformer.weights_) if is_weights else transformer.n_features_in_
    rows = rng.uniform(0.1, 0.9, (_PROBE_ROWS, width))
    if isinstance(transformer, Scaler) and transformer.scaling != "unit":
        rows, logged = transformer.centre_ + rows * transformer.scale_, transformer.logged_
        rows[:, logged] = np.sinh(rows[:, logged]) * transformer.knees_
    return rows


def _steps(transformer: Any) -> list[Step] | None:
    if isinstance(transformer, TableEncoder):
        return [{"step": "encode", "inputs": _all_inputs(transformer)}]
    if isinstance(transformer, Scaler):
        return _scaler_steps(transformer)
    if isinstance(transformer, FeatureWeights):
        return _scale(0 * transformer.weights_, transformer.weights_)
    if type(transformer) is decomposition.PCA:
        spread = np.sqrt(transformer.explained_variance_[:, None]) if transformer.whiten else 1
        project = {"step": "project", "components": transformer.components_ / spread}
        return [*_scale(transformer.mean_, np.ones_like(transformer.mean_)), project]
    if type(transformer) is preprocessing.MinMaxScaler and transformer.clip:
        return [_clip(transformer.scale_, transformer.min_, *transformer.feature_range)]
    if type(transformer) in _COLUMN_BY_COLUMN and not getattr(transformer, "clip", False):
        zeros = np.zeros((1, transformer.n_features_in_))
        multiplies = isinstance(transformer, preprocessing.MinMaxScaler)
        scale = 1.0 if transformer.scale_ is None else transformer.scale_
        factor = zeros[0] + (scale if multiplies else 1 / scale)
        return _scale(np.asarray(transformer.inverse_transform(zeros))[0], factor)
    return None


def _scaler_steps(scaler: Scaler) -> list[Step]:
    knees, steps = iter(scaler.knees_), list[Step]()
    if scaler.logged_.any():
        each = [next(knees) if logged else None for logged in scaler.logged_]
        steps.append({"step": "arcsinh", "knees": each})
    if scaler.scaling == "unit":
        steps.append({"step": "unit"})
    if scaler.periods_.any():
        steps.append({"step": "phase", "periods": scaler.periods_})
    steps += _scale(scaler.centre_, 1 / scaler.scale_)
    if scaler.components_ is not None:
        steps.append({"step": "project", "components": scaler.components_})
    if scaler.bounds:
        steps.append(_clip(scaler.stretch_[0], scaler.stretch_[1], *scaler.bounds))
    return steps


def _clip(factor: np.ndarray, offset: np.ndarray, low: float, high: float) -> Step:
    return {"step": "clip", "factor": factor, "offset": offset, "low": low, "high": high}


def _scale(centre: np.ndarray, factor: np.ndarray) -> list[Step]:
    changes = centre.any() or (factor != 1).any()
    return [{"step": "scale", "centre": centre, "factor": factor}] if changes else []


def _all_inputs(encoder: TableEncoder) -> list[Step]:
    inputs = encoded_inputs(encoder) + [
        {"column": name, "values": dict(zip(known, means[:-1], strict=True)), "fill": means[-1]}
        for name, (known, table) in encoder.means_.items()
        for means in table.T.tolist()
    ]
    return inputs + [{"column": None, "fill": 0.0}] * (encoder.min_columns - len(inputs))


def _encoded(entry: Mapping[str, Any], X: pd.DataFrame) -> np.ndarray:
    if entry["column"] is None:
        return np.full(len(X), entry["fill"])
    column = X[entry["column"]]
    if "equals" in entry:
        cells, opposite = column.to_numpy(dtype=object, na_value=None), entry["opposite"]
        otherwise = 0.0 if opposite is None else np.where(cells == opposite, 0.0, 0.5)
        return np.where(cells == entry["equals"], 1.0, otherwise)
    if "values" in entry:
        column = column.astype(object).map(entry["values"])
    return column.astype(float).fillna(entry["fill"]).to_numpy()
