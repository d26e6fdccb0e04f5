"""The summary of a forecast."""

from dataclasses import dataclass, field
from typing import Literal

from qverdict.records.findings import Findings, ModelVerdict
from qverdict.records.summary import JudgedSummary, Row

Times = list[str] | list[int] | list[float]
"""Dates in ISO 8601, or the positions of a series without dates."""


@dataclass(frozen=True, kw_only=True)
class ForecasterScore(ModelVerdict):
    name: str
    family: str
    score: float | None
    """The mean absolute scaled error (MASE). Across many series, the relative MASE."""
    by_step: list[float | None]
    by_origin: list[float | None]
    seconds: float
    one_class: bool = False
    failure: str | None
    uses_features: bool = True
    """False for a forecaster that extends the series itself, such as naive."""
    reads_window: bool = False
    backend: str | None = None
    """Where the model's qubit circuits ran."""


@dataclass(frozen=True)
class Inputs:
    """What the regressors saw of a series, and how often they were tuned."""

    kind: Literal["summary", "changes", "levels"] = "summary"
    """A summary of the last changes, those changes one by one, or the last values."""
    n_steps: int | None = None
    training_rows: int = 240
    origins_per_tuning: int = 1


@dataclass(frozen=True, kw_only=True)
class SeriesResult(ModelVerdict):
    """One of many series. Its verdict here is corrected for the number of series."""

    name: str
    weight: float
    """The weight that this series has in the verdict across all the series."""
    relative_lead: float | None
    copy_of: str | None
    summary: "ForecastSummary"


@dataclass(frozen=True)
class StoredSeries:
    dates: Times
    values: list[float | None]


@dataclass(frozen=True, kw_only=True)
class ForecastSummary(JudgedSummary):
    kind: str = "forecast"
    where: dict[str, str] = field(default_factory=dict)
    """The values that chose the series' rows, by column."""
    covariates: list[str] = field(default_factory=list)
    horizon: int
    origins: int
    origin_dates: Times
    dated: bool = True
    scored_origins: int | None = None
    """The origins behind every score and lead. Earlier releases scored the models on all."""
    unscored_origins: int = 0
    """The number of first origins, which only serve to choose each side's model."""
    sides: dict[str, float] = field(default_factory=dict)
    """Each side's score. The difference is that of the classical side minus the quantum side's."""
    inputs: Inputs = Inputs()
    by_series: list[SeriesResult] = field(default_factory=list)
    """Empty unless the summary is that of many series."""
    left_out: dict[str, str] = field(default_factory=dict)
    """For each of many series that could not be backtested, the reason."""
    models: list[ForecasterScore]
    findings: Findings | None = None
    """The facts behind the sentences. Folders from earlier releases have none."""
    best: str | None
    level: float
    forecast: list[Row]
    """Rows with date or position, forecast, low and high, and then a column for each model."""
    series: str
    """The key of the `StoredSeries`. Many series each have their own."""
