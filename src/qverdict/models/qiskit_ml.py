"""Qiskit Machine Learning's models, in a form that a comparison can clone, tune and save."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.metaestimators import available_if

from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.storable import storable


def adopted(model: Any) -> Any:
    """Return a Qiskit Machine Learning model in a form that can be tuned, and others as given."""
    if not any(_is_from_qiskit_ml(kind) for kind in type(model).__mro__):
        return model
    if not hasattr(model, "get_params"):
        return Cloneable(model)
    if not (_is_from_qiskit_ml(type(model), "QSVC") or _is_from_qiskit_ml(type(model), "QSVR")):
        return model
    if (circuit := _exact_feature_map(model.quantum_kernel)) is None:
        return model
    C = "auto" if model.C == 1 else model.C
    if _is_from_qiskit_ml(type(model), "QSVC"):
        return QuantumSVC(circuit, C=C, class_weight=model.class_weight)
    return QuantumSVR(circuit, C=C) if model.epsilon == QuantumSVR().epsilon else model


def _is_from_qiskit_ml(kind: type, name: str | None = None) -> bool:
    return kind.__module__.startswith("qiskit_machine_learning.") and name in (None, kind.__name__)


def _exact_feature_map(kernel: Any) -> ParametricCircuit | None:
    """Return the kernel's circuit, if our engine gives the same values. A sampler is never run."""
    if not _is_from_qiskit_ml(type(kernel), "FidelityStatevectorKernel"):
        return None
    try:
        circuit = ParametricCircuit(kernel.feature_map, list(kernel.feature_map.parameters))
    except InputError:
        return None
    rows = np.random.default_rng(0).random((3, len(circuit.inputs)))
    same = np.allclose(kernel.evaluate(rows), QuantumKernel(circuit)(rows), rtol=0, atol=1e-9)
    return circuit if same else None


@storable("cloneable", "model_")
class Cloneable(BaseEstimator):
    """Wraps a model, such as `VQC`, that has no `get_params`. Each fit is of a fresh copy."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: Any) -> Self:
        self.model_ = deepcopy(self.model)
        self.model_.fit(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.ravel(self.model_.predict(X))

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(X)

    @property
    def n_parameters_(self) -> int:
        return self.model_.weights.size

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = (
            "regressor" if isinstance(self.model, RegressorMixin) else "classifier"
        )
        return tags
