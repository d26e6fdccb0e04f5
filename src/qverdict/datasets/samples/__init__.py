"""Tell which kind of data some samples are, and check them as that kind.

Each kind has a module with two functions. ``recognises(X)`` returns True if the shape or type of
`X` settles that it is of this kind. ``checked(X, like)`` returns `X` as one array with a sample in
each row, or raises `InputError`; `like` is the form of the training samples, if `X` is new.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.dataset import Dataset
from qverdict.datasets.form import Form, flat_rows
from qverdict.datasets.samples import images, series, states
from qverdict.errors import InputError, check_choice, option
from qverdict.phrases import listed

_MODULES: dict[str, Any] = {"states": states, "images": images, "series": series}
KINDS = ("table", "images", "series", "states")


def kind_of(X: Any, asked: str | None) -> str:
    """Return the kind that was asked for, or else the one that `X` must be."""
    if asked is not None:
        check_choice(option("kind"), word := str(asked).strip().lower(), KINDS)
        return word
    if found := next((kind for kind, module in _MODULES.items() if module.recognises(X)), None):
        return found
    is_list = isinstance(X, Sequence) and len(X) > 0
    if len(shape := np.shape(X[0]) if is_list else getattr(X, "shape", ())[1:]) > 1:
        raise InputError(
            f"Each sample is an array of {size_of(shape)}, which may be an image or a series with "
            f"several channels. Say which, with {option('kind', 'images')} or "
            f"{option('kind', 'series')}."
        )
    return "table"


def as_rows(X: Any, kind: str, like: Form | None = None) -> tuple[pd.DataFrame, Form]:
    """Check the samples `X`, and return them as flat rows with their form."""
    samples = _MODULES[kind].checked(X, like)
    if like is not None:
        if samples.shape[1:] != tuple(like.shape):
            raise InputError(
                f"The training {kind} have the size {size_of(like.shape)}, and these have "
                f"{size_of(samples.shape[1:])}. Give {kind} of the same size."
            )
        samples = samples.astype(complex) if like.is_complex else samples
    form = Form.of(kind, samples)
    rows = pd.DataFrame(flat_rows(samples), columns=form.columns)
    if isinstance(X, pd.DataFrame | pd.Series):
        rows.index = X.index
    return rows, form


def as_kind(data: Dataset, kind: str, stored: Form | None = None) -> Dataset:
    """Return a data set whose rows are samples of `kind`. `stored` is their form in the file."""
    if text := [name for name, dtype in data.X.dtypes.items() if dtype.kind != "f"]:
        raise InputError(
            f"Each row must hold only the numbers of one of the {kind}, and these columns hold "
            f"text: {listed(text)}. Leave them out."
        )
    rows, form = as_rows(stored.transform(data.X) if stored else data.X.to_numpy(), kind)
    names = data.X.columns if rows.shape == data.X.shape else rows.columns
    return replace(data, X=rows.set_axis(names, axis=1).set_axis(data.X.index), form=form)


def size_of(shape: Sequence[int]) -> str:
    return " x ".join(f"{length:,}" for length in shape)
