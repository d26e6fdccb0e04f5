"""What one model leaves behind on one split."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from qverdict.metrics import Predictions
from qverdict.records.cost import Cost

Entanglement = Literal["absent", "removable", "inseparable"]
"""A circuit gives product states; or has a form without its entangling gates; or would lose
features with those gates."""

AS_GIVEN = "as given"
"""The `scaling` of a candidate that got the user's own table, with all its columns and dtypes."""
TYPED = "typed"
"""The table's features alone, as float and category columns."""

CIRCUIT_PARAMS = ("feature_map", "paulis", "entanglement", "reps")
"""The parameters that name a circuit in an encoding search."""
_CONTINUOUS = ("bandwidth", "gamma", "C", "epsilon")


@dataclass(frozen=True)
class Candidate:
    scaling: str | None
    params: dict[str, Any]
    score: float
    """The inner score. Higher is better, so a loss is negated, as scikit-learn's scorers do."""
    per_feature: bool = False
    """Each column had a weight of its own."""
    confirmed: bool = False
    """The setting was scored on all the training rows, after a search on a sample of them."""
    position: int | None = None
    """The setting's place in its grid. A stored object, such as a circuit, is only text."""
    pipeline_input: str | None = None
    """If the scaling is that of a pipeline's last step: `AS_GIVEN` or `TYPED`, for the table that
    its first step got."""

    @property
    def merit(self) -> float:
        """The score, rounded so that equal ones tie."""
        return float(f"{self.score:.12g}")

    @property
    def choices(self) -> str:
        """The scaling and the parameters, other than a kernel's widths and penalties."""
        rest = [(name, value) for name, value in self.params.items() if name not in _CONTINUOUS]
        is_aligned = str(self.params.get("bandwidth")) == "aligned"
        return repr((self.scaling, self.per_feature, is_aligned, sorted(rest, key=lambda r: r[0])))


@dataclass(frozen=True)
class Screened:
    """A circuit that an encoding search judged by its kernel alone, before any inner fold."""

    params: dict[str, Any]
    scaling: str | None
    evidence: float
    """As `qverdict.stats.kernels.evidence`."""

    @property
    def circuit(self) -> tuple:
        return circuit_of(self.params)


def circuit_of(params: Mapping[str, Any]) -> tuple:
    """Return the values of `CIRCUIT_PARAMS`. All are None for a circuit of the user's."""
    values = map(params.get, CIRCUIT_PARAMS)
    return tuple(" ".join(v) if isinstance(v, list | tuple) else v for v in values)


def best(search: Sequence[Candidate]) -> Candidate:
    """Return the first of the best settings, since searches put the likeliest first."""
    return max(search, key=lambda c: (c.confirmed, c.merit))


@dataclass(frozen=True)
class Reduction:
    """A model saw only some components of the features."""

    method: str
    """"pca" or "weighted pca" for principal components, or "pls" for partial least squares."""
    n_components: int


@dataclass(frozen=True)
class Votes:
    """What a model would add to an ensemble: its values, or its calibrated probabilities.

    Each field is an array, as a .npy file in Base64. Probabilities are kept as logarithms in half
    precision, since a table of many classes has very many.
    """

    rows: str
    """Some training rows, as positions among the split's training rows."""
    inner: str
    """The votes for `rows`, each from an inner fit that did not see its row."""
    test: str

    @classmethod
    def of(cls, rows: np.ndarray, inner: np.ndarray, test: np.ndarray) -> "Votes":
        """Pack values of shape (n_rows,), or log-probabilities of shape (n_rows, n_classes)."""
        votes = (each.clip(-700).astype("f2") if each.ndim == 2 else each for each in (inner, test))
        return cls(*map(_packed, (rows.astype("u4"), *votes)))

    def arrays(self) -> list[np.ndarray]:
        """Return the rows, and the values or probabilities for them and for the test rows."""
        found = map(_unpacked, (self.rows, self.inner, self.test))
        return [np.exp(each, dtype=float) if each.ndim == 2 else each for each in found]


def _packed(array: np.ndarray) -> str:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return base64.b64encode(file.getvalue()).decode()


def _unpacked(text: str) -> np.ndarray:
    return np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)


@dataclass(frozen=True)
class Outcome:
    """A trial's result. Predictions are kept, so that no report needs a refit."""

    model: str
    repeat: int
    fold: int
    rows: list[int]
    """The test rows, counted from 0."""
    truth: list
    predictions: list
    search: list[Candidate]
    """Every setting tried."""
    seconds: float
    notes: list[str] = field(default_factory=list)
    backend: str | None = None
    cost: Cost = field(default_factory=Cost)
    """The cost of the chosen setting's fit and predictions."""
    losses: list[float] = field(default_factory=list)
    """The chosen setting's training curve, on the first split."""
    scores: list[float] | None = None
    """For two classes, decision values that rise with the second."""
    probabilities: list[list[float]] | None = None
    """Stored only if the metric needs them."""
    gradient_variance: float | None = None
    reductions: list[Reduction] = field(default_factory=list)
    entanglement: Entanglement | None = None
    """Whether the circuits that the chosen setting ran entangle their qubits. None if none ran."""
    family: str | None = None
    """The side that the model showed while it was watched, on its first split."""
    n_parameters: int | None = None
    """The number of values that training set, if that is known."""
    layer_sizes: list[int] = field(default_factory=list)
    """For a classical network of a variational model's size, the widths of its layers."""
    votes: Votes | None = field(default=None, repr=False)
    screened: list[Screened] = field(default_factory=list, repr=False)

    @property
    def chosen(self) -> Candidate:
        return best(self.search)

    @property
    def members(self) -> dict[str, float]:
        """For an ensemble's outcome, the weight of each member, by name."""
        return self.chosen.params["weights"]

    @property
    def answers(self) -> Predictions:
        rest = (
            None if part is None else np.array(part) for part in (self.scores, self.probabilities)
        )
        return Predictions(np.array(self.predictions), *rest)


def ensemble_name(side: str) -> str:
    return f"{side}-ensemble"


def median_sized(outcomes: Sequence[Outcome]) -> Outcome | None:
    """Return the outcome with the lower median of the parameter counts, if all are known."""
    if not outcomes or any(outcome.n_parameters is None for outcome in outcomes):
        return None
    return sorted(outcomes, key=lambda outcome: outcome.n_parameters or 0)[(len(outcomes) - 1) // 2]


def first_pass(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Return the leading outcomes, until a row would be held out for a second time."""
    seen: set[int] = set()
    for count, outcome in enumerate(outcomes):
        if not seen.isdisjoint(outcome.rows):
            return list(outcomes[:count])
        seen.update(outcome.rows)
    return list(outcomes)
