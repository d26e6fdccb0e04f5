"""Python, the command and study files offer the same options, from one declaration."""

import inspect
import pydoc
from dataclasses import fields
from typing import Annotated

import pytest
import typer
from sklearn.datasets import load_iris
from typer.testing import CliRunner

import qverdict
from qverdict.cli import app
from qverdict.cli.options import with_flags
from qverdict.comparison.compare import OPTIONS
from qverdict.comparison.settings import Settings
from qverdict.datasets import read_table
from qverdict.errors import InputError
from qverdict.options import FORMAT, READING, Option, take_options
from qverdict.study.spec import Data, Protocol, read_study

COMPARE = inspect.signature(qverdict.compare).parameters


def flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    return {parameter.opts[0]: parameter.default for parameter in parameters}


def flag(name):
    return {"random_state": "--seed", "n_jobs": "--jobs"}.get(name, f"--{name.replace('_', '-')}")


def test_the_three_surfaces_have_the_same_options_and_defaults():
    keys = Data.model_fields | Protocol.model_fields
    other_form = {"X", "y", "groups", "keep", "cv", "backend", "refit", "progress", "preprocess"}
    for name in COMPARE.keys() - other_form:
        assert flags("compare")[flag(name)] == COMPARE[name].default, name
    for name in COMPARE.keys() - other_form - {"models", "random_state", "n_jobs", "out"}:
        assert keys[name].default == COMPARE[name].default, name
    for field in fields(Settings):
        if field.name in OPTIONS.keys() - {"metric", "sizes"}:  # which are parsed
            assert field.default == COMPARE[field.name].default


def test_every_surface_has_the_options_of_read_table():
    names = list(inspect.signature(read_table).parameters)[2:]
    assert set(names) == set(READING) <= set(Data.model_fields)
    assert set(map(flag, names)) <= set(flags("compare"))
    assert set(FORMAT) <= set(inspect.signature(qverdict.forecast).parameters)
    for command in ("forecast", "predict", "export"):
        assert set(map(flag, FORMAT)) <= set(flags(command))


@pytest.mark.parametrize(
    ("name", "value"), [("folds", 1), ("folds", 101), ("repeats", 0), ("timeout", 0)]
)
def test_the_three_surfaces_have_the_same_bounds(name, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=f"{name} must be"):
        qverdict.compare(*load_iris(return_X_y=True), **{name: value})
    with pytest.raises(InputError, match=rf"protocol\.{name}: Input should be"):
        read_study(None, {"data": ["iris"], "protocol": {name: value}})
    done = CliRunner().invoke(app, ["compare", "iris", flag(name), str(value), "--jobs", "1"])
    assert f"{name} must be" in str(done.exception)


def test_help_shows_a_plain_signature():
    text = pydoc.plain(pydoc.render_doc(qverdict.compare))
    assert "folds: int = 5" in text
    assert "Annotated" not in text


def test_one_annotation_makes_a_flag():
    def run(most_rows: Annotated[int, Option("Use no more rows.", "N")] = 7): ...

    seen, own = [], typer.Typer()

    @own.command()
    @with_flags(chosen=take_options(run))
    def command(*, chosen):
        seen.append(chosen)

    for arguments in ([], ["--most-rows", "3"]):
        CliRunner().invoke(own, arguments, catch_exceptions=False)
    assert seen == [{"most_rows": 7}, {"most_rows": 3}]
