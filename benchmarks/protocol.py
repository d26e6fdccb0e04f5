"""Whole commands, and the same comparison built on Qiskit Machine Learning.

The latter would take days, so it is extrapolated. One fold of ours counts the kernel entries and
the circuits that each model asks for, and Qiskit's time for each is measured on a sample. It is
credited with perfect use of all cores, with nothing for the classical models, the projected kernel
or the SVM solver, and with 8 principal components where we take all 30 features.
"""

import os
import tempfile
from itertools import count

import numpy as np

from benchmarks.gram import inputs, qiskit
from benchmarks.measure import command, format_seconds, ratio, warm
from benchmarks.training import qiskit_fit
from qverdict import QuantumSVC, compare, save
from qverdict.backends import Exact, metered
from qverdict.comparison.intake import make_problem
from qverdict.comparison.lineup import lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.settings import Settings
from qverdict.datasets import load_builtin
from qverdict.models.registry import CLASSIFIERS


def qiskit_seconds(name):
    """For the two fidelity kernels, and for the variational classifier."""
    problem = make_problem(load_builtin(name))
    models = lineup("qsvm,unentangled-qsvm,vqc", CLASSIFIERS, [Exact()], problem.n_encoded)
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
            ("`qsvm` and its control", ["--models", "qsvm,unentangled-qsvm"], kernels),
            ("default", [], kernels + vqc),
        ):
            ours = command("compare", name, *models)[0]
            yield {
                "compare": name,
                "Models": label,
                "qverdict": format_seconds(ours),
                "On Qiskit, extrapolated": ratio(theirs, ours),
            }
    with tempfile.TemporaryDirectory() as folder:
        first = ["compare", "breast-cancer", "--out", folder]
        data = load_builtin("breast-cancer")
        save(QuantumSVC().fit(data.X, data.y), model := f"{folder}/saved.qv")
        for label, arguments, environment in (
            ("`compare breast-cancer`, first after installing", first, {"NUMBA_CACHE_DIR": folder}),
            ("`predict` with `qsvm`", ["predict", model, "breast-cancer"], {}),
            ("`forecast covid-india`", ["forecast", "covid-india"], {}),
            ("`--help`", ["--help"], {}),
        ):
            yield {"Command": label, "Time": format_seconds(command(*arguments, **environment)[0])}
    iris, seeds = load_builtin("iris"), count()
    seconds = warm(lambda: compare(iris, models="qsvm,rbf-svm", random_state=next(seeds)))[0]
    yield {"Command": "`compare` of two models on iris, again", "Time": format_seconds(seconds)}
