"""Divide a request into jobs, send those that were never sent, and collect them all."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.transpiler import Target

from qverdict.backends.ibm.budget import Budget
from qverdict.backends.ibm.connection import Connection, billed_seconds, submit
from qverdict.backends.ibm.failures import (
    FailureKind,
    JobFailure,
    device_error,
    failure_of,
    redacted_message,
)
from qverdict.backends.ibm.ledger import Ledger
from qverdict.circuits.placement import check_against
from qverdict.errors import DeviceError

# IBM's limits on one job, beside that on executions. How instructions are counted across
# bindings is not documented, so each binding counts in full.
_INSTRUCTIONS_PER_QUBIT = 26_800_000
_INSTRUCTION_WEIGHTS = {"rz": 1, "sx": 2, "x": 2, "measure": 10}
_OTHER_GATE, _INITIALISATION = 5, 50
_INPUT_BYTES = 40_000_000  # 64 MB once encoded as text
_MOST_JOB_SECONDS = 3 * 3_600

# A batch of the Open plan closes after 10 minutes, and its waiting jobs then fail. Half of that is
# left for the time between jobs. A job that has started runs on, so a longer one goes alone.
_BATCH_SECONDS = 300


@dataclass(frozen=True)
class Request:
    """One circuit, for `count` sets of parameter values."""

    content: tuple[str | np.ndarray | None, ...]
    """The request's identity. It omits the transpiled circuit, which varies with calibration."""
    circuit: QuantumCircuit
    parameters: Sequence[Parameter]
    count: int
    values: Callable[[slice], np.ndarray]
    extras: Sequence[QuantumCircuit] = ()
    """Fixed circuits to run in every job."""


@dataclass
class _Part:
    """Some circuits of a request, and the job that runs them, once there is one."""

    name: str
    circuits: range
    seconds: float
    """The estimated QPU time, which is charged to the budget."""
    job: Any = None
    is_new: bool = False


@dataclass(frozen=True)
class Jobs:
    connection: Connection
    ledger: Ledger
    shots: int
    budget: Budget
    max_executions: int

    def run(self, request: Request) -> Iterator[list[np.ndarray]]:
        """Yield for each job, in order, the bits of the circuit and then of each extra circuit.

        Bits have shape (n_circuits, shots, n_qubits), and (shots, n_qubits) for an extra one.
        """
        if isinstance(self.connection.device, Target):
            for circuit in (request.circuit, *request.extras):
                check_against(self.connection.device, circuit)
        key, ledger = self._key(request), self.ledger
        failures: list[JobFailure] = []
        size = self.connection.clock.size(request.circuit)

        def part(name: str, circuits: range) -> _Part:
            executions = (len(circuits) + len(request.extras)) * self.shots
            return _Part(name, circuits, self.connection.clock.seconds(size, executions, 1))

        with ledger.locked():
            earlier = [part(*each) for each in ledger.parts(key, request.count).items()]
            parts = [each for each in earlier if self._resume(each, failures)]
            gaps = _gaps([each.circuits for each in parts], request.count, self._job_size(request))
            unsent = [part(f"{key}/{gap.start}-{gap.stop}", gap) for gap in gaps]
            # While an earlier job is in doubt, nothing more is spent.
            if unsent and not failures:
                self._announce(request, unsent, len(parts))
                failures += self._send(request, unsent)
        parts = sorted([*parts, *unsent], key=lambda each: each.circuits.start)
        for each in parts:
            if each.job is not None:
                failures += self._collect(each)
        if failures:
            raise device_error(failures, len(parts), sum(ledger.has_bits(p.name) for p in parts))
        return (ledger.read_bits(each.name) for each in parts)

    def _key(self, request: Request) -> str:
        parts = (self.connection.identity, self.shots, len(request.extras), *request.content)
        content = b"|".join(
            p.tobytes() if isinstance(p, np.ndarray) else str(p).encode() for p in parts
        )
        return hashlib.sha256(content).hexdigest()[:32]

    def _job_size(self, request: Request) -> int:
        weights: Counter = Counter()
        for gate in request.circuit.data:
            weight = _INSTRUCTION_WEIGHTS.get(gate.name, _OTHER_GATE)
            weights.update(dict.fromkeys(gate.qubits, weight))
        most = min(
            self.max_executions // self.shots,
            _INSTRUCTIONS_PER_QUBIT // (_INITIALISATION + max(weights.values())),
            _INPUT_BYTES // (8 * max(1, len(request.parameters))),
        )
        return max(1, most - len(request.extras))

    def _resume(self, part: _Part, failures: list[JobFailure]) -> bool:
        """Look up an earlier run's job. Return False if its circuits must be sent again."""
        ledger, service = self.ledger, self.connection.service
        if ledger.has_bits(part.name):
            return True
        entry = ledger.read(part.name)
        if service is None and not (self.connection.is_local or entry.get("lost")):
            raise DeviceError(
                f"Job {entry.get('id', entry['tag'])} was sent earlier and never collected. Pass "
                f"service= to fetch it, or delete {ledger.folder / part.name}.json to pay again."
            )
        found = []
        try:
            if service is not None:
                part.job = (
                    service.job(entry["id"]) if "id" in entry else self._find_by_tag(entry["tag"])
                )
        except Exception as error:
            found = self._record_failure(
                part, failure_of(entry.get("id", entry["tag"]), None, error)
            )
        if entry.get("lost"):  # An earlier run has told the user so.
            found += self._collect(part) if part.job is not None else []
            found, part.job = [each for each in found if each.kind is not FailureKind.LOST], None
        failures += found
        if found or part.job is not None or ledger.has_bits(part.name):
            return True
        ledger.forget(part.name)
        return False

    def _find_by_tag(self, tag: str) -> Any:
        return next(iter(self.connection.service.jobs(job_tags=[tag])), None)

    @property
    def _remaining(self) -> Budget:
        return self.budget.less(self.ledger.spent, self.ledger.spent_seconds)

    def _announce(self, request: Request, unsent: list[_Part], n_earlier: int) -> None:
        circuits = sum(len(part.circuits) + len(request.extras) for part in unsent)
        jobs = f"{len(unsent):,}"
        if n_earlier:
            jobs += f", beside {n_earlier} sent earlier"
        seconds = sum(part.seconds for part in unsent)
        what = f"To send now: {circuits:,} circuits"
        self._remaining.announce(what, circuits * self.shots, jobs, seconds)

    def _send(self, request: Request, unsent: list[_Part]) -> list[JobFailure]:
        """Submit the jobs in batches, and stop at the first job that is refused."""
        left, needed = self._remaining, sum(part.seconds for part in unsent)
        for parts in _batches(unsent):
            try:
                with self.connection.batch() as sampler:
                    for part in parts:
                        # Together the limits stay within the budget, however wrong the estimate.
                        share = min(part.seconds * left.amount / needed, _MOST_JOB_SECONDS)
                        limit = max(int(share), 1) if left.in_seconds else None
                        if failures := self._submit(sampler, request, part, limit):
                            return failures
            except Exception as error:
                if parts[-1].job is None:  # Otherwise only closing the batch failed.
                    return [JobFailure("its batch", FailureKind.REFUSED, redacted_message(error))]
        return []

    def _submit(
        self, sampler: Any, request: Request, part: _Part, limit: int | None
    ) -> list[JobFailure]:
        # An array binds in the circuit's own order of parameters.
        position = {parameter: k for k, parameter in enumerate(request.parameters)}
        columns = [position[parameter] for parameter in request.circuit.parameters]
        values = request.values(slice(part.circuits.start, part.circuits.stop))[:, columns]
        pubs = [(request.circuit, values), *((extra,) for extra in request.extras)]
        shots = (len(values) + len(request.extras)) * self.shots
        tag = f"qverdict-{uuid.uuid4().hex}"
        self.ledger.spend(shots, part.seconds)
        self.ledger.write(part.name, tag=tag)
        try:
            part.job = submit(sampler, pubs, self.shots, tag, limit)
        except Exception as error:
            # The service may have taken it, and only its answer been lost.
            try:
                part.job = self._find_by_tag(tag) if self.connection.service else None
            except Exception:
                return [JobFailure(tag, FailureKind.UNREACHABLE, redacted_message(error))]
            if part.job is None:
                self.ledger.forget(part.name)
                self.ledger.spend(-shots, -part.seconds)
                return [JobFailure("a new job", FailureKind.REFUSED, redacted_message(error))]
        part.is_new = True
        self.ledger.write(part.name, tag=tag, id=part.job.job_id())
        return []

    def _collect(self, part: _Part) -> list[JobFailure]:
        job, failure = part.job, None
        try:
            bits = [pub.data.meas.to_bool_array("little") for pub in job.result() or ()]
        except Exception as error:
            failure = failure_of(job.job_id(), job, error)
        else:
            if bits:
                self.ledger.write_bits(part.name, bits)
            else:
                failure = JobFailure(
                    job.job_id(), FailureKind.LOST, "it finished with an empty result"
                )
        if part.is_new and (billed := billed_seconds(job)):
            with self.ledger.locked():
                self.ledger.spend(0, billed - part.seconds)
        return self._record_failure(part, failure) if failure else []

    def _record_failure(self, part: _Part, failure: JobFailure) -> list[JobFailure]:
        if failure.kind is FailureKind.LOST:
            self.ledger.write(part.name, **self.ledger.read(part.name) | {"lost": True})
        elif failure.kind is not FailureKind.UNREACHABLE:
            self.ledger.forget(part.name)
        return [failure]


def _gaps(taken: list[range], count: int, size: int) -> Iterator[range]:
    """Yield the circuits that belong to no job, in ranges of at most `size`."""
    start = 0
    for each in [*sorted(taken, key=lambda each: each.start), range(count, count)]:
        yield from (range(k, min(k + size, each.start)) for k in range(start, each.start, size))
        start = each.stop


def _batches(parts: list[_Part]) -> list[list[_Part]]:
    batches: list[list[_Part]] = []
    for part in parts:
        if not batches or sum(p.seconds for p in [*batches[-1], part]) > _BATCH_SECONDS:
            batches.append([])
        batches[-1].append(part)
    return batches
