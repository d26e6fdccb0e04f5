"""The default comparison on real tables, and its classical side against three stock models.

The tables are the CSV files in the folder `tables` of QVERDICT_DATA, with a column `target`.
"""

import time
from collections import Counter

import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn import ensemble
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.utils.class_weight import compute_sample_weight

from qverdict import compare
from qverdict.comparison.problem import make_problem
from qverdict.datasets import read_table
from qverdict.files import data_folder
from qverdict.preprocessing.table_encoder import TableEncoder

QUIET = {"verbose": 0, "allow_writing_files": False}
TREES = {"max_iter": 400, "early_stopping": False, "random_state": 0}
STOCK = {
    "extra trees": lambda classes: (
        ensemble.ExtraTreesClassifier if classes else ensemble.ExtraTreesRegressor
    )(random_state=0, n_jobs=-1),
    "boosting": lambda classes: (
        ensemble.HistGradientBoostingClassifier
        if classes
        else ensemble.HistGradientBoostingRegressor
    )(**TREES),
    "CatBoost": lambda classes: (CatBoostClassifier if classes else CatBoostRegressor)(**QUIET),
}


def stock_scores(path, tests):
    """Classes are weighted, as they are for qverdict's models."""
    problem = make_problem(read_table(path))
    X, y, classes = TableEncoder().fit_transform(problem.X), problem.y, bool(problem.classes)
    weights = compute_sample_weight("balanced", y) if classes else np.ones(len(y))

    def score(make, test):
        train = np.setdiff1d(np.arange(len(y)), test)
        model = make(classes).fit(X[train], y[train], sample_weight=weights[train])
        return (balanced_accuracy_score if classes else r2_score)(y[test], model.predict(X[test]))

    return {name: np.mean([score(make, test) for test in tests]) for name, make in STOCK.items()}


def classical_side(result):
    """Over the first five folds: their test rows, and the mean score of their champions."""
    names = [m.name for m in result.summary.models if m.family == "classical" and not m.failure]
    trials = {name: result.outcomes(name)[:5] for name in names}
    champions = [max(names, key=lambda name: trials[name][k].chosen.score) for k in range(5)]
    scores = [result.fold_scores[name].iloc[k] for k, name in enumerate(champions)]
    return [outcome.rows for outcome in trials[names[0]]], np.mean(scores)


def rows():
    gaps, verdicts = [], Counter()
    for path in sorted((data_folder() / "tables").glob("*.csv")):
        start = time.perf_counter()
        result = compare(read_table(path), refit=False)
        seconds, (tests, ours) = time.perf_counter() - start, classical_side(result)
        stock, lead = stock_scores(path, tests), result.difference
        best = max(stock, key=stock.get)
        gaps.append(ours - stock[best])
        verdicts[result.verdict] += 1
        yield {
            "Table": path.stem,
            "Rows": f"{result.summary.n_rows:,}",
            "Verdict": f"`{result.verdict}`",
            "Quantum lead": f"{lead.estimate:+.3f} ± {lead.high - lead.estimate:.3f}",
            "Classical side": f"{ours:.3f}",
            "Best stock model": f"{stock[best]:.3f}, {best}",
            "Time": f"{seconds:.0f} s",
        }
    yield {
        "Classical side minus the best stock model": f"{np.mean(gaps):+.3f}",
        "At worst": f"{min(gaps):+.3f}",
        "Decisive": f"{verdicts.total() - verdicts['inconclusive']} of {verdicts.total()}",
    }
