"""Build contenders from a study's `models`. A study file can run no code of its own."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from sklearn.base import clone, is_regressor
from sklearn.utils import all_estimators

from qverdict.circuits.files import is_circuit_file
from qverdict.circuits.sources import is_circuit
from qverdict.comparison.lineup import Width, choose, with_circuit_read
from qverdict.errors import InputError
from qverdict.models.circuit_model import CircuitModel
from qverdict.models.contender import Contender
from qverdict.models.search import Grid
from qverdict.study.spec import Model

_NOT_FROM_A_FILE = {"backend", "callback", "memory"}


def study_contenders(
    model: Model, offered: Sequence[Contender], width: Width, folder: Path
) -> list[Contender]:
    """Return the entry's contender, or several for "default" and "all".

    A circuit that cannot run on the table raises `InputError`.
    """
    given = model.model if model.circuit is None else model.circuit
    if model.circuit is not None or is_circuit(given):
        path = folder / Path(given).expanduser() if isinstance(given, str | Path) else given
        given = CircuitModel(path, model.circuit_as, model.observables, model.name)
    elif model.circuit_as or model.observables is not None:
        raise InputError("circuit_as and observables describe a circuit.")
    elif isinstance(given, str):
        given = _looked_up(given, offered)
    found = choose([given], offered, width)
    if len(found) > 1 and model.model_fields_set != {"model"}:
        raise InputError(f"'{given}' stands for several models, and takes no other keys.")
    contenders = [_configured(contender, model, folder) for contender in found]
    for contender in contenders:
        with_circuit_read(contender, width)
    return contenders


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
    known = contender.estimator.get_params(deep=False).keys() - _NOT_FROM_A_FILE
    for name in {*model.params, *(model.grid or ())} - known:
        raise InputError(
            f"{contender.name} has no parameter '{name}'. It has {', '.join(sorted(known))}."
        )
    params = {n: folder / v if is_circuit_file(v) else v for n, v in model.params.items()}
    contender = contender.with_estimator(clone(contender.estimator).set_params(**params))
    search = Grid(model.grid) if model.grid else contender.search if model.tune else Grid()
    if tuned := model.params.keys() & search.varies:
        raise InputError(f"tuning would override {', '.join(sorted(tuned))}. Add tune = false.")
    scalings = model.scalings and tuple(None if s == "none" else s for s in model.scalings)
    return replace(
        contender,
        name=model.name or contender.name,
        search=search,
        scalings=scalings or contender.scalings,
    )
