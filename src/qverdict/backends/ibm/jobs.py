"""Divide a request into jobs, send those that were never sent, and collect them all."""

import hashlib
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.transpiler import Target

from qverdict.backends.ibm.budget import Budget, least_limit, longest_estimate
from qverdict.backends.ibm.connection import Connection, billed_seconds, submit
from qverdict.backends.ibm.failures import (
    FailureKind,
    JobFailure,
    device_error,
    failure_of,
    redacted_message,
)
from qverdict.backends.ibm.ledger import Ledger
from qverdict.backends.timing import JOB_SECONDS
from qverdict.circuits.placement import check_against
from qverdict.errors import DeviceError, InputError

# IBM's limits on one job, beside that on executions. How instructions are counted across
# bindings is not documented, so each binding counts in full.
_INSTRUCTIONS_PER_QUBIT = 26_800_000
_INSTRUCTION_WEIGHTS = {"rz": 1, "sx": 2, "x": 2, "measure": 10}
_OTHER_GATE, _INITIALISATION = 5, 50
_INPUT_BYTES = 40_000_000  # 64 MB once encoded as text

USAGE_PATIENCE_SECONDS = 30
"""How long to wait for pending usage, when the time held for it keeps a request from going."""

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
    shots: int
    seconds: float
    """The estimated QPU time."""
    job: Any = None
    tag: str = ""
    surplus: int = 0
    """How many more shots came back than `shots`."""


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
        clock = self.connection.clock
        size = clock.size(request.circuit)

        def part(name: str, circuits: range) -> _Part:
            shots = (len(circuits) + len(request.extras)) * self._shots_run
            return _Part(name, circuits, shots, clock.seconds(size, shots, 1))

        with ledger.locked():
            earlier = [part(*each) for each in ledger.parts(key, request.count).items()]
            if sum(len(p.circuits) for p in earlier if ledger.has_bits(p.name)) < request.count:
                ledger.resume(key)
            parts = [each for each in earlier if self._resume(each, failures)]
            job_size = self._job_size(request, clock.seconds(size, self._shots_run, 0))
            gaps = _gaps([each.circuits for each in parts], request.count, job_size)
            unsent = [part(f"{key}/{gap.start}-{gap.stop}", gap) for gap in gaps]
            # While an earlier job is in doubt, nothing more is spent.
            if unsent and not failures:
                self._approve(request, unsent, len(parts))
                ledger.write(f"{key}/sender", account=ledger.account)
                failures += self._send(request, unsent)
        parts = sorted([*parts, *unsent], key=lambda each: each.circuits.start)
        for each in parts:
            if each.job is not None:
                failures += self._collect(each)
        with ledger.locked():
            ledger.spend(sum(each.surplus for each in unsent), 0)
            self._settle({each.tag: each.job for each in parts})
        if failures:
            raise device_error(failures, len(parts), sum(ledger.has_bits(p.name) for p in parts))
        return (ledger.read_bits(each.name) for each in parts)

    def _key(self, request: Request) -> str:
        parts = (self.connection.identity, self.shots, len(request.extras), *request.content)
        content = b"|".join(
            p.tobytes() if isinstance(p, np.ndarray) else str(p).encode() for p in parts
        )
        return hashlib.sha256(content).hexdigest()[:32]

    @property
    def _shots_run(self) -> int:
        return self.connection.shots_run(self.shots)

    def _job_size(self, request: Request, circuit_seconds: float) -> int:
        weights: Counter = Counter()
        for gate in request.circuit.data:
            weight = _INSTRUCTION_WEIGHTS.get(gate.name, _OTHER_GATE)
            weights.update(dict.fromkeys(gate.qubits, weight))
        most = min(
            self.max_executions // self._shots_run,
            int((longest_estimate(self.connection.longest_job) - JOB_SECONDS) / circuit_seconds),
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
                f"service= to IBM(...) to fetch it. Or delete {ledger.folder / part.name}.json to "
                "send its circuits and pay again."
            )
        part.tag = entry["tag"]
        found = []
        try:
            if service is not None:
                part.job = self.connection.find(part.tag, entry.get("id"))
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

    def _settle(self, at_hand: dict[str, Any]) -> None:
        """Replace what is held for each job by its usage, if that is final. Jobs are by tag."""
        for tag, hold in self.ledger.held.items():
            with suppress(Exception):  # Whatever keeps the usage unknown, the time stays held.
                job = at_hand.get(tag) or self.connection.find(tag, hold["id"])
                if job is None:
                    self.ledger.settle(tag, 0, was_sent=False)
                elif (billed := billed_seconds(job, hold["seconds"])) is not None:
                    self.ledger.settle(tag, billed)

    @property
    def _remaining(self) -> Budget:
        return self.budget.less(self.ledger.spent, self.ledger.spent_seconds)

    def _approve(self, request: Request, unsent: list[_Part], n_earlier: int) -> None:
        """State the cost, and raise an error unless every job can have a limit with headroom."""
        least = [least_limit(part.seconds) for part in unsent]
        if max(least) > self.connection.longest_job:
            raise InputError(
                f"Even the smallest possible job needs a time limit of {max(least):,} s, but a job "
                f"may run for only {self.connection.longest_job:,} s, so nothing was sent. Use "
                "fewer shots, or raise the sampler's max_execution_time."
            )
        note = ""
        if len(self.ledger.accounts()) > 1:
            note += (
                " This run resumes an earlier one, so the budget also counts what that run spent."
            )
        if held := self._await_usage(sum(least)):
            note += f" Of the budget, {held:,.0f} s are held for jobs whose usage is still pending."
        circuits = sum(len(part.circuits) + len(request.extras) for part in unsent)
        jobs = f"{len(unsent):,}"
        if n_earlier:
            jobs += f", beside {n_earlier} sent earlier"
        shots = sum(part.shots for part in unsent)
        seconds = sum(part.seconds for part in unsent)
        what = f"To send now: {circuits:,} circuits"
        self._remaining.announce(what, shots, jobs, seconds, sum(least), note)

    def _await_usage(self, needed: int) -> float:
        """Wait a while if pending usage could free `needed` seconds. Return the time still held."""
        deadline = time.monotonic() + USAGE_PATIENCE_SECONDS
        while True:
            self._settle({})
            if not self.budget.in_seconds:
                return 0
            held = sum(hold["seconds"] for hold in self.ledger.held.values())
            left = self.budget.amount - self.ledger.spent_seconds
            if not left < needed <= left + held or time.monotonic() >= deadline:
                return held
            time.sleep(1)

    def _send(self, request: Request, unsent: list[_Part]) -> list[JobFailure]:
        """Submit the jobs in batches, and stop at the first job that is refused."""
        limits = {}
        if self.budget.in_seconds and self.connection.takes_time_limit:
            shares = self._remaining.limits([part.seconds for part in unsent])
            longest = self.connection.longest_job
            limits = {p.name: min(s, longest) for p, s in zip(unsent, shares, strict=True)}
        for parts in _batches(unsent):
            try:
                with self.connection.batch() as sampler:
                    for part in parts:
                        if failures := self._submit(sampler, request, part, limits.get(part.name)):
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
        part.tag = tag = f"qverdict-{uuid.uuid4().hex}"
        most_seconds = part.seconds if self.connection.is_local else limit or part.seconds
        self.ledger.hold(tag, part.shots, most_seconds)
        self.ledger.write(part.name, tag=tag)
        try:
            part.job = submit(sampler, pubs, self.shots, tag, limit)
        except Exception as error:
            # The service may have taken it, and only its answer been lost.
            try:
                part.job = self.connection.find(tag) if self.connection.service else None
            except Exception:
                return [JobFailure(tag, FailureKind.UNREACHABLE, redacted_message(error))]
            if part.job is None:
                self.ledger.forget(part.name)
                self.ledger.settle(tag, 0, was_sent=False)
                return [JobFailure("a new job", FailureKind.REFUSED, redacted_message(error))]
        self.ledger.write(part.name, tag=tag, id=part.job.job_id())
        self.ledger.hold(tag, part.shots, most_seconds, part.job.job_id())
        if self.connection.is_local:  # Nothing is billed, so the estimate stands.
            self.ledger.settle(tag, part.seconds)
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
                part.surplus = sum(each[..., 0].size for each in bits) - part.shots
            else:
                failure = JobFailure(
                    job.job_id(), FailureKind.LOST, "it finished with an empty result"
                )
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
