"""What a run found, as typed facts. Only `qverdict.report.wording` turns them into sentences."""

from dataclasses import dataclass, field
from typing import Any, Literal

from qverdict.records.account import DataAccount, OwnCircuit
from qverdict.records.leakage import Leakage
from qverdict.stats.intervals import Interval

Verdict = Literal["quantum_better", "classical_better", "equivalent", "inconclusive"]
Match = Literal["matches", "cannot tell", "behind"]
SurrogateKind = Literal["fourier", "closed form", "counterpart", "unlimited copies"]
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
    "guessed anomalies",
    # Departures from the protocol.
    "tuning sample",
    "purged rows",
    "landmarks",
    "training sample",
    "device",
    "computed elsewhere",
    "another order",
    "shrunk images",
    "reduced by pca",
    "reduced by weighted pca",
    "reduced by pls",
    "measured copies",
    "normal rows only",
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
    "encoding search",
    "searched encoding",
]


def leader(difference: Interval | None) -> str | None:
    """Return the side that the whole interval favours, if any. Positive favours quantum."""
    if difference and difference.low > 0:
        return "quantum"
    return "classical" if difference and difference.high < 0 else None


def match_of(lead: Interval, margin: float) -> Match:
    """Return how a surrogate or a control fares, given the quantum model's lead over it."""
    if lead.high <= margin:
        return "matches"
    return "behind" if lead.low > 0 else "cannot tell"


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
class Judgement:
    """The verdict on the quantum side, or on one quantum model, against the classical side."""

    verdict: Verdict
    difference: Interval | None
    confidence: float
    at_chance: list[str]
    """Which of "quantum" and "classical" have a result that does not beat guessing."""


@dataclass(frozen=True, kw_only=True)
class ModelVerdict:
    """A quantum model alone against the classical side. Other models have None in each field."""

    verdict: Verdict | None = None
    difference: Interval | None = None
    """The model's lead, with an interval that is widened for the number of quantum models."""
    confidence: float | None = None
    uncorrected_verdict: Verdict | None = None
    """The verdict if no other quantum model had been tried."""


@dataclass(frozen=True)
class SizeVerdict:
    """The sides after training on `n_rows` rows, with an interval widened for the other sizes."""

    n_rows: int
    verdict: Verdict
    difference: Interval | None
    confidence: float
    sides: dict[str, Interval]


@dataclass(frozen=True)
class PositiveControl:
    """The verdict on labels that were planted to favour the kernel of `model`."""

    model: str
    verdict: Verdict
    difference: Interval | None
    sides: dict[str, Interval]


@dataclass(frozen=True, kw_only=True)
class SameSize:
    """A variational model beside a classical network with about as many trained parameters."""

    model: str
    n_parameters: int | None
    """If this is None, no network ran."""
    network_parameters: int | None = None
    layer_sizes: list[int] = field(default_factory=list)
    """The network's widths, from its inputs to its outputs, on a split of the median size."""
    too_large: bool = False
    """The network is the smallest on its inputs, and is still larger than the model."""
    network_score: Interval | None = None
    verdict: Verdict | None = None
    difference: Interval | None = None
    """The model's lead, with an interval that is widened for the number of variational models."""
    confidence: float | None = None
    failure: str | None = None


@dataclass(frozen=True)
class OwnModel:
    """A model that the user brought."""

    name: str
    side: str
    judgement: Judgement | None = None
    """For a quantum model, corrected for the number of the user's quantum models."""
    aside: bool = False
    learns_classically: bool = False
    failed: bool = False


@dataclass(frozen=True)
class WildValue:
    """A value of the target that lies so far from the others that no score counts it."""

    row: int
    """The position in the table or series, counted from 0."""
    value: float
    label: str = ""
    """The row's label in the index. Empty for a file, whose own row numbers are not kept."""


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

    def match(self, margin: float) -> Match | None:
        """Return how the control fares, or None if that was not measured.

        A circuit without entanglement is its own control. Any other split without a control counts
        as no gain in `lead`, and so cannot show a match.
        """
        measured = all(each.reason == "no entanglement" for each in self.without_control)
        if self.lead is None:
            return "matches" if measured and self.without_control else None
        found = match_of(self.lead, margin)
        return "cannot tell" if found == "matches" and not measured else found


@dataclass(frozen=True)
class Surrogate:
    """The quantum winner's lead over a classical imitation of it, or why there is none."""

    lead: Interval | None = None
    failure: str | None = None
    without_frequencies: dict[str, int] = field(default_factory=dict)
    """For each selected model whose frequencies are unknown, its number of splits."""
    kinds: list[SurrogateKind] = field(default_factory=lambda: ["fourier"])
    """The kinds of surrogate that stood for the winner, on one split or more."""

    def match(self, margin: float) -> Match | None:
        return match_of(self.lead, margin) if self.lead else None


@dataclass(frozen=True)
class Noise:
    """The back end of the most selected quantum model, and how that model does on the others."""

    model: str
    backend: str | None
    leads: dict[str, Interval]
    """For each further back end, the model's lead there over itself on `backend`."""
    device_noise: bool = False
    """Whether any of these back ends has a device's errors, and not only those of shots."""
    without_shots: bool = False
    """Whether all the back ends that have a device's errors lack those of shots."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The facts behind a verdict, which comparisons and forecasts share."""

    members: dict[str, list[str]]
    """For the quantum and the classical side, the single models that could be selected."""
    hand_picked: bool
    """Whether some of the default models were left out."""
    at_chance: list[str]
    """The sides that have a result and are not significantly better than chance."""
    remarks: list[Remark]
    own: list[OwnModel] = field(default_factory=list)
    guesser: str | None = None
    """The classical side's most selected model, if that model only guesses."""
    wild: list[WildValue] = field(default_factory=list)
    ensembles: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each side that sent an ensemble: its members' mean weights on those splits."""
    in_ensembles: dict[str, int] = field(default_factory=dict)
    """For each of those members, the number of splits on which it was sent in an ensemble."""

    @property
    def picked(self) -> dict[str, list[str]]:
        """Each side's models, if the line-up was picked by hand."""
        return self.members if self.hand_picked else {}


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
    gradient_not_measured: list[str] = field(default_factory=list)
    """The quantum models that may be trained by gradients, but whose gradient is unknown."""
    margin_narrowed: bool = False
    """Whether the default margin of R² was narrowed, because the errors are small."""
    noise: Noise | None
    built_in_control: str
    """The name to add to the models so that the controls run."""
    account: DataAccount = field(default_factory=DataAccount)
    circuits: list[OwnCircuit] = field(default_factory=list)
    entanglement: Entanglement | None = None
    surrogate: Surrogate | None = None

    def matches(self, margin: float) -> dict[str, Match]:
        """Return how the "surrogate" and the "control" fare, where that was measured.

        The surrogate of quantum states, which has unlimited copies, is called "copies". A winner
        that has no entanglement, and so is its own control, is called "product state".
        """
        is_copies = self.surrogate and self.surrogate.kinds == ["unlimited copies"]
        is_product = self.entanglement and self.entanglement.lead is None
        both = {
            "copies" if is_copies else "surrogate": self.surrogate,
            "product state" if is_product else "control": self.entanglement,
        }
        return {name: m for name, found in both.items() if found and (m := found.match(margin))}
