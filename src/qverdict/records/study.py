"""The summary of a study."""

from dataclasses import dataclass, field

from qverdict.records.account import DataAccount, OwnCircuit
from qverdict.records.findings import (
    Judgement,
    Match,
    ModelVerdict,
    OwnModel,
    PositiveControl,
    Remark,
    SameSize,
    SizeVerdict,
    Verdict,
)
from qverdict.records.leakage import Safeguard
from qverdict.records.splits import SplitDescription
from qverdict.records.summary import Summary
from qverdict.stats.intervals import CONFIDENCE, Interval


@dataclass(frozen=True)
class Factors:
    data: str
    preprocessing: str
    backend: str
    seed: int


@dataclass(frozen=True)
class CellScore(ModelVerdict):
    name: str
    family: str
    score: float | None
    low: float | None
    high: float | None
    one_class: bool
    circuits: int
    shots: int
    qpu_seconds: float | None = None
    failure: str | None = None
    n_parameters: int | None = None
    backend: str | None = None
    """Where the model's circuits ran. A model may have a back end of its own."""


@dataclass(frozen=True, kw_only=True)
class Cell(Factors):
    """One comparison of the study: one data set, preprocessing, back end and seed."""

    metric: str
    margin: float
    split: SplitDescription
    verdict: Verdict
    difference: Interval | None
    uncorrected_verdict: Verdict
    models: list[CellScore]
    notes: list[str]
    trials: dict[str, list[str]]
    departures: list[str] = field(default_factory=list)
    matches: dict[str, Match] = field(default_factory=dict)
    """After a quantum win: how its "surrogate" and its "control" fare, where they ran."""
    by_size: list[SizeVerdict] = field(default_factory=list)
    positive_control: PositiveControl | None = None
    same_size: list[SameSize] = field(default_factory=list)
    sides: dict[str, Interval] = field(default_factory=dict)
    """The score of each side's selected models."""
    circuits: list[OwnCircuit] = field(default_factory=list)
    """The circuits that the user brought."""
    n_rows: int | None = None
    n_features: int | None = None
    account: DataAccount = field(default_factory=DataAccount)
    safeguards: list[Safeguard] = field(default_factory=list)
    """What was done against leakage."""
    picked: dict[str, list[str]] = field(default_factory=dict)
    """Each side's models that have a result, if the line-up was picked by hand."""


@dataclass(frozen=True)
class OverallModel(ModelVerdict):
    """One quantum model against the classical side, on the typical data set."""

    name: str


@dataclass(frozen=True, kw_only=True)
class Overall:
    """The verdict on the typical data set, under one preprocessing and back end."""

    preprocessing: str
    backend: str
    verdict: Verdict
    sentence: str
    data_sets: int
    quantum_ahead: int
    classical_ahead: int
    difference: Interval | None
    """The typical quantum lead, or None if there are too few data sets."""
    p_value: float | None
    margin: float
    confidence: float = CONFIDENCE
    relative: bool = False
    """Whether the lead is a share of the classical side's error, as it is for MAE and RMSE."""
    beaten: list[str] = field(default_factory=list)
    """The models of the side that is behind, if a line-up was picked by hand."""
    members: dict[str, list[str]] = field(default_factory=dict)
    """Each side's models, if a line-up was picked by hand."""
    at_chance: list[str] = field(default_factory=list)
    """The sides that beat guessing on no more than half of the data sets."""
    models: list[OverallModel] = field(default_factory=list)
    own: list[OwnModel] = field(default_factory=list)
    exceptions: dict[str, list[str]] = field(default_factory=dict)
    """For each decisive verdict other than this one, the tables that have it."""

    @property
    def judgement(self) -> Judgement:
        return Judgement(self.verdict, self.difference, self.confidence, self.at_chance)


@dataclass(frozen=True)
class ModelRank:
    name: str
    family: str
    mean_rank: float


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """The mean ranks of the models that finished on every data set of one task."""

    preprocessing: str
    backend: str
    task: str
    data_sets: int
    models: list[ModelRank]
    p_value: float
    critical_difference: float


@dataclass(frozen=True)
class LearningPoint:
    data: str
    rows: int
    model: str
    score: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Volatility:
    data: str
    splits: int
    lowest: float
    highest: float
    deviation: float
    quantum_ahead: int
    classical_ahead: int
    leads: list[float]


@dataclass(frozen=True)
class DriftScore:
    test: str
    model: str
    score: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class DriftVerdict:
    test: str
    verdict: Verdict
    difference: Interval


@dataclass(frozen=True)
class Timing:
    model: str
    varied: str
    rows: int
    qubits: int
    seconds: float


@dataclass(frozen=True)
class GrowthLaw:
    model: str
    varied: str
    law: str
    value: float
    sentence: str


@dataclass(frozen=True, kw_only=True)
class StudySummary(Summary):
    kind: str = "study"
    name: str
    metric: str | None
    folds: int
    repeats: int | None
    margin: float
    timeout: float | None
    seeds: list[int]
    confidence: float
    cells: list[Cell]
    verdict: Verdict | None = None
    """The verdict of the first entry of `overall`."""
    overall: list[Overall] = field(default_factory=list)
    rankings: list[Ranking] = field(default_factory=list)
    learning_curve: list[LearningPoint]
    volatility: list[Volatility]
    drift: list[DriftScore]
    drift_verdicts: list[DriftVerdict] = field(default_factory=list)
    drift_metric: str | None = None
    drift_backend: str | None = None
    """The back end of the drift's quantum models, if there were any."""
    timing: list[Timing]
    growth: list[GrowthLaw]
    data_hashes: dict[str, str]
    remarks: list[Remark] = field(default_factory=list)
    own: list[str] = field(default_factory=list)
    """The quantum models that the user brought."""
    shared_rows: list[list[str]] = field(default_factory=list)
    """The groups of tables that share their rows. Each group counts as one data set."""

    @property
    def metrics(self) -> list[str]:
        """The names of the metrics that the comparisons and the drift were scored by."""
        names = [*(cell.metric for cell in self.cells), self.drift_metric]
        return [name for name in dict.fromkeys(names) if name]
