"""Run time against rows and qubits, and the growth law that fits it."""

import platform
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation
from qverdict.execution.runner import Runner
from qverdict.execution.workers import NoWorkers
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.records.findings import Remark
from qverdict.records.study import GrowthLaw, Timing
from qverdict.report.wording.study import worded_growth
from qverdict.silence import silenced

_USUAL_ROWS, _USUAL_QUBITS = 400, 4
_REPEATS = 3


@dataclass(frozen=True)
class Timed:
    """Time a fit with fixed settings on random rows and as many predictions, as a best of three."""

    model: str
    varied: str
    rows: int
    qubits: int

    @cached_property
    def group(self) -> str:
        return content_key(self, implementation(), platform.node())

    def run(self) -> dict[str, Any]:
        X, new = np.random.default_rng(0).normal(size=(2, self.rows, self.qubits))
        y, model, times = X[:, 0] > np.median(X[:, 0]), self._model(), []
        with silenced():
            for _ in range(_REPEATS):
                start = time.perf_counter()
                model.fit(X, y).predict(new)
                times.append(time.perf_counter() - start)
        return {**asdict(self), "seconds": min(times)}

    def _model(self) -> Any:
        fixed: dict[str, Any] = {"bandwidth": 0.1, "max_qubits": self.qubits}
        if self.model == "vqc":
            return VariationalClassifier("zz", optimizer="adam", max_iter=20, tol=0, **fixed)
        kernel = "fidelity" if self.model == "qsvm" else "projected"
        return QuantumSVC(kernel=kernel, gamma=1.0, C=1.0, **fixed)


def timed_tasks(
    models: Sequence[str], rows: Sequence[int], qubits: Sequence[int]
) -> dict[str, Timed]:
    sizes = [("rows", n, _USUAL_QUBITS) for n in sorted(set(rows))]
    sizes += [("qubits", _USUAL_ROWS, n) for n in sorted(set(qubits))]
    tasks = [Timed(model, *size) for model in models for size in sizes]
    return {task.group: task for task in tasks}


def run_timed(tasks: Mapping[str, Timed], runner: Runner) -> tuple[list[Timing], list[Remark]]:
    """Return the times and the failures. Tasks run one by one here, so that nothing competes."""
    failures = Runner(runner.store, NoWorkers()).run(tasks)
    rows = [
        Timing(**asdict(task), seconds=runner.store.records[key]["seconds"])
        for key, task in tasks.items()
        if key not in failures
    ]
    remarks = [
        Remark("not timed", [tasks[key].model], tasks[key].qubits, text=reason)
        for key, reason in failures.items()
    ]
    return rows, remarks


def growth_laws(rows: Sequence[Timing]) -> Iterator[GrowthLaw]:
    """Fit a fixed cost plus a power law or, in qubits, an exponential if that fits better."""
    for model, varied in dict.fromkeys((row.model, row.varied) for row in rows):
        own = [
            (getattr(r, varied), r.seconds) for r in rows if (r.model, r.varied) == (model, varied)
        ]
        if len(own) < 3:
            continue
        sizes, seconds = np.transpose(own)
        power, power_misfit = _fit(np.log(sizes), seconds)
        rate, rate_misfit = _fit(sizes, seconds)
        law = GrowthLaw(model, varied, "power", power, sentence="")
        if varied == "qubits" and rate_misfit < power_misfit:
            law = replace(law, law="exponential", value=float(np.exp(rate)))
        yield worded_growth(law, sizes[0], sizes[-1])


def _fit(x: np.ndarray, seconds: np.ndarray) -> tuple[float, float]:
    """Return the rate in fixed + a exp(rate x), and its misfit in logarithms.

    Three points would fit any such law exactly, so they get no fixed cost.
    """
    fits = []
    for fixed in np.linspace(0, 0.98, 50 if len(x) > 3 else 1) * seconds.min():
        # The weights turn an error in log(seconds - fixed) into one in log(seconds).
        line = np.polyfit(x, np.log(seconds - fixed), 1, w=1 - fixed / seconds)
        misses = np.log((fixed + np.exp(np.polyval(line, x))) / seconds)
        fits.append((float(line[0]), float(misses @ misses)))
    return min(fits, key=lambda fit: fit[1])
