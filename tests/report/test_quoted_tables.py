"""The numbers and LaTeX tables that a reader copies into a paper."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import qverdict
from qverdict.report.cells import shown
from qverdict.report.exports import caption_of, to_latex
from qverdict.report.parts import Table
from qverdict.report.wording.phrases import interval_parts
from qverdict.stats.intervals import Interval

STORED = sorted(Path(__file__).parents[1].glob("stored/format-?/*/summary.json"))


def captioned(result):
    page, summary = result.page, result.summary
    return {name: to_latex(t, caption_of(t, page, summary)) for name, t in page.tables.items()}


def test_a_tiny_lead_is_written_with_an_exponent():
    found = interval_parts(Interval(1.37e-7, 2.1e-8, 2.53e-7))
    assert found == ("+1.37e-07", "95% interval +2.1e-08 to +2.53e-07")
    assert {shown(1.37e-7, digits) for digits in (3, 7, 9)} == {"1.37e-07"}


@pytest.mark.parametrize("scale", 10.0 ** np.arange(-12, 18, 1.5))
def test_a_lead_of_any_size_reads_back_as_itself(scale):
    values = scale * np.array([1.37, 0.91, 1.83])
    estimate, ends = interval_parts(Interval(*values))
    texts = [estimate, *ends.split()[2::2]]
    np.testing.assert_allclose([float(t.replace(",", "")) for t in texts], values, rtol=0.06)
    assert not [text for text in texts if "0.00000" in text]


@pytest.mark.parametrize("points", [10, 12])
def test_every_table_fits_an_a4_page(points, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 2
    broken = KNeighborsClassifier(metric="no such metric")
    failed = qverdict.compare(X, y, [broken], folds=2, repeats=1, n_jobs=1, timeout=None)
    keys = {"data": "WISCONSIN_BREAST_CANCER_DIAGNOSTIC.csv", "steps": "select:20+pca:4"}
    keys |= {"backend": "noisy:marrakesh:1024", "seed": 0, "name": "unentangled-projected-qsvm"}
    wide = keys | {f"nearest-neighbours-{k}": -123.456 for k in range(9)} | {"why": "word " * 40}
    tables = [to_latex(Table("wide", [wide] * 12, "Wide", keys=5))]
    tables += [to_latex(Table("long", [{"n": k} for k in range(150)]))]
    for result in (failed, *(qverdict.load_results(path.parent) for path in STORED)):
        tables += captioned(result).values()
    head = (
        rf"\documentclass[a4paper,{points}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    )
    floated = rf"\begin{{table}}{tables[-1]}\end{{table}}"
    (tmp_path / "p.tex").write_text("\n".join([head, *tables, floated, r"\end{document}"]), "utf-8")
    program = shutil.which("pdflatex") or pytest.skip("needs pdflatex on the PATH")
    command = [program, "-halt-on-error", "-no-shell-escape", "p.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-800:]
    assert not re.findall(r"Overfull.*", (tmp_path / "p.log").read_text("latin-1"))
    assert tables[0].count("-123.456") == 9 * 12
    assert re.findall(r"^(\d+) \\\\$", tables[1], re.MULTILINE) == list(map(str, range(150)))


@pytest.mark.parametrize("kind", ["comparison", "study", "forecast"])
def test_tables_name_their_metric_and_the_page_names_their_files(kind):
    result = qverdict.load_results(next(p.parent for p in STORED[::-1] if p.parent.name == kind))
    summary = result.summary
    name = summary.cells[0].metric if kind == "study" else summary.metric
    title = "MASE" if name == "mase" else name.replace("_", " ")
    tables = captioned(result)
    assert all(title in tables[name] for name in {"scores", "folds", "verdicts"} & set(tables))
    assert f"tables/{next(iter(tables))}.tex" in result.to_html()
