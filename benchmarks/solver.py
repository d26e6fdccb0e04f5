"""The tuning grid of an SVM: five kernels, four values of C and three folds, with row weights."""

import numpy as np
from sklearn import config_context
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from benchmarks.measure import format_seconds, ratio, warm
from qverdict.solvers.svm import PENALTIES, in_single_precision, path_predictions
from qverdict.stats.sampling import stratified_folds
from qverdict.tuning.kernels import SHARPNESS


def libsvm(gram, y, weights, folds, epsilon, tol=1e-3):
    found = [[] for _ in PENALTIES]
    for train, test in folds:
        seen, unseen = gram[np.ix_(train, train)], gram[np.ix_(test, train)]
        for answers, C in zip(found, PENALTIES, strict=True):
            terms = {"kernel": "precomputed", "C": C, "tol": tol}
            model = SVR(epsilon=epsilon, **terms) if epsilon else SVC(break_ties=True, **terms)
            with config_context(assume_finite=True, skip_parameter_validation=True):
                model.fit(seen, y[train], weights[train])
                many = len(getattr(model, "classes_", ())) > 2
                answers.append(
                    (model.predict if epsilon or many else model.decision_function)(unseen)
                )
    return np.hstack([np.hstack(answers) for answers in found])


def ours(gram, y, weights, folds, epsilon):
    single = in_single_precision(gram)
    by_fold = [path_predictions(single, y, weights, fold, PENALTIES, epsilon) for fold in folds]
    found = zip(*by_fold, strict=True)
    return np.hstack([p.scores if np.ndim(p.scores) == 1 else p.labels for c in found for p in c])


def grid(n_classes, n_rows):
    rng = np.random.default_rng(0)
    if n_classes:
        shape = {"n_informative": 6, "n_classes": n_classes, "flip_y": 0.05}
        X, y = make_classification(n_rows, 10, **shape, random_state=0)
    else:
        X, y = make_friedman1(n_rows, noise=1, random_state=0)
    grams = [rbf_kernel(scale(X), gamma=s / 20) for s in SHARPNESS]
    folds = stratified_folds(y if n_classes else np.zeros(n_rows, int), 3, rng)
    rest = (
        y if n_classes else scale(y),
        rng.uniform(0.5, 2, n_rows),
        folds,
        None if n_classes else 0.1,
    )
    (quick, found), (slow, theirs) = (
        warm(lambda f=solver: np.hstack([f(gram, *rest) for gram in grams]))
        for solver in (ours, libsvm)
    )
    exact = np.hstack([libsvm(gram, *rest, tol=1e-7) for gram in grams])
    if n_classes > 2:
        errors = [f"{np.mean(values != exact):.2%} of labels" for values in (found, theirs)]
    else:
        errors = [f"{abs(values - exact).max():.3f}" for values in (found, theirs)]
    return {
        "Problem": f"{f'{n_classes} classes' if n_classes else 'Regression'}, {n_rows:,} rows",
        "qverdict": format_seconds(quick),
        "libsvm": ratio(slow, quick),
        "Our largest error": errors[0],
        "libsvm's": errors[1],
    }


def rows():
    for case in ((2, 400), (2, 1_000), (10, 1_000), (0, 400), (0, 1_000)):
        yield grid(*case)
