"""Everything that speaks to qiskit-ibm-runtime."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from qiskit.exceptions import QiskitError

from qverdict.backends.noise import snapshot
from qverdict.circuits.placement import Device
from qverdict.errors import DeviceError, require

_LOCAL_MODULES = ("qiskit.", "qiskit_aer.", "qiskit_ibm_runtime.fake_provider.")


@dataclass(frozen=True, eq=False, repr=False)
class Connection:
    backend: Any
    """None for a sampler that takes any circuit."""
    sampler: Any
    """The user's own, or None."""
    service: Any
    """Finds a job by its id; None where there is nothing that can."""

    @property
    def device(self) -> Device:
        return ("cx", "rz", "sx", "x") if self.backend is None else self.backend.target

    @property
    def identity(self) -> str:
        """Equal for two connections whose results can stand for each other."""
        options = getattr(self.sampler, "options", None)
        return f"{getattr(self.backend, 'name', '')} {type(self.sampler).__name__} {options}"

    @property
    def is_local(self) -> bool:
        runner = self.sampler if self.backend is None else self.backend
        return self.service is None and type(runner).__module__.startswith(_LOCAL_MODULES)

    @contextmanager
    def batch(self) -> Iterator[Any]:
        """A sampler. Leaving closes the batch to new jobs; those sent run on."""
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


def submit(sampler: Any, pubs: list[tuple], shots: int, tag: str) -> Any:
    """The tag finds the job again if this process dies before it has stored the id."""
    environment = getattr(getattr(sampler, "options", None), "environment", None)
    if environment is None:
        return sampler.run(pubs, shots=shots)
    own_tags = environment.job_tags
    environment.job_tags = [*(own_tags or []), tag]
    try:
        return sampler.run(pubs, shots=shots)
    finally:
        environment.job_tags = own_tags


def has_failed(job: Any) -> bool:
    """The runtime gives a status as text, and Qiskit's own jobs as an enumeration."""
    status = job.status()
    return getattr(status, "name", status) in ("ERROR", "CANCELLED")
