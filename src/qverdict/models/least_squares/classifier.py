"""The least-squares quantum SVM."""

from collections.abc import Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict import hhl
from qverdict.backends import Backend, metered, resolve
from qverdict.circuits.least_squares import four_qubit_solver, kernel_oracle
from qverdict.errors import InputError, check_choice, check_count, check_positive
from qverdict.estimators.decisions import predicted_classes
from qverdict.estimators.protocol import Description, NativeModel, Tags
from qverdict.limits import MAX_HHL_SIZE
from qverdict.metrics import Predictions, Response
from qverdict.models.least_squares import two_means
from qverdict.models.least_squares.disclosure import revealing_columns
from qverdict.models.least_squares.prototypes import FEWEST_ROWS, PrototypeRule, prototypes
from qverdict.models.least_squares.rule_search import best_rule, best_threshold
from qverdict.models.least_squares.two_means import TwoMeanRule
from qverdict.preprocessing.scaling import Scaler
from qverdict.solvers.svm import class_pairs, pairwise_predictions, votes
from qverdict.storable import storable
from qverdict.training.training_set import (
    ClassWeight,
    OneHotClassifierMixin,
    TrainingSet,
    draw_seed,
    row_hashes,
    training_set,
)
from qverdict.tuning.proposals import Params, Proposal, TuningSet
from qverdict.tuning.recipes import Recipe, Tunable
from qverdict.tuning.search import RacingGrid

_MOST_CLASSES_FOR_PROTOTYPES = 10


@storable(
    "least-squares-qsvm",
    "classes_",
    "seed_",
    "circuits_",
    "residuals_",
    "alpha_",
    "kernel_",
    "counts_",
    "sides_",
    "rules_",
    "cost_",
    "backend_",
    "data_hash_",
    "baseline_",
    "ranges_",
    "inner_ranges_",
    "smallest_group_",
    "revealing_",
    "two_valued_",
    "row_hashes_",
)
@dataclass(eq=False, repr=False)
class LeastSquaresQSVM(OneHotClassifierMixin, NativeModel, Tunable, BaseEstimator):
    """A least-squares SVM whose system (K + I/γ) α = y is solved by a quantum circuit.

    By default it is the published two-mean form, a linear rule of six numbers. Its circuit's
    answer is the same for all data, so what the rule learns, it learns classically. With more
    than two features, or where two do worse, the rule acts on Fisher's discriminant. With more
    than two classes, each pair gets a rule and a vote.

    For Peterson's Iris rule, use ``LeastSquaresQSVM(c_d=(0.95, -0.42), positive_class=setosa)``.

    Parameters
    ----------
    n_prototypes : int, default 1
        Training points for each class, up to 16. More than one are found by k-means, and a
        cluster of one or two rows joins its nearest neighbour.
    solver : "auto", "circuit", "hhl" or "exact", default "auto"
        The published four-qubit circuit; `hhl.solve`; or NumPy, to check against. "auto" is the
        first for one prototype, and otherwise the second.
    c_d : pair of float, optional
        The two constants of the two-mean form's map. By default, the best on the training rows.
    positive_class : label, optional
        The class on the positive side of the two-mean form. By default, the better choice on the
        training rows.
    counts : dict, optional
        Recorded counts of the four-qubit circuit, first qubit first, to use in place of a run.
    gamma : float, default 8.0
        The γ of the system. A smaller one regularises more.
    tolerance : float, default 0.02
        For `hhl.solve`.
    class_weight : dict or "balanced", optional
        The weight of each class. Unequal weights also move each rule's threshold.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.

    Attributes
    ----------
    rules_ : list of TwoMeanRule or of PrototypeRule
        One for each pair of classes.
    sides_ : ndarray of shape (n_pairs, 2)
        The positions in `classes_` that each rule names for a positive score, and otherwise.
    alpha_, kernel_, counts_
        Of the two-mean form: α, the kernel read from the oracle, and the circuit's counts.
    residuals_ : list of float
        Of each system that HHL solved.
    circuits_ : list of QuantumCircuit
    baseline_ : ndarray of shape (n_classes, n_features + 1)
        Logistic regression on the same rows, intercepts last, to stand beside an exported rule.
    ranges_, two_valued_ : ndarray
        Each feature's least and greatest training value, and whether it had no others.
    inner_ranges_ : ndarray
        The ranges without the two least and two greatest rows. An export shows these.
    smallest_group_ : float
        The fewest training rows that a class mean or a prototype stands for.
    revealing_ : ndarray of bool
        The features whose exported means would give away the value of one or two training rows.
    data_hash_, row_hashes_
        Of the training rows, by which an export recognises them.
    classes_, backend_, cost_
        As for `QuantumSVC`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import LeastSquaresQSVM
    >>> X, y = load_iris(return_X_y=True)
    >>> LeastSquaresQSVM().fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    n_prototypes: int = 1
    _: KW_ONLY
    solver: str = "auto"
    c_d: tuple[float, float] | None = None
    positive_class: Any = None
    counts: Mapping[str, float] | None = None
    gamma: float = 8.0
    tolerance: float = 0.02
    class_weight: ClassWeight = None
    backend: Backend | str | None = None
    random_state: int | str | None = "auto"

    model_tags = Tags(
        "quantum",
        caveat="its kernel is classical, and its circuit only solves a small linear system",
        is_rule=True,
    )

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and labels `y` of any type."""
        data = training_set(self, X, y, sample_weight)
        self._check_settings(data.classes)
        self.classes_, self.seed_ = data.classes, draw_seed(self.random_state)
        backend = resolve(self.backend)
        backend.rehearse(lambda cheap: copy(self)._fit_rules(data, cheap))
        with metered() as meter:
            groups = self._fit_rules(data, backend)
        self.cost_, self.backend_ = meter.total, "recorded" if self.counts else backend.name
        self.data_hash_, self.baseline_ = data.digest, self._baseline(data)
        self.ranges_ = np.array([data.X.min(axis=0), data.X.max(axis=0)])
        trimmed = min(FEWEST_ROWS - 1, (len(data.X) - 2) // 2)
        self.inner_ranges_ = np.sort(data.X, axis=0)[[trimmed, -1 - trimmed]]
        self.two_valued_ = (data.X[:, None] == self.ranges_).any(axis=1).all(axis=0)
        self.smallest_group_ = float(np.bincount(groups, _copies(data)).min())
        self.revealing_ = self._revealing(data, groups)
        self.row_hashes_ = row_hashes(data.X, data.y)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return shape (n_rows, n_classes); with two classes (n_rows,), positive for the second."""
        margins = self._margins(X)
        return margins[:, 0] if len(self.classes_) == 2 else votes(margins, len(self.classes_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return predicted_classes(self.decision_function(X), self.classes_)

    def tuning_recipe(self) -> Recipe:
        scalings = (None, "log") if self.c_d is None else (None,)
        fixed = any(value is not None for value in (self.c_d, self.positive_class, self.counts))
        if fixed or self.n_prototypes != 1 or self.solver == "circuit":
            return Recipe(scalings=scalings)
        # HHL's clock is too wide for a noisy back end.
        values = {"n_prototypes": (1,) if resolve(self.backend).max_qubits else (1, 2, 4)}
        proposal = _WithoutBaseline if type(self) is LeastSquaresQSVM else Proposal
        return Recipe(RacingGrid(values, {"solver": "exact"}, proposal, _is_affordable), scalings)

    def respond(self, X: ArrayLike, response: Response) -> Predictions:
        return pairwise_predictions(self._margins(X), self.classes_, response != "labels")

    @property
    def n_parameters_(self) -> int:
        return sum(rule.n_parameters for rule in self.rules_)

    def describe(self) -> Description:
        check_is_fitted(self, "ranges_")
        return Description(self.backend_, self.circuits_)

    def _baseline(self, data: TrainingSet) -> np.ndarray:
        """Return the weights of the logistic regression that an exported page shows too."""
        scaler = Scaler().fit(data.X, sample_weight=data.sample_weights)
        model = LogisticRegression(max_iter=1_000).fit(
            scaler.transform(data.X), data.y, data.weights
        )
        slopes = model.coef_ / scaler.scale_
        table = np.column_stack([slopes, model.intercept_ - slopes @ scaler.centre_])
        return np.vstack([np.zeros_like(table), table]) if len(table) == 1 else table

    def _revealing(self, data: TrainingSet, groups: np.ndarray) -> np.ndarray:
        if self.n_prototypes == 1 and data.X.shape[1] > 2:
            # A discriminant mixes the features' class means, so only their overall means are shown.
            groups = np.zeros_like(groups)
        return revealing_columns(data.X, _copies(data), groups)

    def _margins(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "ranges_")
        rows = validate_data(self, X, dtype=float, reset=False)
        scores = np.column_stack([rule.scores(rows) for rule in self.rules_])
        # A score of exactly 0 goes to the rule's other class, whichever way the labels sort.
        scores[scores == 0] = -np.finfo(float).tiny
        return scores * np.sign(self.sides_[:, 0] - self.sides_[:, 1])

    def _fit_rules(self, data: TrainingSet, backend: Backend) -> np.ndarray:
        """Fit a rule to each pair of classes. Return each row's class mean or prototype."""
        self.circuits_: list[Any] = []
        self.residuals_: list[float] = []
        self.alpha_: Any = None
        self.kernel_: Any = None
        self.counts_: Any = None
        # Classes are taken in the order of their means, so that their names have no say.
        members = [data.take(data.y == code) for code in range(len(data.classes))]
        means = [np.average(m.X, 0, m.sample_weights).tolist() for m in members]
        order = np.array(
            sorted(range(len(means)), key=lambda c: (means[c], members[c].X[0].tolist()))
        )
        rank = np.argsort(order)
        pairs = [sorted(pair, key=rank.item) for pair in zip(*class_pairs(len(means)), strict=True)]
        self.sides_ = np.array(pairs)
        self.rules_: list[TwoMeanRule | PrototypeRule] = []
        if self.n_prototypes == 1:
            groups = data.y
            self._fit_two_means(data, backend)
        else:
            groups = self._fit_prototypes(data, members, backend)
        for k, sides in enumerate(self.sides_):
            if np.ptp(data.class_weights[sides]):
                pair, rule = _rows_of(data, sides), self.rules_[k]
                cut = best_threshold(rule.scores(pair.X), pair.y == sides[0], pair.weights)
                self.rules_[k] = rule.shifted(cut)
        return groups

    def _fit_two_means(self, data: TrainingSet, backend: Backend) -> None:
        self.kernel_ = two_means.TARGETS @ two_means.TARGETS.T
        if self.solver != "exact":
            self.circuits_.append(kernel_oracle(two_means.ANGLES))
            if self.counts is None:
                self.kernel_ = two_means.measure_kernel(backend, self.seed_)
        if self.solver in ("auto", "circuit"):
            self.circuits_.append(four_qubit_solver())
            self.counts_ = dict(self.counts or two_means.measure_counts(backend, self.seed_))
            self.alpha_ = two_means.alpha_from_counts(self.counts_)
        else:
            alpha = self._solve(self.kernel_, np.array([1.0, -1.0]), backend)
            self.alpha_ = alpha / np.linalg.norm(alpha) / np.sqrt(2)
        for sides in self.sides_:
            pair = _rows_of(data, sides)
            orientations = [1, -1]
            if self.positive_class is not None:
                orientations = [1 if data.classes[sides[0]] == self.positive_class else -1]
            signs = np.where(pair.y == sides[0], 1, -1)
            c_d = None if self.c_d is None else (float(self.c_d[0]), float(self.c_d[1]))
            sign, rule = best_rule(pair.X, signs, pair.weights, self.alpha_, orientations, c_d)
            sides[:] = sides[::sign]
            self.rules_.append(rule)

    def _fit_prototypes(
        self, data: TrainingSet, members: list[TrainingSet], backend: Backend
    ) -> np.ndarray:
        scaler = Scaler().fit(data.X, sample_weight=data.sample_weights)
        scale = scaler.scale_ * np.sqrt(data.X.shape[1])
        found = [
            prototypes(
                (m.X - scaler.centre_) / scale, m.weights, _copies(m), self.n_prototypes, self.seed_
            )
            for m in members
        ]
        centres, clusters = zip(*found, strict=True)
        groups = np.empty(len(data.y), int)
        for code, cluster in enumerate(clusters):
            groups[data.y == code] = cluster + sum(map(len, centres[:code]))
        for first, second in self.sides_:
            points = np.vstack([centres[first], centres[second]])
            labels = np.repeat([1.0, -1.0], [len(centres[first]), len(centres[second])])
            alpha = self._solve((points @ points.T) ** 2, labels, backend)
            self.rules_.append(PrototypeRule(scaler.centre_, scale, points, alpha))
        return groups

    def _solve(self, kernel: np.ndarray, labels: np.ndarray, backend: Backend) -> np.ndarray:
        system = kernel + np.eye(len(kernel)) / self.gamma
        if self.solver == "exact":
            return np.linalg.solve(system, labels)
        found = hhl.solve(
            system, labels, backend, tolerance=self.tolerance, random_state=self.seed_
        )
        self.circuits_.append(found.circuit)
        self.residuals_.append(found.residual)
        return found.solution

    def _check_settings(self, classes: np.ndarray) -> None:
        check_choice("solver", self.solver, ("auto", "circuit", "hhl", "exact"))
        check_count("n_prototypes", self.n_prototypes)
        check_positive("gamma", self.gamma)
        if self.n_prototypes > MAX_HHL_SIZE // 2:
            raise InputError(f"n_prototypes can be at most {MAX_HHL_SIZE // 2}.")
        two_mean_settings = (self.c_d, self.positive_class, self.counts)
        if self.n_prototypes > 1 and (
            self.solver == "circuit" or any(value is not None for value in two_mean_settings)
        ):
            raise InputError(
                "solver='circuit', c_d, positive_class and counts work only with n_prototypes=1."
            )
        if self.counts is not None:
            check_choice("With counts, solver", self.solver, ("auto", "circuit"))
            two_means.distribution(self.counts)
        if self.c_d is not None and np.shape(self.c_d) != (2,):
            raise InputError(f"c_d must be two numbers, not {self.c_d!r}.")
        if self.positive_class is not None and (
            len(classes) != 2 or self.positive_class not in classes.tolist()
        ):
            raise InputError(
                "positive_class needs exactly two classes, and must be one of them. The classes "
                f"are {classes}."
            )


def _rows_of(data: TrainingSet, sides: np.ndarray) -> TrainingSet:
    return data.take((data.y == sides[0]) | (data.y == sides[1]))


def _copies(data: TrainingSet) -> np.ndarray:
    """Return how many rows each distinct row stands for. A weight below 1 is still one row."""
    return np.maximum(data.sample_weights, 1)


def _is_affordable(params: Params, data: TuningSet) -> bool:
    """Further prototypes take an HHL circuit for every pair of classes, so need few classes."""
    return params["n_prototypes"] == 1 or data.scorer.n_classes <= _MOST_CLASSES_FOR_PROTOTYPES


class _NeverExported(LeastSquaresQSVM):
    def _baseline(self, data: TrainingSet) -> np.ndarray:
        return np.empty(0)

    def _revealing(self, data: TrainingSet, groups: np.ndarray) -> np.ndarray:
        return np.empty(0)


class _WithoutBaseline(Proposal):
    """Spares a search the logistic regression and the check of means, which only exports need."""

    def model(self) -> Any:
        return _NeverExported(**super().model().get_params(deep=False))
