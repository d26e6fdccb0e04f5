"""The built-in models. These tables feed `compare`, `forecast`, the docs and the contract tests."""

from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC, SVR, LinearSVC

from qverdict.limits import COMPARED_KERNEL_ROWS
from qverdict.models.classical.boosting import BoostedTrees, BoostingSearch
from qverdict.models.classical.svm import PolynomialSearch, RBFSearch
from qverdict.models.contender import Contender
from qverdict.models.inspired.qbmlp import QBMLPRegressor
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svm import iteration_limit
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.models.least_squares.classifier import LeastSquaresQSVM
from qverdict.models.photonic.cvqnn import CVQNNRegressor
from qverdict.models.search import Grid, Search
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.preprocessing.scaling import SCALED

_LINEAR_PENALTIES = Grid({"C": (1.0, 0.1, 10.0, 0.01, 100.0)})
_NETWORK_PENALTIES = Grid({"alpha": (1.0, 0.1, 10.0)})
_SVM_STEPS = iteration_limit(COMPARED_KERNEL_ROWS)
_TREES = {"learning_rate": 0.2, "min_samples_leaf": 5, "early_stopping": False}


def _svm(name: str, model: BaseEstimator, search: Search) -> Contender:
    return Contender(name, model, search=search, centred=True)


CLASSIFIERS = (
    Contender("qsvm", QuantumSVC("zz", scaling=None)),
    Contender("projected-qsvm", QuantumSVC("zz", kernel="projected", scaling=None)),
    Contender(
        "vqc",
        VariationalClassifier(scaling=None),
        search=Grid({"ansatz": ("real_amplitudes", "reuploading")}, shortcuts={"backend": None}),
    ),
    Contender("ls-qsvm", LeastSquaresQSVM()),
    # The Z map is the ZZ map without its two-qubit gates.
    Contender("unentangled-qsvm", QuantumSVC("z", scaling=None), "control"),
    Contender("majority", DummyClassifier(), scalings=(None,)),
    Contender("logistic", LogisticRegression(max_iter=200), search=_LINEAR_PENALTIES),
    Contender("linear-svm", LinearSVC(dual=False, max_iter=200), search=_LINEAR_PENALTIES),
    _svm(
        "poly-svm",
        SVC(kernel="poly", coef0=1.0, max_iter=_SVM_STEPS, break_ties=True),
        PolynomialSearch(),
    ),
    _svm("rbf-svm", SVC(max_iter=_SVM_STEPS, break_ties=True), RBFSearch()),
    Contender("boosting", BoostedTrees(**_TREES), search=BoostingSearch(), scalings=(None,)),
)

REGRESSORS = (
    Contender("qsvr", QuantumSVR("zz", scaling=None)),
    Contender("cvqnn", CVQNNRegressor()),
    Contender("qbmlp", QBMLPRegressor()),
    Contender("mean", DummyRegressor(), scalings=(None,)),
    Contender("ridge", Ridge(), search=Grid({"alpha": (1.0, 10.0, 0.1, 100.0, 0.001)})),
    _svm("rbf-svr", SVR(max_iter=_SVM_STEPS), RBFSearch()),
    Contender(
        "boosting",
        HistGradientBoostingRegressor(**_TREES),
        search=BoostingSearch(),
        scalings=(None,),
    ),
    # As many hidden units as the QBMLP.
    Contender(
        "mlp",
        MLPRegressor(hidden_layer_sizes=(8,), activation="tanh", solver="lbfgs", max_iter=300),
        search=_NETWORK_PENALTIES,
        scalings=SCALED,
        centred=True,
    ),
)

BY_TASK = {"classification": CLASSIFIERS, "regression": REGRESSORS}
