"""Anomaly detection: the classical side against stock detectors."""

import time

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from benchmarks.measure import format_seconds
from qverdict import Contender, Grid, compare
from qverdict.files import data_folder

_TABLES = ("cardio", "letter", "stamps", "thyroid")
_STOCK = (OneClassSVM(), IsolationForest(), LocalOutlierFactor())


def stock_models():
    """scikit-learn's defaults on standardised columns, with no part in the verdict."""
    return [
        Contender(type(m).__name__, make_pipeline(StandardScaler(), m), search=Grid(), aside=True)
        for m in _STOCK
    ]


def rows():
    leads = []
    for name in _TABLES:
        data, start = np.load(data_folder() / "anomalies" / f"{name}.npz"), time.perf_counter()
        result = compare(data["X"], data["y"], task="anomaly")
        seconds, sides = time.perf_counter() - start, result.summary.sides
        same = {"task": "anomaly", "repeats": result.summary.repeats, "refit": False}
        stock = compare(data["X"], data["y"], stock_models(), **same).table["score"].max()
        leads.append(sides["classical"].estimate - stock)
        yield {
            "Table": name,
            "Rows": f"{len(data['y']):,}",
            "Verdict": f"`{result.verdict}`",
            "Quantum side": f"{sides['quantum'].estimate:.3f}",
            "Classical side": f"{sides['classical'].estimate:.3f}",
            "Best stock detector": f"{stock:.3f}",
            "Time": format_seconds(seconds),
        }
    yield {"Mean lead over the best stock detector": f"{np.mean(leads):+.3f}"}
