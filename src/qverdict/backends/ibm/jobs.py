"""Divide a request into jobs, send those that were never sent, and collect them all."""

import hashlib
import logging
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.transpiler import Target

from qverdict.backends.ibm.connection import Connection, has_failed, submit
from qverdict.backends.ibm.ledger import Ledger
from qverdict.circuits.placement import check_against
from qverdict.errors import BudgetError, DeviceError

# IBM's limits on one job, beside that on executions. How instructions are counted across
# bindings is not documented, so each binding counts in full.
_INSTRUCTIONS_PER_QUBIT = 26_800_000
_INSTRUCTION_WEIGHTS = {"rz": 1, "sx": 2, "x": 2, "measure": 10}
_OTHER_GATE, _INITIALISATION = 5, 50
_INPUT_BYTES = 40_000_000  # 64 MB once encoded as text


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


def announce(what: str, shots: int, jobs: str, budget: int) -> None:
    """State a cost, or refuse it."""
    statement = f"{what}, {shots:,} shots; jobs: {jobs}."
    if shots > budget:
        raise BudgetError(
            f"{statement} The budget leaves {budget:,} shots, so none of this was sent. Raise the "
            "budget (--budget), or use fewer rows or shots."
        )
    logging.getLogger("qverdict").warning(statement)


@dataclass(frozen=True)
class Jobs:
    connection: Connection
    ledger: Ledger
    shots: int
    budget: int
    max_executions: int

    def run(self, request: Request) -> Iterator[list[np.ndarray]]:
        """For each job in order, the bits of the circuit and then of each extra one.

        Bits have shape (n_circuits, shots, n_qubits), and (shots, n_qubits) for an extra one.
        """
        if isinstance(self.connection.device, Target):
            for circuit in (request.circuit, *request.extras):
                check_against(self.connection.device, circuit)
        key = self._key(request)
        with self.ledger.locked():
            size = self.ledger.read(f"{key}/plan").get("size") or self._job_size(request)
            parts = {
                f"{key}/{start // size}": slice(start, min(start + size, request.count))
                for start in range(0, request.count, size)
            }
            waiting = {name: self._find(name) for name in parts if not self.ledger.has_bits(name)}
            if unsent := {name: parts[name] for name, job in waiting.items() if job is None}:
                self._announce(request, unsent, len(parts))
                self.ledger.write(f"{key}/plan", size=size)
                waiting |= self._send(request, unsent)
        self._collect(waiting)
        return (self.ledger.read_bits(name) for name in parts)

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

    def _find(self, name: str) -> Any:
        """The job that an earlier run sent for this part, if there is one."""
        entry, service = self.ledger.read(name), self.connection.service
        if not entry or self.connection.is_local:
            return None
        if service is None:
            raise DeviceError(
                f"Job {entry.get('id', entry['tag'])} was sent earlier and never collected. Pass "
                f"service= to fetch it, or delete {self.ledger.folder / name}.json to pay again."
            )
        if "id" in entry:
            return service.job(entry["id"])
        return next(iter(service.jobs(job_tags=[entry["tag"]])), None)

    def _announce(self, request: Request, unsent: dict[str, slice], n_jobs: int) -> None:
        circuits = sum(part.stop - part.start + len(request.extras) for part in unsent.values())
        earlier = f", beside {n_jobs - len(unsent)} sent earlier" if n_jobs > len(unsent) else ""
        what, left = f"To send now: {circuits:,} circuits", self.budget - self.ledger.spent
        announce(what, circuits * self.shots, f"{len(unsent):,}{earlier}", left)

    def _send(self, request: Request, unsent: dict[str, slice]) -> dict[str, Any]:
        # An array binds in the circuit's own order of parameters.
        position = {parameter: k for k, parameter in enumerate(request.parameters)}
        columns = [position[parameter] for parameter in request.circuit.parameters]
        jobs = {}
        with self.connection.batch() as sampler:
            for name, part in unsent.items():
                values, tag = request.values(part)[:, columns], f"qverdict-{uuid.uuid4().hex}"
                pubs = [(request.circuit, values), *((extra,) for extra in request.extras)]
                self.ledger.spend((len(values) + len(request.extras)) * self.shots)
                self.ledger.write(name, tag=tag)
                jobs[name] = submit(sampler, pubs, self.shots, tag)
                self.ledger.write(name, tag=tag, id=jobs[name].job_id())
        return jobs

    def _collect(self, jobs: dict[str, Any]) -> None:
        failed = []
        for name, job in jobs.items():
            try:
                result = job.result()
            except Exception as error:
                failed.append(f"{job.job_id()} ({type(error).__name__})")
                # If only the connection failed, the id stays, and the next run collects the job.
                if has_failed(job):
                    self.ledger.forget(name)
            else:
                self.ledger.write_bits(
                    name, [pub.data.meas.to_bool_array("little") for pub in result]
                )
        if failed:
            raise DeviceError(
                f"No result came from {len(failed)} of {len(jobs)} jobs: {', '.join(failed)}. The "
                "others are stored. Run again, and only what failed is sent anew."
            )
