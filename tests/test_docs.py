"""The manual's examples run, and its links and lists are true."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import qverdict
from qverdict.cli import app
from qverdict.forecasting.baselines import BASELINES
from qverdict.models.registry import CLASSIFIERS, REGRESSORS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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
    models, reference = (
        (ROOT / f"docs/{n}.md").read_text("utf-8") for n in ("models", "reference")
    )
    assert not [
        m.name for m in (*CLASSIFIERS, *REGRESSORS, *BASELINES) if f"`{m.name}`" not in models
    ]
    for name in qverdict.__all__[1:]:
        assert getattr(qverdict, name).__doc__
        assert f"`{name}`" in reference
