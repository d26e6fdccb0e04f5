"""McRae and Hilke's classifiers: as published, under their settings here, and under ours."""

from collections import Counter
from typing import Any

from qverdict.backends import Noisy
from qverdict.execution.runner import Runner
from qverdict.report.parts import Section, Table
from qverdict.reproduce.classifiers.cells import Cell, cells_of
from qverdict.reproduce.classifiers.fair import run_fairly
from qverdict.reproduce.classifiers.figures import add_figures
from qverdict.reproduce.classifiers.recipe import SUBJECTS
from qverdict.reproduce.findings import Findings

_SUBJECTS = {1: "breast cancer, other splits", 2: "counties, later dates", **SUBJECTS}
_SHOWN = ("data", "algorithm", "published", "reproduced", "one_class", "fair", "cause")
_NOT_AS_PUBLISHED = {
    2: "A linear program stands in for the unscaled linear SVM.",
    7: "The paper's random grid was not seeded, so ours is another.",
    9: "Our labels come from other random cubes.",
    **dict.fromkeys((10, 11, 12), "The reduction's hyperplane is from a linear program."),
}


def run(runner: Runner, fair: bool) -> Findings:
    found = Findings(
        "McRae and Hilke (arXiv 2012.03472)",
        "The published settings: each class split 67/33 with seed 42; SVMs with C = 1; the ZZ map "
        "on inputs as given; a QSVM with C = 1,000 for the hard margin, on the unsampled kernel; a "
        "VQC with 100 SPSA steps at 1,024 shots, from seed 0. Hardware rows use the noise model of "
        "Melbourne. The fair column is accuracy on the same rows under qverdict's protocol, on the "
        "exact simulator, with 5 folds (3 repeats below 1,000 rows).",
    )
    cells = _cells(found)
    runner.complete({task.group: task for cell in cells for task in cell.tasks})
    results = [cell.result(runner.store.records) | {"fair": None} for cell in cells]
    found.cells += results
    classical = [result for result in results if result["backend"] is None]
    differing = sum(bool(result["cause"]) for result in results)
    found.sentence = (
        f"{len(results) - differing} of the {len(results)} published "
        f"accuracies come out to the printed digit, among them "
        f"{sum(not result['cause'] for result in classical)} of the {len(classical)} classical."
    )
    if fair:
        _add_fair(found, cells, results, runner)
    found.sections += [
        Section(f"Table {n}: {subject}", _caveats(n), [Table(f"table-{n}", rows, digits=2, keys=2)])
        for n, subject in _SUBJECTS.items()
        if (rows := [{k: r[k] for k in _SHOWN} for r in results if r["table"] == f"Table {n}"])
    ]
    found.glance = _glance(results)
    unknown = sum(str(result["cause"]).startswith("Unknown") for result in results)
    found.notes.append(
        f"Other seeds account for {differing - unknown} of the {differing} cells that differ. "
        f"For the other {unknown}, no computation here shows the cause."
    )
    found.notes.append("Hardware rows are simulated under Melbourne's noise model.")
    add_figures(found, runner)
    return found


def _caveats(table: int) -> list[str]:
    words = _NOT_AS_PUBLISHED.get(table)
    return [f"{words} Whether that is why a figure differs has not been shown."] if words else []


def _cells(found: Findings) -> list[Cell]:
    cells: list[Cell] = []
    for number in _SUBJECTS:
        with found.optional(f"Table {number}"):
            cells += cells_of(number)
    with found.optional("the hardware rows"):
        Noisy("melbourne")  # raises if the extra with the noise models is not installed
        return cells
    return [cell for cell in cells if cell.backend != "melbourne"]


def _add_fair(found: Findings, cells: list[Cell], results: list[dict], runner: Runner) -> None:
    scores, verdicts = run_fairly(cells, runner)
    for result, score in zip(results, scores, strict=True):
        result["fair"] = score
    counts = Counter(row["verdict"] for row in verdicts)
    found.notes.append(
        f"With scaled inputs and tuning, of the paper's {len(verdicts)} data sets the quantum side "
        f"is better on {counts['quantum_better']}, the classical side on "
        f"{counts['classical_better']}, and they are equivalent on {counts['equivalent']}; "
        f"{counts['inconclusive']} cannot tell. These are not corrected for their number."
    )
    found.extra["fair_verdicts"] = verdicts
    text = (
        "Quantum minus classical accuracy in per cent, with its 95% interval. The reduced sets "
        "keep the paper's rows, which were chosen with all labels in view."
    )
    found.sections.append(Section("Fair verdicts", [text], [Table("verdicts", verdicts, digits=1)]))


def _glance(results: list[dict[str, Any]]) -> Table:
    """Return the QSVM's accuracies and the best tuned SVM's, on each table's first data set."""
    rows = []
    for number, subject in SUBJECTS.items():
        own = [result for result in results if result["table"] == f"Table {number}"]
        if own := [result for result in own if result["data"] == own[0]["data"]]:
            qsvm = next(result for result in own if result["algorithm"].startswith("QSVM"))
            classical = [result["fair"] for result in own if result["backend"] is None]
            figures = {key: qsvm[key] for key in ("published", "reproduced", "fair")}
            rows.append({"data": subject, **figures, "fair SVM": qsvm["fair"] and max(classical)})
    caption = "The QSVM's accuracy in per cent, and the best classical SVM's:"
    return Table("glance", rows, caption, 2)
