"""Files as a release wrote them. They are never rewritten, and every later release opens them."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qverdict
from qverdict.backends.ibm.ledger import Ledger
from qverdict.results.result import rebuild_report

HERE = Path(__file__).parent

# `make test-oldest` adds the files that the oldest libraries wrote.
FOLDERS = [*HERE.glob("format-*"), *map(Path, filter(None, [os.getenv("QVERDICT_MORE_SAMPLES")]))]


def each(pattern):
    paths = sorted(path for folder in FOLDERS for path in folder.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: "/".join(path.parts[-3:]))


@each("models/*.qv")
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_gives_the_values_that_it_gave(path, saved_again, tmp_path):
    expected, model = json.loads(path.with_name("expected.json").read_text()), qverdict.load(path)
    if saved_again:
        qverdict.save(model, tmp_path / "m.qv")
        model = qverdict.load(tmp_path / "m.qv")
    found = getattr(model, "decision_function", model.predict)(expected["X"])
    # A noisy model follows the transpiler's choice of gates, which Qiskit may change.
    tolerance = 0.2 if "noisy" in path.name else 1e-6
    np.testing.assert_allclose(found, expected["values"][path.stem], atol=tolerance)


@each("kinds/*.qv")
def test_a_model_for_any_kind_of_data_gives_the_values_that_it_gave(path):
    model = qverdict.load(path)
    with np.load(path.with_suffix(".npz")) as expected:
        found = getattr(model, "decision_function", model.predict)(expected["X"])
        np.testing.assert_allclose(found, expected["values"], atol=1e-4)


@each("comparison/models/*.qv")
def test_a_comparisons_model_reads_a_table(path):
    rows = pd.DataFrame({"bed": "a", "length": [1.4, 4.2, 6.0], "width": 3.0})
    assert qverdict.load(path).predict(rows).tolist() == ["x", "y", "z"]


@each("*/summary.json")
def test_a_results_folder_gives_its_report(path, tmp_path):
    folder = shutil.copytree(path.parent, tmp_path / "copy")
    rebuild_report(folder)
    result = qverdict.load_results(folder)
    assert result.to_dict() == json.loads(path.read_text())
    assert len(result.table)
    assert (folder / "report.html").read_text("utf-8").count("<svg") == len(result.figures) > 0


@each("jobs")
def test_a_ledger_keeps_its_ids_and_bits(path):
    ledger = Ledger(path, "account")
    ((name, circuits),) = ledger.parts("request", 1).items()
    assert (ledger.spent, ledger.read(name)["id"], circuits) == (4, "job-0", range(1))
    assert (ledger.read_bits(name)[0] == np.eye(4, 2)).all()


@each("rule/rule.json")
def test_an_exported_rule_gives_its_classes_by_the_manual(path):
    document, rows = json.loads(path.read_text()), pd.read_csv(path.with_name("rows.csv"))

    def prepared(inputs):
        columns = [rows[i["column"]] for i in inputs]
        columns = [
            np.arcsinh(x / i["knee"]) if i.get("knee") else x
            for x, i in zip(columns, inputs, strict=True)
        ]
        return np.transpose(
            [(x - i["centre"]) / i["scale"] for x, i in zip(columns, inputs, strict=True)]
        )

    (rule,), x = document["rules"], prepared(document["inputs"])
    f1, f2 = [x @ rule["projection"]] * 2 if rule["projection"] else x.T
    scores = rule["w1"] * (rule["a"] * f1 + rule["b"]) + rule["w2"] * (rule["c"] * f2 + rule["d"])
    weights = np.array(document["logistic"])
    logits = prepared(document["logistic_inputs"]) @ weights[:, :-1].T + weights[:, -1]
    codes = {
        "rule": np.where(scores > 0, rule["positive"], rule["negative"]),
        "logistic": logits.argmax(axis=1),
    }
    for name, found in codes.items():
        assert np.take(document["classes"], found).tolist() == rows[name].tolist()
