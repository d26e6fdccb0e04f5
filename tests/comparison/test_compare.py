import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qverdict
from qverdict import QuantumKernel
from qverdict.comparison.intake import make_problem
from qverdict.comparison.plan import Plan
from qverdict.comparison.settings import Settings
from qverdict.datasets import load_builtin
from qverdict.errors import InputError, TooLargeError
from qverdict.models.classical.boosting import BoostedTrees
from qverdict.models.registry import CLASSIFIERS

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False)
IRIS = load_iris(return_X_y=True)


def test_labels_made_by_the_zz_map_give_the_quantum_side_a_win():
    result = compare(load_builtin("engineered"), models="qsvm,unentangled-qsvm,rbf-svm", repeats=1)
    assert result.verdict == "quantum_better"
    assert result.difference.low > 0.2
    assert any("Entanglement helped" in note for note in result.notes)


def test_a_lead_that_no_entangled_kernel_shares_is_not_credited_to_entanglement():
    crippled = qverdict.QuantumSVC("z", bandwidth=1e6, C=1.0, max_qubits=1)
    models = ["ls-qsvm", "logistic", qverdict.Contender("control", crippled, "control")]
    notes = " ".join(compare(*IRIS, models=models, repeats=1).notes)
    assert "cannot be attributed to entanglement" in notes
    assert "Entanglement helped" not in notes


def test_shuffled_labels_score_at_chance_for_every_model(rng):
    result = compare(rng.normal(size=(240, 5)), rng.permutation(240) % 2, folds=3, repeats=1)
    default = [c.name for c in CLASSIFIERS if not c.on_request]
    assert list(result.table["name"]) == [*default, "quantum-ensemble", "classical-ensemble"]
    # Three standard errors of a fair coin on 240 rows.
    assert (abs(result.table["score"] - 0.5) < 0.1).all()
    assert any("better than guessing" in note for note in result.notes)
    assert result.table.set_index("name").loc["majority", "one_class"]


def test_the_document_has_the_promised_shape():
    document = compare(*IRIS, models=["qsvm", "logistic"], repeats=1).to_dict()
    document = json.loads(json.dumps(document))
    assert (document["metric"], document["n_rows"], document["n_features"]) == (
        "balanced_accuracy",
        150,
        4,
    )
    quantum, classical = document["models"]
    assert (quantum["family"], classical["family"]) == ("quantum", "classical")
    difference = document["difference"]
    assert difference["estimate"] == pytest.approx(quantum["score"] - classical["score"])
    assert difference["low"] < difference["estimate"] < difference["high"]


def test_test_rows_have_no_say_in_tuning(rng):
    X, y = IRIS
    test = Plan(make_problem(X, y), [], Settings(folds=3, repeats=1)).splits[0].test
    changed = X.copy()
    changed[test] = rng.normal(50, 100, (len(test), 4))
    first, second = (
        compare(table, y, models=["qsvm", "rbf-svm"], folds=3, repeats=1) for table in (X, changed)
    )
    for model in ("qsvm", "rbf-svm"):
        assert first.outcomes(model)[0].search == second.outcomes(model)[0].search
        assert first.outcomes(model)[1].search != second.outcomes(model)[1].search


def test_groups_stay_together_in_outer_and_inner_folds(rng):
    groups = np.repeat(np.arange(40), 5)
    problem = make_problem(rng.normal(size=(200, 2)), groups % 2, groups)
    for split in Plan(problem, [], Settings()).splits:
        assert not set(groups[split.train]) & set(groups[split.test])
        tuning = groups[split.train][split.inner.sample]
        assert all(not set(tuning[a]) & set(tuning[b]) for a, b in split.inner.of_sample)


def test_users_estimators_join_the_side_they_belong_to():
    quantum = make_pipeline(
        StandardScaler(), QuantumKernel(bandwidth=0.1), SVC(kernel="precomputed")
    )
    result = compare(*IRIS, models=[("mine", quantum), KNeighborsClassifier()], repeats=1)
    assert result.table[["name", "family"]].to_numpy().tolist() == [
        ["mine", "quantum"],
        ["KNeighborsClassifier", "classical"],
    ]
    assert (result.table["score"] > 0.85).all()


def test_gaps_text_and_identifiers_in_a_frame(rng):
    colour = rng.choice(["red", "green", "blue"], 120)
    X = pd.DataFrame({"id": np.arange(120), "colour": colour, "size": rng.normal(size=120)})
    X.loc[::7, "size"] = np.nan
    result = compare(X, np.where(colour == "red", "yes", "no"), ["qsvm", "logistic"], repeats=1)
    assert result.to_dict()["n_features"] == 2
    assert (result.table["score"] > 0.95).all()


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("no luck")

    def predict(self, X):
        raise AssertionError


def test_a_failing_model_is_named_and_the_others_go_on():
    result = compare(*IRIS, models=["qsvm", Broken(), LogisticRegression()], folds=3, repeats=1)
    assert result.difference is not None
    assert any("Broken" in note and "no luck" in note for note in result.notes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.zeros(150)}, "only one class"),
        ({"y": np.r_[np.zeros(147), np.ones(3)]}, "has only 3 rows.*folds=3"),
        ({"y": np.zeros(7)}, "one value for each of the 150 rows"),
        ({"y": np.r_[np.nan, IRIS[1][1:]]}, "missing in 1 rows"),
        ({"models": ["qsmv"]}, "Did you mean 'qsvm'"),
        ({"models": ["qsvm", "qsvm"]}, "2 models are called"),
        ({"metric": "auc"}, "metric cannot be 'auc'"),
        ({"models": ["qsvm", "ridge"]}, "It is a model for task='regression'"),
        ({"y": [*map(str, np.arange(149) / 7), "unknown"]}, "holds 'unknown' among 149"),
        ({"backend": "exact,ibm:fake_yorktown"}, "one device on its own"),
        ({"folds": 1}, "folds must be"),
        ({"n_jobs": 0}, "at least 1"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(**{"X": IRIS[0], "y": IRIS[1]} | arguments)


def test_too_many_rows_are_refused_before_they_are_copied():
    X = np.broadcast_to(0.0, (10**9, 3))
    with pytest.raises(TooLargeError, match="rows"):
        compare(X, X[:, 0])


def test_rounding_columns_first_costs_boosting_nothing():
    X, y = make_classification(2000, 6, random_state=0)
    ours, theirs = (
        model(max_iter=30).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for model in (BoostedTrees, HistGradientBoostingClassifier)
    )
    assert ours == pytest.approx(theirs, abs=0.015)
