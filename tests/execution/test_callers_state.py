"""A trial gives the same result in a worker as in the caller, whatever the caller has changed."""

import functools
import importlib
import sqlite3
import sys

import numpy as np
import pytest
import sklearn
from distributed import LocalCluster
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import qverdict
from qverdict.execution.keys import content_key
from qverdict.execution.runner import Execution

SETTINGS = "SHIFT = 0\n"
MODULE = """
import dataclasses, enum, functools, threading, typing
import numpy as np
import sklearn
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler

FLIP, TABLE, LOCK, MISSING, SOURCE = False, {"scale": 1}, threading.Lock(), object(), None

class Colour(enum.Enum):
    RED = 1

class Pair(typing.NamedTuple):
    left: int = 1

@dataclasses.dataclass(frozen=True)
class Options:
    sizes: list = dataclasses.field(default_factory=list)

def offset(by=0, unset=MISSING):
    return by + (unset is not MISSING)

@functools.lru_cache
def cached(_):
    return CACHED

CACHED = 0

@functools.singledispatch
def scale(_):
    return TABLE["scale"]

class Base:
    depth = 0
    def method(self):
        return 0

class Task(Base):
    group, spare = "task", 0
    def __init__(self, token):
        self.token = token
    @functools.cached_property
    def late(self):
        import state_settings
        return state_settings.SHIFT
    def run(self):
        with LOCK:
            values = FLIP, scale(0), offset(), cached(self.token), self.depth, self.late
        kinds = Colour(1).name, Pair().left, Options().sizes, SOURCE is None
        scaled = StandardScaler().fit_transform([[0.0], [1.0]])
        library = type(scaled).__name__, np.geterr()["divide"], np.random.rand()
        return {"found": repr((values, kinds, library, super().method(), hasattr(self, "spare")))}

class Mine(NearestCentroid):
    def predict(self, X):
        return abs(FLIP - super().predict(X))
"""


def wrapped(function):
    @functools.wraps(function)
    def wrapper():
        return function() + 5

    return wrapper


CHANGES = {
    "global": lambda mine, patch: patch.setattr(mine, "FLIP", True),
    "item": lambda mine, patch: patch.setitem(mine.TABLE, "scale", 2),
    "function": lambda mine, patch: patch.setattr(mine, "offset", eval("lambda: 3", {})),
    "wrapper": lambda mine, patch: patch.setattr(mine, "offset", wrapped(mine.offset)),
    "default": lambda mine, patch: patch.setattr(mine.offset, "__defaults__", (7, mine.MISSING)),
    "behind a cache": lambda mine, patch: patch.setattr(mine, "CACHED", 4),
    "inherited attribute": lambda mine, patch: patch.setattr(mine.Base, "depth", 2),
    "method": lambda mine, patch: patch.setattr(mine.Base, "method", lambda self: 9),
    "deleted attribute": lambda mine, patch: patch.delattr(mine.Task, "spare"),
    "late import": lambda mine, patch: patch.setattr("state_settings.SHIFT", 1),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("modules")
    (path / "state_mine.py").write_text(MODULE)
    (path / "state_settings.py").write_text(SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(path)
        yield path
    for name in ("state_mine", "state_settings"):
        sys.modules.pop(name, None)


@pytest.fixture
def mine(folder):
    return importlib.import_module("state_mine")


@pytest.fixture(scope="module", params=["local", "Dask"])
def where(request, folder):
    if request.param == "local":
        yield {"n_jobs": 1, "timeout": 120}
        return
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, scheduler_kwargs={"dashboard": False}, **settings) as cluster:
        yield {"scheduler": cluster.scheduler_address}


def found(runner, mine, token):
    runner.complete({token: mine.Task(token)})
    return runner.store.records[token]["found"]


@pytest.mark.filterwarnings("ignore")
def test_a_worker_has_the_callers_modules(mine, where, caplog):
    seen, keys = set(), {content_key(mine.Task(""))}
    with Execution(n_jobs=1, timeout=None).start() as here, Execution(**where).start() as there:
        for name, change in CHANGES.items():
            with pytest.MonkeyPatch.context() as patch:
                change(mine, patch)
                seen.add(remote := found(there, mine, name))
                assert remote == found(here, mine, name), name
                keys.add(content_key(mine.Task("")))
    assert len(seen) == len(keys) - 1 == len(CHANGES)
    assert "cannot be sent" not in caplog.text


@pytest.mark.filterwarnings("ignore")
def test_a_worker_has_the_callers_configuration_and_keys_cover_it(mine, where):
    usual = content_key(NearestCentroid())
    with sklearn.config_context(transform_output="pandas"), np.errstate(divide="raise"):
        assert content_key(NearestCentroid()) != usual
        with Execution(**where).start() as runner:
            assert "'DataFrame', 'raise'" in found(runner, mine, "changed")
    with sklearn.config_context(display="text"):
        assert content_key(NearestCentroid()) == usual


@pytest.mark.filterwarnings("ignore")
def test_what_cannot_be_sent_runs_in_the_caller(mine, where, monkeypatch, caplog):
    monkeypatch.setattr(mine, "SOURCE", sqlite3.connect(":memory:"))
    with Execution(**where).start() as runner:
        assert "[], False)" in found(runner, mine, "connected")
    assert "sqlite3.Connection" in caplog.text
    mine.SOURCE.close()


def test_a_module_that_a_worker_cannot_import_runs_in_the_caller(mine, folder, monkeypatch, caplog):
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry != str(folder)])
    with Execution(n_jobs=1).start() as runner:
        found(runner, mine, "hidden")
    assert "No module named 'state_mine'" in caplog.text


def test_a_patched_library_runs_in_the_caller(mine, monkeypatch, caplog):
    usual = content_key(StandardScaler())
    monkeypatch.setattr(StandardScaler, "transform", lambda self, X: "patched")
    assert content_key(StandardScaler()) != usual
    with Execution(n_jobs=1).start() as runner:
        assert "'str'" in found(runner, mine, "patched")
    assert "StandardScaler.transform is patched" in caplog.text


def test_a_task_leaves_the_callers_random_generator_alone(mine):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    with Execution(n_jobs=1, timeout=None).start() as runner:
        found(runner, mine, "draws")
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_a_comparison_agrees_with_the_caller_and_saves_the_users_own_class(
    mine, monkeypatch, tmp_path, caplog
):
    monkeypatch.setattr(mine, "FLIP", True)
    X = np.random.default_rng(0).normal(size=(60, 2))
    y = (X[:, 0] > 0).astype(int)
    by_name = make_pipeline(StandardScaler(), FunctionTransformer(lambda X: X.iloc[:, :1]))
    models = {"flipped": mine.Mine(), "framed": make_pipeline(by_name, NearestCentroid())}
    settings = {"folds": 3, "repeats": 1, "n_jobs": 1}
    with sklearn.config_context(transform_output="pandas"):
        here = qverdict.compare(X, y, models, timeout=None, refit=False, **settings)
        there = qverdict.compare(X, y, models, refit=False, **settings)
    assert there.fold_scores.equals(here.fold_scores)
    assert there.fold_scores["flipped"].max() < 0.2 < there.fold_scores["framed"].min()
    qverdict.compare(X, y, {"flipped": mine.Mine()}, out=tmp_path, **settings)
    (path,) = tmp_path.rglob("flipped.*")
    assert (qverdict.load(path, trusted=["state_mine.Mine"]).predict(X) != y).mean() > 0.8
    assert "cannot be sent" not in caplog.text
