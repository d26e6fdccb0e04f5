"""No command replaces an input, stored results, or a file that qverdict did not write."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from typer.main import get_command

import qverdict
from qverdict.cli import app

QUICK = "--models ls-qsvm,logistic --folds 3 --repeats 1 --jobs 1"
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(autouse=True)
def tables(tmp_path):
    for folder, load in (("north", load_iris), ("south", load_wine)):
        (tmp_path / folder).mkdir()
        load(as_frame=True).frame.to_csv(tmp_path / folder / "data.csv", index=False)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def write_series(path):
    pd.DataFrame({"year": range(1960, 2005), "n": range(45)}).to_csv(path, index=False)


def test_another_table_of_the_same_name_gets_another_folder(run):
    run(f"compare north/data.csv {QUICK}")
    first = contents("qverdict-results/data")
    for _ in range(2):
        assert run(f"compare south/data.csv {QUICK}")[0] == 0
    assert contents("qverdict-results/data") == first
    assert sorted(path.name for path in Path("qverdict-results").iterdir()) == ["data", "data-2"]


def test_a_named_folder_keeps_an_earlier_tables_models_and_report(run):
    run(f"compare north/data.csv {QUICK} --out r")
    models, report = contents("r/models"), Path("r/report.html").read_bytes()
    assert run(f"compare south/data.csv {QUICK} --out r")[0] == 0
    assert {report, *models.values()} < set(contents("r/earlier").values())
    assert len(qverdict.load("r/models/logistic.qv").columns) == 13


def test_a_model_that_the_user_put_there_stays(run):
    Path("r/models").mkdir(parents=True)
    Path("r/models/logistic.qv").write_text("mine")
    assert run(f"compare north/data.csv {QUICK} --out r")[0] == 0
    assert Path("r/models/logistic.qv").read_text() == "mine"
    assert len(qverdict.load_results("r").best("classical").columns) == 4


def test_a_forecast_does_not_replace_its_input(run):
    run(f"compare north/data.csv {QUICK} --out .")
    write_series("forecast.csv")
    before = contents(".")
    status, _, err = run("forecast forecast.csv --target n --models drift --jobs 1 --out .")
    assert (status, "would replace its input" in err) == (2, True)
    assert contents(".") == before


@pytest.mark.parametrize("name", ["report.html", "tables/scores.csv"])
def test_a_file_that_the_user_wrote_or_changed_stays(run, name):
    run(f"compare north/data.csv {QUICK} --out r")
    Path("r", name).write_text("mine")
    for line in (f"compare north/data.csv {QUICK} --out r", "report r"):
        status, _, err = run(line)
        assert (status, "would be replaced" in " ".join(err.split())) == (2, True)
        assert Path("r", name).read_text() == "mine"


def test_predictions_replace_nothing_in_a_results_folder_but_earlier_predictions(run):
    run(f"compare north/data.csv {QUICK} --out r")
    Path("r/notes.txt").write_text("mine")
    before = contents("r")
    for path in before:
        assert run(f"predict r/models/logistic.qv north/data.csv --out {path}")[0] == 2
        assert run(f"export r/models/ls-qsvm.qv --format json --out {path}")[0] == 2
    assert contents("r") == before
    for flag in ("", "--proba"):
        assert run(f"predict r/models/logistic.qv north/data.csv --out r/p.csv {flag}")[0] == 0


def test_a_rerun_leaves_no_table_of_the_earlier_run(run):
    write_series("s.csv")
    run("forecast s.csv --target n --models drift,naive --horizon 2 --jobs 1 --out r")
    Path("r/tables/mine.csv").write_text("mine")
    for out in ("r", "fresh"):
        assert run(f"compare north/data.csv {QUICK} --out {out}")[0] == 0
    names = [{path.name for path in Path(out, "tables").iterdir()} for out in ("r", "fresh")]
    assert names[0] == names[1] | {"mine.csv"}
    assert not Path("r/forecast.csv").exists()


def test_a_run_into_a_folder_of_format_1_keeps_what_it_held(run):
    shutil.copytree(STORED / "format-1/comparison", "r")
    before = contents("r")
    assert run("compare south/data.csv --models qsvm,majority --repeats 1 --jobs 1 --out r")[0] == 0
    assert Path("r/trials.jsonl").read_bytes().startswith(before.pop(Path("r/trials.jsonl")))
    assert set(before.values()) <= set(contents("r").values())


def test_every_command_that_reads_a_table_has_the_same_reading_options():
    commands = get_command(app).commands
    wanted = {"missing", "sheet", "header_row", "decimal", "encoding", "day_first"}
    for name in ("compare", "forecast", "predict", "export"):
        assert wanted <= {parameter.name for parameter in commands[name].params}
