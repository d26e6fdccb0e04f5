"""Build contenders from a study's `models`. A study file can run no code of its own."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import all_estimators

from qverdict.backends.protocol import Limits
from qverdict.circuits.files import is_circuit_file
from qverdict.circuits.sources import is_circuit
from qverdict.comparison.lineup import choose, resolved, with_circuit_placed
from qverdict.comparison.problem import Problem
from qverdict.errors import InputError
from qverdict.estimators.open_settings import parameter_name
from qverdict.models.circuit_model import CircuitModel
from qverdict.models.contender import Contender
from qverdict.models.kernel.encoding_search import EncodingSearch
from qverdict.models.pytorch.adoption import is_module
from qverdict.study.spec import Model
from qverdict.tuning.search import Grid

_NOT_FROM_A_FILE = {"backend", "callback", "memory"}


def study_contenders(
    model: Model, problem: Problem, n_features: int, limits: Limits, folder: Path
) -> list[Contender]:
    """Return the entry's contender, or several for "default" and "all".

    A circuit that cannot run on the table raises `InputError`.
    """
    offered = problem.offered
    given = model.model if model.circuit is None else model.circuit
    if model.circuit is not None or (is_circuit(given) and not is_module(given)):
        path = folder / Path(given).expanduser() if isinstance(given, str | Path) else given
        given = CircuitModel(path, model.circuit_as, model.observables, model.name)
    elif model.circuit_as or model.observables is not None:
        raise InputError("circuit_as and observables describe a circuit.")
    elif isinstance(given, str):
        given = _looked_up(given, offered)
    found = choose([with_circuit_placed(given, problem)], offered, n_features, limits)
    if len(found) > 1 and model.model_fields_set != {"model"}:
        raise InputError(f"'{given}' stands for several models, and takes no other keys.")
    return [resolved(_configured(each, model, folder), n_features, limits) for each in found]


def _looked_up(name: str, offered: Sequence[Contender]) -> Any:
    """Return the scikit-learn estimator of that name, or a built-in name unchanged."""
    (home, _, last), regression = name.strip().rpartition("."), is_regressor(offered[0].estimator)
    if not home and (last.islower() or last.lower() in {c.name for c in offered}):
        return name
    known = dict(all_estimators("regressor" if regression else "classifier"))
    if last not in known or (home and not f"{known[last].__module__}.".startswith(f"{home}.")):
        hint = "".join(f" Did you mean '{m}'?" for m in get_close_matches(last, known, 1))
        raise InputError(
            f"'{name}' is neither a built-in model nor one of scikit-learn's "
            f"{'regressors' if regression else 'classifiers'}.{hint} For any other, pass the "
            "object to run_study."
        )
    try:
        return known[last]()
    except TypeError as error:
        raise InputError(
            f"{last} wraps another estimator. Pass the object to run_study."
        ) from error


def _configured(contender: Contender, model: Model, folder: Path) -> Contender:
    paths = contender.estimator.get_params(deep=False).keys()
    if isinstance(contender.estimator, Pipeline):
        paths = {path for path in contender.estimator.get_params() if "__" in path}
    known = {path for path in paths if parameter_name(path) not in _NOT_FROM_A_FILE}
    for name in {*model.params, *(model.grid or ())} - known:
        raise InputError(
            f"{contender.name} has no parameter '{name}'. It has {', '.join(sorted(known))}."
        )
    params = {n: folder / v if is_circuit_file(v) else v for n, v in model.params.items()}
    scalings = model.scalings and tuple(None if s == "none" else s for s in model.scalings)
    search = Grid(model.grid or {}) if model.grid or not model.tune else contender.search
    if model.max_circuits is not None:
        if not isinstance(search, EncodingSearch):
            raise InputError("max_circuits is the budget of searched-qsvm and searched-qsvr.")
        search = EncodingSearch(model.max_circuits)
    contender = replace(
        contender,
        name=model.name or contender.name,
        estimator=clone(contender.estimator).set_params(**params),
        search=search,
        scalings=scalings or contender.scalings,
    )
    if tuned := model.params.keys() & contender.recipe.search.varies:
        raise InputError(f"tuning would override {', '.join(sorted(tuned))}. Add tune = false.")
    return contender
