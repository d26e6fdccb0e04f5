"""The summaries of a reproduction and of a phase diagram."""

from dataclasses import dataclass, field

from qverdict.records.summary import Row, Summary


@dataclass(frozen=True, kw_only=True)
class ReproductionSummary(Summary):
    kind: str = "reproduction"
    paper: str
    cells: list[Row]
    """Rows with table, row, published and reproduced, and further columns that vary by paper."""
    skipped: list[str]
    fair_verdicts: list[Row] = field(default_factory=list)
    fits: list[Row] = field(default_factory=list)
    forecast_verdicts: list[Row] = field(default_factory=list)
    forecast_errors: list[Row] = field(default_factory=list)
    methods: str
    exhibits: str
    """The key of the report's sections."""


@dataclass(frozen=True, kw_only=True)
class PhaseDiagramSummary(Summary):
    kind: str = "phase diagram"
    energies: list[float]
    disorders: list[float]
    sizes: list[int]
    realisations: int
    leads: str
    seed: int
    closed: str
    slopes: list[Row]
    """Rows with disorder, energy, slope, error and phase."""
