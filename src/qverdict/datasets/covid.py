"""Covid-19 counts: US counties to classify, and countries to forecast."""

from datetime import date as Date
from functools import lru_cache
from pathlib import Path

import pandas as pd

from qverdict.datasets.downloads import COUNTRIES, COUNTY_CASES, COUNTY_PLACES
from qverdict.errors import InputError, check_positive

_MANHATTAN, _BOROUGHS = 36061, [36005, 36047, 36061, 36081, 36085]
_KANSAS_CITY = 29000
_KANSAS_CITY_POPULATION = 495_327


def county_table(
    date: str | Date = "2020-05-08", threshold: float = 5.0, whole_new_york: bool = True
) -> pd.DataFrame:
    """Return a row for each county that reported on `date` and the three days before, by FIPS.

    A county is safe if its cases grew by at most `threshold` a day over those days. The Times
    reports New York City as one; without `whole_new_york` it has only Manhattan's population, as
    in McRae and Hilke's study.
    """
    check_positive("threshold", threshold, or_zero=True)
    cases = _cases(COUNTY_CASES.path())
    try:
        days = pd.date_range(end=Date.fromisoformat(str(date)), periods=4).strftime("%Y-%m-%d")
    except ValueError as error:
        raise InputError(f"Write the date as 2020-05-08, not {date!r}.") from error
    if not days.isin(cases.columns).all():
        raise InputError(
            f"The county series covers {cases.columns[3]} to {cases.columns[-1]}, not {date}."
        )
    cases = cases[days].dropna()
    known = COUNTY_PLACES.table()
    kansas_city = (known["Admin2"] == "Kansas City") & (known["Province_State"] == "Missouri")
    known.loc[kansas_city, ["FIPS", "Population"]] = _KANSAS_CITY, _KANSAS_CITY_POPULATION
    places = known.dropna(subset=["FIPS", "Population"]).drop_duplicates("FIPS").set_index("FIPS")
    if whole_new_york:
        places.loc[_MANHATTAN, "Population"] = places.loc[_BOROUGHS, "Population"].sum()
    growth = (cases[days[-1]] - cases[days[0]]) / 3
    table = pd.DataFrame(
        {
            "population": places["Population"],
            "cases": cases[days[-1]],
            "status": (growth <= threshold).map({True: "safe", False: "unsafe"}),
            "longitude": places["Long_"],
            "latitude": places["Lat"],
        }
    )
    return table.dropna(subset=["population", "cases"]).sort_index().rename_axis("fips")


def counties(
    date: str | Date = "2020-05-08", threshold: float = 5.0, whole_new_york: bool = True
) -> tuple[pd.DataFrame, pd.Series]:
    table = county_table(date, threshold, whole_new_york).reset_index(drop=True)
    return table[["population", "cases"]], table["status"]


def country(name: str) -> pd.DataFrame:
    """Return one country's daily table: Date, and cumulative Confirmed, Recovered and Deaths."""
    table = COUNTRIES.table()
    return table[table["Country"] == name].drop(columns="Country").reset_index(drop=True)


@lru_cache(maxsize=1)
def _cases(path: Path) -> pd.DataFrame:
    """Return cumulative cases, a row per county and a column per day. `path` is the cache key."""
    rows = COUNTY_CASES.table()
    for city, code in (("New York City", _MANHATTAN), ("Kansas City", _KANSAS_CITY)):
        rows.loc[rows["county"] == city, "fips"] = code
    return rows.pivot_table("cases", index="fips", columns="date", aggfunc="sum")
