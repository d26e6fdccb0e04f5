"""The built-in models. This one table feeds `compare`, the command and the contract tests."""

from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from qverdict.comparison.contender import Contender
from qverdict.comparison.search import Grid, PolynomialSearch, QuantumKernelSearch, RBFSearch
from qverdict.limits import MAX_ROWS
from qverdict.models.boosting import BoostedTrees
from qverdict.models.svc import QuantumSVC
from qverdict.models.svm import iteration_limit

_LINEAR_PENALTIES = Grid({"C": (1.0, 0.1, 10.0, 0.01, 100.0)})
_SVM_STEPS = iteration_limit(MAX_ROWS)

CLASSIFIERS = (
    Contender("qsvm", QuantumSVC("zz", scaling=None), "quantum", QuantumKernelSearch()),
    # The Z map is the ZZ map without its two-qubit gates.
    Contender("unentangled-qsvm", QuantumSVC("z", scaling=None), "control", QuantumKernelSearch()),
    Contender("majority", DummyClassifier(), scalings=(None,)),
    Contender("logistic", LogisticRegression(max_iter=200), search=_LINEAR_PENALTIES),
    Contender("linear-svm", LinearSVC(dual=False, max_iter=200), search=_LINEAR_PENALTIES),
    Contender(
        "poly-svm",
        SVC(kernel="poly", coef0=1.0, max_iter=_SVM_STEPS, break_ties=True),
        search=PolynomialSearch(),
    ),
    Contender("rbf-svm", SVC(max_iter=_SVM_STEPS, break_ties=True), search=RBFSearch()),
    # Trees are blind to scaling.
    Contender(
        "boosting",
        BoostedTrees(min_samples_leaf=5, early_stopping=False),
        search=Grid({"max_depth": (2, 5), "learning_rate": (0.2, 0.05)}),
        scalings=(None,),
    ),
)
