import pytest

from qverdict.execution.runner import Execution
from qverdict.reproduce import reproduce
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


@pytest.mark.needs_data
def test_the_published_mnist_figures_lie_within_the_spread_over_splits():
    cells = reproduce("ls-qsvm", fair=False, n_jobs=1).to_dict()["cells"]
    cells = [cell for cell in cells if cell["row"].startswith("MNIST: accuracy of")]
    assert [cell["low"] < cell["published"] < cell["high"] for cell in cells] == [True, True]


@pytest.mark.needs_data
def test_the_networks_fit_the_papers_tasks():
    summary = reproduce("networks", fair=False, n_jobs=1).to_dict()
    assert len(summary["cells"]) == 16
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
def test_the_unscaled_qsvm_collapses_on_the_counties():
    cell = next(cell for cell in cells_of(10) if cell.algorithm == "QSVM")
    record = cell.tasks[0].run()
    assert (round(record["accuracy"], 2), record["one_class"]) == (81.02, True)


def test_the_linear_grid_fails_as_published_and_is_solved_when_tuned():
    cells = [cell for cell in cells_of(5) if cell.backend and cell.data == "All Data"]
    assert all(found["reproduced"] < 60 and found["cause"] for found in results(cells))
    with Execution(n_jobs=1, timeout=None).start() as runner:
        assert min(run_fairly(cells, runner)[0]) > 98


def test_the_published_times_add_up_to_the_papers_total():
    simulated = [row for row in published_rows() if row["backend"] in ("shots", "exact")]
    assert sum(int(row["seconds"]) for row in simulated) == 413_222
