"""The methods paragraphs state what the records hold."""

import numpy as np
import pandas as pd
from qiskit.circuit.library import zz_feature_map
from sklearn.linear_model import LogisticRegression

from qverdict import compare
from qverdict.datasets import read_table

HERE = {"n_jobs": 1, "timeout": None, "refit": False}


def section(result, title):
    return " ".join(next(part.text for part in result.page.sections if part.title == title))


def table(n_rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "junk"])
    return frame.assign(label=np.where(frame["a"] + frame["junk"] > 0, "up", "down"), fixed=1)


def test_the_methods_name_the_files_rows_columns_circuit_back_end_and_failure(tmp_path):
    frame = table(100).assign(patient=[f"p{k // 2}" for k in range(100)])
    frame.loc[[3, 4, 90], "label"] = None
    frame[:70].to_csv(tmp_path / "train.csv", index=False)
    frame[70:].to_csv(tmp_path / "test.csv", index=False)
    how = {"test": tmp_path / "test.csv", "group": "patient", "drop": ["junk"]}
    models = [("mine", zz_feature_map(2)), "logistic", ("broken", LogisticRegression(solver="?"))]
    data = read_table(tmp_path / "train.csv", **how)
    result = compare(data, None, models, backend="shots:64,exact", **HERE)
    text, (circuit,) = section(result, "Methods"), result.summary.findings.circuits
    for fact in (
        "train.csv and test.csv (97 rows, 2 features together)",
        "dropped 3 rows without a label",
        "We withheld 2 columns from every model: 'junk', 'fixed'",
        "The column 'patient' gave each row's group",
        "a test set of 29 rows (from test.csv), with 68 to train",
        "mine used our own circuit of 2 qubits and 14 gates, with 2 inputs and 0 weights",
        circuit.digest,
        "The verdict rests on the runs on shots:64 alone",
        "There was no result for broken: ",
    ):
        assert fact in text


def test_the_methods_name_the_time_column_and_what_was_left_out_unasked():
    frame = table(80).assign(day=np.arange(80) // 2)
    X = frame.drop(columns="label").assign(spoiler=frame["label"] == "up")
    text = section(compare(X, frame["label"], ["logistic"], time="day", **HERE), "Methods")
    assert "The column 'day' gave each row's time" in text
    assert "We left out 'spoiler' for restating the target" in text
    assert "overrides" not in text


def test_the_charts_say_which_splits_and_inputs_they_show():
    frame = table(60)
    result = compare(frame[["a", "b"]], frame["label"], ["qsvm"], folds=2, repeats=2, **HERE)
    assert "only the first 2 of the 4 splits" in section(result, "Held-out predictions")
    dots = result.page.charts["bandwidth-1"].layers[1:]
    chosen = result.settings.groupby(["scaling", "per_feature"], dropna=False)
    assert sorted(len(layer.x) for layer in dots) == sorted(chosen.size())
    assert len({layer.label for layer in dots}) == len(dots)
