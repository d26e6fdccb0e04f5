"""Bowles, Ahmed and Schuld's 60 data sets: our tuned models against their published accuracies.

It reads bowles.npz and bowles-published.csv from the data folder.
"""

import time

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold, cross_val_score

from benchmarks.measure import format_seconds
from qverdict import Contender, VariationalClassifier, compare
from qverdict.files import data_folder

THEIRS = {
    "qsvm": None,
    "vqc": None,
    "iqp-qsvm": "IQPKernelClassifier",
    "amplitude-qsvm": None,
    "projected-qsvm": "ProjectedQuantumKernel",
    "reuploading": "DataReuploadingClassifier",
    "dressed": "DressedQuantumCircuitClassifier",
    "circuit-centric": "CircuitCentricClassifier",
    "qcnn": "TreeTensorClassifier",
    "kitchen-sinks": "QuantumKitchenSinks",
    "unentangled-qsvm": "SeparableKernelClassifier",
    "unentangled vqc": "SeparableVariationalClassifier",
    "rbf-svm": "SVC",
    "mlp": "MLPClassifier",
}
SEPARABLE = Contender("unentangled vqc", VariationalClassifier(entanglement="none"), "control")


def scored(train, test):
    table, split = (
        np.vstack([train, test]),
        np.split(np.arange(len(train) + len(test)), [len(train)]),
    )
    models = [SEPARABLE if name == SEPARABLE.name else name for name in THEIRS]
    settings = {"cv": [tuple(split)], "metric": "accuracy", "refit": False}
    return compare(table[:, :-1], table[:, -1], models, **settings).table.set_index("name")


def rows():
    data, start = np.load(data_folder() / "bowles.npz"), time.perf_counter()
    published = pd.read_csv(data_folder() / "bowles-published.csv").pivot(
        index="data", columns="model"
    )["test_accuracy"]
    results = pd.concat(
        {name: scored(data[f"{name}/train"], data[f"{name}/test"]) for name in published.index}
    )
    ours, seconds = (results[column].unstack() for column in ("score", "seconds"))
    for name, theirs in THEIRS.items():
        known = published[theirs].dropna() if theirs else None
        yield {
            "Model": f"`{name}`",
            "All 60": f"{ours[name].mean(skipna=False):.3f}",
            "Where published": f"{ours[name][known.index].mean():.3f} on {len(known)}"
            if theirs
            else "",
            "Published": f"{known.mean():.3f}" if theirs else "",
            "Time": format_seconds(seconds[name].sum()),
        }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    total = format_seconds(time.perf_counter() - start)
    digits = cross_val_score(VariationalClassifier(), *load_digits(return_X_y=True), cv=folds)
    yield {"All of it": total, "`VariationalClassifier()` on digits": f"{digits.mean():.3f}"}
