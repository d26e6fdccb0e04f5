"""The tags, description and answers of any estimator.

qverdict's own estimators declare these. For scikit-learn's, and for anything built on its
protocol, they follow from the estimator's parts.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import singledispatch
from typing import Any

from sklearn import ensemble, gaussian_process, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from qverdict.backends import resolve
from qverdict.estimators.adapted import Adapted
from qverdict.estimators.decisions import respond_by_methods
from qverdict.estimators.detector import Detector
from qverdict.estimators.open_settings import parts_of, settings_named
from qverdict.estimators.protocol import Description, NativeModel, Tags
from qverdict.estimators.sides import held_family
from qverdict.metrics import Predictions, Response
from qverdict.solvers.svm import pairwise_predictions

LIBSVM = svm.SVC | svm.NuSVC | svm.SVR | svm.NuSVR | svm.OneClassSVM
BASELINES = DummyClassifier | DummyRegressor
_LIKELIEST_CLASS = (
    ensemble.ExtraTreesClassifier | ensemble.RandomForestClassifier | KNeighborsClassifier
)
_WHOLE_MATRIX = (
    LIBSVM
    | gaussian_process.GaussianProcessClassifier
    | gaussian_process.GaussianProcessRegressor
    | KernelRidge
)
_NEVER_VARIATIONAL = (
    *("sklearn.", "imblearn.", "xgboost.", "lightgbm.", "catboost.", "qverdict.preprocessing."),
    "qiskit_machine_learning.algorithms.classifiers.pegasos_qsvc",
    "qiskit_machine_learning.algorithms.classifiers.qsvc",
    "qiskit_machine_learning.algorithms.regressors.qsvr",
)


def main_step(estimator: Any) -> tuple[list[tuple[str, Any]], Any]:
    """Return the steps that come before the estimator's main step, and that step.

    The main step of a pipeline is its first quantum one, or else its last.
    """
    if isinstance(estimator, Pipeline):
        steps = list(estimator.steps)
        quantum = (k for k, (_, step) in enumerate(steps) if _is_native_quantum(step))
        place = next(quantum, len(steps) - 1)
        before, step = main_step(steps[place][1])
        return steps[:place] + before, step
    if isinstance(estimator, Adapted):
        return main_step(estimator.estimator)
    if isinstance(estimator, Detector):
        return main_step(vars(estimator).get("estimator_", estimator.estimator))
    if isinstance(estimator, TransformedTargetRegressor):
        return main_step(vars(estimator).get("regressor_", estimator.regressor))
    return [], estimator


def main_part(estimator: Any) -> tuple[list[tuple[str, Any]], Any]:
    """As `main_step`, but for an SVM with a `QuantumKernel`, return that kernel."""
    before, step = main_step(estimator)
    quantum = isinstance(step, LIBSVM) and _is_native_quantum(step.kernel)
    return before, step.kernel if quantum else step


def tags_of(estimator: Any) -> Tags:
    if isinstance(estimator, NativeModel):
        return estimator.model_tags
    native = [p.model_tags for p in parts_of(estimator).values() if isinstance(p, NativeModel)]
    caveats = [tags.caveat for tags in native if tags.family != "classical"]
    main = main_part(estimator)[1]
    return Tags(
        family=held_family(estimator) or "classical",
        caveat=caveats[0] if caveats and all(caveats) else "",
        quadratic=_is_quadratic(estimator),
        has_quantum_kernel=isinstance(main, NativeModel) and main.model_tags.has_quantum_kernel,
        trains_circuit=any(tags.trains_circuit for tags in native),
        is_baseline=isinstance(estimator, BASELINES),
    )


def is_variational(estimator: Any) -> bool:
    """Return False for a quantum model that is known to train no circuit on its loss.

    Such a model has only a kernel or fixed features, with a last stage from a known library.
    """
    return not isinstance(estimator, Detector) and any(
        part.model_tags.variational
        if isinstance(part, NativeModel)
        else hasattr(part, "predict") and not type(part).__module__.startswith(_NEVER_VARIATIONAL)
        for part in parts_of(estimator).values()
    )


def has_low_rank_form(estimator: Any) -> bool:
    return isinstance(estimator, svm.SVC | svm.SVR) and estimator.kernel != "precomputed"


def describe(model: Any) -> Description:
    """Describe a fitted model. A pipeline is described by its main step."""
    before, step = main_step(model)
    if isinstance(step, NativeModel):
        found = step.describe()
    elif isinstance(step, LIBSVM) and _is_native_quantum(step.kernel):
        found = step.kernel.describe(step.shape_fit_[1])  # an SVM never fits its kernel
    else:
        backends = settings_named(model, "backend").values()
        return Description(next((resolve(backend).name for backend in backends), None))
    return replace(found, inputs=lambda X: found.inputs(transformed(before, X)))


@singledispatch
def respond(model: Any, X: Any, response: Response) -> Predictions:
    """Return a fitted model's labels for `X` and, if `response` asks, scores or probabilities.

    The forms below predict once where scikit-learn's methods would predict twice, or give scores
    that rank rows more finely.
    """
    if isinstance(model, NativeModel):
        return model.respond(X, response)
    return respond_by_methods(model, X, response)


@respond.register
def _pipeline(model: Pipeline, X: Any, response: Response) -> Predictions:
    if type(model) is not Pipeline:  # a subclass may predict in a way of its own
        return respond_by_methods(model, X, response)
    return respond(model[-1], transformed(model.steps[:-1], X), response)


@respond.register
def _adapted(model: Adapted, X: Any, response: Response) -> Predictions:
    if response != "labels" and not model.signs[1]:
        response = "scores" if model.signs[0] else "labels"
    return model.translated(respond(model.estimator, model.inputs(X), response))


@respond.register
def _detector(model: Detector, X: Any, response: Response) -> Predictions:
    return Predictions(model.labels_of(scores := model.decision_function(X)), scores)


@respond.register(svm.SVC | svm.NuSVC)
def _svm(model: Any, X: Any, response: Response) -> Predictions:
    if response == "labels" or len(model.classes_) == 2 or hasattr(model, "predict_proba"):
        return respond_by_methods(model, X, response)
    margins = -copy(model).set_params(decision_function_shape="ovo").decision_function(X)
    return Predictions(model.predict(X), pairwise_predictions(margins, model.classes_).scores)


@respond.register(_LIKELIEST_CLASS)
def _likeliest_class(model: Any, X: Any, response: Response) -> Predictions:
    if not type(model).__module__.startswith("sklearn."):  # a subclass may predict otherwise
        return respond_by_methods(model, X, response)
    probabilities = model.predict_proba(X)
    return Predictions(model.classes_[probabilities.argmax(axis=1)], None, probabilities)


def transformed(steps: Sequence[tuple[str, Any]], X: Any) -> Any:
    for _, step in steps:
        if hasattr(step, "transform"):  # which "passthrough" and a sampler such as SMOTE lack
            X = step.transform(X)
    return X


def _is_native_quantum(part: Any) -> bool:
    return isinstance(part, NativeModel) and part.model_tags.family == "quantum"


def _is_quadratic(estimator: Any) -> bool:
    if isinstance(estimator, NativeModel):
        return estimator.model_tags.quadratic
    if isinstance(estimator, Pipeline):
        return any(_is_quadratic(step) for _, step in estimator.steps)
    return not has_low_rank_form(estimator) and any(
        isinstance(part, _WHOLE_MATRIX)
        or (isinstance(part, NativeModel) and part.model_tags.has_quantum_kernel)
        for part in parts_of(estimator).values()
    )
