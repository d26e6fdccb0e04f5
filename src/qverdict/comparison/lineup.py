"""From the `models` argument to the contenders that take part."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, TypeAlias

from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from qverdict.backends import Backend
from qverdict.backends.protocol import Limits
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import Source, is_circuit
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import named_metric
from qverdict.errors import InputError, option
from qverdict.estimators.inspection import main_part
from qverdict.estimators.open_settings import (
    open_settings,
    parameter_name,
    settings_named,
    with_encodings,
)
from qverdict.estimators.protocol import EncodingModel
from qverdict.models.circuit_model import CircuitModel
from qverdict.models.contender import Contender
from qverdict.models.pytorch.adoption import for_task, is_module, is_undecided, trains_module
from qverdict.models.registry import BY_TASK

Model: TypeAlias = str | BaseEstimator | Source | tuple[str, Any] | Contender | CircuitModel
Models: TypeAlias = str | Sequence[Model] | Mapping[str, BaseEstimator] | None


_TASKS = {"regressor": "regression", "outlier_detector": "anomaly"}
_NO_LIMITS = Limits()
_SHAPE_A_CIRCUIT = {"feature_map", "ansatz", "max_qubits", "reps"}


def lineup_for(
    problem: Problem,
    models: Models,
    backends: Sequence[Backend],
    n_features: int,
    limits: Limits | None = None,
) -> list[Contender]:
    """As `lineup`, with the built-in models and the preprocessing of the problem's kind of data."""
    chosen = _as_list(["default"] if models is None else models)
    if isinstance(chosen, Sequence):
        models = [with_circuit_placed(model, problem) for model in chosen]
    return lineup(models, problem.offered, backends, n_features, limits, problem.prepared)


def with_circuit_placed(model: Any, problem: Problem) -> Any:
    """Return a bare circuit as the model that this kind of data has for it, if there is one."""
    name, own = _named(model)
    if is_circuit(own) and not is_module(own):
        own = CircuitModel(own, name=name)
    if not isinstance(own, CircuitModel):
        return model
    return own.placed(problem.kind.circuit_models(problem.task), problem.offered) or model


def lineup(
    models: Models,
    offered: Sequence[Contender],
    backends: Sequence[Backend],
    n_features: int,
    limits: Limits | None = None,
    prepared: Callable[[Contender], Contender] = lambda model: model,
) -> list[Contender]:
    """Return the chosen models, each on every back end. Only the first has a part in the verdict.

    `n_features` is the width of the table as it reaches a model. All models run on the qubits that
    the narrowest back end allows, or within `limits`.
    """
    limits = limits or Limits.tightest([backend.limits for backend in backends])
    first, *others = {backend.name: backend for backend in backends}.values()
    contenders = []
    for model in map(prepared, choose(models, offered, n_features, limits)):
        with suppress(InputError):  # its trials fail in the same way, and the other models go on
            model = resolved(model, n_features, limits)
        model = replace(model, backend_settings=tuple(open_settings(model.estimator, "backend")))
        contenders.append(_placed(model, first.tuning_backend))
        if model.backend_settings and model.family != "control":
            variant = replace(model, variant_of=model.name, aside=True)
            contenders += [
                replace(on_backend(variant, b), name=f"{model.name}@{b.name}") for b in others
            ]
    return contenders


def resolved(model: Contender, n_features: int, limits: Limits = _NO_LIMITS) -> Contender:
    """Return the model with the user's circuits read, so that no trial has to read them again.

    Raises `InputError` if a circuit cannot run on the table. A circuit whose width depends on the
    steps of a pipeline, or on the user's grid, is read when it is fitted.
    """
    before, main = main_part(model.estimator)
    varied = {parameter_name(path) for path in model.search.varies} if model.search else set()
    sees_table = isinstance(main, EncodingModel) and not (before or varied & _SHAPE_A_CIRCUIT)

    def read(part: EncodingModel) -> dict[str, Any]:
        width = n_features if sees_table and part is main else None
        return part.resolved_params(width, limits if any(limits) else None)

    estimator = with_encodings(model.estimator, read)
    if not sees_table or estimator is model.estimator:
        return replace(model, estimator=estimator)
    main = main_part(estimator)[1]
    main.check_fits(n_features)
    own = (p for p in main.get_params(deep=False).values() if isinstance(p, ParametricCircuit))
    n_inputs = max((len(circuit.inputs) for circuit in own), default=0)
    return replace(model, estimator=estimator, min_columns=min(n_inputs, n_features))


def on_backend(contender: Contender, backend: Backend) -> Contender:
    settings = dict.fromkeys(contender.backend_settings, backend)
    return replace(contender, estimator=clone(contender.estimator).set_params(**settings))


def _placed(model: Contender, backend: Backend) -> Contender:
    if model.backend_settings:
        return on_backend(model, backend)
    fixed = settings_named(model.estimator, "backend")
    if backend.is_exact or fixed or not (model.watched or model.family == "quantum"):
        return model
    model = replace(model, out_of_reach=backend.name)
    return model if model.watched else model.on_side(None)


def choose(
    models: Models, offered: Sequence[Any], n_features: int, limits: Limits = _NO_LIMITS
) -> list[Any]:
    """Return the models in `offered` that `models` names, and the user's own."""
    built_in = {model.name: model for model in offered}
    chosen = ["default"] if models is None else _as_list(models)
    if not isinstance(chosen, Sequence) or not chosen:
        raise InputError(f"models must be a list of estimators or names: {', '.join(built_in)}.")
    usual = [name for name, model in built_in.items() if not getattr(model, "on_request", False)]
    sets = {"all": list(built_in), "default": usual}
    words = [model.strip().lower() if isinstance(model, str) else "" for model in chosen]
    contenders, named = [], set(words)
    for model, word in zip(chosen, words, strict=True):
        members = [name for name in sets[word] if name not in named] if word in sets else [model]
        named.update(sets.get(word, ()))
        contenders += [_contender(member, built_in, n_features, limits) for member in members]
    name, count = Counter(contender.name for contender in contenders).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{count} models are called '{name}'. List each once, and name your own estimators "
            "with (name, estimator) pairs."
        )
    return contenders


def implied_task(models: Models, metric: str | None) -> str | None:
    """Return the task that the metric or all the models call for, if there is one."""
    chosen, tasks = _as_list(models), set[str]()
    for model in chosen if isinstance(chosen, Sequence) else ():
        model = _named(model)[1]
        model = model.estimator if isinstance(model, Contender) else model
        if isinstance(model, str):
            tasks.update(found if len(found := _tasks_of(model)) == 1 else ())
        elif isinstance(model, BaseEstimator) and not is_undecided(model):
            tasks.add(_TASKS.get(get_tags(model).estimator_type, "classification"))
    if tasks == {"anomaly"}:
        return "anomaly"
    if metric is not None:
        return named_metric(metric).task
    return "regression" if tasks == {"regression"} else None


def _named(model: Any) -> tuple[str | None, Any]:
    """Split a (name, model) pair. Qiskit's `qnn_circuit` is a tuple too, and has no name."""
    return model if isinstance(model, tuple) and not is_circuit(model) else (None, model)


def _tasks_of(name: str) -> list[str]:
    key = name.strip().lower()
    return [task for task, known in BY_TASK.items() if any(c.name == key for c in known)]


def _as_list(models: Models) -> object:
    if isinstance(models, str):
        return [name for name in models.split(",") if name.strip()]
    if is_circuit(models):
        return [models]
    return list(models.items()) if isinstance(models, Mapping) else models


def _contender(
    model: Any, built_in: Mapping[str, Contender], n_features: int, limits: Limits
) -> Contender:
    name, estimator = _named(model)
    if is_module(estimator):
        model = Contender(name or type(estimator).__name__, estimator)
    if isinstance(model, Contender):
        return _with_module_ready(model, built_in, n_features)
    if isinstance(estimator, CircuitModel) or is_circuit(estimator):
        own = estimator
        if not isinstance(own, CircuitModel):
            own = CircuitModel(estimator, name=name)
        contender = own.contender(_is_regression(built_in), n_features, limits)
        contender = resolved(contender, n_features, limits)
        taken = own.name is None and contender.name.lower() in built_in
        return replace(contender, name=f"{contender.name}-circuit") if taken else contender
    if isinstance(estimator, str):
        key = estimator.strip().lower()
        if key not in built_in:
            hint = "".join(f" Did you mean '{m}'?" for m in get_close_matches(key, built_in, 1))
            for task in _tasks_of(key):
                hint = f" It is a model for {option('task', task)}, on a table."
            raise InputError(
                f"There is no model '{estimator}' for this target.{hint} Choose from: "
                f"{', '.join(built_in)}; or default, or all."
            )
        return replace(built_in[key], name=name or key, built_in=True)
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    contender = Contender(name or type(last).__name__, estimator)
    return _with_module_ready(contender, built_in, n_features)


def _with_module_ready(
    model: Contender, built_in: Mapping[str, Contender], width: int
) -> Contender:
    """Give a PyTorch module its task, and the table's whole width on every split."""
    if not trains_module(model.estimator):
        return model
    estimator = for_task(model.estimator, _is_regression(built_in))
    return replace(model, estimator=estimator, min_columns=width)


def _is_regression(built_in: Mapping[str, Contender]) -> bool:
    return is_regressor(next(iter(built_in.values())).estimator)
