"""The metal-insulator phase diagram, as a study that resumes and runs on many cores."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qverdict.anderson.ensemble import LEADS, sample_transmissions
from qverdict.anderson.scaling import CLOSED_LEADS, phase_of, scaling_slope
from qverdict.anderson.transport import check_cross_section
from qverdict.errors import InputError, TooLargeError, check_choice
from qverdict.execution.folder import Job
from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation, versions
from qverdict.execution.runner import Execution, Progress
from qverdict.execution.tasks import Record
from qverdict.records.others import PhaseDiagramSummary
from qverdict.report.wording.phases import worded_phase_diagram
from qverdict.results.result import Result, publish

_CUBES_PER_TASK = 10
_MOST_TRANSMISSIONS = 20_000_000


@dataclass(frozen=True)
class Cubes:
    """A few cubes of one size and disorder, at every energy."""

    energies: tuple[float, ...]
    disorder: float
    size: int
    realisations: tuple[int, ...]
    leads: str
    seed: int

    group = "anderson"

    def run(self) -> Record:
        return {**asdict(self), "transmissions": sample_transmissions(**asdict(self))}


@dataclass(frozen=True)
class Ensemble:
    energies: tuple[float, ...]
    disorders: tuple[float, ...]
    sizes: tuple[int, ...]
    realisations: int
    leads: str
    seed: int

    def __post_init__(self) -> None:
        check_choice("leads", self.leads, LEADS)
        if len(self.sizes) < 2 or self.sizes[0] < 1:
            raise InputError(
                "A slope needs at least two different sizes. Give two or more, each at least 1."
            )
        check_cross_section(self.sizes[-1], self.sizes[-1])
        if self.disorders[0] < 0:
            raise InputError(
                f"A disorder is the width of a range, so it cannot be {self.disorders[0]}. Give "
                "disorders of 0 or more."
            )
        for name, least in (("realisations", 2), ("seed", 0)):
            if not (isinstance(value := getattr(self, name), Integral) and int(value) >= least):
                raise InputError(f"{name} must be a whole number of at least {least}, not {value}.")
        count = len(self._magnitudes) * len(self.disorders) * len(self.sizes) * self.realisations
        if count > _MOST_TRANSMISSIONS:
            raise TooLargeError(
                f"This grid needs {count:,} transmissions and the limit is "
                f"{_MOST_TRANSMISSIONS:,}. Take coarser steps, or run it in parts."
            )

    @cached_property
    def tasks(self) -> dict[str, Cubes]:
        numbers = tuple(range(self.realisations))
        parts = [numbers[k : k + _CUBES_PER_TASK] for k in numbers[::_CUBES_PER_TASK]]
        tasks = [
            Cubes(self._magnitudes, disorder, size, part, self.leads, self.seed)
            for disorder, size, part in product(self.disorders, self.sizes, parts)
        ]
        code = implementation()
        return {content_key(code, asdict(task)): task for task in tasks}

    def slopes(self, records: Mapping[str, Record], closed: str) -> pd.DataFrame:
        """Return a row for each point: disorder, energy, slope, error and phase."""
        mirror = np.searchsorted(self._magnitudes, np.abs(self.energies))
        found = defaultdict(list)
        for key, task in self.tasks.items():
            found[task.disorder, task.size].append(records[key]["transmissions"])
        parts = []
        for disorder in self.disorders:
            by_size = [np.hstack(found[disorder, size]) for size in self.sizes]
            slope, error = scaling_slope(self.sizes, np.stack(by_size, axis=1)[mirror], closed)
            point = {"disorder": disorder, "energy": self.energies}
            parts.append(pd.DataFrame({**point, "slope": slope, "error": error}))
        return pd.concat(parts, ignore_index=True).assign(phase=lambda t: phase_of(t["slope"]))

    @cached_property
    def _magnitudes(self) -> tuple[float, ...]:
        # Flipping the sign on one sublattice turns (E, potential) into (-E, -potential), and both
        # potentials are equally likely. So -E has the ensemble of E.
        return tuple(sorted({abs(energy) for energy in self.energies}))


def phase_diagram(
    energies: ArrayLike,
    disorders: ArrayLike,
    sizes: Sequence[int] = (6, 10, 14),
    realisations: int = 100,
    *,
    leads: str = "clean",
    closed: str = "skip",
    random_state: int = 0,
    n_jobs: int | None = None,
    out: str | os.PathLike | None = None,
    progress: Callable[[Progress], None] | None = None,
    scheduler: str | None = None,
) -> Result:
    """Label each (energy, disorder) a conductor or an insulator, by finite-size scaling.

    Parameters
    ----------
    energies : array-like of float
        The energies of the electron, in units of the hopping between sites.
    disorders : array-like of float
        The strengths of disorder, in the same units. With disorder W, each site's energy is drawn
        uniformly between -W/2 and W/2.
    sizes : sequence of int, default (6, 10, 14)
        The sides of the cubes, in sites. A slope needs at least two sizes.
    realisations : int, default 100
        The number of random cubes for each size and disorder.
    leads : "clean" or "disordered", default "clean"
        The wires on the two ends of a cube. Disordered leads repeat one random cross-section, as
        in McRae and Hilke's paper.
    closed : "skip" or "zero", default "skip"
        What to do with a cube whose leads have no open channel. "skip" leaves the cube out, and
        "zero" counts its conductance as zero. See `qverdict.anderson.scaling_slope`.
    random_state : int, default 0
        The seed of the random cubes.
    n_jobs : int, optional
        The number of worker processes. By default every core is used.
    out : path-like, optional
        A folder for the report, the tables and every transmission. An interrupted run resumes
        from this folder. By default nothing is written.
    progress : callable, optional
        A function that is called with the counts of tasks (done, total, resumed) whenever one
        finishes.
    scheduler : str, optional
        The address of a Dask scheduler, or its scheduler file. The cubes are then computed on
        that cluster.

    Returns
    -------
    Result
        Its `sentence` says between which disorders the transition lies. Its `table` has a row for
        each point, with the disorder, energy, slope, the slope's standard error, and phase.

    Examples
    --------
    >>> from qverdict import phase_diagram
    >>> phase_diagram([0.25], [2, 40], sizes=(3, 5), realisations=20).table["phase"].tolist()
    ['conductor', 'insulator']
    """
    check_choice("closed", closed, CLOSED_LEADS)
    axes = _axis(energies, "energies"), _axis(disorders, "disorders"), _axis(sizes, "sizes", int)
    ensemble = Ensemble(*axes, realisations, leads, random_state)
    with Execution(out, n_jobs, None, progress, scheduler).start(Job("phase diagram")) as runner:
        runner.complete(ensemble.tasks)
        slopes = ensemble.slopes(runner.store.records, closed)
        return publish(runner.store, _summary(ensemble, closed, slopes), Result)


def _summary(ensemble: Ensemble, closed: str, slopes: pd.DataFrame) -> PhaseDiagramSummary:
    summary = PhaseDiagramSummary(
        sentence="",
        notes=[],
        slopes=slopes.astype(object).where(slopes.notna(), None).to_dict("records"),
        versions=versions(),
        closed=closed,
        **asdict(ensemble),
    )
    return worded_phase_diagram(summary)


def _axis(values: ArrayLike, name: str, kind: type = float) -> tuple[Any, ...]:
    array = np.ravel(values)
    usable = array.size and array.dtype.kind in "iuf" and np.isfinite(array).all()
    if not (usable and (array.astype(kind) == array).all()):
        raise InputError(f"{name} must be {'whole' if kind is int else 'finite'} numbers.")
    return tuple(np.unique(array.astype(kind) + 0).tolist())
