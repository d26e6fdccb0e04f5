"""The capabilities of estimators that do not declare any: the one place that looks inside them."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

from qverdict.metrics import Predictions, Response
from qverdict.models.capabilities import Capabilities, respond_by_methods
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.svm import pairwise_predictions
from qverdict.records.comparison import Drawing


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

    @cached_property
    def _declared(self) -> list[Capabilities]:
        return [part for part in self.parts if isinstance(part, Capabilities)]

    @property
    def family(self) -> str:  # type: ignore[override]
        return next((p.family for p in self._declared if p.family != "classical"), "classical")

    @property
    def quadratic(self) -> bool:  # type: ignore[override]
        svms = any(isinstance(part, SVC | SVR | NuSVC | NuSVR) for part in self.parts)
        return svms or any(part.quadratic for part in self._declared)

    def scalings(self) -> tuple[str | None, ...] | None:
        prepares = any(isinstance(part, Pipeline) for part in self.parts)
        return None if prepares else super().scalings()

    def respond(self, X: Any, response: Response) -> Predictions:
        return respond_by_methods(self.estimator, X, response)


class _LibSVM(Foreign):
    """With a `QuantumKernel` as its kernel, it is a quantum model."""

    @property
    def has_quantum_kernel(self) -> bool:  # type: ignore[override]
        return isinstance(self.estimator.kernel, QuantumKernel)

    def quantum_kernel(self, X: Any) -> tuple[QuantumKernel, np.ndarray]:
        return self.estimator.kernel, np.asarray(X, dtype=float)

    def backend_name(self) -> str | None:
        return self.estimator.kernel.backend_name() if self.has_quantum_kernel else None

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
        steps = [capabilities(step) for _, step in self.estimator.steps]
        return next((k for k, s in enumerate(steps) if s.family != "classical"), len(steps) - 1)

    @property
    def inner(self) -> Capabilities:
        return capabilities(self.estimator[self._place])

    def respond(self, X: Any, response: Response) -> Predictions:
        return capabilities(self.estimator[-1]).respond(self._before(-1, X), response)

    def quantum_kernel(self, X: Any) -> tuple[QuantumKernel, np.ndarray]:
        return self.inner.quantum_kernel(self._before(self._place, X))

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


_ADAPTERS: list[tuple[Any, type[Foreign]]] = [
    ((DummyClassifier, DummyRegressor), _Dummy),
    (Pipeline, _Pipeline),
    (TransformedTargetRegressor, _TransformedTarget),
    ((SVC, NuSVC, SVR, NuSVR), _LibSVM),
]
