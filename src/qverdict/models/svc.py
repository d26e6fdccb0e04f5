"""The quantum-kernel support vector classifier."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.backends import Backend
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_ROWS
from qverdict.models.calibration import fit_calibration
from qverdict.models.encoding import SHARPNESS, fit_scaler, qubit_budget, unit_bandwidth
from qverdict.models.kernels import QuantumKernel
from qverdict.models.svm import PENALTIES, fit_machine, held_out_predictions
from qverdict.models.training_set import ClassWeight, TrainingSet, training_set
from qverdict.stats.sampling import TUNING_ROWS, stratified_folds, stratified_sample

_FOLDS = 5
_PREDICTION_BATCH = 2_048


class QuantumSVC(ClassifierMixin, BaseEstimator):
    """A support vector classifier on a quantum kernel, ready for raw columns.

    `fit` scales the columns, reduces them if they outnumber the qubit budget, and chooses the
    bandwidth and C by cross-validation on the training rows. For inputs as given, as in McRae
    and Hilke's study, use ``QuantumSVC(scaling=None, bandwidth=1.0, C=1.0)``.

    Parameters
    ----------
    feature_map, reps, entanglement, paulis, backend
        As for `QuantumKernel`.
    bandwidth : "auto", float or array of shape (n_qubits,), default "auto"
        Multiplies the scaled inputs.
    C : "auto" or float, default "auto"
        The penalty on margin violations.
    scaling : {"standard", "log", None}, default "standard"
        "log" takes the logarithm of skewed columns before standardising.
    max_qubits : "auto" or int, default "auto"
        Features beyond this are reduced by PCA, with a `ReductionWarning`. "auto" is 128 for a
        shallow nearest-neighbour map, such as the default, and otherwise 10. A circuit of your
        own takes as many features as it has parameters.
    class_weight : dict or "balanced", optional
    probability : bool, default False
        Fit calibrated probabilities, and tune for their likelihood instead of accuracy. `predict`
        then takes the likeliest class, after multiplying by the class weights.
    max_iter : int, optional
        Bounds the solver; by default, 100 steps a row and at least 10,000.
    random_state : int, optional, default 0
        Seeds the inner folds, and a back end that samples.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    bandwidth_, C_ : float
        The values in use.
    n_qubits_ : int
    explained_variance_ : float
        The share of the scaled features' variance that reaches the circuit.
    kernel_ : QuantumKernel
        The kernel in use. It applies to ``scaler_.transform(X)``.
    support_vectors_ : ndarray of shape (n_support, n_inputs)
        Already scaled.
    n_iter_ : int
    """

    qverdict_family = "quantum"

    def __init__(
        self,
        feature_map: FeatureMap = "zz",
        *,
        reps: int = 2,
        entanglement: str = "linear",
        paulis: Sequence[str] | None = None,
        bandwidth: str | float | ArrayLike = "auto",
        C: str | float = "auto",
        scaling: str | None = "standard",
        max_qubits: int | str = "auto",
        class_weight: ClassWeight = None,
        probability: bool = False,
        max_iter: int | None = None,
        backend: Backend | str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.feature_map = feature_map
        self.reps = reps
        self.entanglement = entanglement
        self.paulis = paulis
        self.bandwidth = bandwidth
        self.C = C
        self.scaling = scaling
        self.max_qubits = max_qubits
        self.class_weight = class_weight
        self.probability = probability
        self.max_iter = max_iter
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and labels `y` of any type."""
        self._check_settings()
        rows, labels = validate_data(self, X, y, dtype=float)
        data = training_set(rows, labels, sample_weight, self.class_weight)
        if len(data.X) > MAX_ROWS:
            raise TooLargeError(
                f"X has {len(data.X):,} distinct rows and the limit is {MAX_ROWS:,}, because the "
                "kernel matrix grows with their square. Fit on a sample."
            )
        seed = int(check_random_state(self.random_state).randint(2**31))
        rng = np.random.default_rng(seed)
        kernel = self.make_kernel().set_params(random_state=seed)
        budget = qubit_budget(kernel, self.max_qubits)
        self.scaler_ = fit_scaler(data.X, data.sample_weights, self.scaling, budget)
        inputs = self.scaler_.transform(data.X)
        self.explained_variance_ = self.scaler_.explained_variance_
        self.n_qubits_ = kernel.circuit(inputs.shape[1]).program.n_qubits

        self.bandwidth_, self.C_ = self._tune(kernel, inputs, data, rng)
        self.kernel_ = kernel.set_params(bandwidth=self.bandwidth_)
        gram = self.kernel_(inputs)
        self.machine_ = fit_machine(gram, data.codes, data.weights, self.C_, self.max_iter)
        self.support_vectors_ = inputs[self.machine_.support]
        self.classes_, self.class_weight_ = data.classes, data.class_weights
        self.n_iter_ = self.machine_.n_iter
        self.calibration_ = None
        if self.probability:
            folds = stratified_folds(data.codes, _FOLDS, rng)
            self.calibration_, _ = fit_calibration(gram, data, folds, self.C_)
        if not self.machine_.converged:
            warnings.warn(
                "The SVM solver reached max_iter before it converged. Lower C, scale the inputs, "
                "or raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def make_kernel(self) -> QuantumKernel:
        """The kernel that the settings describe, before a bandwidth is chosen."""
        return QuantumKernel(
            self.feature_map, self.reps, self.entanglement, backend=self.backend, paulis=self.paulis
        )

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Shape (n_rows, n_classes); with two classes (n_rows,), positive for the second."""
        margins = self._margins(X)
        if self.calibration_ is None:
            return margins[:, 0] if len(self.classes_) == 2 else self.machine_.votes(margins)
        logits = self.calibration_.log_probabilities(margins) + np.log(self.class_weight_)
        return (
            logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else log_softmax(logits, axis=1)
        )

    def predict(self, X: ArrayLike) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities, of shape (n_rows, n_classes). Needs ``probability=True``."""
        margins = self._margins(X)
        if self.calibration_ is None:
            raise NotFittedError("This model was fitted with probability=False. Fit it again.")
        return np.exp(self.calibration_.log_probabilities(margins))

    def _margins(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "machine_")
        inputs = self.scaler_.transform(validate_data(self, X, dtype=float, reset=False))
        return np.concatenate(
            [
                self.machine_.margins(self.kernel_(inputs[batch], self.support_vectors_))
                for batch in gen_batches(len(inputs), _PREDICTION_BATCH)
            ]
        )

    def _tune(
        self, kernel: QuantumKernel, inputs: np.ndarray, data: TrainingSet, rng: np.random.Generator
    ) -> tuple[Any, float]:
        """The bandwidth and C with the best accuracy, or likelihood; the first pair wins a tie."""
        bandwidths: list[Any] = [self.bandwidth]
        if _is_auto(self.bandwidth):
            bandwidths = (unit_bandwidth(kernel, inputs) * np.sqrt(SHARPNESS)).tolist()
        penalties = PENALTIES if _is_auto(self.C) else (float(self.C),)
        rows = stratified_sample(data.codes, TUNING_ROWS, rng)
        sample = data.take(rows)
        can_hold_out = np.count_nonzero(np.bincount(sample.codes) >= 2) >= 2
        if len(bandwidths) * len(penalties) == 1 or not can_hold_out:
            return bandwidths[0], penalties[0]
        folds = stratified_folds(sample.codes, _FOLDS, rng)
        scores: list[Any] = []
        for bandwidth in bandwidths:
            gram = clone(kernel).set_params(bandwidth=bandwidth)(inputs[rows])
            if self.probability:
                scores.append([fit_calibration(gram, sample, folds, C)[1] for C in penalties])
            else:
                guesses = held_out_predictions(gram, sample.codes, sample.weights, folds, penalties)
                scores.append(np.average(guesses == sample.codes, axis=1, weights=sample.weights))
        best, best_penalty = divmod(int(np.argmax(np.round(scores, 12))), len(penalties))
        return bandwidths[best], penalties[best_penalty]

    def _check_settings(self) -> None:
        if not (_is_auto(self.C) or (isinstance(self.C, Real) and 0 < float(self.C) < np.inf)):
            raise InputError(f"C must be 'auto' or a positive number, not {self.C!r}.")
        if not (
            self.max_iter is None or (isinstance(self.max_iter, Integral) and self.max_iter > 0)
        ):
            raise InputError(f"max_iter must be None or at least 1, not {self.max_iter!r}.")


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"
