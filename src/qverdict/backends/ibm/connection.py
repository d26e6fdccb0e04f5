"""Everything that speaks to qiskit-ibm-runtime."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qiskit.exceptions import QiskitError

from qverdict.backends.noise import snapshot
from qverdict.backends.timing import Clock
from qverdict.circuits.placement import Device
from qverdict.errors import DeviceError, require

_LOCAL_MODULES = ("qiskit.", "qiskit_aer.", "qiskit_ibm_runtime.fake_provider.")


@dataclass(frozen=True, eq=False, repr=False)
class Connection:
    backend: Any
    """The `BackendV2`, or None for a sampler that takes any circuit."""
    sampler: Any
    """The user's own sampler, or None."""
    service: Any
    """The service that finds a job by its id, or None if there is none."""

    @property
    def device(self) -> Device:
        return ("cx", "rz", "sx", "x") if self.backend is None else self.backend.target

    @cached_property
    def clock(self) -> Clock:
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
        if most_seconds and hasattr(options, "max_execution_time"):
            own = getattr(options, "max_execution_time", None)
            most = min(own, most_seconds) if isinstance(own, int) else most_seconds
            changes.enter_context(_override(options, "max_execution_time", most))
        return sampler.run(pubs, shots=shots)


def billed_seconds(job: Any) -> float | None:
    """Return the job's billed time, or None if the service has not reported it."""
    try:
        return float(job.usage()) or None
    except Exception:
        return None


@contextmanager
def _override(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Set an option temporarily, since the sampler may be the user's own."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
