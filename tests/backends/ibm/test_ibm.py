import pickle
import subprocess
import sys

import numpy as np
import pytest
from mock_service import MockService
from qiskit import QuantumCircuit
from qiskit.circuit.library import zz_feature_map
from qiskit_ibm_runtime import Sampler
from qiskit_ibm_runtime.fake_provider import FakeMelbourneV2, FakeYorktownV2
from sklearn.base import clone

from qverdict import QuantumKernel
from qverdict.backends import IBM, Noisy, metered
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import check_against
from qverdict.errors import BudgetError, DeviceError, InputError

X = np.random.default_rng(0).uniform(0, 1, (6, 2))
ALL_SHOTS = 21 * 2000


def kernel_on(service, **settings):
    """21 circuits of 2,000 shots, in jobs of 8."""
    service.max_executions = 16_000
    settings = {"budget": 10**6, "folder": service.folder / "ledger"} | settings
    backend = IBM("mock", 2000, sampler=service, service=service, max_executions=16_000, **settings)
    return QuantumKernel(backend=backend)


def test_a_request_is_split_under_the_limit_and_put_together_in_order(tmp_path, caplog):
    service = MockService(tmp_path)
    np.testing.assert_allclose(kernel_on(service)(X), QuantumKernel()(X), atol=0.05)
    assert [job["shots"] for job in service.sent] == [16_000, 16_000, 10_000]
    assert "21 circuits, 42,000 shots; jobs: 3" in caplog.text


def test_nothing_is_sent_without_a_budget_and_the_error_states_the_cost(tmp_path):
    service = MockService(tmp_path)
    backend = IBM("mock", sampler=service, service=service, folder=tmp_path)
    with pytest.raises(BudgetError, match="20,100 circuits, 20,582,400 shots; jobs: 3"):
        QuantumKernel(backend=backend)(np.arange(400.0).reshape(200, 2))
    assert not service.sent


def test_clones_draw_on_one_budget(tmp_path):
    service = MockService(tmp_path)
    kernel = kernel_on(service, budget=2 * ALL_SHOTS - 1)
    clone(kernel)(X)
    with pytest.raises(BudgetError, match="leaves 41,999"):
        clone(kernel)(X + 1)
    assert sum(job["shots"] for job in service.sent) == ALL_SHOTS


def test_stored_results_cost_nothing(tmp_path):
    service = MockService(tmp_path)
    np.testing.assert_array_equal(kernel_on(service)(X), kernel_on(service, budget=0)(X))
    assert len(service.sent) == 3


@pytest.mark.parametrize(
    ("trouble", "jobs_in_the_end"), [({"failing": (1,)}, 4), ({"unreachable": ("job-0001",)}, 3)]
)
def test_only_a_job_that_failed_is_sent_again(tmp_path, trouble, jobs_in_the_end):
    with pytest.raises(DeviceError, match="1 of 3 jobs: job-0001"):
        kernel_on(MockService(tmp_path, **trouble))(X)
    service = MockService(tmp_path)
    np.testing.assert_allclose(kernel_on(service)(X), QuantumKernel()(X), atol=0.05)
    assert len(service.sent) == jobs_in_the_end


@pytest.mark.parametrize("moment", ["collecting job-0001", "sending job-0001"])
def test_a_killed_run_resumes_with_no_job_sent_twice(tmp_path, moment):
    script = (
        f"import runpy, sys, pathlib; sys.path[:] = {sys.path!r}\n"
        f"t = runpy.run_path({__file__!r})\n"
        f"service = t['MockService'](pathlib.Path({str(tmp_path)!r}), kill_at={moment!r})\n"
        "t['kernel_on'](service)(t['X'])"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    service = MockService(tmp_path)
    assert len(service.sent) >= 2
    np.testing.assert_allclose(kernel_on(service)(X), QuantumKernel()(X), atol=0.05)
    assert sum(job["shots"] for job in service.sent) == ALL_SHOTS


def test_readout_is_calibrated_in_each_job(tmp_path):
    service, exact = MockService(tmp_path, decay=0.3), QuantumKernel()(X[:4], X[4:])
    raw, mitigated = (
        abs(kernel_on(service, mitigation=m)(X[:4], X[4:]) - exact).mean() for m in ((), "readout")
    )
    assert mitigated < raw / 3


def test_the_runtimes_own_sampler_on_a_fake_device_agrees_with_the_noisy_back_end():
    rows = X[:2], X[2:4]
    for mitigation in ((), ("readout", "depolarising")):
        backend = IBM("fake_yorktown", 8000, budget=10**6, mitigation=mitigation)
        simulated = QuantumKernel(backend=Noisy("yorktown", mitigation=mitigation))(*rows)
        # The runtime's local mode averages the two directions of a readout error.
        np.testing.assert_allclose(QuantumKernel(backend=backend)(*rows), simulated, atol=0.05)


@pytest.mark.parametrize(
    ("twirling", "shots"),
    [
        ({}, 128),
        ({"num_randomizations": 3}, 102),
        ({"shots_per_randomization": 30}, 120),
        ({"num_randomizations": 2, "shots_per_randomization": 20}, 40),
    ],
)
def test_twirling_is_priced_and_read_by_the_shots_that_run(twirling, shots):
    def probabilities(budget):
        sampler = Sampler(FakeYorktownV2(), {"twirling": {"enable_measure": True, **twirling}})
        run = IBM(sampler=sampler, shots=100, budget=budget).prepare(circuit)
        return run.outcomes(run.angles(X[:2]))

    circuit = ParametricCircuit(zz_feature_map(2))
    with pytest.raises(BudgetError, match=f"2 circuits, {2 * shots} shots"):
        probabilities(2 * shots - 1)
    with metered() as meter:
        np.testing.assert_allclose(probabilities(2 * shots).sum(axis=1), 1)
    assert meter.total.shots == 2 * shots


def test_a_gate_outside_the_target_is_caught_here():
    circuit = QuantumCircuit(15)
    circuit.cx(0, 7)
    with pytest.raises(InputError, match=r"no 'cx' on qubits \(0, 7\)"):
        check_against(FakeMelbourneV2().target, circuit)


def test_a_token_is_neither_copied_nor_shown_nor_stored(tmp_path, caplog):
    service = MockService(tmp_path)
    service.token = "secret-token"
    kernel = kernel_on(service)
    kernel(X)
    with pytest.raises(InputError, match="live connection"):
        pickle.dumps(kernel)
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "secret" not in repr(kernel) + caplog.text + stored.decode("latin-1")
