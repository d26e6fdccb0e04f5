"""The capabilities of scikit-learn's estimators, and of anything built on its protocol."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

from qverdict.backends import resolve
from qverdict.backends.protocol import Limits
from qverdict.limits import EXACT_KERNEL_ROWS, FOREST_BYTES
from qverdict.metrics import Predictions, Response
from qverdict.models.capabilities import Capabilities, respond_by_methods
from qverdict.models.classical.low_rank_svm import LowRankSVM
from qverdict.models.classical.searches import RECIPES, Recipe
from qverdict.models.foreign.detection import quantum_family
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.open_settings import settings_named
from qverdict.models.search import Search
from qverdict.records.comparison import Drawing
from qverdict.solvers.svm import pairwise_predictions


def capabilities(estimator: Any) -> Capabilities:
    if isinstance(estimator, Capabilities):
        return estimator
    for kinds, adapter in _ADAPTERS:
        if isinstance(estimator, kinds):
            return adapter(estimator)
    return Foreign(estimator)


@dataclass(frozen=True)
class Foreign(Capabilities):
    """Any estimator. It is what its parts make it."""

    estimator: Any

    @cached_property
    def parts(self) -> list[Any]:
        deep = self.estimator.get_params(deep=True) if hasattr(self.estimator, "get_params") else {}
        return [self.estimator, *deep.values()]

    @property
    def model(self) -> Any:
        return self.estimator

    @cached_property
    def _declared(self) -> list[Capabilities]:
        return [part for part in self.parts if isinstance(part, Capabilities)]

    @property
    def _recipe(self) -> Recipe | None:
        return RECIPES.get(type(self.estimator))

    @cached_property
    def family(self) -> str:  # type: ignore[override]
        return quantum_family(self.estimator) or "classical"

    @property
    def caveat(self) -> str:  # type: ignore[override]
        caveats = [part.caveat for part in self._declared if part.family != "classical"]
        return caveats[0] if caveats and all(caveats) else ""

    @property
    def quadratic(self) -> bool:  # type: ignore[override]
        kinds = (
            SVC
            | SVR
            | NuSVC
            | NuSVR
            | GaussianProcessClassifier
            | GaussianProcessRegressor
            | KernelRidge
        )
        return any(isinstance(part, kinds) for part in self.parts) or any(
            part.has_quantum_kernel for part in self._declared
        )

    @property
    def centred(self) -> bool:  # type: ignore[override]
        return bool(self._recipe and self._recipe.centred)

    def scalings(self) -> tuple[str | None, ...] | None:
        if any(isinstance(part, Pipeline) for part in self.parts):
            return None
        return self._recipe.scalings if self._recipe else super().scalings()

    def search(self) -> Search | None:
        return self._recipe.search(self.estimator) if self._recipe else None

    def for_features(self, n_features: int | None) -> Any:
        for part in self._declared:
            part.for_features(None)
        return self.estimator

    def within(self, limits: Limits) -> Any:
        for part in self._declared:
            part.within(limits)
        return self.estimator

    def unentangled(self) -> Any:
        forms = [(part.unentangled(), part) for part in self._declared if part.family == "quantum"]
        if not forms or any(plain is None for plain, _ in forms):
            return None
        if all(plain is part for plain, part in forms):
            return self.estimator
        settings = dict.fromkeys(settings_named(self.estimator, "entanglement"), "none")
        return clone(self.estimator).set_params(**settings)

    def backend_name(self) -> str | None:
        backends = settings_named(self.estimator, "backend") if self._declared else {}
        return next((resolve(backend).name for backend in backends.values()), None)

    def respond(self, X: Any, response: Response) -> Predictions:
        return respond_by_methods(self.estimator, X, response)


class _LibSVM(Foreign):
    """With a `QuantumKernel` as its kernel, it is a quantum model."""

    @property
    def has_quantum_kernel(self) -> bool:  # type: ignore[override]
        return isinstance(self.estimator.kernel, QuantumKernel)

    def quantum_kernel(self, X: Any) -> tuple[QuantumKernel, np.ndarray]:
        return self.estimator.kernel, np.asarray(X, dtype=float)

    @property
    def quadratic(self) -> bool:  # type: ignore[override]
        return not isinstance(self.estimator, SVC | SVR) or self.estimator.kernel == "precomputed"

    def for_rows(self, n_rows: int, n_classes: int) -> Any:
        if n_rows <= EXACT_KERNEL_ROWS or self.quadratic:
            return self.estimator
        return LowRankSVM(self.estimator)

    def circuits(self) -> list[QuantumCircuit]:
        svm = self.estimator
        return [svm.kernel.circuit(svm.shape_fit_[1]).circuit] if self.has_quantum_kernel else []

    def respond(self, X: Any, response: Response) -> Predictions:
        svm = self.estimator
        if response == "labels" or len(svm.classes_) == 2 or hasattr(svm, "predict_proba"):
            return super().respond(X, response)
        margins = -copy(svm).set_params(decision_function_shape="ovo").decision_function(X)
        return Predictions(svm.predict(X), pairwise_predictions(margins, svm.classes_).scores)


class _Wrapper(Foreign):
    """It answers for the model that it holds."""

    @property
    def inner(self) -> Capabilities:
        raise NotImplementedError

    @property
    def has_quantum_kernel(self) -> bool:  # type: ignore[override]
        return self.inner.has_quantum_kernel

    def quantum_kernel(self, X: Any) -> tuple[QuantumKernel, np.ndarray]:
        return self.inner.quantum_kernel(X)

    def circuits(self) -> list[QuantumCircuit]:
        return self.inner.circuits()

    def encoding_angles(self, X: Any) -> np.ndarray | None:
        return self.inner.encoding_angles(X)

    def gradient_variance(self) -> float | None:
        return self.inner.gradient_variance()

    def drawing(self) -> Drawing | None:
        return self.inner.drawing()

    def backend_name(self) -> str | None:
        return self.inner.backend_name()

    def loss_curve(self) -> list[float]:
        return self.inner.loss_curve()


class _Pipeline(_Wrapper):
    @cached_property
    def _place(self) -> int:
        """Of the step that makes it what it is: the first quantum one, or else the last."""
        steps = [step for _, step in self.estimator.steps]
        quantum = (
            k
            for k, s in enumerate(steps[:-1])
            if isinstance(s, Capabilities) and s.family == "quantum"
        )
        return next(quantum, len(steps) - 1)

    @property
    def inner(self) -> Capabilities:
        return capabilities(self.estimator[self._place])

    @property
    def quadratic(self) -> bool:  # type: ignore[override]
        return any(capabilities(step).quadratic for _, step in self.estimator.steps)

    def for_rows(self, n_rows: int, n_classes: int) -> Any:
        name, last = self.estimator.steps[-1]
        return self.estimator.set_params(**{name: capabilities(last).for_rows(n_rows, n_classes)})

    def respond(self, X: Any, response: Response) -> Predictions:
        return capabilities(self.estimator[-1]).respond(self._before(-1, X), response)

    def quantum_kernel(self, X: Any) -> tuple[QuantumKernel, np.ndarray]:
        return self.inner.quantum_kernel(self._before(self._place, X))

    def encoding_angles(self, X: Any) -> np.ndarray | None:
        return self.inner.encoding_angles(self._before(self._place, X))

    def _before(self, place: int, X: Any) -> Any:
        for _, step in self.estimator.steps[:place]:
            X = X if step in (None, "passthrough") else step.transform(X)
        return X


class _TransformedTarget(_Wrapper):
    @property
    def inner(self) -> Capabilities:
        return capabilities(getattr(self.estimator, "regressor_", self.estimator.regressor))


class _Dummy(Foreign):
    is_baseline = True

    def scalings(self) -> tuple[None]:
        return (None,)


class _Forest(Foreign):
    def for_rows(self, n_rows: int, n_classes: int) -> Any:
        """Each node holds a number for every class, so full trees could take gigabytes."""
        forest = self.estimator
        leaves = FOREST_BYTES // (2 * forest.n_estimators * (64 + 8 * max(n_classes, 1)))
        if n_rows > leaves and forest.max_leaf_nodes is None:
            forest.set_params(max_leaf_nodes=max(leaves, 2))
        return forest

    def respond(self, X: Any, response: Response) -> Predictions:
        if response == "labels":
            return super().respond(X, response)
        chances = self.estimator.predict_proba(X)
        return Predictions(self.estimator.classes_[chances.argmax(axis=1)], None, chances)


_ADAPTERS: list[tuple[Any, type[Foreign]]] = [
    ((DummyClassifier, DummyRegressor), _Dummy),
    (
        (ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor),
        _Forest,
    ),
    (Pipeline, _Pipeline),
    (TransformedTargetRegressor, _TransformedTarget),
    ((SVC, NuSVC, SVR, NuSVR), _LibSVM),
]
