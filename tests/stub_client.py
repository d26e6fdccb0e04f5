"""IBM's real service object, Batch, Sampler and RuntimeJobV2, over a client that sends nothing."""

import json
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import qiskit_ibm_runtime as runtime
from mock_service import measured_bits
from qiskit.primitives import BitArray, DataBin, PrimitiveResult, SamplerPubResult
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.decoders.defaults import DEFAULT_DECODERS
from qiskit_ibm_runtime.decoders.result_decoder import ResultDecoder
from qiskit_ibm_runtime.fake_provider import FakeYorktownV2

DONE = {"status": "Completed"}


@dataclass
class StubClient:
    """`fates` is by the number of the submission: a job's state, or a word for what befalls it."""

    fates: dict = field(default_factory=dict)
    billed: float = 4
    """The seconds that a job would take. It is billed for no more than its time limit."""
    pending_for: float = 0
    """How often a job's usage is asked for before it is final."""
    jobs: dict = field(default_factory=dict)
    submissions: int = 0
    batches: int = 0
    pubs: list = field(default_factory=list)
    _instance: str = "instance"

    def create_session(self, *details):
        self.batches += 1
        return {"id": f"batch-{self.batches}"}

    def close_session(self, session_id):
        pass

    def program_run(self, backend_name, job_tags, max_execution_time, session_id, **rest):
        number, self.submissions = self.submissions, self.submissions + 1
        if self.fates.get(number) == "refused":
            raise RequestsApiError("403: the instance has reached its limit. Bearer s3cret", 403)
        rng = np.random.default_rng(number)
        arrays = [BitArray.from_bool_array(measured_bits(pub, rng), "little") for pub in self.pubs]
        result = PrimitiveResult([SamplerPubResult(DataBin(meas=a, shape=a.shape)) for a in arrays])
        self.jobs[f"job-{number}"] = SimpleNamespace(
            number=number,
            tags=job_tags,
            limit=max_execution_time,
            billed=min(self.billed, max_execution_time or self.billed),
            asked=0,
            batch=session_id,
            circuits=sum(pub.size for pub in self.pubs),
            body=json.dumps(result, cls=runtime.RuntimeEncoder),
        )
        if self.fates.get(number) == "answer lost":
            raise RequestsApiError("connection reset")
        return {"id": f"job-{number}", "backend": backend_name}

    def job_get(self, job_id, **rest):
        fate = self.fates.get(self.jobs[job_id].number, DONE)
        if fate in ("deleted", "dropped"):
            raise RequestsApiError("no answer", 404 if fate == "deleted" else -1)
        state = fate if isinstance(fate, dict) else DONE
        return {"id": job_id, "state": state, "program": {"id": "executor"}}

    def jobs_get(self, job_tags, **rest):
        found = [self.job_get(name) for name, job in self.jobs.items() if job.tags == job_tags]
        return {"jobs": found, "count": len(found)}

    def job_results(self, job_id):
        job = self.jobs[job_id]
        return job.body if self.fates.get(job.number, "answer lost") == "answer lost" else ""

    def job_metadata(self, job_id):
        job = self.jobs[job_id]
        job.asked += 1
        if job.asked <= self.pending_for:
            return {"usage": {"status": "pending", "qpu_charge_time_seconds": 0}}
        return {"usage": {"status": "completed", "qpu_charge_time_seconds": job.billed}}

    def backend_status(self, name):
        status = {"operational": True, "pending_jobs": 0, "status_msg": "active"}
        return {"backend_name": name, "backend_version": "1", **status}


class StubService(runtime.QiskitRuntimeService):
    def __new__(cls, *arguments):
        return object.__new__(cls)

    def __init__(self, client, delay=250e-6):
        fake = FakeYorktownV2()
        settings = fake.configuration()
        settings.default_rep_delay = delay
        self._channel, self._active_api_client = "ibm_quantum_platform", client
        self._api_clients = {client._instance: client}
        self._device = runtime.IBMBackend(settings, self, client, client._instance)
        self._device._target, self._device._properties = fake.target, fake.properties()

    def backend(self, name):
        return self._device

    def _check_instance_usage(self):
        pass


def install(monkeypatch, client):
    """The client is shown the circuits, and answers in the plainer of the two result formats."""

    class Sampler(runtime.Sampler):
        def run(self, pubs, *, shots):
            client.pubs = [SamplerPub.coerce(pub, shots) for pub in pubs]
            return super().run(pubs, shots=shots)

    monkeypatch.setattr(runtime, "Sampler", Sampler)
    monkeypatch.setitem(DEFAULT_DECODERS, "executor", [ResultDecoder])
