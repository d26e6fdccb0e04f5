"""Images: their built-in models and their leaks."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from qverdict.kinds.kind import Samples
from qverdict.leakage.geometry import Cells
from qverdict.leakage.image_copies import find_image_copies
from qverdict.models.contender import Contender
from qverdict.models.features.filters import PatchFilters, RandomFilters
from qverdict.models.features.pixels import PixelFeatures, ReducedPixels
from qverdict.models.features.quanvolution import Quanvolution
from qverdict.models.registry import rbf_for, table_models
from qverdict.records.findings import Remark, RemarkKind

_LARGEST_SIDE = 64
"""The RBF kernel on all pixels takes larger images shrunk, since its cost grows with the pixels."""
_KERNELS = ("qsvm", "qsvr", "projected-qsvm", "projected-qsvr")
_FURTHER_KERNELS = ("iqp-qsvm", "unentangled-qsvm", "unentangled-qsvr")
_BASELINES = ("majority", "mean")
_ON_PIXELS = (
    *("amplitude-qsvm", "vqc", "vqr", "qcnn", "dressed"),
    *("logistic", "ridge", "linear-svm", "knn", "forest", "boosting", "mlp"),
)


@dataclass(frozen=True)
class Images(Samples):
    """Each row is one of the images."""

    def models(self, task: str) -> Sequence[Contender]:
        if task not in ("classification", "regression"):
            return super().models(task)
        rbf = rbf_for(task)
        # Without a pipeline, the inner folds share their kernel matrices.
        on_pixels = replace(rbf, scalings=(None,))
        if self._side > _LARGEST_SIDE:
            shrink = ReducedPixels(None, _LARGEST_SIDE)
            on_pixels = replace(rbf, estimator=_before(rbf.estimator, shrink))
        kernels = [
            replace(model, estimator=_before(model.estimator, ReducedPixels()))
            for model in table_models(task, _KERNELS, _FURTHER_KERNELS)
        ]
        control = _before(rbf.estimator, Quanvolution(entanglement="none"))
        return [
            Contender("quanvolution", _before(rbf.estimator, Quanvolution())),
            Contender("unentangled-quanv", control, "control"),
            *kernels,
            Contender("random-filters", _before(rbf.estimator, RandomFilters())),
            Contender("patch-filters", _before(rbf.estimator, PatchFilters())),
            Contender(rbf.name.replace("rbf", "pca"), _before(rbf.estimator, ReducedPixels())),
            on_pixels,
            *table_models(task, _BASELINES, _ON_PIXELS),
        ]

    def circuit_models(self, task: str) -> Mapping[str, Callable[[Any], Any]]:
        if task not in ("classification", "regression"):
            return super().circuit_models(task)
        head = rbf_for(task).estimator
        return {"quanvolution": lambda circuit: _before(head, Quanvolution(circuit))}

    def near_copies(self, cells: Cells, y: np.ndarray, n_classes: int) -> np.ndarray | None:
        return find_image_copies(self.samples(cells.X))

    def departures(self, models: Sequence[Contender]) -> Sequence[Remark]:
        assert self.form is not None
        found: dict[tuple[RemarkKind, int], list[str]] = defaultdict(list)
        for model in models:
            step = model.estimator[0] if isinstance(model.estimator, Pipeline) else None
            if isinstance(step, PixelFeatures) and self._side > step.max_size:
                found["shrunk images", step.max_size].append(model.name)
            count = step.n_components if isinstance(step, ReducedPixels) else None
            if count and count < prod(self.form.shape):
                found["reduced by pca", count].append(model.name)
        return [Remark(kind, names, count=count) for (kind, count), names in found.items()]

    @property
    def _side(self) -> int:
        """The length of the images' longer side."""
        assert self.form is not None
        return max(self.form.shape)


def _before(head: Any, step: Any) -> Pipeline:
    return Pipeline([("features", step), ("head", clone(head))])
