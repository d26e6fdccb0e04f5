import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.metrics import roc_auc_score

import qverdict


def test_from_a_file_to_a_verdict_to_predictions_to_a_page(run, tmp_path):
    table = load_iris(as_frame=True).frame.rename(columns=lambda name: name.replace(" (cm)", ""))
    table["target"] = np.array(["=1+1", "b", "c"])[table["target"]]
    table.to_csv("my.csv", sep=";", decimal=",", index_label="id")
    status, out, err = run(
        "compare my.csv --models ls-qsvm,logistic --repeats 1 --jobs 1 --out r --json"
    )
    assert status == 0
    assert json.loads(out) == json.loads((tmp_path / "r/summary.json").read_text())
    assert "identifiers" in err

    table.iloc[::-1, ::-1].drop(columns="target").rename(columns=str.upper).to_excel(
        "new.xlsx", index_label="ID"
    )
    assert run("predict r/models/ls-qsvm.qv new.xlsx --carry id --out p.csv")[0] == 0
    found = pd.read_csv("p.csv")
    assert found["ID"].tolist() == list(range(149, -1, -1))
    assert (found["prediction"].str.lstrip("'") == table["target"][::-1].to_numpy()).mean() > 0.93
    assert found["prediction"].iloc[-1] == "'=1+1"

    status, _, err = run("predict r/models/ls-qsvm.qv my.csv --out my.csv")
    assert (status, "overwrite the input" in err) == (2, True)
    status, out, _ = run("export r/models/ls-qsvm.qv --format json --data my.csv")
    assert np.sum(json.loads(out)["evaluation"]["rule"]) == 150
    assert run("report r")[0] == 0


def test_an_estimator_saved_from_python_predicts_too(run):
    X, y = load_iris(return_X_y=True)
    qverdict.save(qverdict.LeastSquaresQSVM().fit(X, y), "m.qv")
    np.savetxt("rows.csv", X[[0, 149]], delimiter=",")
    assert run("predict m.qv rows.csv")[1] == "row,prediction\n1,0\n2,2\n"


def test_a_forecast_writes_its_table_and_plot(run, tmp_path):
    days = pd.date_range("2022-03-01", periods=45)
    pd.DataFrame({"Day": days.strftime("%d.%m.%Y"), "n": np.arange(45) ** 2}).to_csv(
        "s.csv", index=False
    )
    status, out, _ = run(
        "forecast s.csv --target n --horizon 2 --models qbmlp,drift --jobs 1 --out f"
    )
    assert (status, "MASE" in out) == (0, True)
    assert pd.read_csv("f/forecast.csv")["forecast"].tolist() == pytest.approx(
        [45**2, 46**2], rel=0.01
    )
    assert (tmp_path / "f/forecast.png").read_bytes().startswith(b"\x89PNG")


def test_a_dry_run_counts_and_writes_nothing(run, tmp_path):
    (tmp_path / "s.toml").write_text(
        'data=["iris"]\nmodels=["qsvm","logistic"]\nbackends=["exact","shots"]'
    )
    assert json.loads(run("run s.toml --dry-run --json")[1])["trials"] == 3 * 15
    assert [path.name for path in tmp_path.iterdir()] == ["s.toml"]


def test_data_and_anderson(run, tmp_path):
    assert "covid-counties" in run("data")[1]
    assert run("data bb84 --set rows=6 --plot b.svg --out b.csv")[0] == 0
    assert len(pd.read_csv("b.csv")) == 6
    assert run("data iris --out b.csv")[0] == 2
    grid = "--energies 0,7 --disorders 2:40:38 --sizes 3,6 --realisations 20"
    assert run(f"anderson {grid} --jobs 1 --out a")[0] == 0
    assert pd.read_csv("a/tables/slopes.csv")["phase"].fillna("").tolist() == [
        "conductor",
        "",
        "insulator",
        "",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare nowhere.csv", "no file"),
        ("compare iris --backend shots:0", "shots must be"),
        ("compare covid-india", "qverdict forecast"),
        ("forecast iris", "qverdict compare"),
        ("run nowhere.toml", "Cannot open"),
        ("report .", "no summary.json"),
        ("predict nowhere.qv iris", "Cannot open"),
        ("data bb84 --set rows", "NAME=VALUE"),
        ("anderson --sizes 1:2", "Write '1:2'"),
    ],
)
def test_a_mistake_gives_status_2_and_a_message(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert message in err


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "qverdict", "--help"]
    imports = subprocess.run(command, capture_output=True, check=True, text=True).stderr
    assert "typer" in imports
    assert not [name for name in ("numpy", "pandas", "qiskit", "sklearn") if name in imports]


@pytest.fixture
def halves(run):
    table = load_breast_cancer(as_frame=True).frame.iloc[:, [0, 1, 4, -1]]
    table["target"] = np.array(["Sick", "well"])[table["target"]]
    table[:400].to_csv("train.csv", index=False)
    table[400:].iloc[:, ::-1].rename(columns=str.upper).replace("Sick", "SICK").to_csv(
        "test.csv", sep=";", decimal=",", index=False
    )
    table.assign(Set=np.where(table.index < 400, "Train", "TEST")).to_csv("both.csv", index=False)
    return table


def test_from_a_test_file_to_probabilities(run, halves):
    options = "--metric roc_auc --positive sick --models qsvm,logistic --jobs 1 --json"
    apart = json.loads(run(f"compare train.csv --test test.csv {options} --out r")[1])
    marked = json.loads(run(f"compare both.csv --split set {options}")[1])
    assert (apart["positive"], apart["split"]["n_test"]) == ("Sick", 169)
    assert apart["difference"] == marked["difference"]

    assert run("predict r/models/qsvm.qv test.csv --proba --out p.csv")[0] == 0
    found = pd.read_csv("p.csv")
    assert list(found) == ["row", "prediction", "probability_Sick", "probability_well"]
    # The saved model is the one that was tested, so it has seen no test row.
    auc = roc_auc_score(halves["target"][400:] == "Sick", found["probability_Sick"])
    assert auc == pytest.approx(apart["models"][0]["score"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train.csv --test train.csv", "the training file itself"),
        ("both.csv --split Set --time 1", "only one of --test, --split and --time"),
        ("train.csv --split 1", "Write train or test"),
        ("train.csv --positive ill", "--positive ill is not a class"),
        ("train.csv --metric mae", "needs finite numbers"),
        ("iris --folds 60", "--folds 50"),
    ],
)
def test_a_mistaken_split_or_metric_is_named_by_its_flag(run, halves, line, message):
    status, _, err = run(f"compare {line}")
    assert (status, message in err) == (2, True), err
