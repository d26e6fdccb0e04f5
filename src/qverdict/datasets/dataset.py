"""A labelled table, ready for a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from qverdict.datasets.form import Form
from qverdict.storable import storable


@storable("notation")
@dataclass(frozen=True)
class Notation:
    """How a table was written. A saved model keeps this, and reads new rows in the same way.

    Attributes
    ----------
    missing : tuple of str
        The further words that mean a missing cell.
    units : dict
        For each numeric column: "date", "boolean", "%", a currency sign, or "" for plain numbers.
    decimal, day_first : dict
        The decimal mark, or the order of day and month, of each column for which it is known.
    """

    missing: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    decimal: Mapping[str, str] = field(default_factory=dict)
    day_first: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    """Features and labels, with an account of how they were obtained.

    Attributes
    ----------
    name : str
        The built-in name, or the file's name.
    X : DataFrame of shape (n_rows, n_features)
        Number columns are float64 and the rest hold text. A missing cell is NaN.
    y : Series of shape (n_rows,)
        The labels, named after their column. No label is missing.
    groups : Series of shape (n_rows,), optional
        Rows of one group must stay on one side of every split.
    notes : tuple of str
        What was read, changed and dropped, a sentence each.
    time : Series of shape (n_rows,), optional
        Each row's time. If given, models are tested on later rows than they were trained on.
    test_fold : Series of shape (n_rows,), optional
        The fold in which each row is tested, or -1 if it is only for training. Its name says
        where the folds come from.
    identifiers : DataFrame, optional
        The identifier columns, features or not. A comparison looks in them for groups.
    dates : DataFrame, optional
        The date columns, features or not. A comparison looks in them for dependence in time.
    kept : tuple of str
        Columns that are to stay features whatever they look like.
    files : tuple of Path
        The files that were read. No run overwrites them.
    written_as : dict
        For each numeric column that was not written as plain numbers, its original form:
        "percent", "boolean" or "date".
    notation : Notation
        How the file was written, so that new rows can be read in the same way.
    unordered : bool
        True if the user said that the rows have no order in time. A comparison then does not look
        for one in the values either.
    ungrouped : bool
        The same, for groups.
    form : Form, optional
        For images, series or quantum states: their kind and shape. Each row of `X` then holds one
        sample, flattened, and `samples` has them in their own shape.
    unused : tuple of str
        The file's columns that are neither features nor the target.
    n_unlabelled : int
        The number of rows that were dropped for having no label.

    Examples
    --------
    >>> from qverdict.datasets import Dataset, load_builtin
    >>> data = load_builtin("iris")
    >>> data.X.shape, data.y.name
    ((150, 4), 'species')
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None = None
    notes: tuple[str, ...] = ()
    time: pd.Series | None = None
    test_fold: pd.Series | None = None
    identifiers: pd.DataFrame | None = None
    dates: pd.DataFrame | None = None
    kept: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    written_as: Mapping[str, str] = field(default_factory=dict)
    notation: Notation = field(default_factory=Notation)
    unordered: bool = False
    ungrouped: bool = False
    form: Form | None = None
    unused: tuple[str, ...] = ()
    n_unlabelled: int = 0

    @property
    def samples(self) -> Any:
        """The images, series or states as one array; or for a table, `X`."""
        return self.form.transform(self.X) if self.form else self.X
