"""Bring the state that an earlier format kept of one of qverdict's objects up to date.

A model of format 1 that was saved again lacks the same attributes in format 2, so these steps look
at the state, and not at the file's number.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

_ADDED: dict[str, tuple[str, dict[str, Any]]] = {
    "quantum-svc": ("solution_", {"support_bloch_vectors_": None}),
    "quantum-svr": ("solution_", {"support_bloch_vectors_": None}),
    "table-encoder": ("fills_", {"means_": {}, "opposites_": {}}),
    "variational-classifier": (
        "weights_",
        {"gradient_variance_": None, "input_layer_": None, "penalties_": 0.0},
    ),
    "least-squares-qsvm": (
        "ranges_",
        {"row_hashes_": None, "inner_ranges_": None, "smallest_group_": None, "revealing_": None},
    ),
}
"""For each class: an attribute that a fitted object has, and those that earlier formats lack."""


def migrated(name: str, state: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the present name of the class, and its state."""
    fitted, added = _ADDED.get(name, ("", {}))
    state = {**added, **state} if fitted in state else dict(state)
    if name == "least-squares-qsvm" and fitted in state:
        state.setdefault("two_valued_", np.zeros(state["ranges_"].shape[1], bool))
    if name == "scaler" and "scale_" in state:
        state.setdefault("periods_", np.zeros_like(state["scale_"]))
    if name == "pairwise-calibration":
        return "softmax-calibration", {
            "slope" if key == "slopes" else key: value for key, value in state.items()
        }
    return name, state
