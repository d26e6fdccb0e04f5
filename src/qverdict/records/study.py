"""The summary of a study."""

from dataclasses import dataclass, field

from qverdict.records.splits import SplitDescription
from qverdict.records.summary import Summary, Verdict
from qverdict.stats.intervals import Interval


@dataclass(frozen=True)
class Factors:
    data: str
    preprocessing: str
    backend: str
    seed: int


@dataclass(frozen=True)
class CellScore:
    name: str
    family: str
    score: float | None
    low: float | None
    high: float | None
    one_class: bool
    circuits: int
    shots: int


@dataclass(frozen=True, kw_only=True)
class Cell(Factors):
    """One comparison."""

    metric: str
    margin: float
    split: SplitDescription
    verdict: Verdict
    difference: Interval | None
    uncorrected_verdict: Verdict
    models: list[CellScore]
    notes: list[str]
    trials: dict[str, list[str]]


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
    timeout: float
    seeds: list[int]
    confidence: float
    cells: list[Cell]
    learning_curve: list[LearningPoint]
    volatility: list[Volatility]
    drift: list[DriftScore]
    drift_verdicts: list[DriftVerdict] = field(default_factory=list)
    timing: list[Timing]
    growth: list[GrowthLaw]
    data_hashes: dict[str, str]
