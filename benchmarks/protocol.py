"""Whole commands, and the same comparison built on Qiskit Machine Learning.

The latter would take days, so it is extrapolated. One fold of ours counts the kernel entries and
the circuits that each model asks for, and Qiskit's time for each is measured on a sample. It is
credited with perfect use of all cores, with nothing for the classical models, the projected kernel
or the SVM solver, and with 8 principal components where we take all 30 features.
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import make_classification

from benchmarks.gram import inputs, qiskit
from benchmarks.measure import format_seconds, ratio
from benchmarks.training import qiskit_fit
from qverdict.backends import Exact, metered
from qverdict.comparison.lineup import lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import make_problem
from qverdict.comparison.settings import Settings
from qverdict.datasets import load_builtin
from qverdict.models.registry import CLASSIFIERS


def command(*arguments):
    """Seconds, and the peak MiB of all its processes together."""
    with tempfile.TemporaryDirectory() as folder:
        start, peak = time.perf_counter(), 0
        line = [sys.executable, "-m", "qverdict", *arguments]
        process = psutil.Popen(
            line, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
                process.wait(0.2)
            except psutil.Error:
                continue
        if process.returncode:
            raise RuntimeError(f"qverdict {' '.join(arguments)} failed")
        return time.perf_counter() - start, peak / 2**20


def qiskit_seconds(name):
    """For the two fidelity kernels, and for the variational classifier."""
    problem = make_problem(load_builtin(name))
    models = lineup("qsvm,unentangled-qsvm,vqc", CLASSIFIERS, "balanced_accuracy", [Exact()])
    plan, width, circuits = Plan(problem, models, Settings()), problem.X.shape[1], []
    for trial in list(plan.trials().values())[:3]:
        with metered() as meter:
            trial.run()
        circuits.append(meter.total.circuits * len(plan.splits) / os.cpu_count())
    X = inputs(min(width, 8), 500)
    entry = [qiskit(X, kind)[0] / (500 * 501 / 2) for kind in ("zz", "z")]
    seconds, losses = qiskit_fit(inputs(min(width, 5), 100), np.arange(100) % 2, 5)
    return np.dot(circuits[:2], entry), circuits[2] * seconds / (100 * losses)


def rows():
    for name in ("breast-cancer", "covid-counties"):
        kernels, vqc = qiskit_seconds(name)
        for label, models, theirs in (
            ("all", [], kernels + vqc),
            ("qsvm and its control", ["--models", "qsvm,unentangled-qsvm"], kernels),
        ):
            ours = command("compare", name, *models)[0]
            yield {
                "compare": name,
                "Models": label,
                "qverdict": format_seconds(ours),
                "On Qiskit, extrapolated": ratio(theirs, ours),
            }
    with tempfile.TemporaryDirectory() as folder:
        X, y = make_classification(30_000, 10, n_informative=6, flip_y=0.05, random_state=0)
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(f"{folder}/large.csv", index=False)
        for label, arguments in (
            ("`--help`", ["--help"]),
            ("`compare`, 30,000 rows x 10", ["compare", f"{folder}/large.csv"]),
            ("`forecast covid-india`", ["forecast", "covid-india"]),
        ):
            seconds, peak = command(*arguments)
            memory = f"{peak:,.0f} MiB" * (seconds > 2)  # it is sampled five times a second
            yield {"Command": label, "Time": format_seconds(seconds), "Peak memory": memory}
