"""python write_samples.py FOLDER saves one model of each kind, with the values that it gives.

It makes the samples of a new format, and those that `make test-oldest` opens after an upgrade.
"""

import json
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from qiskit.circuit.library import zz_feature_map
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qverdict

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
        values[name] = getattr(model, "decision_function", model.predict)(X[::5])
    expected = {"X": X[::5], "values": values}
    (folder / "expected.json").write_text(json.dumps(expected, default=np.ndarray.tolist))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write_samples(Path(sys.argv[1]))
