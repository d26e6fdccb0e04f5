"""The quantum-kernel support vector classifier."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from qverdict.estimators.decisions import decision_values, predicted_classes
from qverdict.metrics import Predictions, Response, Scorer
from qverdict.metrics.labels import ACCURACY
from qverdict.metrics.log_loss import LOG_LOSS
from qverdict.models.kernel.base import QuantumKernelSVM
from qverdict.solvers.svm import pairwise_predictions, votes
from qverdict.storable import storable
from qverdict.training.training_set import (
    ClassWeight,
    OneHotClassifierMixin,
    training_set,
)


@storable("quantum-svc", *QuantumKernelSVM.FITTED, "classes_", "class_weight_", "calibration_")
@dataclass(eq=False, repr=False, kw_only=True)
class QuantumSVC(OneHotClassifierMixin, QuantumKernelSVM):
    """A support vector classifier on a quantum kernel, ready for raw columns.

    `fit` scales the columns, reduces them if they outnumber the qubit budget, and chooses what is
    "auto" by cross-validation on the training rows, with the search that `qsvm` gets in a
    comparison. For inputs as given, as in McRae and Hilke's study, use
    ``QuantumSVC(scaling=None, bandwidth=1.0, C=1.0)``.

    Parameters
    ----------
    feature_map : str, circuit, path or callable, default "zz"
        A named feature map or your own circuit, in any form that `QuantumKernel` takes. If your
        circuit has weights beside its inputs, they are trained by kernel-target alignment, and then
        by the marginal likelihood.
    reps : int, default 2
        The repetitions of a named feature map.
    paulis : sequence of str, optional
        The terms of the "pauli" or "pauli_product" map; by default ``["Z", "YY"]``.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    entanglement : str, default "auto"
        As for `QuantumKernel`. With "auto", the search also tries "full" up to 8 qubits.
    kernel : "fidelity" or "projected", default "fidelity"
        `QuantumKernel` or `ProjectedKernel`.
    bandwidth : "auto", "aligned", float or array of shape (n_qubits,), default "auto"
        Multiplies the scaled inputs. "aligned" trains one for each, by kernel-target alignment.
    gamma : "auto" or float, default "auto"
        For the projected kernel only.
    C : "auto" or float, default "auto"
        The penalty on margin violations.
    scaling : "auto", "standard", "log", "unit", "periodic" or None, default "auto"
        Before standardising, "log" takes the logarithm of skewed columns, and "unit" divides each
        row by its length. "periodic" turns a column in which the target is periodic into an angle.
        "auto" tries those that suit the rows, and a weight for each column; outside a comparison,
        it is "standard" unless `bandwidth` is "auto" too. Unless it is None, the rows are also kept
        within the domain of a circuit that has one, such as -1 to 1 for an arccos.
    max_qubits : "auto" or int, default "auto"
        Features beyond this are reduced by PCA, with a `ReductionWarning`. "auto" is 128 for a
        shallow nearest-neighbour map, such as the default, and otherwise 10; a back end may
        lower it. A circuit of your own takes as many features as it has parameters.
    class_weight : dict or "balanced", optional
        The weight of each class in the loss, as in scikit-learn.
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
    scaler_ : transformer
        The chosen scaling, with any weights of the columns and any reduction.
    kernel_ : QuantumKernel
        The kernel in use. It applies to ``scaler_.transform(X)``.
    support_vectors_ : ndarray of shape (n_support, n_inputs)
        Already scaled.
    backend_ : str
    support_bloch_vectors_ : ndarray of shape (n_support, n_qubits, 3), or None
        Of a projected kernel, as they were measured in ``fit``. A new row then takes 3 circuits,
        on any back end.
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

    class_weight: ClassWeight = None
    probability: bool = False

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and labels `y` of any type."""
        data = training_set(self, X, y, sample_weight)
        scorer = Scorer(ACCURACY, len(data.classes), class_weights=tuple(data.class_weights))
        if self.probability:
            scorer = Scorer(LOG_LOSS, len(data.classes))
        while_tuning = {"class_weight": dict(enumerate(data.class_weights)), "probability": False}
        self.calibration_ = self._fit(data, scorer, while_tuning)
        self.classes_, self.class_weight_ = data.classes, data.class_weights
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return shape (n_rows, n_classes); with two classes (n_rows,), positive for the second."""
        margins = self._margins(X)
        if self.calibration_ is None:
            return margins[:, 0] if len(self.classes_) == 2 else votes(margins, len(self.classes_))
        logits = self._log_probabilities(margins) + np.log(self.class_weight_)
        return decision_values(log_softmax(logits, axis=1))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return predicted_classes(self.decision_function(X), self.classes_)

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return calibrated probabilities, of shape (n_rows, n_classes)."""
        return np.exp(self._log_probabilities(self._margins(X)))

    def respond(self, X: ArrayLike, response: Response) -> Predictions:
        if self.calibration_ is None:
            return pairwise_predictions(self._margins(X), self.classes_, response != "labels")
        chances = self.predict_proba(X)
        labels = self.classes_[(chances * self.class_weight_).argmax(axis=1)]
        return Predictions(labels, probabilities=chances)

    def _log_probabilities(self, margins: np.ndarray) -> np.ndarray:
        if self.calibration_ is None:
            raise NotFittedError("This model was fitted with probability=False. Fit it again.")
        found = pairwise_predictions(margins, self.classes_)
        if np.ndim(self.calibration_.slope):
            found = replace(found, scores=margins)
        return self.calibration_.log_probabilities(found)
