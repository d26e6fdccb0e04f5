import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from qverdict.estimators.inspection import respond
from qverdict.solvers.svm import in_single_precision, path_predictions, solve_svm
from qverdict.stats.sampling import Fold


def test_the_solver_gives_what_scikit_learns_estimators_do(rng):
    X, y, weights = rng.normal(size=(60, 3)), rng.integers(4, size=60), rng.random(60) + 0.5
    gram = rbf_kernel(X)
    theirs = SVC(kernel="precomputed", C=3, decision_function_shape="ovo").fit(gram, y, weights)
    ours = solve_svm(gram, y, weights, 3)
    np.testing.assert_allclose(-ours.margins(gram[:, ours.support]), theirs.decision_function(gram))
    theirs = SVR(kernel="precomputed", C=3, epsilon=0.2).fit(gram, X[:, 0], weights)
    ours = solve_svm(gram, X[:, 0], weights, 3, epsilon=0.2)
    np.testing.assert_allclose(ours.margins(gram[:, ours.support])[:, 0], theirs.predict(gram))


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("gamma", [0.01, 1])
def test_the_path_solver_gives_what_scikit_learns_estimators_do(n_classes, gamma, rng):
    X, weights = rng.normal(size=(120, 3)), rng.random(120) + 0.5
    y = X[:, 0] + rng.normal(size=120)
    y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes)) if n_classes else y
    gram, (train, test) = (
        rbf_kernel(X, gamma=gamma),
        (fold := Fold(np.arange(90), np.arange(90, 120))),
    )
    penalties = (1, 100, 0.1, 10)
    found = path_predictions(
        in_single_precision(gram), y, weights, fold, penalties, None if n_classes else 0.2
    )
    for C, ours in zip(penalties, found, strict=True):
        model = SVC(C=C, gamma=gamma) if n_classes else SVR(C=C, gamma=gamma, epsilon=0.2)
        model.set_params(tol=1e-6).fit(X[train], y[train], weights[train])
        theirs = respond(model, X[test], "scores" if n_classes else "labels")
        pair = (ours.scores, theirs.scores) if n_classes else (ours.labels, theirs.labels)
        np.testing.assert_allclose(*pair, atol=0.02)
