"""Quantum states: their built-in models, what each side may see, and their leaks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from qverdict.errors import InputError
from qverdict.estimators.open_settings import parts_of
from qverdict.kinds.kind import Samples
from qverdict.leakage.geometry import Cells
from qverdict.leakage.states import find_repeated_states
from qverdict.models.contender import Contender
from qverdict.models.features.shadows import USUAL_COPIES, PauliExpectations, ShadowFeatures
from qverdict.models.features.states import TAKE_STATES, StateInputs, on_states
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.models.registry import rbf_for, table_models
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.models.variational.regressor import VariationalRegressor
from qverdict.records.findings import Remark
from qverdict.tuning.search import Grid, grid_under

_QUANTUM = {
    "classification": (
        Contender("qsvm", QuantumSVC()),
        Contender("projected-qsvm", QuantumSVC(kernel="projected")),
        Contender("vqc", VariationalClassifier(ansatz="ry_rz")),
        Contender("qcnn", VariationalClassifier(ansatz="convolutional"), on_request=True),
    ),
    "regression": (
        Contender("qsvr", QuantumSVR()),
        Contender("projected-qsvr", QuantumSVR(kernel="projected")),
        Contender("vqr", VariationalRegressor(ansatz="ry_rz"), on_request=True),
    ),
}
_VARIATIONAL = {"classification": VariationalClassifier, "regression": VariationalRegressor}
_USUAL = ("majority", "mean", "logistic", "ridge", "rbf-svm", "rbf-svr", "knn", "forest")
_OTHERS = ("linear-svm", "poly-svm", "gaussian-process", "splines", "boosting", "mlp")

_GIVEN_AMPLITUDES = (
    "It was given the amplitudes. qverdict cannot check that it used them only as quantum states."
)
_GIVEN_MEASUREMENTS = (
    "It was given the measurements, as it holds no quantum part. To give it the states, use "
    "Contender(name, model, family='quantum')."
)


@dataclass(frozen=True)
class States(Samples):
    """Each row is a pure state. Quantum models get the states, and all others measurements."""

    copies: int = USUAL_COPIES
    """The copies of each state that the classical side may measure."""

    # Along a sweep of a Hamiltonian's parameter, neighbouring rows are alike and yet no leak.
    leaks = ("copies", "near-copies", "identifiers")
    is_measured = True

    def models(self, task: str) -> Sequence[Contender]:
        if task not in _QUANTUM:
            return super().models(task)
        shadows = Contender("shadow-svm", self._shadow_svm(task, self.copies))
        return [*_QUANTUM[task], *table_models(task, _USUAL, _OTHERS), shadows]

    def circuit_models(self, task: str) -> Mapping[str, Callable[[Any], Any]]:
        return {"variational": lambda circuit: _VARIATIONAL[task](ansatz=circuit)}

    def prepared(self, model: Contender) -> Contender:
        if model.elsewhere or model.tags.is_baseline:
            return model
        if model.family in ("classical", "quantum-inspired") or _measures(model.estimator):
            return self._on_measurements(model)
        if not isinstance(model.estimator, TAKE_STATES):
            is_known = _starts_with(model.estimator, StateInputs)
            remark = model.remark if is_known else _GIVEN_AMPLITUDES
            return replace(model, scalings="auto" if is_known else None, remark=remark)
        try:
            return _as_last_step(model, on_states(model.estimator, self._n_qubits))
        except InputError as error:
            raise type(error)(f"'{model.name}' cannot run on these states. {error}") from error

    def surrogate(self, task: str) -> Contender | None:
        return Contender("surrogate", self._shadow_svm(task, None), "control")

    def near_copies(self, cells: Cells, y: np.ndarray, n_classes: int) -> np.ndarray | None:
        return find_repeated_states(self.samples(cells.X))

    def departures(self, models: Sequence[Contender]) -> Sequence[Remark]:
        return [Remark("measured copies", count=self.copies)]

    def _on_measurements(self, model: Contender) -> Contender:
        """Put the comparison's measurements first, in place of any that the user chose."""
        own = model.estimator
        shared = {"copies": self.copies, "n_qubits": self._n_qubits, "measurement_seed": "auto"}
        first = ("measurements", PauliExpectations().set_params(**shared))
        inner = [part for part in parts_of(own).values() if isinstance(part, PauliExpectations)]
        if len(inner) > _measures(own):
            raise InputError(
                f"'{model.name}' measures the states inside a union or a nested step. Make "
                "PauliExpectations or ShadowFeatures the first step of its pipeline."
            )
        if model.watched:
            model = replace(model, remark=model.remark or _GIVEN_MEASUREMENTS)
        if not isinstance(own, Pipeline):
            return _as_last_step(model, Pipeline([first, ("model", own)]))
        own = clone(own)
        if _measures(own):
            own[0].set_params(**shared)
        else:  # The network of a variational model's size comes with that model's first step.
            own.steps = [first, *own.steps[_starts_with(own, StateInputs) :]]
        return replace(model, estimator=own, scalings="auto")

    def _shadow_svm(self, task: str, copies: int | None) -> Pipeline:
        shadows = ShadowFeatures(copies, n_qubits=self._n_qubits)
        return Pipeline([("shadows", shadows), ("model", rbf_for(task).estimator)])

    @property
    def _n_qubits(self) -> int:
        assert self.form is not None
        return self.form.shape[0].bit_length() - 1


def _as_last_step(model: Contender, pipeline: Pipeline) -> Contender:
    """Return the model as `pipeline`, whose last step is called "model", with its own grid."""
    search = model.search
    if isinstance(search, Grid):
        search = grid_under("model", search)
    elif search is not None:
        raise InputError(f"On quantum states, the search of '{model.name}' must be a Grid.")
    return replace(model, estimator=pipeline, search=search, scalings="auto")


def _measures(estimator: Any) -> bool:
    return _starts_with(estimator, PauliExpectations)


def _starts_with(estimator: Any, step: type) -> bool:
    return isinstance(estimator, Pipeline) and isinstance(estimator[0], step)
