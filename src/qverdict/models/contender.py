"""A model as it enters a comparison."""

from dataclasses import dataclass
from typing import Literal

from sklearn.base import BaseEstimator

from qverdict.errors import check_choice
from qverdict.models.foreign import capabilities
from qverdict.models.search import Grid, Search

FAMILIES = ("quantum", "quantum-inspired", "control", "classical")

Scalings = tuple[str | None, ...] | None


@dataclass(frozen=True, init=False)
class Contender:
    """An estimator with a name. Whatever else is not given follows from the estimator.

    Parameters
    ----------
    name : str
    estimator : scikit-learn estimator
    family : {"quantum", "quantum-inspired", "control", "classical"}, optional
        The first two make up the quantum side. A control is on neither side.
    search : Search, optional
        For example ``Grid({"C": [1, 10]})``. With ``Grid()`` the estimator is taken as it is.
    scalings : tuple of {"standard", "log", None}, None or "auto", default "auto"
        The scalings to try on the filled and encoded table. None instead of a tuple passes the
        DataFrame itself, with its gaps and text, to an estimator that does its own preparation.
    quadratic : bool, optional
        Its cost grows with the square of the rows, so on a large table it trains on a sample.
    centred : bool, optional
        A regressor that is to see its target standardised.
    caveat : str, optional
        Said beside the verdict whenever this model is selected for its side.
    aside : bool, default False
        Shown in the table, with no part in the verdict.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from qverdict import Grid
    >>> Contender("near", KNeighborsClassifier(), search=Grid({"n_neighbors": [3, 9]})).family
    'classical'
    """

    name: str
    estimator: BaseEstimator
    family: str
    search: Search
    scalings: Scalings
    quadratic: bool
    centred: bool
    caveat: str
    aside: bool

    def __init__(
        self,
        name: str,
        estimator: BaseEstimator,
        family: str | None = None,
        search: Search | None = None,
        scalings: Scalings | Literal["auto"] = "auto",
        quadratic: bool | None = None,
        centred: bool | None = None,
        caveat: str | None = None,
        aside: bool = False,
    ) -> None:
        able = capabilities(estimator)
        vars(self).update(
            name=name,
            estimator=estimator,
            family=able.family if family is None else family,
            search=search or able.search() or Grid(),
            scalings=able.scalings() if scalings == "auto" else scalings,
            quadratic=able.quadratic if quadratic is None else quadratic,
            centred=able.centred if centred is None else centred,
            caveat=able.caveat if caveat is None else caveat,
            aside=aside,
        )
        check_choice("family", self.family, FAMILIES)
