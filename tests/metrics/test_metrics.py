"""Each metric equals scikit-learn's: on arrays, and through a whole comparison."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import qverdict
from qverdict import Contender, Grid
from qverdict.errors import InputError
from qverdict.metrics import METRICS, TWO_CLASS_METRICS, Predictions, Scorer

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False)
OF_LABELS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1_macro": partial(metrics.f1_score, average="macro"),
    "mcc": metrics.matthews_corrcoef,
}
OF_VALUES = {
    "r2": metrics.r2_score,
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
}


def reference(name, truth, labels, chances, positive=1):
    if name in OF_LABELS:
        return OF_LABELS[name](truth, labels)
    if name == "log_loss":
        return metrics.log_loss(truth, chances)
    if name == "f1":
        return metrics.f1_score(truth, labels, pos_label=positive)
    if name in ("recall", "sensitivity", "specificity"):
        return metrics.recall_score(truth, labels, pos_label=positive ^ (name == "specificity"))
    score = metrics.roc_auc_score if name == "roc_auc" else metrics.average_precision_score
    if chances.shape[1] == 2:
        return score(truth == positive, chances[:, positive])
    return score(np.eye(chances.shape[1])[truth], chances)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_classes", "positive"), [(2, 1), (2, 0), (4, 1)])
def test_of_classes(seed, n_classes, positive):
    rng = np.random.default_rng(seed)
    truth = rng.choice(n_classes, 200, p=softmax(-np.arange(n_classes)))
    # Few distinct rows of probabilities, so that there are ties.
    chances = rng.dirichlet(np.ones(n_classes), 12)[rng.integers(9, size=200) + truth]
    found = Predictions(chances.argmax(axis=1), probabilities=chances)
    chosen = [metric for metric in METRICS.values() if metric.task == "classification"]
    chosen = [metric for metric in chosen if n_classes == 2 or not metric.two_classes]
    for metric in [*chosen, *TWO_CLASS_METRICS * (n_classes == 2)]:
        expected = reference(metric.name, truth, found.labels, chances, positive)
        assert Scorer(metric, n_classes, positive)(truth, found) == pytest.approx(expected)


@pytest.mark.parametrize("name", OF_VALUES)
def test_of_a_continuous_target(name, rng):
    truth, guesses = rng.normal(5, 2, (2, 50))
    assert Scorer(METRICS[name])(truth, Predictions(guesses)) == pytest.approx(
        OF_VALUES[name](truth, guesses)
    )


@pytest.mark.parametrize(
    ("name", "scoring", "n_classes"),
    [
        ("roc_auc", "roc_auc", 2),
        ("roc_auc", "roc_auc_ovr", 3),
        ("average_precision", "average_precision", 2),
        ("log_loss", "neg_log_loss", 3),
        ("accuracy", "accuracy", 3),
        ("mae", "neg_mean_absolute_error", 0),
        ("rmse", "neg_root_mean_squared_error", 0),
    ],
)
def test_a_comparison_scores_as_cross_val_score_does(name, scoring, n_classes):
    if n_classes:
        X, y = make_classification(150, 5, n_informative=3, n_classes=n_classes, random_state=0)
        model = make_pipeline(GaussianNB(priors=np.full(n_classes, 1 / n_classes)))
    else:
        (X, y), model = make_regression(150, 3, noise=9, random_state=0), make_pipeline(Ridge())
    cv = KFold(4, shuffle=True, random_state=1)
    as_written = Contender("mine", model, search=Grid())
    found = compare(X, y, [as_written], metric=name, cv=cv).fold_scores["mine"]
    expected = abs(cross_val_score(model, X, y, cv=cv, scoring=scoring))
    assert found.tolist() == pytest.approx(expected, abs=0.005 * METRICS[name].balanced + 1e-12)


@pytest.mark.parametrize("name", ["mae", "rmse"])
@pytest.mark.parametrize("unit", [1e-5, 1e5])
def test_an_error_gives_the_same_verdict_in_any_unit(name, unit, rng):
    X = rng.uniform(-1, 1, (150, 2))
    y = unit * (np.sin(3 * X[:, 0]) + rng.normal(0, 0.1, 150))
    result = compare(X, y, ["qsvr", "ridge"], metric=name, repeats=1)
    quantum, classical = result.table["score"]
    assert result.verdict == "quantum_better"
    assert result.difference.estimate == pytest.approx(classical - quantum)
    assert result.summary.margin == pytest.approx(0.02 * classical)
    assert "+0.000 " not in result.sentence
    # Inner scores are in those units too, whether or not a model standardises its target.
    assert -result.outcomes("qsvr")[0].chosen.score == pytest.approx(quantum, rel=0.5)


def test_tuning_optimises_the_chosen_metric(rng):
    """A wrong prior ruins the probabilities and the labels, and leaves the ranking alone."""
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 2)) + y[:, None]
    grid = Grid({"priors": [(0.999, 0.001), (0.5, 0.5)]})
    model = Contender("bayes", GaussianNB(), search=grid, scalings=("standard",))
    for metric, chosen in (("roc_auc", 0.999), ("log_loss", 0.5), ("mcc", 0.5)):
        outcome = compare(X, y, [model], metric=metric, cv=2).outcomes("bayes")[0]
        assert outcome.chosen.params["priors"][0] == chosen


@pytest.mark.parametrize(("positive", "label"), [(None, "ill"), ("WELL", "well")])
def test_two_classes_always_get_the_clinical_measures_and_curves(positive, label, rng):
    ill = rng.random(200) < 0.25
    X = rng.normal(size=(200, 2)) + ill[:, None]
    y = np.where(ill, "ill", "well")
    result = compare(X, y, ["qsvm", "logistic"], positive=positive, cv=3)
    assert result.summary.positive == label
    code = ["ill", "well"].index(label)
    for name, row in result.tables["metrics"].set_index("name").iterrows():
        for metric, value in row.items():
            expected = [
                reference(
                    metric,
                    np.array(o.truth),
                    o.predictions,
                    softmax(np.outer(o.scores, [0, 1]), axis=1),
                    code,
                )
                for o in result.outcomes(name)
            ]
            assert value == pytest.approx(np.mean(expected))
    drawn = result.figures["roc"].axes[0].lines[0].get_xydata().T
    assert np.trapezoid(*drawn[::-1]) == pytest.approx(
        result.tables["metrics"]["roc_auc"][0], abs=0.005
    )
    assert "precision-recall" in result.figures


@pytest.mark.parametrize("name", ["qsvm", "ls-qsvm", "logistic", "rbf-svm", "boosting"])
def test_a_saved_winners_probabilities_are_the_true_ones(name, rng):
    """Training weighs the classes alike, so without calibration the rare one would get far more."""
    X = rng.normal(size=(3_000, 2))
    true = expit(1.5 * X[:, 0] - 2)
    y = rng.random(3_000) < true
    result = compare(X[:900], y[:900], [name], cv=2, refit=True)
    found = result.best(next(iter(result.summary.saved))).predict_proba(X[900:])
    np.testing.assert_allclose(found.sum(axis=1), 1)
    assert abs(found[:, 1] - true[900:]).mean() < 0.06
    assert found[:, 1].mean() == pytest.approx(true.mean(), abs=0.03)


def test_svms_give_probabilities_of_many_classes_as_good_as_the_true_model(rng):
    y = np.arange(600) % 5
    X = rng.normal(size=(600, 5)) + 2 * np.eye(5)[y]
    best = metrics.log_loss(y, softmax(2 * X, axis=1))
    scores = compare(X, y, ["qsvm", "rbf-svm"], metric="log_loss", cv=3).table["score"]
    assert (scores < best + 0.1).all()


def test_a_positive_class_needs_two_classes():
    with pytest.raises(InputError, match="one of two classes"):
        compare(np.eye(30), np.arange(30) % 3, positive=1)
