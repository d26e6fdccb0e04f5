"""The built-in models. Each is only an estimator with a name: all else follows from the estimator.

These tables feed `compare`, `forecast`, the docs and the contract tests. docs/benchmarks.md shows
what the models that are only on request would add.
"""

from collections.abc import Collection
from dataclasses import replace

from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingRegressor,
    IsolationForest,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, LocalOutlierFactor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR, LinearSVC, OneClassSVM

from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.models.anomaly import one_class_qsvm
from qverdict.models.classical.boosting import BoostedTrees
from qverdict.models.classical.gaussian_process import (
    LengthScaleGPClassifier,
    LengthScaleGPRegressor,
)
from qverdict.models.classical.neighbour_distance import NeighbourDistance
from qverdict.models.classical.splines import SplineClassifier, SplineRegressor
from qverdict.models.contender import Contender
from qverdict.models.inspired.qbmlp import QBMLPRegressor
from qverdict.models.kernel.encoding_search import EncodingSearch
from qverdict.models.kernel.projected_process import ProjectedGPRegressor
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.models.least_squares.classifier import LeastSquaresQSVM
from qverdict.models.photonic.cvqnn import CVQNNRegressor
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.models.variational.kitchen_sinks import QuantumKitchenSinks
from qverdict.models.variational.regressor import VariationalRegressor
from qverdict.solvers.svm import iteration_limit

_SVM_STEPS = iteration_limit(EXACT_KERNEL_ROWS)
_RBF = ("rbf-svm", "rbf-svr", "one-class-svm")
_BOOSTING = {
    "learning_rate": 0.15,
    "min_samples_leaf": 5,
    "l2_regularization": 1.0,
    "max_features": 0.7,
    "early_stopping": False,
}

CLASSIFIERS = (
    Contender("qsvm", QuantumSVC()),
    Contender("projected-qsvm", QuantumSVC("angle", kernel="projected")),
    Contender("vqc", VariationalClassifier()),
    Contender("iqp-qsvm", QuantumSVC("iqp"), on_request=True),
    Contender("amplitude-qsvm", QuantumSVC("padded_amplitude", reps=1)),
    Contender("searched-qsvm", QuantumSVC(), search=EncodingSearch(), on_request=True),
    Contender("reuploading", VariationalClassifier("dense_angle", depth="auto"), on_request=True),
    Contender("dressed", VariationalClassifier(input_layer="tanh"), on_request=True),
    Contender(
        "circuit-centric",
        VariationalClassifier(
            "padded_amplitude", "strongly_entangling", depth="auto", readout="first"
        ),
        on_request=True,
    ),
    Contender("qcnn", VariationalClassifier("padded_amplitude", "convolutional"), on_request=True),
    Contender("kitchen-sinks", QuantumKitchenSinks(), on_request=True),
    Contender("ls-qsvm", LeastSquaresQSVM()),
    Contender("unentangled-qsvm", QuantumSVC(entanglement="none"), "control"),
    Contender("majority", DummyClassifier()),
    Contender("logistic", LogisticRegression(max_iter=200)),
    Contender("linear-svm", LinearSVC(dual=False, max_iter=200)),
    Contender("poly-svm", SVC(kernel="poly", coef0=1.0, max_iter=_SVM_STEPS, break_ties=True)),
    Contender("rbf-svm", SVC(max_iter=_SVM_STEPS, break_ties=True)),
    Contender("gaussian-process", LengthScaleGPClassifier()),
    Contender("splines", SplineClassifier()),
    Contender("knn", KNeighborsClassifier(weights="distance")),
    Contender("forest", ExtraTreesClassifier()),
    Contender("boosting", BoostedTrees(**_BOOSTING)),
    Contender("mlp", MLPClassifier((32,), solver="lbfgs", max_iter=100)),
)

REGRESSORS = (
    Contender("qsvr", QuantumSVR()),
    Contender("projected-qsvr", QuantumSVR("angle", kernel="projected")),
    Contender("projected-qgpr", ProjectedGPRegressor()),
    Contender("searched-qsvr", QuantumSVR(), search=EncodingSearch(), on_request=True),
    Contender("vqr", VariationalRegressor(), on_request=True),
    Contender("cvqnn", CVQNNRegressor(), on_request=True),
    Contender("qbmlp", QBMLPRegressor()),
    Contender("unentangled-qsvr", QuantumSVR(entanglement="none"), "control"),
    Contender("mean", DummyRegressor()),
    Contender("ridge", Ridge()),
    Contender("rbf-svr", SVR(max_iter=_SVM_STEPS)),
    Contender("gaussian-process", LengthScaleGPRegressor()),
    Contender("splines", SplineRegressor()),
    Contender("knn", KNeighborsRegressor(weights="distance")),
    Contender("forest", ExtraTreesRegressor()),
    Contender("boosting", HistGradientBoostingRegressor(**_BOOSTING)),
    # As many hidden units as the QBMLP.
    Contender(
        "mlp",
        MLPRegressor(hidden_layer_sizes=(8,), activation="tanh", solver="lbfgs", max_iter=300),
    ),
)

DETECTORS = (
    Contender("one-class-qsvm", one_class_qsvm()),
    Contender("one-class-projected-qsvm", one_class_qsvm("angle", kernel="projected")),
    Contender("one-class-unentangled-qsvm", one_class_qsvm(entanglement="none"), "control"),
    Contender("one-class-svm", OneClassSVM()),
    Contender("isolation-forest", IsolationForest()),
    Contender("knn", NeighbourDistance()),
    Contender("local-outlier-factor", LocalOutlierFactor()),
)

BY_TASK = {"classification": CLASSIFIERS, "regression": REGRESSORS, "anomaly": DETECTORS}


def table_models(
    task: str, usual: Collection[str], others: Collection[str] = ()
) -> list[Contender]:
    """Return the named models that the task has. The `others` take part only on request."""
    named = (model for model in BY_TASK[task] if model.name in {*usual, *others})
    return [replace(model, on_request=model.name not in usual) for model in named]


def rbf_for(task: str) -> Contender:
    """Return the tuned RBF kernel, beside which a quantum kernel is diagnosed."""
    return next(model for model in BY_TASK[task] if model.name in _RBF)
