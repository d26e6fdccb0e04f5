"""The data sets that can be named in place of a file."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

import pandas as pd
import sklearn

from qverdict.datasets import families
from qverdict.datasets.bb84 import bb84
from qverdict.datasets.covid import counties, country
from qverdict.datasets.dataset import Dataset
from qverdict.datasets.digits import digits
from qverdict.datasets.engineered import engineered
from qverdict.datasets.grids import PATTERNS, grid
from qverdict.datasets.samples import as_rows
from qverdict.datasets.spin_chains import cluster_chain, ising_chain
from qverdict.errors import InputError, check_choice


@dataclass(frozen=True)
class BuiltIn:
    description: str
    make: Callable[..., tuple[Any, pd.Series]]
    """A function that returns (X, y). Its keyword arguments are the data set's options."""
    dated: bool = False
    """True for a time series to forecast, and False for a table to compare models on."""
    kind: str = "table"
    """For any other kind, X is an array of samples."""

    @property
    def options(self) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(self.make).parameters.items()}


def anderson_slopes() -> pd.DataFrame:
    """Return McRae and Hilke's grid, as ``qverdict anderson --leads disordered`` computes it."""
    with files(__package__).joinpath("anderson.csv").open("rb") as file:
        return pd.read_csv(file)


def _anderson() -> tuple[pd.DataFrame, pd.Series]:
    labelled = anderson_slopes().dropna(subset="phase").reset_index(drop=True)
    return labelled[["disorder", "energy"]].astype(float), labelled["phase"]


def _from_scikit_learn(name: str, target: str) -> tuple[pd.DataFrame, pd.Series]:
    bunch = getattr(sklearn.datasets, f"load_{name}")(as_frame=True)
    return bunch.data, pd.Series(bunch.target_names[bunch.target], name=target)


def _diabetes() -> tuple[pd.DataFrame, pd.Series]:
    X, y = sklearn.datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return X, y.rename("progression")


def _country(name: str) -> tuple[pd.DataFrame, pd.Series]:
    table = country(name)
    return table.drop(columns="Confirmed"), table["Confirmed"]


BUILT_IN = {
    "breast-cancer": BuiltIn(
        "Cell nuclei of breast masses, benign or malignant (Wolberg, Street and Mangasarian; UCI)",
        partial(_from_scikit_learn, "breast_cancer", "diagnosis"),
    ),
    "wine": BuiltIn(
        "Chemical analyses of wines from three cultivars (Forina and others; UCI)",
        partial(_from_scikit_learn, "wine", "cultivar"),
    ),
    "iris": BuiltIn(
        "Flower measurements of three species of iris (Anderson and Fisher)",
        partial(_from_scikit_learn, "iris", "species"),
    ),
    "diabetes": BuiltIn(
        "A regression: progress of diabetes in a year (Efron and others)", _diabetes
    ),
    "engineered": BuiltIn(
        "Synthetic: labelled by the ZZ feature map itself, so that the quantum side should win",
        engineered,
    ),
    **{
        f"grid-{pattern}": BuiltIn(
            f"Synthetic: the {pattern} pattern on a 20 x 20 grid (McRae and Hilke)",
            partial(grid, pattern) if pattern == "random" else partial(grid, pattern, 0),
        )
        for pattern in PATTERNS
    },
    **{
        name: BuiltIn(f"Synthetic: {words} (after Bowles, Ahmed and Schuld)", make)
        for name, words, make in (
            ("linearly-separable", "the sign of the features' sum", families.linearly_separable),
            ("hidden-manifold", "a few hidden factors, mixed", families.hidden_manifold),
            ("two-curves", "a random curve and its shifted copy", families.two_curves),
            ("hyperplanes", "the parity of random hyperplanes", families.hyperplanes),
        )
    },
    "anderson": BuiltIn("Simulated: conductor or insulator, by disorder and energy", _anderson),
    "ising-chain": BuiltIn(
        "Quantum states: ground states of the transverse-field Ising chain, in two phases",
        ising_chain,
        kind="states",
    ),
    "cluster-chain": BuiltIn(
        "Quantum states: ground states of the cluster-Ising ring, in three phases",
        cluster_chain,
        kind="states",
    ),
    "bb84": BuiltIn("Simulated: key exchanges with and without an eavesdropper (Peterson)", bb84),
    "mnist-6-9": BuiltIn(
        "Downloaded: sixes and nines as two ratios of ink (MNIST; LeCun, Cortes and Burges)", digits
    ),
    "covid-counties": BuiltIn(
        "Downloaded: US counties, safe or not, by population and cases (The New York Times, for "
        "non-commercial use; JHU CSSE)",
        counties,
    ),
    **{
        f"covid-{name.lower()}": BuiltIn(
            f"Downloaded: daily cumulative counts for {name}, to forecast (JHU CSSE)",
            partial(_country, code),
            dated=True,
        )
        for name, code in (("India", "India"), ("USA", "US"))
    },
}


def load_builtin(name: str, **options: Any) -> Dataset:
    """Load the built-in data set `name`. ``qverdict data`` lists the names and their options.

    Parameters
    ----------
    name : str
        The data set's name, such as "iris".
    **options
        The data set's own options, such as `rows` and `seed`.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from qverdict.datasets import load_builtin
    >>> load_builtin("two-curves", features=4, rows=100).X.shape
    (100, 4)
    """
    check_choice("The data set", name, BUILT_IN)
    entry = BUILT_IN[name]
    if unknown := [option for option in options if option not in entry.options]:
        known = ", ".join(entry.options) or "none"
        raise InputError(f"'{name}' has no option '{unknown[0]}'. Its options: {known}.")
    X, y = entry.make(**options)
    X, form = (X, None) if entry.kind == "table" else as_rows(X, entry.kind)
    # A synthetic target is meant to follow from the columns.
    return Dataset(name, X, y, notes=(f"{entry.description}.",), kept=tuple(X), form=form)
