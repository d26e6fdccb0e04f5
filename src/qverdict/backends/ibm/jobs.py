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
from qverdict.backends.ibm.failures import JobFailure, Trouble, device_error, failure_of, words_of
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
    """What is asked for. Not the transpiled circuit, which changes with each calibration."""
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
    """As estimated, and as charged to the budget."""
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
        """For each job in order, the bits of the circuit and then of each extra one.

        Bits have shape (n_circuits, shots, n_qubits), and (shots, n_qubits) for an extra one.
        """
        if isinstance(self.connection.device, Target):
            for circuit in (request.circuit, *request.extras):
                check_against(self.connection.device, circuit)
        key, ledger, failures = self._key(request), self.ledger, list[JobFailure]()
        size = self.connection.clock.size(request.circuit)

        def part(name: str, circuits: range) -> _Part:
            executions = (len(circuits) + len(request.extras)) * self.shots
            return _Part(name, circuits, self.connection.clock.seconds(size, executions, 1))

        with ledger.locked():
            earlier = [part(*each) for each in ledger.parts(key, request.count).items()]
            parts = [each for each in earlier if self._stands(each, failures)]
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
            weights.update(
                dict.fromkeys(gate.qubits, _INSTRUCTION_WEIGHTS.get(gate.name, _OTHER_GATE))
            )
        most = min(
            self.max_executions // self.shots,
            _INSTRUCTIONS_PER_QUBIT // (_INITIALISATION + max(weights.values())),
            _INPUT_BYTES // (8 * max(1, len(request.parameters))),
        )
        return max(1, most - len(request.extras))

    def _stands(self, part: _Part, failures: list[JobFailure]) -> bool:
        """Look up the job of an earlier run. False if its circuits are to be sent anew."""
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
                part.job = service.job(entry["id"]) if "id" in entry else self._tagged(entry["tag"])
        except Exception as error:
            found = self._noted(part, failure_of(entry.get("id", entry["tag"]), None, error))
        if entry.get("lost"):  # and the user has been told
            found += self._collect(part) if part.job is not None else []
            found, part.job = [each for each in found if each.trouble is not Trouble.LOST], None
        failures += found
        if found or part.job is not None or ledger.has_bits(part.name):
            return True
        ledger.forget(part.name)
        return False

    def _tagged(self, tag: str) -> Any:
        return next(iter(self.connection.service.jobs(job_tags=[tag])), None)

    @property
    def _left(self) -> Budget:
        return self.budget.less(self.ledger.spent, self.ledger.spent_seconds)

    def _announce(self, request: Request, unsent: list[_Part], n_earlier: int) -> None:
        circuits = sum(len(part.circuits) + len(request.extras) for part in unsent)
        jobs = f"{len(unsent):,}" + f", beside {n_earlier} sent earlier" * bool(n_earlier)
        seconds = sum(part.seconds for part in unsent)
        self._left.announce(
            f"To send now: {circuits:,} circuits", circuits * self.shots, jobs, seconds
        )

    def _send(self, request: Request, unsent: list[_Part]) -> list[JobFailure]:
        """It stops at the first that is refused."""
        left, needed = self._left, sum(part.seconds for part in unsent)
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
                if parts[-1].job is None:  # else only the closing of the batch failed
                    return [JobFailure("its batch", Trouble.REFUSED, words_of(error))]
        return []

    def _submit(
        self, sampler: Any, request: Request, part: _Part, limit: int | None
    ) -> list[JobFailure]:
        # An array binds in the circuit's own order of parameters.
        position = {parameter: k for k, parameter in enumerate(request.parameters)}
        columns = [position[parameter] for parameter in request.circuit.parameters]
        values = request.values(slice(part.circuits.start, part.circuits.stop))[:, columns]
        pubs = [(request.circuit, values), *((extra,) for extra in request.extras)]
        shots, tag = (
            (len(values) + len(request.extras)) * self.shots,
            f"qverdict-{uuid.uuid4().hex}",
        )
        self.ledger.spend(shots, part.seconds)
        self.ledger.write(part.name, tag=tag)
        try:
            part.job = submit(sampler, pubs, self.shots, tag, limit)
        except Exception as error:
            # The service may have taken it, and only its answer been lost.
            try:
                part.job = self._tagged(tag) if self.connection.service else None
            except Exception:
                return [JobFailure(tag, Trouble.UNREACHABLE, words_of(error))]
            if part.job is None:
                self.ledger.forget(part.name)
                self.ledger.spend(-shots, -part.seconds)
                return [JobFailure("a new job", Trouble.REFUSED, words_of(error))]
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
                failure = JobFailure(job.job_id(), Trouble.LOST, "it finished with an empty result")
        if part.is_new and (billed := billed_seconds(job)):
            with self.ledger.locked():
                self.ledger.spend(0, billed - part.seconds)
        return self._noted(part, failure) if failure else []

    def _noted(self, part: _Part, failure: JobFailure) -> list[JobFailure]:
        if failure.trouble is Trouble.LOST:
            self.ledger.write(part.name, **self.ledger.read(part.name) | {"lost": True})
        elif failure.trouble is not Trouble.UNREACHABLE:
            self.ledger.forget(part.name)
        return [failure]


def _gaps(taken: list[range], count: int, size: int) -> Iterator[range]:
    """The circuits that no job has, in runs of at most `size`."""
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
