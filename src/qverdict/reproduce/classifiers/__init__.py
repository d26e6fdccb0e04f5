"""McRae and Hilke's classifiers, run under the paper's settings and under qverdict's protocol."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from qverdict.backends import Noisy
from qverdict.execution.runner import Runner
from qverdict.report.parts import Section, Table
from qverdict.report.wording.phrases import and_list
from qverdict.reproduce.agreement import DIFFERS
from qverdict.reproduce.classifiers.cells import Cell, cells_of
from qverdict.reproduce.classifiers.fair import run_fairly
from qverdict.reproduce.classifiers.figures import add_figures
from qverdict.reproduce.classifiers.recipe import SUBJECTS
from qverdict.reproduce.findings import Findings

_SUBJECTS = {1: "breast cancer, other splits", 2: "counties, later dates", **SUBJECTS}
_SHOWN = ("data", "algorithm", "published", "reproduced", "low", "high", "agreement", "one_class")
_NOT_AS_PUBLISHED = {
    2: "The unscaled linear SVM does not finish on these rows, so we solve a linear program for "
    "its hyperplane.",
    7: "The paper's random grid had no seed, so our grid has other labels.",
    9: "Our labels come from other random cubes than the paper's.",
    **dict.fromkeys(
        (10, 11, 12),
        "The reduced sets keep the rows near a hyperplane. Our hyperplane comes from a linear "
        "program, and the paper's from a linear SVM.",
    ),
}
_PUBLISHED_METHODS = (
    "We used the settings of the paper and of its authors' notebooks. Each class was split into "
    "67% training and 33% test rows, with seed 42. Classical SVMs had C = 1. The quantum models "
    "used the ZZ feature map on unscaled inputs, with 1,024 shots except in the statevector rows. "
    "The QSVM had C = 1,000 in place of the paper's hard margin, which has no solution where the "
    "classes overlap. The VQC took 100 SPSA steps. Our figures are from seed 0, and the paper's "
    "hardware rows were simulated with the noise model of IBM's Melbourne. A figure agrees if it "
    "has the printed digits, or if the published accuracy lies within the 95% Wilson interval of "
    "ours on the test rows."
)
_FAIR_METHODS = (
    " The column 'fair' is the accuracy on the same data with scaled inputs and tuned settings, on "
    "the exact simulator. It is from 5-fold cross-validation, repeated 3 times below 1,000 rows."
)


def run(runner: Runner, fair: bool) -> Findings:
    methods = _PUBLISHED_METHODS + _FAIR_METHODS if fair else _PUBLISHED_METHODS
    found = Findings("McRae and Hilke (arXiv 2012.03472)", methods)
    cells = _cells(found)
    runner.complete({task.group: task for cell in cells for task in cell.tasks})
    results = [cell.result(runner.store.records) | {"fair": None} for cell in cells]
    found.cells += results
    found.notes += _notes(results)
    if fair:
        _add_fair(found, cells, results, runner)
    for number, subject in _SUBJECTS.items():
        if own := [result for result in results if result["table"] == f"Table {number}"]:
            shown = [*_SHOWN, "fair"] if fair else _SHOWN
            rows = [{column: result[column] for column in shown} for result in own]
            title = f"Accuracy in per cent, for the paper's Table {number}"
            table = Table(f"table-{number}", rows, title, digits=2, keys=2)
            found.sections.append(Section(f"Table {number}: {subject}", _caveats(number), [table]))
    found.glance = _glance(results, fair)
    add_figures(found, runner)
    columns = "table", "row", "published", "reproduced", "cause", "agreement"
    if rows := [row for row in found.rows(*columns) if row.pop("agreement") == DIFFERS]:
        title = "Published figures that lie outside our sampling error. Accuracies are in per cent."
        table = Table("differing", rows, title, digits=2, keys=2)
        found.sections.insert(0, Section("Figures that do not agree", [], [table]))
    return found


def _notes(results: list[dict[str, Any]]) -> Iterator[str]:
    kinds = [result["algorithm"].partition(",")[0] for result in results]
    differing = Counter(k for k, r in zip(kinds, results, strict=True) if r["agreement"] == DIFFERS)
    counts = and_list(
        f"{total - differing[kind]} of {total} for the {'classical SVM' if kind == 'SVM' else kind}"
        for kind, total in Counter(kinds).items()
    )
    yield f"The accuracies that agree are {counts}."
    if noisy := [r for r in results if r["agreement"] == DIFFERS and r["without_shots"]]:
        mended = sum(r["agrees_without_shots"] for r in noisy)
        yield (
            f"Of the {len(noisy)} QSVM accuracies on shots that differ, {mended} would agree "
            "without shot noise. With a nearly hard margin, our solver fits the noise in the "
            "kernel. We did not run the paper's solver."
        )
    if any(str(result["backend"]).startswith("noisy") for result in results):
        yield "The paper's hardware rows are simulated here, with the noise model of Melbourne."


def _caveats(table: int) -> list[str]:
    words = _NOT_AS_PUBLISHED.get(table)
    return [f"{words} We have not shown whether this makes a figure differ."] if words else []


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
    found.sentence = (
        f"With scaled inputs and tuning, the quantum side is better on {counts['quantum_better']} "
        f"of the paper's {len(verdicts)} data sets, and the classical side on "
        f"{counts['classical_better']}. The sides are equivalent on {counts['equivalent']}, and "
        f"{counts['inconclusive']} show no winner."
    )
    found.extra["fair_verdicts"] = verdicts
    text = (
        "These verdicts are not corrected for their number. The reduced sets keep the paper's "
        "rows, which were chosen with the test labels in view."
    )
    title = "Quantum minus classical accuracy in percentage points, with its 95% interval"
    table = Table("verdicts", verdicts, title, digits=1, keys=2)
    found.sections.append(Section("Fair verdicts", [text], [table]))


def _glance(results: list[dict[str, Any]], fair: bool) -> Table:
    """Return the QSVM's accuracies and the best tuned SVM's, on each table's first data set."""
    rows = []
    for number, subject in SUBJECTS.items():
        own = [result for result in results if result["table"] == f"Table {number}"]
        if own := [result for result in own if result["data"] == own[0]["data"]]:
            qsvm = next(result for result in own if result["algorithm"].startswith("QSVM"))
            row = {"data": subject} | {key: qsvm[key] for key in ("published", "reproduced")}
            row["agrees"] = qsvm["agreement"] != DIFFERS
            if fair:
                classical = [result["fair"] for result in own if result["backend"] is None]
                row |= {"fair": qsvm["fair"], "fair SVM": max(classical)}
            rows.append(row)
    tuned = ". 'Fair' is with scaling and tuning" if fair else ""
    return Table("glance", rows, f"The QSVM's accuracy in per cent{tuned}:", 2)
