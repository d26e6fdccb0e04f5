"""python write_samples.py FOLDER saves one model of each kind, with the values that it gives.

It makes the samples of a new format, and those that `make test-oldest` opens after an upgrade.
With --results, it also writes beside FOLDER a results folder of each kind, an exported rule, and
models for each kind of data.
"""

import json
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from qiskit.circuit.library import zz_feature_map
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qverdict
from qverdict.export import exported

X, y = load_iris().data[::3, 1:3], load_iris().target[::3]
QUICK = {"folds": 2, "repeats": 1, "n_jobs": 1, "timeout": None}
OTHERS = {
    "forest": RandomForestClassifier(3, random_state=0),
    "neighbours": KNeighborsClassifier(),
    "perceptron": make_pipeline(StandardScaler(), MLPClassifier((3,), max_iter=20, random_state=0)),
    "stock-boosting": HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=3),
    "search": GridSearchCV(SVC(), {"C": [1, 2]}, cv=2),
    "own-circuit": qverdict.QuantumSVC(zz_feature_map(2), probability=True),
}


def write_samples(folder):
    folder.mkdir(parents=True)
    values = {}
    for task, target in (("classification", y), ("regression", load_iris().data[::3, 3])):
        for name in qverdict.compare(X, target, task=task, refit=False, **QUICK).table["name"]:
            with tempfile.TemporaryDirectory() as out:
                result = qverdict.compare(X, target, [name], task=task, out=out, **QUICK)
                for side, file in result.to_dict()["saved"].items():
                    shutil.copy(Path(out, file), folder / f"{task}-{name}.qv")
                    values[f"{task}-{name}"] = result.best(side).predict(X[::5])
    for name, model in OTHERS.items():
        qverdict.save(model.fit(X, y), folder / f"{name}.qv")
        values[name] = values_of(model, X[::5])
    expected = {"X": X[::5], "values": values}
    (folder / "expected.json").write_text(json.dumps(expected, default=np.ndarray.tolist))


def write_kinds(folder):
    """Save a comparison's models for each kind of data, beside some samples and their values."""
    folder.mkdir(parents=True)
    rng, labels = np.random.default_rng(0), np.arange(24) % 2
    noise = rng.normal(size=(24, 4, 4)) + labels[:, None, None]
    states = noise[:, 0] + 1j * noise[:, 1]
    table = rng.normal(size=(60, 2))
    target = np.sin(2 * table[:, 0]) + table[:, 1] + rng.normal(0, 0.3, 60)
    cases = {
        "images": (noise, labels, ["quanvolution", "random-filters", "patch-filters", "qsvm"]),
        "series": (noise.reshape(24, 16), labels, ["reservoir", "esn", "rocket"]),
        "states": (
            states / np.linalg.norm(states, axis=1, keepdims=True),
            labels,
            ["qsvm", "vqc", "shadow-svm", "logistic"],
        ),
        "anomaly": (table, target > 1.5, ["one-class-qsvm", "one-class-svm", "knn"]),
        "regression": (table, target, ["projected-qgpr", "splines", "knn,ridge"]),
    }
    for case, (samples, truth, names) in cases.items():
        option = {"task" if case in ("anomaly", "regression") else "kind": case}
        for name in names:
            result = qverdict.compare(samples, truth, name, **option, **QUICK)
            model = result.best(next(iter(result.summary.sides)))
            path = folder / f"{case}-{'ensemble' if ',' in name else name}.qv"
            qverdict.save(model, path)
            np.savez(path.with_suffix(".npz"), X=samples[:6], values=values_of(model, samples[:6]))


def values_of(model, samples):
    return getattr(model, "decision_function", model.predict)(samples)


def write_results(folder):
    rng, rows = np.random.default_rng(0), np.arange(36)
    table = pd.DataFrame({"bed": np.array(["a", "b"])[rows % 2], "length": 1.5 + 2.3 * (rows % 3)})
    table = table.assign(
        length=table["length"] + rng.normal(0, 0.2, 36), width=rng.normal(3, 1, 36)
    )
    labels = np.array(["x", "y", "z"])[rows % 3]
    # A search with a scorer gets the labels themselves, and a pipeline gets the user's table.
    search = GridSearchCV(SVC(), {"C": [1]}, scoring="accuracy", cv=2)
    mine = make_pipeline(make_column_transformer(("passthrough", ["length"])), search)
    qverdict.compare(table, labels, ["qsvm", ("mine", mine)], out=folder / "comparison", **QUICK)
    one_split = {"cv": [(rows[:24], rows[24:])], "refit": False, "n_jobs": 1}
    qverdict.compare(table, labels, ["ls-qsvm", "logistic"], out=folder / "holdout", **one_split)
    series = pd.Series(50 + rng.normal(size=60).cumsum(), pd.date_range("2020", periods=60))
    qverdict.forecast(series, models=["qbmlp", "naive"], horizon=2, out=folder / "forecast")
    study = {
        "data": ["iris"],
        "models": ["ls-qsvm", "logistic"],
        "protocol": {"folds": 2, "repeats": 1},
    }
    qverdict.run_study(study, out=folder / "study")
    numbers, two = table[["length", "width"]], np.where(labels == "x", "x", "other")
    result = qverdict.compare(numbers, two, ["ls-qsvm", "logistic"], **QUICK)
    (folder / "rule").mkdir()
    (folder / "rule/rule.json").write_text(exported(result.best("quantum"), "json"))
    rule, logistic = (result.best(side).predict(numbers) for side in ("quantum", "classical"))
    numbers.assign(rule=rule, logistic=logistic).to_csv(folder / "rule/rows.csv", index=False)
    for path in folder.glob("*/*"):  # A report is rebuilt from the rest.
        if path.suffix not in (".json", ".jsonl", ".qv") and path.name not in (
            "models",
            "rows.csv",
        ):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write_samples(Path(sys.argv[1]))
    if "--results" in sys.argv:
        write_kinds(Path(sys.argv[1]).parent / "kinds")
        write_results(Path(sys.argv[1]).parent)
