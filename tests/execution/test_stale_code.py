"""A stored trial is reused only if the code that made it is the code that would run now."""

import importlib
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from sklearn.datasets import load_iris
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import qverdict
from qverdict.execution.keys import content_key

X, y = load_iris(return_X_y=True)
HELPER = """
from numpy import asarray
from sklearn.neighbors import NearestCentroid
COLUMNS = {}
def pick(X, scale=1):
    return scale * asarray(X)[:, COLUMNS]
class Base(NearestCentroid):
    def fit(self, X, y):
        return super().fit(X[:, COLUMNS], y)
    def predict(self, X):
        return super().predict(X[:, COLUMNS])
"""
MODEL = """
import my_helper
class Derived(my_helper.Base):
    pass
def through_module(X):
    return my_helper.pick(X)
def late_import(X):
    from my_helper import pick
    return pick(X)
"""


def piped(function):
    return make_pipeline(FunctionTransformer(function), NearestCentroid())


FORMS = {
    "base class": lambda helper, model: model.Derived(),
    "helper module": lambda helper, model: piped(model.through_module),
    "import in a function": lambda helper, model: piped(model.late_import),
    "partial": lambda helper, model: piped(partial(helper.pick, scale=2)),
    "lambda": lambda helper, model: piped(lambda X: 2 * helper.pick(X)),
}


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Writes the helper with these columns. With `reload`, gives both modules afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    (tmp_path / "my_model.py").write_text(MODEL)
    names = ("my_helper", "my_model")

    def edit(columns, reload=True):
        (tmp_path / "my_helper.py").write_text(HELPER.format(columns))
        importlib.invalidate_caches()
        for name in names if reload else ():
            sys.modules.pop(name, None)
        return [importlib.import_module(name) for name in names]

    yield edit
    for name in names:
        sys.modules.pop(name, None)


def run(model, out, **changes):
    seen = []
    settings = {"folds": 3, "repeats": 1, "refit": False, "n_jobs": 1, "timeout": None} | changes
    result = qverdict.compare(
        X, y, models={"mine": model}, out=out, progress=seen.append, **settings
    )
    return result.fold_scores["mine"].mean(), seen[0].resumed


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_edit_anywhere_in_the_users_code_counts(edit, form, tmp_path):
    assert run(form(*edit([1])), tmp_path / "r")[0] < 0.65
    assert run(form(*edit([1])), tmp_path / "r")[1] >= 3
    assert run(form(*edit([3])), tmp_path / "r")[0] > 0.9


@pytest.mark.parametrize("timeout", [None, 60], ids=["in this process", "in a worker"])
def test_an_edit_without_a_reload_stores_nothing_under_the_new_code(edit, tmp_path, timeout):
    run(edit([1])[1].Derived(), tmp_path / "r", timeout=timeout)
    run(edit([3], reload=False)[1].Derived(), tmp_path / "r", timeout=timeout)
    assert run(edit([3])[1].Derived(), tmp_path / "r", timeout=timeout)[0] > 0.9


def test_code_that_cannot_be_followed_is_never_reused():
    model = piped(lambda X: importlib.import_module("numpy").abs(X))
    assert content_key(model) != content_key(model)


def test_an_edit_to_qverdict_itself_counts(tmp_path):
    copy = tmp_path / "qverdict"
    shutil.copytree(Path(qverdict.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))
    line = "from qverdict.execution.origins import implementation; print(implementation())"

    def key():
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", line], env=environment)

    keys = [key(), key()]
    for name in ("tuning/racer.py", "engine/statevector.py"):
        (copy / name).write_text((copy / name).read_text() + "\nEDITED = True\n")
        keys.append(key())
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3
