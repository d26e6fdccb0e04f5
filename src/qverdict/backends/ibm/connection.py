"""Everything that speaks to qiskit-ibm-runtime."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any

from qiskit.exceptions import QiskitError

from qverdict.backends.noise import snapshot
from qverdict.backends.timing import Clock
from qverdict.circuits.placement import Device
from qverdict.errors import DeviceError, require

_LOCAL_MODULES = ("qiskit.", "qiskit_aer.", "qiskit_ibm_runtime.fake_provider.")
_MOST_JOB_SECONDS = 3 * 3_600


@dataclass(frozen=True, eq=False, repr=False)
class Connection:
    backend: Any
    """The `BackendV2`, or None for a sampler that takes any circuit."""
    sampler: Any
    """The user's own sampler, or None."""
    service: Any
    """The service that finds a job by its id, or None if there is none."""
    _clocks: dict[float, Clock] = field(default_factory=dict, init=False)

    @property
    def device(self) -> Device:
        return ("cx", "rz", "sx", "x") if self.backend is None else self.backend.target

    @property
    def clock(self) -> Clock:
        """The device's times, with the repetition delay that the sampler has at present."""
        delay = self._option("execution", "rep_delay")
        if not isinstance(delay, int | float):
            return self._device_clock
        return self._clocks.setdefault(delay, replace(self._device_clock, delay=delay))

    @property
    def takes_time_limit(self) -> bool:
        options = self._option()
        return self.sampler is None or hasattr(options, "max_execution_time")

    @property
    def longest_job(self) -> int:
        """The most seconds that the service, or the user's own sampler, allows one job."""
        own = self._option("max_execution_time") or self._option(
            "environment", "max_execution_time"
        )
        return min(own or _MOST_JOB_SECONDS, _MOST_JOB_SECONDS)

    def shots_run(self, asked: int) -> int:
        """Return how often each circuit will run. Twirling runs whole randomisations."""
        if not any(self._option("twirling", flag) for flag in ("enable_gates", "enable_measure")):
            return asked
        count = self._option("twirling", "num_randomizations")
        each = self._option("twirling", "shots_per_randomization")
        if isinstance(count, int):
            return count * (each if isinstance(each, int) else ceil(asked / count))
        if not isinstance(each, int):
            each = max(64, ceil(asked / 32))
        return each * ceil(asked / each)

    def find(self, tag: str, job_id: str | None = None) -> Any:
        """Return a job from the service, or None if no job was ever sent with that tag."""
        if job_id is not None:
            return self.service.job(job_id)
        return next(iter(self.service.jobs(job_tags=[tag])), None)

    def _option(self, *path: str) -> Any:
        found = getattr(self.sampler, "options", None)
        for name in path:
            found = getattr(found, name, None)
        return found

    @cached_property
    def _device_clock(self) -> Clock:
        return Clock.of(self.backend)

    @property
    def identity(self) -> str:
        """A string that is equal for two connections whose results are interchangeable."""
        options = getattr(self.sampler, "options", None)
        return f"{getattr(self.backend, 'name', '')} {type(self.sampler).__name__} {options}"

    @property
    def is_local(self) -> bool:
        runner = self.sampler if self.backend is None else self.backend
        return self.service is None and type(runner).__module__.startswith(_LOCAL_MODULES)

    @contextmanager
    def batch(self) -> Iterator[Any]:
        """Provide a sampler. Leaving closes the batch to new jobs, and sent jobs keep running."""
        if self.sampler is not None:
            yield self.sampler
            return
        runtime = require("qiskit_ibm_runtime", "ibm")
        with runtime.Batch(backend=self.backend) as batch:
            yield runtime.Sampler(mode=batch)


def connect(device: Any, sampler: Any, service: Any) -> Connection:
    if device is None:
        device = getattr(sampler, "backend", None)
        device = device() if callable(device) else device
    elif isinstance(device, str) and device.startswith("fake_") and service is None:
        device = snapshot(device)
    elif isinstance(device, str):
        try:
            service = service or require("qiskit_ibm_runtime", "ibm").QiskitRuntimeService()
            device = service.backend(device)
        except QiskitError as error:
            # Only the error's kind is shown, since its text may quote the credentials.
            raise DeviceError(
                f"Cannot open '{device}' ({type(error).__name__}). Check its name, and that you "
                "have saved an account with QiskitRuntimeService.save_account."
            ) from None
    return Connection(device, sampler, service or getattr(device, "service", None))


def submit(sampler: Any, pubs: list[tuple], shots: int, tag: str, most_seconds: int | None) -> Any:
    """Send a job. The tag finds it again if this process dies before storing its id."""
    options = getattr(sampler, "options", None)
    with ExitStack() as changes:
        if environment := getattr(options, "environment", None):
            tags = [*(environment.job_tags or []), tag]
            changes.enter_context(_override(environment, "job_tags", tags))
        if most_seconds is not None:
            changes.enter_context(_override(options, "max_execution_time", most_seconds))
        return sampler.run(pubs, shots=shots)


def billed_seconds(job: Any, otherwise: float) -> float | None:
    """Return the job's final billed time, or None while that is pending.

    `otherwise` is returned for a job that will never state its time.
    """
    if not hasattr(job, "usage"):
        return otherwise
    if seconds := job.usage():
        return float(seconds)
    # `usage` gives 0 while it is pending, and also for a job that was cancelled in the queue.
    usage = job.metrics().get("usage", {})
    if usage.get("status", "pending") == "pending":
        return None
    seconds = usage.get("qpu_charge_time_seconds")
    return otherwise if seconds is None else float(seconds)


@contextmanager
def _override(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Set an option temporarily, since the sampler may be the user's own."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
