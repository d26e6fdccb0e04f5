"""The manual's examples run, and its links and lists are true."""

import doctest
import inspect
import pkgutil
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from sklearn.datasets import make_blobs
from typer.testing import CliRunner

import qverdict
from qverdict import resampling
from qverdict.cli import app
from qverdict.forecasting.baselines import BASELINES
from qverdict.metrics import METRICS
from qverdict.models.registry import BY_TASK, CLASSIFIERS, REGRESSORS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PARTS = ["anderson", "backends", "datasets", "export", "fock", "hhl", "reproduce"]
MODULES = [qverdict, *(getattr(qverdict, part) for part in PARTS)]
MODULES += [qverdict.torch] if find_spec("torch") else []
PUBLIC = [f"{m.__name__}.{n}" for m in MODULES for n in m.__all__ if callable(getattr(m, n))]


def blocks(page):
    return re.findall(r"^```(python|sh|toml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
        elif language == "toml":
            Path("study.toml").write_text(text)
        else:
            for line in text.splitlines():
                done = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
                assert done.exit_code == 0, line


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_model_and_public_name_is_listed():
    models, api = ((ROOT / f"docs/{n}.md").read_text("utf-8") for n in ("models", "api"))
    assert not [
        m.name for m in (*CLASSIFIERS, *REGRESSORS, *BASELINES) if f"`{m.name}`" not in models
    ]
    assert not [path for path in PUBLIC if f"::: {path}\n" not in api]


def test_the_extensions_in_contributing_work_together(tmp_path, monkeypatch):
    names = {"__name__": "extensions"}
    for _, text in blocks(ROOT / "CONTRIBUTING.md"):
        exec(text, names)
    monkeypatch.setitem(METRICS, "brier", names["BRIER"])
    monkeypatch.setattr(resampling, "RESAMPLINGS", [*resampling.RESAMPLINGS, names["Blocks"]])
    model = qverdict.Contender("centroids", names["Centroids"]())
    monkeypatch.setitem(BY_TASK, "classification", (*CLASSIFIERS, model))
    X, y = make_blobs(90, centers=[[0, 4], [4, 0]], random_state=0)
    options = {"metric": "brier", "cv": "blocks", "n_jobs": 1, "timeout": None, "out": tmp_path}
    result = qverdict.compare(X, y, "qsvm,centroids", **options)
    assert (result.table["score"] < 0.05).all()
    assert "Brier score (lower is better)" in repr(result)
    assert (qverdict.load(tmp_path / "models/centroids.qv").predict(X) == y).all()


def test_every_metric_is_listed():
    assert not [
        name for name in METRICS if f"`{name}`" not in (ROOT / "docs/verdict.md").read_text("utf-8")
    ]


@pytest.mark.parametrize("path", PUBLIC)
def test_a_public_name_describes_its_parameters_and_its_example_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(thing := pkgutil.resolve_name(path))
    if not (inspect.isclass(thing) and issubclass(thing, qverdict.Result)):  # runs make those
        assert not [name for name in inspect.signature(thing).parameters if name not in text]
    example = doctest.DocTestParser().get_doctest(text, {}, path, None, None)
    assert example.examples
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


def test_the_example_runs_a_circuit_on_the_four_families(tmp_path):
    command = [sys.executable, ROOT / "examples/own_circuit.py", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    result = qverdict.load_results(tmp_path)
    assert result.summary.overall[0].data_sets == 8
    assert result.tables["scores"].query("name == 'ladder'")["score"].mean() > 0.75


def test_the_citation_is_of_this_version():
    assert f"\nversion: {qverdict.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
