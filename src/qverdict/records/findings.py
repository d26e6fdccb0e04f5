"""What a run found, as typed facts. Only `qverdict.report.wording` turns them into sentences."""

from dataclasses import dataclass, field
from typing import Any, Literal

from qverdict.records.leakage import Leakage
from qverdict.stats.intervals import Interval

Verdict = Literal["quantum_better", "classical_better", "equivalent", "inconclusive"]
NoControlReason = Literal[
    "no entanglement",
    "transpiled",
    "inseparable encoding",
    "no unentangled form",
    "other library",
    "control failed",
    "control entangled",
]
RemarkKind = Literal[
    # Guesses about the target.
    "guessed regression",
    "guessed rarer class",
    "guessed second class",
    # Departures from the protocol.
    "tuning sample",
    "purged rows",
    "landmarks",
    "training sample",
    "device",
    "reduced by pca",
    "reduced by pls",
    # Remarks on classes and models.
    "unseen classes",
    "failed",
    "failed on data",
    "selected despite caveat",
    "excluded by caveat",
    "constant predictions",
    "model note",
    "not saved",
    "not diagnosed",
    "not timed",
    "own code",
]


def leader(difference: Interval | None) -> str | None:
    """Return the side that the whole interval favours, if any. Positive favours quantum."""
    if difference and difference.low > 0:
        return "quantum"
    return "classical" if difference and difference.high < 0 else None


@dataclass(frozen=True)
class Remark:
    """One fact about the data, the protocol or a model. Each kind uses the fields that it needs."""

    kind: RemarkKind
    names: list[Any] = field(default_factory=list)
    """The models, columns, classes or back ends that the remark is about."""
    count: int = 0
    total: int = 0
    """The whole of which `count` is a part."""
    text: str = ""
    """Words from elsewhere that are quoted as they are, such as an error's message."""


@dataclass(frozen=True)
class NoControl:
    """A selected quantum model that was not compared with an unentangled control, and why."""

    model: str
    reason: NoControlReason
    splits: int
    """The number of splits that selected the model."""
    failure: str | None = None


@dataclass(frozen=True)
class Entanglement:
    lead: Interval | None
    """The lead of the `tested` models over their unentangled controls."""
    tested: dict[str, int]
    """For each model in that lead, its number of splits."""
    without_control: list[NoControl]


@dataclass(frozen=True)
class Surrogate:
    """The quantum winner's lead over a classical model on its frequencies, or why there is none."""

    lead: Interval | None = None
    failure: str | None = None
    without_frequencies: dict[str, int] = field(default_factory=dict)
    """For each selected model whose frequencies are unknown, its number of splits."""


@dataclass(frozen=True)
class Noise:
    """The back end of the most selected quantum model, and how that model does on the others."""

    model: str
    backend: str | None
    leads: dict[str, Interval]
    """For each further back end, the model's lead there over itself on `backend`."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The facts behind a verdict, which comparisons and forecasts share."""

    members: dict[str, list[str]]
    """For the quantum and the classical side, the models that could be selected."""
    hand_picked: bool
    """Whether some of the default models were left out."""
    at_chance: list[str]
    """The sides that have a result and are not significantly better than chance."""
    remarks: list[Remark]

    def rivals(self, side: str) -> list[str]:
        """Return the members of the other side."""
        return self.members["classical" if side == "quantum" else "quantum"]


@dataclass(frozen=True, kw_only=True)
class ComparisonFindings(Findings):
    chance: float
    """The score of guessing."""
    guesses: list[Remark]
    leakage: Leakage
    departures: list[Remark]
    missing_baselines: list[str]
    barren: list[str]
    """The models on a barren plateau."""
    noise: Noise | None
    built_in_control: str
    """The name to add to the models so that the controls run."""
    entanglement: Entanglement | None = None
    surrogate: Surrogate | None = None
