import pytest
from scipy.stats import binomtest

from qverdict.execution.runner import Execution
from qverdict.reproduce import classifiers, reproduce
from qverdict.reproduce.agreement import agreement
from qverdict.reproduce.classifiers.cells import cells_of, published_rows
from qverdict.reproduce.classifiers.fair import run_fairly


def figures(result):
    return {cell["row"]: cell["reproduced"] for cell in result.to_dict()["cells"]}


def results(cells):
    return [cell.result({task.group: task.run() for task in cell.tasks}) for cell in cells]


@pytest.fixture
def offline(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError

    monkeypatch.setenv("QVERDICT_DATA", str(tmp_path / "empty"))
    monkeypatch.setattr("pooch.retrieve", refuse)


def test_petersons_figures_and_a_missing_data_set(offline, tmp_path):
    result = reproduce("ls-qsvm", out=tmp_path / "out", n_jobs=1)
    found = figures(result)
    assert found["Iris: accuracy of the rule"] == pytest.approx(100 * 29 / 30)
    assert found["BB84: predictions changed, of 500"] == 4
    for cell in result.to_dict()["cells"]:
        if cell["table"] == "Recorded counts":
            assert cell["reproduced"] == pytest.approx(cell["published"], rel=0.004)
            assert cell["low"] < cell["reproduced"] < cell["high"]
    noisy = [
        found[f"Divergence under the {d} noise model, bits"] for d in ("marrakesh", "yorktown")
    ]
    assert 0.001 < noisy[0] < 0.02 < noisy[1]
    assert "mnist_6_9.npz" in result.to_dict()["skipped"][0]
    assert (tmp_path / "out/models/iris.qv").exists()
    judged = [cell for cell in result.summary.cells if cell["published"] is not None]
    differing = [cell["row"] for cell in judged if cell["agreement"] == "differs"]
    assert "Divergence under the yorktown noise model, bits" in differing
    assert [cell["row"] for cell in judged if cell["row"] in result.sentence] == differing
    assert result.page.headline.startswith(f"{len(judged) - len(differing)} of the {len(judged)} ")


@pytest.mark.parametrize(
    ("published", "interval", "expected"),
    [
        (96.7, (None, None), "same digits"),
        (96.6, (None, None), "differs"),
        (90.0, (83.3, 99.4), "within sampling error"),
        (83.3, (83.34, 99.4), "within sampling error"),
        (83.2, (83.34, 99.4), "differs"),
    ],
)
def test_a_figure_agrees_by_its_digits_or_by_its_sampling_error(published, interval, expected):
    assert agreement(published, 100 * 29 / 30, 1, *interval) == expected


def test_the_published_settings_alone_are_judged_and_described(monkeypatch):
    cells = [cell for cell in cells_of(8) if cell.algorithm in ("QSVM", "RBF")]
    monkeypatch.setattr(classifiers, "_cells", lambda found: cells)
    monkeypatch.setattr(classifiers, "add_figures", lambda found, runner: None)
    result = reproduce("classifiers", fair=False, n_jobs=1)
    assert "fair" not in (result.to_html() + repr(result)).lower()
    for cell in result.summary.cells:
        right = round(cell["reproduced"] * cell["test_rows"] / 100)
        low, high = binomtest(right, cell["test_rows"]).proportion_ci(method="wilson")
        assert (cell["low"], cell["high"]) == pytest.approx((100 * low, 100 * high))
        assert (cell["agreement"] == "differs") != (low <= cell["published"] / 100 <= high)
        if cell["backend"]:
            assert cell["backend"] == "shots:1024"
            assert cell["over_seeds"][0] <= cell["reproduced"] <= cell["over_seeds"][1]
            assert round(cell["without_shots"], 2) == cell["published"]
    differing = [cell["row"] for cell in result.summary.cells if cell["agreement"] == "differs"]
    assert result.tables["differing"]["row"].tolist() == differing
    assert f"Of {len(cells)} published figures, {len(cells) - len(differing)} " in result.sentence


@pytest.mark.needs_data
def test_the_published_mnist_figures_lie_within_the_spread_over_splits():
    cells = reproduce("ls-qsvm", fair=False, n_jobs=1).to_dict()["cells"]
    cells = [cell for cell in cells if cell["row"].startswith("MNIST: accuracy of")]
    assert [cell["low"] < cell["published"] < cell["high"] for cell in cells] == [True, True]


@pytest.mark.needs_data
def test_the_networks_fit_the_papers_tasks():
    summary = reproduce("networks", fair=False, n_jobs=1).to_dict()
    assert len(summary["cells"]) == 16
    assert "forecast" not in summary["methods"]
    assert all(c["low"] < c["reproduced"] < c["high"] for c in summary["cells"][::2])
    for row in summary["fits"]:
        if row["model"] == "the truth, reversed":
            assert (row["p"], row["r2"] < 0) == (pytest.approx(1), True)
        else:
            assert row["r2"] > 0.9


def test_without_data_the_networks_are_skipped(offline):
    summary = reproduce("networks", n_jobs=1).to_dict()
    assert (summary["cells"], len(summary["skipped"])) == ([], 1)


@pytest.mark.parametrize(
    "table", [3, 4, 5, 6, 8, *(pytest.param(n, marks=pytest.mark.needs_data) for n in (10, 11, 12))]
)
def test_classical_cells_come_out_to_the_printed_digit(table):
    cells = [
        cell
        for cell in cells_of(table)
        if not cell.backend
        and "Reduced" not in cell.data
        and not ("Randomized" in cell.data and cell.algorithm == "linear")
    ]
    assert len(cells) >= 4
    for found in results(cells):
        assert round(found["reproduced"], 2) == found["published"], found["row"]
        assert found["one_class"] == found["published_one_class"]


@pytest.mark.needs_data
def test_without_shot_noise_the_unscaled_qsvm_collapses_on_the_counties():
    cell = next(cell for cell in cells_of(10) if cell.algorithm == "QSVM")
    record = cell.without_shots.run()
    assert (round(record["accuracy"], 2), record["one_class"]) == (81.02, True)


def test_the_linear_grid_fails_as_published_and_is_solved_when_tuned():
    cells = [cell for cell in cells_of(5) if cell.backend and cell.data == "All Data"]
    assert all(found["reproduced"] < 60 for found in results(cells))
    with Execution(n_jobs=1, timeout=None).start() as runner:
        assert min(run_fairly(cells, runner)[0]) > 98


def test_the_published_times_add_up_to_the_papers_total():
    simulated = [row for row in published_rows() if row["backend"] in ("shots", "exact")]
    assert sum(int(row["seconds"]) for row in simulated) == 413_222
