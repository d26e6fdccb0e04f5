"""The quantum-kernel support vector classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from qverdict.backends import Backend
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.metrics import Predictions, Response
from qverdict.models.decisions import decision_values, predicted_classes
from qverdict.models.kernel.base import FOLDS, QuantumKernelSVM
from qverdict.models.kernel.platt import fit_platt_scaling
from qverdict.solvers.svm import WholeGram, held_out_predictions, pairwise_predictions, votes
from qverdict.stats.sampling import Fold, stratified_folds
from qverdict.storable import storable
from qverdict.training.training_set import (
    ClassWeight,
    OneHotClassifierMixin,
    TrainingSet,
    training_set,
)


@storable("quantum-svc", *QuantumKernelSVM.FITTED, "classes_", "class_weight_", "calibration_")
class QuantumSVC(OneHotClassifierMixin, QuantumKernelSVM):
    """A support vector classifier on a quantum kernel, ready for raw columns.

    `fit` scales the columns, reduces them if they outnumber the qubit budget, and chooses the
    bandwidth and C by cross-validation on the training rows. For inputs as given, as in McRae
    and Hilke's study, use ``QuantumSVC(scaling=None, bandwidth=1.0, C=1.0)``.

    Parameters
    ----------
    feature_map, reps, paulis, backend
        As for `QuantumKernel`. If your circuit has weights beside its inputs, they are trained by
        kernel-target alignment.
    entanglement : str, default "auto"
        As for `QuantumKernel`. With "auto", a comparison also tries "full" up to 8 qubits.
    kernel : {"fidelity", "projected"}, default "fidelity"
        `QuantumKernel` or `ProjectedKernel`.
    bandwidth : "auto", "aligned", float or array of shape (n_qubits,), default "auto"
        Multiplies the scaled inputs. "aligned" trains one for each, by kernel-target alignment.
    gamma : "auto" or float, default "auto"
        For the projected kernel only.
    C : "auto" or float, default "auto"
        The penalty on margin violations.
    scaling : {"auto", "standard", "log", None}, default "auto"
        "log" takes the logarithm of skewed columns before standardising. "auto" is "standard"; a
        comparison tries all three. Unless it is None, the rows are also kept within the domain of
        a circuit that has one, such as -1 to 1 for an arccos.
    max_qubits : "auto" or int, default "auto"
        Features beyond this are reduced by PCA, with a `ReductionWarning`. "auto" is 128 for a
        shallow nearest-neighbour map, such as the default, and otherwise 10; a back end may
        lower it. A circuit of your own takes as many features as it has parameters.
    class_weight : dict or "balanced", optional
    probability : bool, default False
        Fit calibrated probabilities, and tune for their likelihood instead of accuracy. `predict`
        then takes the likeliest class, after multiplying by the class weights.
    max_iter : int, optional
        Bounds the solver; by default, 100 steps a row and at least 10,000.
    n_landmarks : "auto" or int, default "auto"
        Train on all rows through their kernel with only this many of them (Nyström's method).
        "auto" is 1,000 past 10,000 rows, and the whole matrix below.
    random_state : "auto", int or None, default "auto"
        Seeds the inner folds, and a back end that samples. "auto" is 0, or a comparison's seed.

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
    backend_ : str
    support_bloch_vectors_ : ndarray of shape (n_support, n_qubits, 3), or None
        Of a projected kernel, as they were measured in ``fit``. A new row then takes 3 circuits.
    cost_ : Cost
        Circuits and shots for the training matrix, and any repair of it. Tuning is not counted.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import QuantumSVC
    >>> X, y = load_iris(return_X_y=True)
    >>> QuantumSVC().fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    def __init__(
        self,
        feature_map: FeatureMap = "zz",
        *,
        kernel: str = "fidelity",
        reps: int = 2,
        entanglement: str = "auto",
        paulis: Sequence[str] | None = None,
        bandwidth: str | float | ArrayLike = "auto",
        gamma: str | float = "auto",
        C: str | float = "auto",
        scaling: str | None = "auto",
        max_qubits: int | str = "auto",
        class_weight: ClassWeight = None,
        probability: bool = False,
        max_iter: int | None = None,
        n_landmarks: int | str = "auto",
        backend: Backend | str | None = None,
        random_state: int | str | None = "auto",
    ) -> None:
        self.feature_map = feature_map
        self.kernel = kernel
        self.reps = reps
        self.entanglement = entanglement
        self.paulis = paulis
        self.bandwidth = bandwidth
        self.gamma = gamma
        self.C = C
        self.scaling = scaling
        self.max_qubits = max_qubits
        self.class_weight = class_weight
        self.probability = probability
        self.max_iter = max_iter
        self.n_landmarks = n_landmarks
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and labels `y` of any type."""
        data, gram = self._solve(training_set(self, X, y, sample_weight))
        self.classes_, self.class_weight_ = data.classes, data.class_weights
        self.calibration_ = None
        if self.probability:
            folds = stratified_folds(
                data.y, FOLDS, np.random.default_rng(self.kernel_.random_state)
            )
            self.calibration_, _ = fit_platt_scaling(gram, data, folds, self.C_)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Shape (n_rows, n_classes); with two classes (n_rows,), positive for the second."""
        margins = self._margins(X)
        if self.calibration_ is None:
            return margins[:, 0] if len(self.classes_) == 2 else votes(margins, len(self.classes_))
        logits = self.calibration_.log_probabilities(margins) + np.log(self.class_weight_)
        return decision_values(log_softmax(logits, axis=1))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return predicted_classes(self.decision_function(X), self.classes_)

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities, of shape (n_rows, n_classes). Needs ``probability=True``."""
        margins = self._margins(X)
        if self.calibration_ is None:
            raise NotFittedError("This model was fitted with probability=False. Fit it again.")
        return np.exp(self.calibration_.log_probabilities(margins))

    def respond(self, X: ArrayLike, response: Response) -> Predictions:
        if self.calibration_ is None:
            return pairwise_predictions(self._margins(X), self.classes_, response != "labels")
        chances = self.predict_proba(X)
        labels = self.classes_[(chances * self.class_weight_).argmax(axis=1)]
        return Predictions(labels, probabilities=chances)

    def _held_out_scores(
        self, gram: np.ndarray, data: TrainingSet, folds: Sequence[Fold], penalties: Sequence[float]
    ) -> Any:
        if self.probability:
            return [fit_platt_scaling(WholeGram(gram), data, folds, C)[1] for C in penalties]
        guesses = held_out_predictions(gram, data.y, data.weights, folds, penalties)
        return np.average(guesses == data.y, axis=1, weights=data.weights)
