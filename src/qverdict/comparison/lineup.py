"""From the `models` argument to the contenders that take part."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import TypeAlias

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from qverdict.backends import Backend
from qverdict.comparison.contender import Contender
from qverdict.comparison.registry import CLASSIFIERS
from qverdict.errors import InputError
from qverdict.models.scaling import SCALINGS

Model: TypeAlias = str | BaseEstimator | tuple[str, BaseEstimator] | Contender
Models: TypeAlias = str | Sequence[Model] | Mapping[str, BaseEstimator] | None


def lineup(models: Models, metric: str, backend: Backend) -> list[Contender]:
    """Look up the names, and wrap the user's own estimators."""
    built_in = {c.name: _configured(c, metric, backend) for c in CLASSIFIERS}
    if models is None:
        return list(built_in.values())
    if isinstance(models, str):
        models = [name for name in models.split(",") if name.strip()]
    if isinstance(models, Mapping):
        models = list(models.items())
    if not isinstance(models, Sequence) or not models:
        raise InputError(f"models must be a list of estimators or names: {', '.join(built_in)}.")
    contenders = [_contender(model, built_in) for model in models]
    name, count = Counter(contender.name for contender in contenders).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{count} models are called '{name}'. List each once, and name your own estimators "
            "with (name, estimator) pairs."
        )
    return contenders


def _configured(contender: Contender, metric: str, backend: Backend) -> Contender:
    """A metric that counts every class alike calls for training that does."""
    wanted = {"class_weight": None if metric == "accuracy" else "balanced", "backend": backend}
    accepted = wanted.keys() & contender.estimator.get_params().keys()
    estimator = clone(contender.estimator).set_params(**{key: wanted[key] for key in accepted})
    return replace(contender, estimator=estimator)


def _contender(model: Model, built_in: Mapping[str, Contender]) -> Contender:
    if isinstance(model, Contender):
        return model
    name, estimator = model if isinstance(model, tuple) else (None, model)
    if isinstance(estimator, str):
        key = estimator.strip().lower()
        if key not in built_in:
            hint = "".join(f" Did you mean '{m}'?" for m in get_close_matches(key, built_in, 1))
            raise InputError(
                f"There is no model '{estimator}'.{hint} Choose from: {', '.join(built_in)}."
            )
        return replace(built_in[key], name=name or key)
    methods = ("fit", "predict", "get_params")
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in methods):
        raise InputError(f"{estimator!r} is neither a model's name nor an estimator instance.")
    parts = [estimator, *estimator.get_params(deep=True).values()]
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return Contender(
        name or type(last).__name__,
        estimator,
        next((p.qverdict_family for p in parts if hasattr(p, "qverdict_family")), "classical"),
        scalings=None if any(isinstance(part, Pipeline) for part in parts) else SCALINGS,
    )
