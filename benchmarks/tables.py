"""The default comparison on real tables, and its classical side against two strong stock models.

The tables are the CSV files in the folder `tables` of QVERDICT_DATA, with a column `target`.
"""

import time
from collections import Counter, defaultdict

import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn import ensemble, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qverdict import compare
from qverdict.comparison.intake import make_problem
from qverdict.datasets import read_table
from qverdict.files import data_folder
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.stats.intervals import CONFIDENCE, overlap_factor, t_half_width

FOLDS = 5
QUIET = {"verbose": 0, "allow_writing_files": False}
BALANCED = {"class_weight": "balanced", "random_state": 0}


def catboost(classes):
    if classes:
        return CatBoostClassifier(auto_class_weights="Balanced", **QUIET)
    return CatBoostRegressor(**QUIET)


def vote(classes):
    """Extra trees, boosting and an SVM with their defaults, and classes weighted as ours are."""
    if classes:
        members = [
            ensemble.ExtraTreesClassifier(**BALANCED),
            ensemble.HistGradientBoostingClassifier(**BALANCED),
            make_pipeline(StandardScaler(), svm.SVC(probability=True, **BALANCED)),
        ]
        return ensemble.VotingClassifier(list(zip("abc", members, strict=True)), voting="soft")
    members = [
        ensemble.ExtraTreesRegressor(random_state=0),
        ensemble.HistGradientBoostingRegressor(random_state=0),
        TransformedTargetRegressor(
            make_pipeline(StandardScaler(), svm.SVR()), transformer=StandardScaler()
        ),
    ]
    return ensemble.VotingRegressor(list(zip("abc", members, strict=True)))


STOCK = {"CatBoost": catboost, "the vote": vote}


def stock_scores(path, tests):
    problem = make_problem(read_table(path))
    X, y, classes = TableEncoder().fit_transform(problem.X), problem.y, bool(problem.classes)

    def score(make, test):
        train = np.setdiff1d(np.arange(len(y)), test)
        model = make(classes).fit(X[train], y[train])
        return (balanced_accuracy_score if classes else r2_score)(y[test], model.predict(X[test]))

    return {name: np.array([score(make, test) for test in tests]) for name, make in STOCK.items()}


def classical_side(result):
    """The test rows of the first five folds, and the score of what the classical side sent."""
    names = result.summary.champions["classical"]
    names = [model.name for model in result.summary.models if model.name in names]
    trials = {name: result.outcomes(name)[:FOLDS] for name in names}
    sent = [max(names, key=lambda name: trials[name][k].chosen.merit) for k in range(FOLDS)]
    scores = [result.fold_scores[name].iloc[k] for k, name in enumerate(sent)]
    return [outcome.rows for outcome in trials[names[0]]], np.array(scores)


def rows():
    leads, verdicts = defaultdict(list), Counter()
    for path in sorted((data_folder() / "tables").glob("*.csv")):
        start = time.perf_counter()
        result = compare(read_table(path), refit=False)
        seconds, (tests, ours) = time.perf_counter() - start, classical_side(result)
        verdicts[result.verdict] += 1
        lead = result.difference
        row = {
            "Table": path.stem,
            "Rows": f"{result.summary.n_rows:,}",
            "Verdict": f"`{result.verdict}`",
            "Quantum lead": f"{lead.estimate:+.4f} ± {lead.high - lead.estimate:.4f}",
            "Splits": len(result.fold_scores),
            "Classical side": f"{ours.mean():.3f}",
        }
        for name, theirs in stock_scores(path, tests).items():
            gaps = ours - theirs
            reach = t_half_width(gaps, CONFIDENCE) * overlap_factor(FOLDS, 1 / (FOLDS - 1))
            leads[name].append((gaps.mean(), reach))
            row[f"Its lead over {name}"] = f"{gaps.mean():+.3f} ± {reach:.3f}"
        yield row | {"Time": f"{seconds:.0f} s"}
    for name, found in leads.items():
        gaps, reaches = np.transpose(found)
        yield {
            "The classical side against": name,
            "Mean lead": f"{gaps.mean():+.3f}",
            "Median lead": f"{np.median(gaps):+.3f}",
            "At worst": f"{gaps.min():+.3f}",
            "Significantly behind": f"{np.sum(gaps + reaches < 0)} of {len(gaps)}",
        }
    yield {"Decisive": f"{verdicts.total() - verdicts['inconclusive']} of {verdicts.total()}"}
