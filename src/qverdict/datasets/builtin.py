"""The data sets that can be named in place of a file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
from sklearn import datasets

from qverdict.datasets.dataset import Dataset
from qverdict.datasets.engineered import engineered
from qverdict.errors import check_choice


@dataclass(frozen=True)
class BuiltIn:
    description: str
    make: Callable[[], tuple[pd.DataFrame, pd.Series]]


def _bundled(loader: Callable, target: str) -> tuple[pd.DataFrame, pd.Series]:
    bunch = loader(as_frame=True)
    return bunch.data, pd.Series(bunch.target_names[bunch.target], name=target)


BUILT_IN = {
    "breast-cancer": BuiltIn(
        "Cell nuclei of breast masses, benign or malignant (Wolberg, Street and Mangasarian; UCI)",
        partial(_bundled, datasets.load_breast_cancer, "diagnosis"),
    ),
    "wine": BuiltIn(
        "Chemical analyses of wines from three cultivars (Forina and others; UCI)",
        partial(_bundled, datasets.load_wine, "cultivar"),
    ),
    "iris": BuiltIn(
        "Flower measurements of three species of iris (Anderson and Fisher)",
        partial(_bundled, datasets.load_iris, "species"),
    ),
    "engineered": BuiltIn(
        "Synthetic: labelled by the ZZ feature map itself, so that the quantum side should win",
        engineered,
    ),
}


def load_builtin(name: str) -> Dataset:
    """The built-in data set called `name`."""
    check_choice("The data set", name, BUILT_IN)
    X, y = BUILT_IN[name].make()
    return Dataset(name, X, y, notes=(f"{BUILT_IN[name].description}.",))
