import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

import qverdict
from qverdict.errors import InputError
from qverdict.report.exports import to_csv, to_latex
from qverdict.report.parts import Table
from qverdict.results.result import rebuild_report

SCRIPT, FORMULA, MATHS = "<script>window.hacked=1</script>", "=1+1", "$x_{1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("results"), np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(90, 2)), columns=[SCRIPT, MATHS])
    y = pd.Series(np.select([X[SCRIPT] > 0.5, X[MATHS] > 0], [FORMULA, "$a$"], "_<b>"), name=SCRIPT)
    models = ["qsvm", "vqc", "unentangled-qsvm", (f"{FORMULA}/../{SCRIPT}", LogisticRegression())]
    qverdict.compare(X, y, models, folds=3, repeats=1, n_jobs=1, timeout=None, out=folder)
    return folder


@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_in_a_browser(folder, open_page, width):
    page = open_page(folder / "report.html", width)
    assert page.locator("#finding").inner_text() == qverdict.load_results(folder).sentence
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("script, b").count() == 0
    assert {SCRIPT, FORMULA, MATHS, "$a$", "_<b>"} <= set(
        page.locator("svg text").all_text_contents()
    )
    contents = page.locator("nav a")
    assert contents.all_inner_texts() == page.locator("h2").all_inner_texts()[1:]
    assert page.locator(contents.last.get_attribute("href") + " h2").inner_text() == "Methods"
    assert "one_class" not in page.locator("main").inner_text()
    headings = page.locator("h2").all_inner_texts()
    best = qverdict.load_results(folder).best("quantum", ensemble=False)
    assert f"The circuit of {best.name}" in headings
    assert [text for text in headings if not text.startswith(("Ensembles", "The circuit of"))] == [
        "Checks",
        "Notes",
        "Scores",
        "Classical networks of the same size",
        "Chosen settings",
        "Held-out predictions",
        "Decision boundaries",
        "Bandwidths",
        "The kernel of qsvm",
        "Training",
        "Hardware cost",
        "Methods",
    ]


def test_the_report_is_rebuilt_the_same_without_fitting(folder, monkeypatch):
    before = (folder / "report.html").read_bytes()
    (folder / "report.html").unlink()
    monkeypatch.delattr(qverdict.QuantumSVC, "fit")
    rebuild_report(folder)
    assert (folder / "report.html").read_bytes() == before


def test_figures_tables_and_the_notebook_form(folder):
    result = qverdict.load_results(folder)
    assert isinstance(result.figures["confusion-quantum"], Figure)
    result.figures["boundary-classical"].savefig(io.BytesIO(), format="png")
    assert "<script" not in result._repr_html_()
    assert result.sentence[:40] in repr(result)
    assert result.to_dict()["data_hash"] in result.to_html()
    names = [row[0] for row in csv.reader((folder / "tables/scores.csv").read_text().splitlines())]
    assert any(name.startswith("'=1+1") for name in names)
    assert all(re.fullmatch(r"[\w+-]+\.qv", path.name) for path in (folder / "models").iterdir())


def test_words_stay_text_in_exports_and_numbers_stay_numbers():
    table = pd.DataFrame({"=h": [FORMULA, "-1", " @x", MATHS, r"\input{a}"], "n": -np.arange(5)})
    assert to_csv(table).splitlines()[:4] == ["'=h,n", "'=1+1,0", "-1,-1", "' @x,-2"]
    latex = to_latex(Table("any", table.to_dict("records")))
    assert r"\$x\_\{1 & -3 \\" in latex
    assert r"\textbackslash{}input\{a\}" in latex


def test_a_users_own_report_is_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not from qverdict"):
        qverdict.phase_diagram([0], [1], (2, 3), 2, out=tmp_path)
    with pytest.raises(InputError, match=r"no summary\.json"):
        rebuild_report(tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"
