"""From the `models` argument to the contenders that take part."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, TypeAlias

from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.pipeline import Pipeline

from qverdict.backends import Backend
from qverdict.comparison.settings import named_metric
from qverdict.errors import InputError
from qverdict.metrics import Metric
from qverdict.models.contender import Contender
from qverdict.models.foreign import capabilities
from qverdict.models.registry import BY_TASK
from qverdict.models.search import Grid

Model: TypeAlias = str | BaseEstimator | tuple[str, BaseEstimator] | Contender
Models: TypeAlias = str | Sequence[Model] | Mapping[str, BaseEstimator] | None


def lineup(
    models: Models,
    offered: Sequence[Contender],
    metric: Metric,
    backends: Sequence[Backend],
) -> list[Contender]:
    """Look up the names, and wrap the user's own estimators.

    A built-in model that runs qubit circuits appears once for each back end, on the qubits that
    the narrowest allows. Only the first back end has a part in the verdict.
    """
    qubits = min((b.max_qubits for b in backends if b.max_qubits), default="auto")
    # A metric that counts every class alike calls for training that does.
    wanted = {"class_weight": "balanced" if metric.balanced else None, "max_qubits": qubits}
    built_in = [configured(c, **wanted, backend=backends[0].stand_in) for c in offered]
    contenders = []
    for first in choose(models, built_in):
        contenders.append(first)
        ours = any(first.estimator is contender.estimator for contender in built_in)
        if ours and runs_on_backend(first) and first.family != "control":
            contenders += [
                replace(configured(first, backend=b), name=f"{first.name}@{b.name}", aside=True)
                for b in {backend.name: backend for backend in backends[1:]}.values()
            ]
    return contenders


def choose(models: Models, offered: Sequence[Any]) -> list[Any]:
    """Those of `offered` that `models` names, and the user's own; by default, all of `offered`."""
    built_in = {model.name: model for model in offered}
    chosen = list(built_in) if models is None else _as_list(models)
    if not isinstance(chosen, Sequence) or not chosen:
        raise InputError(f"models must be a list of estimators or names: {', '.join(built_in)}.")
    contenders = [_contender(model, built_in) for model in chosen]
    name, count = Counter(contender.name for contender in contenders).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{count} models are called '{name}'. List each once, and name your own estimators "
            "with (name, estimator) pairs."
        )
    return contenders


def implied_task(models: Models, metric: str | None) -> str | None:
    """The task that the metric or all the models call for, if there is one."""
    if metric is not None:
        return named_metric(metric).task
    chosen, tasks = _as_list(models), set[str]()
    for model in chosen if isinstance(chosen, Sequence) else ():
        model = model[1] if isinstance(model, tuple) else model
        model = model.estimator if isinstance(model, Contender) else model
        if isinstance(model, str):
            tasks.update(found if len(found := _tasks_of(model)) == 1 else ())
        elif isinstance(model, BaseEstimator):
            tasks.add("regression" if is_regressor(model) else "classification")
    return "regression" if tasks == {"regression"} else None


def runs_on_backend(contender: Contender) -> bool:
    return "backend" in contender.estimator.get_params(deep=False)


def _tasks_of(name: str) -> list[str]:
    key = name.strip().lower()
    return [task for task, known in BY_TASK.items() if any(c.name == key for c in known)]


def _as_list(models: Models) -> object:
    if isinstance(models, str):
        return [name for name in models.split(",") if name.strip()]
    return list(models.items()) if isinstance(models, Mapping) else models


def configured(contender: Contender, **settings: object) -> Contender:
    """With those of `settings` that its estimator has."""
    accepted = settings.keys() & contender.estimator.get_params().keys()
    estimator = clone(contender.estimator).set_params(**{key: settings[key] for key in accepted})
    own_search = contender.search == capabilities(contender.estimator).search()
    search = capabilities(estimator).search() if own_search else contender.search
    return replace(contender, estimator=estimator, search=search or Grid())


def _contender(model: Model, built_in: Mapping[str, Contender]) -> Contender:
    if isinstance(model, Contender):
        return model
    name, estimator = model if isinstance(model, tuple) else (None, model)
    if isinstance(estimator, str):
        key = estimator.strip().lower()
        if key not in built_in:
            hint = "".join(f" Did you mean '{m}'?" for m in get_close_matches(key, built_in, 1))
            for task in _tasks_of(key):
                hint = f" It is a model for {task}."
            raise InputError(
                f"There is no model '{estimator}' for this target.{hint} Choose from: "
                f"{', '.join(built_in)}."
            )
        return replace(built_in[key], name=name or key)
    methods = ("fit", "predict", "get_params")
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in methods):
        raise InputError(f"{estimator!r} is neither a model's name nor an estimator instance.")
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return Contender(name or type(last).__name__, estimator)
