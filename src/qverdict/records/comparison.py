"""The summary of a comparison, and what it stores after the verdict."""

from dataclasses import dataclass, field
from typing import Any

from qverdict.records.check import Check
from qverdict.records.cost import Cost
from qverdict.records.findings import (
    ComparisonFindings,
    ModelVerdict,
    PositiveControl,
    SameSize,
    SizeVerdict,
)
from qverdict.records.splits import SplitDescription
from qverdict.records.summary import JudgedSummary
from qverdict.records.trial import Candidate
from qverdict.stats.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class ModelScore(ModelVerdict):
    name: str
    family: str
    score: float | None
    """The score in the metric's own units, or None if the model failed."""
    low: float | None
    high: float | None
    metrics: dict[str, float | None] = field(default_factory=dict)
    """For two classes: roc_auc, average_precision, mcc, sensitivity and specificity."""
    seconds: float
    one_class: bool
    failure: str | None
    aside: bool
    backend: str | None
    cost: Cost
    fold_scores: list[float | None]
    confusion: list[list[int]] | None
    gradient_variance: float | None = None
    """The variance of a variational circuit's gradient at random weights."""
    n_parameters: int | None = None
    """The median over the splits of the number of trained values, if that is known."""
    variant_of: str | None = None
    """If this row is a model on a further back end, the name of the original."""
    is_baseline: bool = False
    """Whether the model only guesses, without reading the features."""
    shots_per_circuit: int | None = None
    """The shots of the `Shots` back end, if the model ran on it."""


@dataclass(frozen=True, kw_only=True)
class ModelDiagnosis:
    """Measures of a quantum kernel on a sample of rows, and scores from the comparison's splits.

    Results without `metric` took their scores from folds of that sample instead.
    """

    model: str
    sentences: list[str]
    n_rows: int
    bandwidth: float | None = None
    concentration: str | None
    locality: float
    alignment: float
    rbf_alignment: float
    effective_rank: float
    geometric_difference: float
    ridge: float = 0.01
    rbf_similarity: float
    shots: int
    metric: str | None = None
    score: float
    rbf_score: float
    retuned_score: float | None
    """The score of the same feature map with a tuned scaling and bandwidth."""
    unentangled_score: float | None
    """The score of the model's control, if it has one that ran on every split."""
    rbf_lead: Interval | None = None
    retuned_lead: Interval | None = None
    """The leads of those two over the model."""


@dataclass(frozen=True)
class GramMaps:
    """Small copies of the matrices behind a diagnosis."""

    gram: list[list[float]]
    rbf_gram: list[list[float]]


@dataclass(frozen=True)
class Boundary:
    """For two number columns: the prediction on a grid, and some of the rows."""

    columns: list[str]
    logs: list[bool]
    axes: list[list[float]]
    values: list[list[float]]
    points: list[list[float]]
    targets: list[float]


@dataclass(frozen=True)
class DrawnGate:
    name: str
    qubits: list[int]
    n_controls: int
    """So many of the first `qubits` control the gate."""
    angles: str


@dataclass(frozen=True)
class Drawing:
    caption: str
    text: str
    """A listing, for a circuit that has no `gates` on qubits."""
    n_qubits: int = 0
    gates: list[DrawnGate] = field(default_factory=list)


@dataclass(frozen=True)
class FinalMember:
    """A member of a saved ensemble."""

    model: str
    chosen: Candidate
    circuit: Drawing | None


@dataclass(frozen=True)
class DeviceTime:
    """An estimate for a saved model: to fit it once, and to predict one row."""

    device: str
    shots: int
    repetition_delay: float
    fit: Cost
    predict: Cost
    model: str | None = None
    job_seconds: float | None = None


@dataclass(frozen=True)
class FinalModel:
    """A side's best model, fitted once more to be saved."""

    model: str
    chosen: Candidate
    notes: list[str]
    circuit: Drawing | None
    boundary: Boundary | None
    files: dict[str, Any]
    """Each file's content, by name. The store replaces the content by its hash."""
    trusted: list[str] = field(default_factory=list)
    """The user's own types, which `load` must be told to trust."""
    data_hash: str | None = None
    device_time: DeviceTime | None = None
    members: list[FinalMember] = field(default_factory=list)


@dataclass(frozen=True)
class WrongImage:
    """A held-out image that a side got wrong, with a small copy of it."""

    row: int
    """The image's position in the data, from 0."""
    truth: float
    prediction: float
    """Each of the two is a position in `classes`, or a value in a regression."""
    shape: list[int]
    pixels: str
    """The copy's 8-bit values in Base64. Its `shape` is height, width and colours."""


@dataclass(frozen=True, kw_only=True)
class ComparisonSummary(JudgedSummary):
    kind: str = "comparison"
    sides: dict[str, Interval] = field(default_factory=dict)
    """The score of each side's selected models."""
    over_control: Interval | None
    over_surrogate: Interval | None = None
    """After a quantum win: the lead over a classical imitation of the winner."""
    by_size: list[SizeVerdict] = field(default_factory=list)
    positive_control: PositiveControl | None = None
    same_size: list[SameSize] = field(default_factory=list)
    rows_needed: int | None = None
    """The upper end of `rows_needed_range`."""
    rows_needed_range: list[int] | None = None
    """The rows that would probably settle an inconclusive verdict, at best and at worst."""
    data_kind: str = "table"
    """What one row is: "table", "images", "series" or "states"."""
    sample_shape: list[int] = field(default_factory=list)
    """The shape of one image, series or state. An image's colours come last."""
    wrong_images: dict[str, list[WrongImage]] = field(default_factory=dict)
    """For each side, a few of the images that it got wrong."""
    task: str
    classes: list[Any]
    positive: Any = None
    split: SplitDescription
    folds: int
    repeats: int
    grouped: bool
    components: int | None
    train_rows: int | None
    near_boundary: float | None
    preprocess: list[str] = field(default_factory=list)
    """The steps that every model's rows went through, as Python prints them."""
    models: list[ModelScore]
    findings: ComparisonFindings | None = None
    """The facts behind the sentences. Folders from earlier releases have none."""
    checks: list[Check] = field(default_factory=list)
    departures: list[str] = field(default_factory=list)
    """Where a model saw other rows or columns than the table's, for the methods paragraph."""
    device_time: DeviceTime | None = None
    """The device time of the saved quantum model."""
    diagnostics: ModelDiagnosis | None = None
    saved: dict[str, str] = field(default_factory=dict)
    """The file of each side's best single model, of an ensemble that the side mostly sent, and of
    the winner of each encoding search. The last two are under their own names."""
    finals: dict[str, str] = field(default_factory=dict)
    """The keys of each side's `FinalModel`, and of the "diagnosis"."""
