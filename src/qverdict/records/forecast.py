"""The summary of a forecast."""

from dataclasses import dataclass, field

from qverdict.records.summary import JudgedSummary, Row


@dataclass(frozen=True, kw_only=True)
class ForecasterScore:
    name: str
    family: str
    score: float | None
    """MASE."""
    by_step: list[float | None]
    by_origin: list[float | None]
    seconds: float
    one_class: bool = False
    failure: str | None


@dataclass(frozen=True)
class StoredSeries:
    dates: list[str]
    values: list[float | None]


@dataclass(frozen=True, kw_only=True)
class ForecastSummary(JudgedSummary):
    kind: str = "forecast"
    where: dict[str, str] = field(default_factory=dict)
    """The values that chose the series' rows, by column."""
    covariates: list[str] = field(default_factory=list)
    horizon: int
    origins: int
    origin_dates: list[str]
    models: list[ForecasterScore]
    best: str | None
    level: float
    forecast: list[Row]
    """date, forecast, low and high, and then a column for each model."""
    series: str
    """The key of the `StoredSeries`."""
