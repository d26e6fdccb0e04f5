"""Make rows to try a fitted estimator on, from what it knows of its training rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from qverdict.models.predictor import TablePredictor
from qverdict.persistence.trees import Trees

_MOST_CELLS = 1_000_000


def probes(model: Any, parts: Iterable[Any], n_rows: int) -> Iterator[Any]:
    """Yield tables of the model's width, the most telling first. It may refuse some of them.

    `parts` are the values that the model holds, however deep.
    """
    rng = np.random.default_rng(0)
    if isinstance(model, TablePredictor):
        yield pd.DataFrame(
            {
                name: rng.choice(known, n_rows)
                if known
                else rng.uniform(*model.ranges.get(name, (0, 1)), n_rows)
                for name, known in model.columns.items()
            }
        )
        return
    if not isinstance(width := getattr(model, "n_features_in_", None), int | np.integer):
        return
    parts, names = list(parts), getattr(model, "feature_names_in_", None)
    shape = max(1, min(n_rows, _MOST_CELLS // max(int(width), 1))), int(width)
    known = _from_known_values(parts, shape, rng)
    gaps = np.where(rng.random(shape) < 0.2, np.nan, known)
    # Small whole numbers suit the models that take counts or the codes of categories.
    for rows in (known, gaps, rng.integers(0, 2, shape), rng.integers(0, 8, shape)):
        table = pd.DataFrame(rows, columns=names, dtype=float)
        for column, categories in _categories(parts, table.columns).items():
            table[column] = rng.choice(categories, len(table))
        yield table.to_numpy() if names is None else table


def _from_known_values(
    parts: list[Any], shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Return rows near the model's means, support vectors and the like, and near its thresholds."""
    seen = [
        np.atleast_2d(part)[: shape[0]]
        for part in parts
        if isinstance(part, np.ndarray) and part.dtype.kind == "f" and part.ndim in (1, 2)
        if part.shape[-1] == shape[1]
    ]
    pool = np.nan_to_num(np.vstack([rng.normal(size=(2, shape[1])), *seen]), posinf=0, neginf=0)
    rows = pool[rng.integers(len(pool), size=shape[0])]
    for trees in (part for part in parts if isinstance(part, Trees)):
        splits = (trees.left >= 0) & np.isfinite(trees.threshold) & (trees.feature < shape[1])
        for feature, cuts in pd.Series(trees.threshold[splits]).groupby(trees.feature[splits]):
            rows[:, feature] = rng.choice(cuts.to_numpy(), shape[0])
        break
    return rows * rng.normal(1, 0.01, shape)


def _categories(parts: list[Any], columns: pd.Index) -> dict[Any, Any]:
    """Return the categories that the model's encoders know, for each of `columns` that has some."""
    found: dict[Any, Any] = {}
    for part in parts:
        if isinstance(categories := getattr(part, "__dict__", {}).get("categories_"), list):
            own = range(len(categories)) if len(categories) == len(columns) else ()
            found |= dict(zip(getattr(part, "feature_names_in_", own), categories, strict=False))
    return {column: found[column] for column in columns if len(found.get(column, ()))}
