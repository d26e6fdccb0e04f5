"""A stand-in for IBM's service. Jobs live in a folder, and outlast the process that sent them."""

import json
import os
import signal
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from qiskit.primitives import BitArray, DataBin, SamplerPubResult
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit.quantum_info import Statevector
from qiskit_ibm_runtime.fake_provider import FakeYorktownV2


@dataclass
class MockService:
    """Also serves as the sampler. It has no gate noise, and misreads a 1 with chance `decay`."""

    folder: Path
    max_executions: int = 10_000_000
    failing: tuple = ()
    unreachable: tuple = ()
    kill_at: str | None = None
    decay: float = 0.0
    options: SimpleNamespace = field(
        default_factory=lambda: SimpleNamespace(environment=SimpleNamespace(job_tags=[]))
    )

    @property
    def sent(self):
        paths = sorted(self.folder.glob("job-*.json"))
        return [json.loads(path.read_text()) for path in paths]

    def backend(self, name):
        return FakeYorktownV2()

    def run(self, pubs, shots):
        pubs = [SamplerPub.coerce(pub, shots) for pub in pubs]
        executions = sum(pub.size for pub in pubs) * shots
        assert executions <= self.max_executions, "the job is past the limit"
        job_id = f"job-{len(self.sent):04}"
        rng = np.random.default_rng(len(self.sent))
        np.savez(self.folder / job_id, *(self._measure(pub, rng) for pub in pubs))
        entry = {
            "id": job_id,
            "tags": self.options.environment.job_tags,
            "shots": executions,
            "failed": len(self.sent) in self.failing,
        }
        (self.folder / f"{job_id}.json").write_text(json.dumps(entry))
        self._maybe_die(f"sending {job_id}")
        return self.job(job_id)

    def job(self, job_id):
        entry = next(entry for entry in self.sent if entry["id"] == job_id)

        def result():
            self._maybe_die(f"collecting {job_id}")
            if entry["failed"] or job_id in self.unreachable:
                raise RuntimeError("no result")
            with np.load(self.folder / f"{job_id}.npz") as stored:
                arrays = [BitArray.from_bool_array(bits, "little") for bits in stored.values()]
            return [SamplerPubResult(DataBin(meas=bits, shape=bits.shape)) for bits in arrays]

        status = "ERROR" if entry["failed"] else "DONE"
        return SimpleNamespace(job_id=lambda: job_id, result=result, status=lambda: status)

    def jobs(self, job_tags):
        return [self.job(e["id"]) for e in self.sent if set(job_tags) <= set(e["tags"])]

    def _measure(self, pub, rng):
        bits = measured_bits(pub, rng)
        return bits & (rng.random(bits.shape) >= self.decay)

    def _maybe_die(self, moment):
        if moment == self.kill_at:
            os.kill(os.getpid(), signal.SIGKILL)


def measured_bits(pub, rng):
    target, circuit = FakeYorktownV2().target, pub.circuit
    places = [tuple(circuit.find_bit(q).index for q in gate.qubits) for gate in circuit.data]
    gates = list(zip((gate.name for gate in circuit.data), places, strict=True))
    assert all(target.instruction_supported(*gate) for gate in gates), "not in the target"
    measured = [qubits[0] for name, qubits in gates if name == "measure"]
    bits = np.empty((*pub.shape, pub.shots, len(measured)), dtype=bool)
    unitary = circuit.remove_final_measurements(inplace=False)
    for index, bound in np.ndenumerate(pub.parameter_values.bind_all(unitary)):
        chances = Statevector(bound).probabilities(measured)
        outcomes = rng.choice(len(chances), pub.shots, p=chances / chances.sum())
        bits[index] = outcomes[:, None] >> np.arange(len(measured)) & 1
    return bits
