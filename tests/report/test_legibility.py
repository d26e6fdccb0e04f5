"""Numbers and charts suit the data, on the screen and on paper."""

import io
import shutil
import subprocess
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from rich.console import Console
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

import qverdict
from qverdict.report.cells import shown
from qverdict.report.colours import colour_of
from qverdict.report.drawing import as_image, draw
from qverdict.report.exports import to_latex
from qverdict.report.lettering import fonts_for, labels_of
from qverdict.report.parts import Chart, Line, Table
from qverdict.report.terminal import render

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1, "timeout": None}
GRADES = [f"Invasive ductal carcinoma, grade {'I' * k}" for k in range(1, 15)]


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """14 classes with like names, and more models than fit across a page."""
    X, y = make_blobs(210, centers=14, cluster_std=0.5, random_state=0)
    rivals = [(f"nearest-neighbours-{k}", KNeighborsClassifier(k)) for k in range(1, 9)]
    out = tmp_path_factory.mktemp("results")
    qverdict.compare(X, np.take(GRADES, y), ["qsvm", *rivals], out=out, **QUICK)
    return out


@pytest.fixture(scope="module")
def figures(folder):
    return dict(qverdict.load_results(folder).figures)


def overprinted(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    legends = [text for legend in figure.legends for text in legend.get_texts()]
    groups = legends, figure.axes[0].get_xticklabels(), figure.axes[0].get_yticklabels()
    return [
        (a.get_text(), b.get_text())
        for texts in groups
        for a, b in combinations(texts, 2)
        if a.get_window_extent(renderer).padded(-1).overlaps(b.get_window_extent(renderer))
    ]


def test_many_like_classes_keep_their_names_and_colours(figures):
    confusion, boundary = figures["confusion-quantum"], figures["boundary-quantum"]
    for texts in (confusion.axes[0].get_yticklabels(), boundary.legends[0].get_texts()):
        assert [" ".join(text.get_text().split(" [")[0].split()) for text in texts] == GRADES
    assert not overprinted(confusion) + overprinted(boundary)
    assert len({colour_of(k) for k in range(50)}) == 50


def test_labels_too_long_to_show_stay_distinct():
    labels = labels_of([f"{'a' * 90}{k}{'b' * 90}, seed {k // 2}" for k in range(4)], 30)
    assert len(set(labels)) == 4
    assert all(f"seed {k // 2}" in " ".join(label.split()) for k, label in enumerate(labels))


def test_gram_maps_share_a_scale_and_the_chosen_bandwidths_are_marked(folder, figures):
    assert len({figures[key].axes[0].images[0].get_clim() for key in ("gram", "rbf_gram")}) == 1
    chosen = [o.chosen.params["bandwidth"] for o in qverdict.load_results(folder).outcomes("qsvm")]
    dots = figures["bandwidth-1"].axes[0].collections
    np.testing.assert_allclose(
        sorted(x for each in dots for x, _ in each.get_offsets()), sorted(chosen)
    )


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.9123, "0.912"), (2.6e-5, "2.6e-05"), (-1e-17, "0.000"), (1.4204e9, "1,420,400,000")],
)
def test_only_zero_reads_as_zero(value, text):
    assert shown(value) == text


def test_a_small_forecast_keeps_its_digits_everywhere(tmp_path, rng):
    values = 0.0026 + 1e-5 * rng.normal(size=80)
    series = pd.Series(values, pd.date_range("2024-01-01", periods=80))
    result = qverdict.forecast(series, horizon=2, models=["naive"], out=tmp_path, n_jobs=1)
    for text in (repr(result), result.to_html(), (tmp_path / "tables/forecast.tex").read_text()):
        assert f"{values[-1]:.7f}"[:7] in text


def test_a_picture_has_no_boxes_for_letters(recwarn):
    def chart(title):
        return Chart("any", title, [Line([0, 1], [0, 1])])

    assert as_image(chart("売上"), "png") != as_image(chart("東京"), "png")
    if not fonts_for(frozenset("売上"))[1]:  # a font has them, and Matplotlib finds it
        draw(chart("売上")).savefig(io.BytesIO(), format="png")
        assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_everything_prints_on_a4(folder, open_page, tmp_path):
    page = open_page(folder / "report.html", width=673)  # A4 less its margins
    assert not page.locator("details + .tables").first.is_visible()
    page.emulate_media(media="print")
    edges = page.locator("table, pre, figure").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().left + each.scrollWidth)"
    )
    assert max(edges) <= 674
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = [program("pdftotext"), "-raw", tmp_path / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    folds = qverdict.load_results(folder).tables["folds"]
    printed = text[text.index("Each split's scores") :]
    assert all(f"{score:.3f}" in printed for score in folds.to_numpy().ravel())
    angles = page.locator(".circuit .gate text").all_text_contents()
    assert angles
    assert all(angle.replace(" ", "") in text.replace(" ", "") for angle in angles)


def test_latex_tables_compile(folder, tmp_path):
    words = [r"\input{a} $x_{1 & 5% #~^", "[1] α ≥ √2 − CO₂", '* "Tromsø" é <|>', "long " * 30]
    table = Table("any", [{"[name]_": word, "score": 0.5} for word in words])
    tables = [to_latex(table), *(path.read_text("utf-8") for path in folder.glob("tables/*.tex"))]
    assert len(tables) > 3
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n\n".join([head, *tables, r"\end{document}"]), "utf-8")
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-800:]


def test_the_terminal_keeps_a_long_name_whole_and_says_what_a_test_set_is_part_of():
    (X, y), name = make_blobs(60, centers=2, random_state=0), "one-class-unentangled-qsvm"
    models = [(name, qverdict.QuantumSVC(bandwidth=0.3, C=1)), "ls-qsvm", "logistic"]
    split = [(np.arange(40), np.arange(40, 60))]
    result = qverdict.compare(X, y, models, cv=split, refit=False, n_jobs=1, timeout=None)
    Console(file=(text := io.StringIO()), width=80).print(render(result.page))
    assert any(line.startswith(f"{name} ") for line in text.getvalue().splitlines())
    assert "on a test set of 20 rows, out of 60 rows with 2 features in all" in str(result)
