"""A model as it enters a comparison."""

from dataclasses import dataclass, replace
from typing import Literal

from sklearn.base import BaseEstimator

from qverdict.errors import InputError, check_choice
from qverdict.models.capabilities import Capabilities
from qverdict.models.foreign import capabilities
from qverdict.models.foreign.qiskit_ml import adopted
from qverdict.models.search import Grid, Search

FAMILIES = ("quantum", "quantum-inspired", "control", "classical")

_TRANSLATED = "Its kernel ran on qverdict's engine, and was tuned as qsvm's is."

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
        Why a win of its own would be no quantum win. It then decides the verdict only if no other
        quantum model takes part.
    aside : bool, default False
        Shown in the table, with no part in the verdict.
    remark : str, optional
        Said of it in the notes.
    backend_settings : tuple of str, optional
        The parameters that take the comparison's back end.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from qverdict import Contender, Grid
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
    remark: str
    backend_settings: tuple[str, ...]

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
        *,
        remark: str = "",
        backend_settings: tuple[str, ...] = (),
    ) -> None:
        own = adopted(estimator)
        translated = own is not estimator and isinstance(own, Capabilities)
        # A search of the user's names the parameters of the user's own class.
        if not (translated and search):
            estimator, remark = own, _TRANSLATED if translated else remark
        if isinstance(estimator, type) or not all(
            hasattr(estimator, m) for m in ("fit", "predict", "get_params")
        ):
            raise InputError(f"{estimator!r} is neither a model's name nor an estimator instance.")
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
            remark=remark,
            backend_settings=backend_settings,
        )
        check_choice("family", self.family, FAMILIES)

    def with_estimator(self, estimator: BaseEstimator) -> "Contender":
        """A search or scalings that followed from the old estimator follow from the new."""
        old, new = capabilities(self.estimator), capabilities(estimator)
        derived = self.search == (old.search() or Grid())
        return replace(
            self,
            estimator=estimator,
            search=new.search() or Grid() if derived else self.search,
            scalings=new.scalings() if self.scalings == old.scalings() else self.scalings,
        )
