"""Decide whether rows of unit length, or phases, are worth a search on some training rows.

The test does not depend on any model, so both sides of a comparison get the same scalings.
"""

import numpy as np

from qverdict.preprocessing.scaling import Scaler, as_outputs
from qverdict.stats.kernels import squared_distances
from qverdict.stats.sampling import evenly_spaced

GEOMETRIES = ("unit", "periodic")
"""The scalings that change which rows are near each other beyond recognition."""

_PROBE_ROWS = 500
_NEIGHBOURS = 5
_CLEAR_GAIN = 0.95


def promising_geometries(X: np.ndarray, y: np.ndarray) -> tuple[str, ...]:
    """Return the `GEOMETRIES` under which nearest neighbours predict clearly better."""
    rows = evenly_spaced(len(X), _PROBE_ROWS)
    if len(rows) <= 2 * _NEIGHBOURS:
        return ()
    outputs = as_outputs(y[rows])
    outputs = outputs / (abs(outputs).max() or 1.0)

    def error(scaler: Scaler, columns: np.ndarray) -> float:
        scaled = scaler.transform(X[rows])[:, columns].astype(np.float32)
        distances = squared_distances(scaled, scaled)
        np.fill_diagonal(distances, np.inf)
        nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        return np.sum((outputs[nearest].mean(axis=1) - outputs) ** 2)

    standard, unit, periodic = (Scaler(each).fit(X, y) for each in ("standard", *GEOMETRIES))
    # Only the columns that change are compared, since others would hide a gain in their noise.
    changed = {unit: np.full(X.shape[1], X.shape[1] > 1), periodic: periodic.periods_ > 0}
    return tuple(
        str(scaler.scaling)
        for scaler, columns in changed.items()
        if columns.any() and error(scaler, columns) < _CLEAR_GAIN * error(standard, columns)
    )
