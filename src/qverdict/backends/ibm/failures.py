"""Why a job gave no result, and what a user can do about it."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import Any

from qverdict.errors import DeviceError


class FailureKind(Enum):
    """A kind of failure. Its value is the advice for the user."""

    UNREACHABLE = (
        "A job that could not be reached may still finish, and its id is kept. Run again once the "
        "service can be reached: the job is then collected, and not paid for again."
    )
    TOO_LONG = (
        "A job that was stopped at its time limit is still billed. Before you run again, raise the "
        "budget or lower max_executions, or the job would be stopped and billed again."
    )
    FAILED = (
        "A job that fails because of its own content is billed, and the same job would fail again. "
        "Look up the code among IBM's error codes, and remove the cause first; a lower "
        "max_executions makes smaller jobs. The next run sends these circuits again."
    )
    CANCELLED = "The next run sends a cancelled job's circuits again, in a new batch."
    LOST = (
        "Check that you are using the IBM account and instance that sent the job. The next run "
        "asks for the job once more. If it still gets no result, it sends the circuits again, "
        "which is billed."
    )
    REFUSED = "What IBM refused was not sent, and cost nothing. Remove the cause, and run again."


@dataclass(frozen=True)
class JobFailure:
    job: str
    kind: FailureKind
    reason: str


def failure_of(job_id: str, job: Any, error: Exception) -> JobFailure:
    """Classify an error. `job` is None if the job could not be looked up."""
    if type(error).__name__ == "RuntimeJobNotFound" or getattr(error, "status_code", 0) == 404:
        return JobFailure(job_id, FailureKind.LOST, "the service does not know it")
    try:
        # The runtime gives a status as text, and Qiskit's own jobs as an enumeration.
        status = getattr(status := job.status(), "name", status)
    except Exception:
        status = None
    if status == "CANCELLED":
        return JobFailure(
            job_id, FailureKind.CANCELLED, "cancelled by you, or because its batch closed"
        )
    if status != "ERROR":
        return JobFailure(job_id, FailureKind.UNREACHABLE, type(error).__name__)
    timed_out = type(error).__name__ == "RuntimeJobMaxTimeoutError"
    return JobFailure(
        job_id, FailureKind.TOO_LONG if timed_out else FailureKind.FAILED, redacted_message(error)
    )


def redacted_message(error: Exception) -> str:
    """Return the service's message, without anything that could be a credential."""
    text = str(getattr(error, "message", error)).removeprefix("Unable to retrieve job result. ")
    text = re.sub(r"(?i)(bearer|token|api[_ -]?key)\W+\S+|[\w.+/=-]{32,}", "...", text)
    return " ".join(text.split())[:400].rstrip(".") or type(error).__name__


def device_error(failures: list[JobFailure], n_jobs: int, n_stored: int) -> DeviceError:
    listed = "; ".join(f"{each.job} ({each.reason})" for each in failures[:10])
    if len(failures) > 10:
        listed += "; ..."
    lines = [f"No result came from {n_jobs - n_stored} of {n_jobs} jobs: {listed}."]
    if n_stored:
        lines.append("The others are stored, and will not be paid for again.")
    return DeviceError(" ".join([*lines, *dict.fromkeys(each.kind.value for each in failures)]))
