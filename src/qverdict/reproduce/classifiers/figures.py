"""Our versions of the paper's Figures 3 to 8."""

from dataclasses import replace

from qverdict.datasets import load_builtin
from qverdict.datasets.builtin import anderson_slopes
from qverdict.datasets.grids import PATTERNS
from qverdict.execution.runner import Runner
from qverdict.report.pages.phases import phase_charts
from qverdict.report.pages.study import curves, timing_section
from qverdict.report.parts import Chart, Section, Table
from qverdict.report.portraits import portrait
from qverdict.reproduce.classifiers.recipe import Published, cancer
from qverdict.reproduce.findings import Findings
from qverdict.study.timing import growth_laws, run_timed, timed_tasks

_PUBLISHED_COUNTS = {"insulator": 880, "conductor": 1_207}


def add_figures(found: Findings, runner: Runner) -> None:
    grids = [portrait(load_builtin(f"grid-{pattern}"), {}) for pattern in PATTERNS]
    found.sections.append(Section("Figure 3: the grids", charts=grids))
    with found.optional("Figure 4"):
        drawn = portrait(load_builtin("covid-counties"), {})
        found.sections.append(Section("Figure 4: safe and unsafe counties", charts=[drawn]))
    _anderson(found)
    _run_times(found, runner)
    _learning(found, runner)


def _anderson(found: Findings) -> None:
    slopes = anderson_slopes()
    counts, cause = slopes["phase"].value_counts(), "Our labels come from other random cubes."
    for phase, published in _PUBLISHED_COUNTS.items():
        found.add("Figure 5", f"Anderson: {phase}s", published, int(counts[phase]), 0, cause=cause)
    text = (
        f"We find {counts['insulator']:,} insulators and {counts['conductor']:,} conductors. The "
        "authors found {insulator:,} and {conductor:,}.".format(**_PUBLISHED_COUNTS)
    )
    charts = list(phase_charts(slopes.to_dict("records")))
    found.sections.append(Section("Figure 5: the Anderson transition", [text], charts=charts))


def _run_times(found: Findings, runner: Runner) -> None:
    tasks = timed_tasks(["qsvm", "vqc"], [250, 500, 1_000, 2_000, 4_000], [2, 4, 6, 8, 10, 12])
    rows = run_timed(tasks, runner)[0]
    part = timing_section(rows, list(growth_laws(rows)))
    published = (
        "The paper found that time grows as rows² for the QSVM, as rows for the VQC, and as "
        "2^qubits for both. A statevector has 2^qubits entries, which explains the last. Our QSVM "
        "avoids that growth, because its circuit is simulated as a matrix product state."
    )
    found.sections.append(
        replace(part, title="Figures 6 and 7: run time", text=[published, *part.text])
    )


def _learning(found: Findings, runner: Runner) -> None:
    backends = {"linear": "exact", "RBF": "exact", "QSVM": "shots:1024", "VQC": "shots:1024"}
    tasks = [
        Published(algorithm, backend, *cancer(per_class).split())
        for per_class in (10, 20, 40, 60, 80, 100)
        for algorithm, backend in backends.items()
    ]
    runner.complete({task.group: task for task in tasks}, announce=False)
    rows = [
        {"rows": len(task.train.y), "model": task.algorithm}
        | {"accuracy": runner.store.records[task.group]["accuracy"]}
        for task in tasks
    ]
    layers = curves(rows, "rows", "accuracy")
    drawn = Chart("learning", "Breast cancer, as published", layers, "training rows", "accuracy, %")
    title = "Figure 8: accuracy against training rows"
    table = Table("learning-curve", rows, "Accuracy in per cent on breast cancer", 1, keys=2)
    found.sections.append(Section(title, [], [table], [drawn]))
