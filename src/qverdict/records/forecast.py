"""The summary of a forecast."""

from dataclasses import dataclass, field

from qverdict.records.findings import Findings, ModelVerdict
from qverdict.records.summary import JudgedSummary, Row


@dataclass(frozen=True, kw_only=True)
class ForecasterScore(ModelVerdict):
    name: str
    family: str
    score: float | None
    """The mean absolute scaled error (MASE)."""
    by_step: list[float | None]
    by_origin: list[float | None]
    seconds: float
    one_class: bool = False
    failure: str | None
    uses_features: bool = True
    """False for a forecaster that extends the series itself, such as naive."""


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
    findings: Findings | None = None
    """The facts behind the sentences. Folders from earlier releases have none."""
    best: str | None
    level: float
    forecast: list[Row]
    """Rows with date, forecast, low and high, and then a column for each model."""
    series: str
    """The key of the `StoredSeries`."""
