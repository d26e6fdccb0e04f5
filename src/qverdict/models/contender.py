"""A model as it enters a comparison."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, ParameterGrid

from qverdict.errors import InputError, check_choice, check_count
from qverdict.estimators.inspection import tags_of
from qverdict.estimators.open_settings import parts_of
from qverdict.estimators.protocol import NativeModel, Tags
from qverdict.estimators.sides import has_unknown_code
from qverdict.metrics import Predictions
from qverdict.models.pytorch.adoption import as_estimator
from qverdict.models.qiskit_ml import adopted
from qverdict.tuning.proposals import Proposal
from qverdict.tuning.recipes import Recipe, Scalings, recipe_of
from qverdict.tuning.search import Grid, Search

FAMILIES = ("quantum", "quantum-inspired", "control", "classical")

_TRANSLATED = "Its kernel ran on qverdict's engine, and was tuned as qsvm's is."


_FROM_ESTIMATOR: Any = None
"""The default of a field that `__post_init__` fills in, so that it is never None afterwards."""


@dataclass(frozen=True, eq=False)
class Elsewhere:
    """What a `Precomputed` gave, once it has been checked against the table."""

    kind: str
    table: np.ndarray | None
    """The rows that the model gets in place of the table's: features, or else row numbers."""
    predictions: Predictions | None = None
    known: np.ndarray | None = None
    """A mask of the predictions, or of the kernel's entries, that were given."""
    in_order: bool = True
    """False if the values seem to belong to the table's rows in another order."""
    files: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Contender:
    """An estimator with a name. Whatever else is not given follows from the estimator.

    Parameters
    ----------
    name : str
        The model's name in tables and sentences.
    estimator : scikit-learn estimator or torch.nn.Module
        The model, which is never fitted itself: each trial fits a copy.
    family : str, default None
        One of "quantum", "quantum-inspired", "control" and "classical".
        The first two make up the quantum side. A control is on neither side. By default the side
        follows from the parts that the estimator holds; if it has code of your own or of an unknown
        library, a comparison watches whether that really runs a circuit.
    search : Search, optional
        For example ``Grid({"C": [1, 10]})``. With ``Grid()`` the estimator is taken as it is.
    scalings : tuple, None or "auto", default "auto"
        The scalings to try on the filled and encoded table, of "standard", "log", "unit",
        "periodic" and None. None instead of a tuple passes the DataFrame itself, with its gaps and
        text, to an estimator that does its own preparation, and leaves a `Pipeline` as it is.
    quadratic : bool, default None
        Its cost grows with the square of the rows, so on a large table it trains on a sample.
    centred : bool, optional
        A regressor that is to see its target standardised.
    caveat : str, default None
        Why a win of its own would be no quantum win. It then decides the verdict only if no other
        quantum model takes part.
    aside : bool, default False
        Shown in the table, with no part in the verdict.
    budget : int, optional
        On each split, the search starts no further setting after this many fits on inner folds.
        The likeliest settings come first. By default the search runs to its end.
    on_request : bool, default False
        A built-in model that is not in the default line-up.
    remark : str, optional
        A sentence about the model, for the notes.
    backend_settings : tuple of str, optional
        The parameters that take the comparison's back end. A comparison sets this and the rest.
    variant_of : str, optional
        For a copy of a model on a further back end, the name of that model.
    min_columns : int, default 0
        The number of inputs of a circuit that was read for the whole table.
    watched : bool, default False
        `family` is provisional, until the model has been seen to run.
    out_of_reach : str, optional
        The comparison's back end, if it is not exact and the model has no parameter for it.
    built_in : bool, default False
        The model was chosen by a built-in name, as opposed to being the user's own.
    is_ensemble : bool, default False
        The model is a side's weighted average of its other models.
    elsewhere : optional
        For a `Precomputed`, its checked values.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from qverdict import Contender, Grid
    >>> Contender("near", KNeighborsClassifier(), search=Grid({"n_neighbors": [3, 9]})).family
    'classical'
    """

    name: str
    estimator: BaseEstimator
    family: str = _FROM_ESTIMATOR
    search: Search | None = None
    scalings: Scalings | Literal["auto"] = "auto"
    quadratic: bool = _FROM_ESTIMATOR
    centred: bool | None = None
    caveat: str = _FROM_ESTIMATOR
    aside: bool = False
    _: KW_ONLY
    budget: int | None = None
    on_request: bool = False
    remark: str = ""
    backend_settings: tuple[str, ...] = ()
    variant_of: str | None = None
    min_columns: int = 0
    watched: bool = False
    out_of_reach: str | None = None
    built_in: bool = False
    is_ensemble: bool = False
    elsewhere: Elsewhere | None = None

    def __post_init__(self) -> None:
        own = adopted(as_estimator(self.estimator))
        translated = own is not self.estimator and isinstance(own, NativeModel)
        # A search of the user's names the parameters of the user's own class.
        if not (translated and self.search):
            vars(self).update(estimator=own, remark=_TRANSLATED if translated else self.remark)
        # An outlier detector may have scores and no `predict`.
        methods = (
            "fit",
            "score_samples" if hasattr(own, "score_samples") else "predict",
            "get_params",
        )
        # A stacking model has `predict` on its class, but not on an instance before it is fitted.
        holders = self.estimator, type(self.estimator)
        if isinstance(own, type) or not all(any(hasattr(h, m) for h in holders) for m in methods):
            raise InputError(f"{own!r} is neither a model's name nor an estimator instance.")
        if self.family is None:
            searched = [self.estimator, list(self.search.points) if self.search else []]
            vars(self).update(family=self._searched_family(), watched=has_unknown_code(searched))
        for name in ("quadratic", "caveat"):
            if getattr(self, name) is None:
                vars(self)[name] = getattr(self.tags, name)
        check_choice("family", self.family, FAMILIES)
        if self.search:
            self.search.check_suits(self.estimator)
        if self.budget is not None:
            check_count("budget", self.budget)

    def on_side(self, family: str | None) -> "Contender":
        """Return the model on the side that it showed, or else on its own."""
        model = replace(self, family=family or self.family, watched=False)
        if model.family != "quantum" or not model.out_of_reach:
            return model
        remark = f"It cannot run on {model.out_of_reach}, so it is excluded from the verdict."
        return replace(model, aside=True, remark=remark)

    def _searched_family(self) -> str:
        """Return the side of every setting that a grid can choose, or refuse a grid of both."""
        grids = [(self.estimator, self.search.points)] if self.search else []
        grids += [
            (part.estimator, ParameterGrid(part.param_grid))
            for part in parts_of(self.estimator).values()
            if isinstance(part, GridSearchCV)
        ]
        families = {
            tags_of(Proposal(estimator, params).model()).family
            for estimator, points in grids
            for params in points
            if any(map(_may_change_side, [*params.values(), *map(parts_of(estimator).get, params)]))
        }
        if "classical" in families and len(families) > 1:
            raise InputError(
                f"The grid of '{self.name}' has both quantum and classical models, so a win could "
                "be either side's. Give them as two models."
            )
        return min(families, default=self.tags.family)

    @property
    def is_trained(self) -> bool:
        """False for predictions from elsewhere, which have no fit and no inner score."""
        return not (self.elsewhere and self.elsewhere.predictions)

    @cached_property
    def tags(self) -> Tags:
        return tags_of(self.estimator)

    @cached_property
    def recipe(self) -> Recipe:
        """The estimator's own recipe, with whatever was given here in its place."""
        usual = recipe_of(self.estimator)
        if self.search == Grid() or not isinstance(self.scalings, str):
            usual = replace(usual, last_step=None)
        return replace(
            usual,
            search=self.search or usual.search,
            scalings=usual.scalings if isinstance(self.scalings, str) else self.scalings,
            as_given=usual.as_given and isinstance(self.scalings, str),
            centred=usual.centred if self.centred is None else self.centred,
            budget=self.budget,
        )


def _may_change_side(value: object) -> bool:
    """Return True for a parameter's value that is a model, a step or a kernel function."""
    return hasattr(value, "get_params") or callable(value)
