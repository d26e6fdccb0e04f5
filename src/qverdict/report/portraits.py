"""A built-in data set at a glance."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from qverdict.datasets import BUILT_IN, Dataset
from qverdict.datasets.covid import county_table
from qverdict.report.parts import Chart, Layer, Line, Points


def portrait(data: Dataset, options: Mapping[str, Any]) -> Chart:
    """Chart a series as curves, the counties as a map, and other data by its first two columns."""
    X, y = data.X, data.y
    if BUILT_IN[data.name].dated:
        counts = X.join(y).drop(columns="Date")
        layers: list[Layer] = [
            Line(X["Date"].tolist(), column.tolist(), name) for name, column in counts.items()
        ]
        return Chart(data.name, data.name, layers, dates=True)
    if data.name == "covid-counties":
        return _county_map(BUILT_IN[data.name].options | dict(options))
    if y.dtype == float:
        layers = [Points(X.iloc[:, 0].tolist(), y.tolist())]
        return Chart(data.name, data.name, layers, X.columns[0], y.name)
    return Chart(data.name, data.name, _by_class(X, y), *X.columns[:2])


def _county_map(options: Mapping[str, Any]) -> Chart:
    table = county_table(**options)
    table = table[table["longitude"].between(-126, -66) & table["latitude"].between(24, 50)]
    title = (
        f"Counties of the contiguous US on {options['date']}. Safe: at most "
        f"{options['threshold']:g} new cases a day. Data: The New York Times, JHU CSSE"
    )
    layers = _by_class(table[["longitude", "latitude"]], table["status"], size=7)
    return Chart("counties", title, layers, "longitude", "latitude", wide=True, equal=1.25)


def _by_class(X: pd.DataFrame, y: pd.Series, size: int = 12) -> list[Layer]:
    return [
        Points(rows.iloc[:, 0].tolist(), rows.iloc[:, 1].tolist(), str(label), size=size)
        for label, rows in X.groupby(y)
    ]
