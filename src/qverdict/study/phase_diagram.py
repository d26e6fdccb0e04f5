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
from qverdict.report.wording.study import worded_phase_diagram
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
            raise InputError("A slope needs at least two different sizes, each at least 1.")
        check_cross_section(self.sizes[-1], self.sizes[-1])
        if self.disorders[0] < 0:
            raise InputError(f"A disorder is a width, and cannot be {self.disorders[0]}.")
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
    energies, disorders : array
        In units of the hopping. On-site energies are uniform in ±disorder/2.
    sizes : sequence of int
        The cubes' sides.
    realisations : int
        Cubes of each size and disorder.
    leads : {"clean", "disordered"}
        Disordered leads are McRae and Hilke's: one random cross-section, repeated.
    closed : {"skip", "zero"}
        See `qverdict.anderson.scaling_slope`.
    random_state, n_jobs, out, progress
        As for `compare`.
    scheduler : str, optional
        The address of a Dask scheduler.

    Returns
    -------
    Result
        Its `table` has disorder, energy, slope, the slope's standard error, and phase.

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
    labelled = slopes[slopes["phase"] != ""]
    doubtful = abs(labelled["slope"]) < 2 * labelled["error"]
    summary = PhaseDiagramSummary(
        sentence="",
        notes=[],
        slopes=slopes.astype(object).where(slopes.notna(), None).to_dict("records"),
        versions=versions(),
        closed=closed,
        **asdict(ensemble),
    )
    return worded_phase_diagram(summary, doubtful.sum())


def _axis(values: ArrayLike, name: str, kind: type = float) -> tuple[Any, ...]:
    array = np.ravel(values)
    usable = array.size and array.dtype.kind in "iuf" and np.isfinite(array).all()
    if not (usable and (array.astype(kind) == array).all()):
        raise InputError(f"{name} must be {'whole' if kind is int else 'finite'} numbers.")
    return tuple(np.unique(array.astype(kind) + 0).tolist())
