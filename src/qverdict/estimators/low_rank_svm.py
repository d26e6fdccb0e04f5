"""scikit-learn's SVC or SVR, on more rows than libsvm can take."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils import gen_batches, get_tags
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.estimators.protocol import Description, NativeModel
from qverdict.limits import LANDMARKS
from qverdict.metrics import Predictions, Response
from qverdict.solvers.low_rank import LARGEST_C_IN_SINGLE, LowRankGram
from qverdict.stats.length_scales import gaussian_kernel
from qverdict.stats.sampling import quantile_strata, stratified_sample
from qverdict.storable import storable


@storable("low-rank-svm", "gamma_", "landmarks_", "solution_")
class LowRankSVM(NativeModel, BaseEstimator):
    """The kernel and settings of `svm`, with the solver that the quantum kernels use."""

    def __init__(self, svm: Any, random_state: int = 0) -> None:
        self.svm = svm
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        (rows, targets), svm = validate_data(self, X, y, dtype=float), self.svm
        usual = {"scale": 1 / (rows.shape[1] * (rows.var() or 1.0)), "auto": 1 / rows.shape[1]}
        self.gamma_, weights, epsilon = usual.get(svm.gamma, svm.gamma), np.ones(len(rows)), None
        if is_classifier(svm):
            check_classification_targets(targets)
            weights = compute_sample_weight(svm.class_weight, targets)
            strata = np.unique(targets, return_inverse=True)[1]
            if not strata.any():
                raise ValueError("y has one class only. A classifier needs two.")
        else:
            targets = targets.astype(float)
            epsilon, strata = svm.epsilon, quantile_strata(targets)
        landmarks = stratified_sample(strata, LANDMARKS, np.random.default_rng(self.random_state))
        kind = np.float32 if svm.kernel == "rbf" and svm.C <= LARGEST_C_IN_SINGLE else float
        gram = LowRankGram.of(partial(self._kernel, kind=kind), rows, landmarks)
        self.landmarks_ = rows[gram.landmarks]
        self.solution_ = gram.solve(targets, weights, svm.C, epsilon)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.solution_.classes

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.respond(X, "labels").labels

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        return (accuracy_score if is_classifier(self) else r2_score)(y, self.predict(X))

    def respond(self, X: ArrayLike, response: Response) -> Predictions:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, reset=False)
        grams = (
            self._kernel(rows[part], self.landmarks_) for part in gen_batches(len(rows), 2_048)
        )
        return Predictions.joined(
            [self.solution_.predictions(g, response != "labels") for g in grams]
        )

    @property
    def n_parameters_(self) -> int:
        return self.solution_.n_parameters

    def describe(self) -> Description:
        kernel: Any = self.svm.kernel
        if isinstance(self.svm.kernel, NativeModel):
            return kernel.describe(self.n_features_in_)
        return Description()

    def _kernel(self, X: np.ndarray, Y: np.ndarray, kind: type = float) -> np.ndarray:
        svm = self.svm
        if svm.kernel == "rbf":
            centre, scale = Y.mean(axis=0), np.sqrt(self.gamma_)
            return gaussian_kernel(*(((rows - centre) * scale).astype(kind) for rows in (X, Y)))
        if callable(svm.kernel):
            return svm.kernel(X, Y)
        settings = {"gamma": self.gamma_, "degree": svm.degree, "coef0": svm.coef0}
        return pairwise_kernels(X, Y, svm.kernel, filter_params=True, **settings)

    def __sklearn_tags__(self) -> Any:
        tags = get_tags(self.svm)
        tags.input_tags.sparse = False
        return tags
