"""A model as it enters a comparison."""

from dataclasses import dataclass, field

from sklearn.base import BaseEstimator

from qverdict.errors import check_choice
from qverdict.models.search import Grid, Search
from qverdict.preprocessing.scaling import SCALINGS

FAMILIES = ("quantum", "quantum-inspired", "control", "classical")


@dataclass(frozen=True)
class Contender:
    """An estimator, the side it is on, and the settings that are tried for it.

    Parameters
    ----------
    name : str
    estimator : scikit-learn estimator
    family : {"quantum", "quantum-inspired", "control", "classical"}, default "classical"
        The first two make up the quantum side. A control is on neither side.
    search : Search, optional
        For example ``Grid({"C": [1, 10]})``. By default the estimator is taken as it is.
    scalings : tuple of {"standard", "log", None}, or None
        The scalings to try on the filled and encoded table. None instead of a tuple passes the
        DataFrame itself, with its gaps and text, to an estimator that does its own preparation.
    quadratic : bool, default False
        Its cost grows with the square of the rows, so on a large table it trains on a sample.
    centred : bool, default False
        A regressor that is to see its target standardised.
    caveat : str, optional
        Said beside the verdict whenever this model speaks for its side.
    aside : bool, default False
        Shown in the table, with no part in the verdict.
    """

    name: str
    estimator: BaseEstimator
    family: str = "classical"
    search: Search = field(default_factory=Grid)
    scalings: tuple[str | None, ...] | None = SCALINGS
    quadratic: bool = False
    centred: bool = False
    caveat: str = ""
    aside: bool = False

    def __post_init__(self) -> None:
        check_choice("family", self.family, FAMILIES)
