"""The settings of a device run."""

import os
import shutil
import tempfile
import uuid
import weakref
from dataclasses import KW_ONLY, dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from qverdict.backends.ibm.budget import Budget, least_limit
from qverdict.backends.ibm.connection import Connection, connect
from qverdict.backends.ibm.jobs import Jobs
from qverdict.backends.ibm.ledger import Ledger
from qverdict.backends.ibm.run import DeviceRun
from qverdict.backends.mitigation import chosen_mitigations
from qverdict.backends.protocol import Backend, Limits, Prepared, check_max_qubits
from qverdict.backends.shots import Shots
from qverdict.backends.timing import JOB_SECONDS, MOST_EXECUTIONS, USUAL_CLOCK, Clock
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError, check_count, require
from qverdict.limits import MAX_QUBITS
from qverdict.records.cost import Cost


@dataclass(frozen=True, eq=False, repr=False)
class IBM(Backend):
    """Runs circuits on a device, within a budget, and never pays for one job twice.

    Models tune on a simulator with the same shots and qubits. The cost of each step is logged, as
    a warning of the "qverdict" logger, before anything is sent.

    Parameters
    ----------
    device : str or BackendV2, optional
        A name is looked up in your saved account, except that "fake_melbourne" and its like run
        locally. Optional if `sampler` is given.
    shots : int, default 1024
        Runs of each circuit. A sampler with twirling may round this up, which is priced.
    budget : int, str or timedelta, default 0
        The most that this object and its clones may spend in all: shots, or QPU time such as
        "10min". A time also sets each job's ``max_execution_time``, with headroom over its
        estimate. A run that resumes unfinished jobs also counts what their run spent. With 0, the
        error tells you the cost.
    sampler : BaseSamplerV2, optional
        Used in place of the runtime's Sampler in a batch.
    service : QiskitRuntimeService, optional
        Used in place of the saved account.
    folder : path, optional
        Holds job ids and results; by default a folder among your user data. The same circuits
        are answered from there, so to measure them anew, name a new folder.
    mitigation : "readout", "depolarising", or a list of both
        As for `Noisy`. Readout is calibrated by two more circuits in each job.
    max_qubits : "auto", int or None, default "auto"
        As for `Noisy`.
    max_executions : int, default 10_000_000
        The service's limit on circuits times shots in one job.

    Examples
    --------
    >>> from qverdict import ProjectedKernel
    >>> from qverdict.backends import IBM
    >>> ProjectedKernel(backend=IBM("fake_yorktown", budget="3s"))([[0, 1], [2, 3]])
    Traceback (most recent call last):
    qverdict.errors.BudgetError: To send now: 6 circuits, 6,144 shots; jobs: 1; about 3.6 s ...
    """

    is_device = True

    device: Any = None
    shots: int = 1024
    _: KW_ONLY
    budget: int | str | timedelta = 0
    sampler: Any = None
    service: Any = None
    folder: str | os.PathLike | None = None
    mitigation: str | tuple[str, ...] = ()
    max_qubits: int | str | None = "auto"
    max_executions: int = MOST_EXECUTIONS
    account: str = field(default_factory=lambda: uuid.uuid4().hex, init=False)
    """Names this object's spending in the folder, where copies in other processes see it."""

    def __post_init__(self) -> None:
        if self.device is None and self.sampler is None:
            raise InputError("Name a device, as in IBM('ibm_marrakesh'), or pass a sampler.")
        if self._is_named and self.service is None:
            require("qiskit_ibm_runtime", "ibm")
        check_count("shots", self.shots)
        Budget.of(self.budget)
        check_max_qubits(self.max_qubits)
        check_count("max_executions", self.max_executions, least=3 * self.shots)
        object.__setattr__(self, "mitigation", chosen_mitigations(self.mitigation))

    @property
    def name(self) -> str:
        device = getattr(self.device, "name", self.device) or type(self.sampler).__name__
        return "+".join([f"ibm:{device}:{self.shots}", *self.mitigation])

    @property
    def tuning_backend(self) -> Backend:
        whole, local = self.limits
        return Shots(self.shots, max_qubits=whole, max_local_qubits=local or (whole and MAX_QUBITS))

    @property
    def limits(self) -> Limits:
        return Limits.of_device(self.max_qubits, lambda: self._connection.device)

    @property
    def clock(self) -> Clock:
        return self._connection.clock

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared:
        budget = Budget.of(self.budget)
        jobs = Jobs(self._connection, self._ledger, self.shots, budget, self.max_executions)
        return DeviceRun(self, circuit, random_state, jobs, tuple(self.mitigation))

    def approve(self, cost: Cost) -> None:
        # The simulator's cost assumes the usual repetition delay and jobs of the usual size.
        overhead = JOB_SECONDS * (cost.requests + cost.shots // MOST_EXECUTIONS)
        duration = max((cost.qpu_seconds - overhead) / max(cost.shots, 1) - USUAL_CLOCK.delay, 0)
        each = self._connection.shots_run(self.shots)
        jobs = cost.requests + cost.circuits * each // self.max_executions
        circuits = cost.circuits + (2 * jobs if "readout" in self.mitigation else 0)
        seconds = JOB_SECONDS * jobs + circuits * each * (self.clock.delay + duration)
        what = f"The whole run on {self.name} needs about {circuits:,} circuits"
        # Each further job of a request has a limit of its own, which is rounded up.
        needed = least_limit(seconds) + 2 * (jobs - cost.requests)
        Budget.of(self.budget).announce(what, circuits * each, f"at most {jobs:,}", seconds, needed)

    def __deepcopy__(self, memo: dict) -> "IBM":
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A connection holds a token, so a copy in another process opens its own."""
        if self.service is not None or not (self._is_named or self._connection.is_local):
            raise InputError(
                "This IBM back end holds a live connection, and cannot be copied to another "
                "process. Name the device and use your saved account, or run in one process with "
                "n_jobs=1."
            )
        return {name: value for name, value in vars(self).items() if name != "_connection"}

    def __repr__(self) -> str:
        return f"IBM({self.name!r}, budget={self.budget!r})"

    @property
    def _is_named(self) -> bool:
        return isinstance(self.device, str) and self.sampler is None

    @cached_property
    def _connection(self) -> Connection:
        return connect(self.device, self.sampler, self.service)

    @cached_property
    def _ledger(self) -> Ledger:
        if self.folder is not None:
            return Ledger(Path(self.folder).expanduser(), self.account)
        if not self._connection.is_local:
            return Ledger(user_data_path("qverdict") / "jobs", self.account)
        # Two local simulators of one name may differ, and running them again is free.
        scratch = Path(tempfile.mkdtemp(prefix="qverdict-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        return Ledger(scratch, self.account)
