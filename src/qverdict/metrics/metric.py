"""What a metric is, and what it is computed from. Classes are coded 0, 1, 2 and so on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

Response = Literal["labels", "scores", "probabilities"]


@dataclass(frozen=True)
class Predictions:
    """A model's answers for some rows."""

    labels: np.ndarray
    """Classes, or the values of a continuous target."""
    scores: np.ndarray | None = None
    """Decision values: for two classes shape (n_rows,), rising with class 1; else one a class."""
    probabilities: np.ndarray | None = None
    """Shape (n_rows, n_classes)."""

    def take(self, rows: np.ndarray) -> "Predictions":
        rest = (None if part is None else part[rows] for part in self._parts[1:])
        return Predictions(self.labels[rows], *rest)

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        columns = zip(*(part._parts for part in parts), strict=True)
        labels, *rest = (
            None if any(c is None for c in column) else np.concatenate(column) for column in columns
        )
        assert labels is not None
        return cls(labels, *rest)

    @property
    def ranking(self) -> np.ndarray:
        """The values that best order the rows from class 0 to class 1, if there are two classes."""
        if self.scores is not None:
            return self.scores
        return self.labels.astype(float) if self.probabilities is None else self.probabilities[:, 1]

    @property
    def _parts(self) -> tuple:
        return self.labels, self.scores, self.probabilities


@dataclass(frozen=True)
class Metric:
    """A way to score predictions, as scikit-learn's scorers are."""

    name: str
    title: str
    """The metric's name as it stands in a sentence."""
    task: Literal["classification", "regression"]
    response: Response
    """What `score` is given. Of more than two classes, "scores" are probabilities."""
    score: Callable[..., float]
    """Scores the truth and the response; NaN if undefined. Of two classes, 1 is the positive."""
    chance: Callable[[np.ndarray], float]
    """Takes the truth, and returns what guessing would score without a look at the features."""
    bounds: tuple[float, float] = (0.0, 1.0)
    balanced: bool = False
    """A rare class counts as much as a common one, so models train with balanced class weights."""
    greater_is_better: bool = True
    in_target_units: bool = False
    two_classes: bool = False
    """The metric is defined for two classes only."""
    selected_by: "Metric | None" = None
    """The metric by which settings and models are chosen, if a constant would win this one."""

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    @property
    def difference(self) -> str:
        """In words, the difference that is positive when the quantum side is better."""
        sides = ["quantum", "classical"][:: self.sign]
        return f"{' minus '.join(sides)} {self.title}"


@dataclass(frozen=True)
class Scorer:
    """A metric on one target."""

    metric: Metric
    n_classes: int = 0
    positive: int = 1
    class_weights: tuple[float, ...] = ()
    """If given, they multiply the weights of rows."""

    @property
    def response(self) -> Response:
        """The kind of answer that a model must give to be scored."""
        wanted = self.metric.response
        return "probabilities" if wanted == "scores" and self.n_classes > 2 else wanted

    @property
    def fullest_response(self) -> Response:
        """As `response`, but with a classifier's scores too, which an ensemble averages."""
        return "scores" if self.n_classes and self.response == "labels" else self.response

    def __call__(
        self, truth: np.ndarray, predictions: Predictions, weights: np.ndarray | None = None
    ) -> float:
        """Return the score, in the metric's own units. Accuracy, log loss and R² take `weights`."""
        if self.response == "labels":
            response = self._coded(predictions.labels)
        elif self.response == "scores":
            response = predictions.ranking * (1 if self.positive else -1)
        else:
            assert predictions.probabilities is not None
            response = predictions.probabilities[:, :: 1 if self.positive else -1]
        if weights is None:
            return float(self.metric.score(self._coded(truth), response))
        if self.class_weights:
            weights = weights * np.take(self.class_weights, truth)
        return float(self.metric.score(self._coded(truth), response, weights))

    def row_weights(self, truth: np.ndarray) -> np.ndarray:
        """Return how much each row counts. Under a balanced metric, the classes count alike."""
        return 1 / np.bincount(truth)[truth] if self.metric.balanced else np.ones(len(truth))

    def largest_error(self, score: float, n_rows: int) -> float:
        """Return the largest standard error that an accuracy on so many rows could have.

        For a metric in the target's units, it is that share of `score`.
        """
        scale = abs(score) if self.metric.in_target_units else 1.0
        return scale / (2 * np.sqrt(n_rows)) or 1.0

    def chance(self, truth: np.ndarray) -> float:
        return float(self.metric.chance(self._coded(truth)))

    def _coded(self, labels: np.ndarray) -> np.ndarray:
        return labels if self.positive else 1 - labels
