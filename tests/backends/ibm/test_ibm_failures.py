"""The real runtime's classes, over a stub client: failures, time budgets and batches."""

import json
from datetime import timedelta

import numpy as np
import pytest
import qiskit_ibm_runtime as runtime
from stub_client import StubClient, StubService, install

from qverdict import QuantumKernel
from qverdict.backends import IBM
from qverdict.backends.ibm import jobs
from qverdict.backends.ibm.budget import Budget
from qverdict.errors import BudgetError, DeviceError, InputError

X = np.random.default_rng(0).uniform(0, 1, (6, 2))


@pytest.fixture
def client(monkeypatch):
    install(monkeypatch, client := StubClient())
    monkeypatch.setattr(jobs, "USAGE_PATIENCE_SECONDS", 0)
    return client


@pytest.fixture
def kernel(client, tmp_path):
    """21 circuits of 2,000 shots, in jobs of 8. Each call is a new run."""

    def make(delay=250e-6, **settings):
        settings = {"budget": 10**6, "folder": tmp_path, "max_executions": 16_000} | settings
        return QuantumKernel(backend=IBM("d", 2000, service=StubService(client, delay), **settings))

    return make


def check_finishes(kernel, client, circuits):
    np.testing.assert_allclose(kernel(X), QuantumKernel()(X), atol=0.05)
    assert [job.circuits for job in client.jobs.values()] == circuits


def failed(status, code, reason):
    return {"status": status, "reason": reason, "reason_code": code}


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (failed("Failed", 6073, "Too big for the electronics"), "6073; Too big.*billed.*cause"),
        (failed("Cancelled", 1305, "Ran too long"), "1305; Ran too long.*raise the budget"),
        ({"status": "Cancelled"}, "batch closed"),
    ],
)
def test_a_failed_job_keeps_its_reason_and_goes_again_in_smaller_jobs(state, words, kernel, client):
    client.fates[1] = state
    with pytest.raises(DeviceError, match=f"1 of 3 jobs: job-1 .*{words}"):
        kernel()(X)
    check_finishes(kernel(max_executions=6_000), client, [8, 8, 5, 3, 3, 2])


def test_a_dropped_connection_costs_nothing_more(kernel, client):
    client.fates[1] = "dropped"
    for _ in range(2):
        with pytest.raises(DeviceError, match="not paid for again"):
            kernel()(X)
    client.fates.clear()
    check_finishes(kernel(budget=0), client, [8, 8, 5])


@pytest.mark.parametrize("returns", [False, True])
@pytest.mark.parametrize("fate", ["deleted", "empty"])
def test_a_lost_result_is_asked_for_once_more_and_then_sent_anew(fate, returns, kernel, client):
    client.fates[1] = fate
    with pytest.raises(DeviceError, match=r"once more.*billed"):
        kernel()(X)
    if returns:
        client.fates.clear()
    check_finishes(kernel(), client, [8, 8, 5] if returns else [8, 8, 5, 8])


def test_a_job_deleted_between_runs_is_named_before_it_is_sent_anew(kernel, client):
    for client.fates[1], words in (("dropped", "reached"), ("deleted", "does not know it")):
        with pytest.raises(DeviceError, match=words):
            kernel()(X)
    assert len(client.jobs) == 3
    check_finishes(kernel(), client, [8, 8, 5, 8])


@pytest.mark.parametrize("budget", [42_000, "25s"])
def test_a_refused_job_spends_no_budget(budget, kernel, client):
    client.fates[1], same = "refused", kernel(budget=budget)
    with pytest.raises(DeviceError, match=r"reached its limit.*cost nothing") as raised:
        same(X)
    assert "s3cret" not in str(raised.value)
    check_finishes(same, client, [8, 8, 5])


def test_a_job_whose_acceptance_was_lost_is_found_by_its_tag(kernel, client):
    client.fates[1] = "answer lost"
    check_finishes(kernel(), client, [8, 8, 5])


def test_a_ledger_of_format_1_is_resumed(kernel, client, tmp_path):
    client.fates[1] = "dropped"
    with pytest.raises(DeviceError):
        kernel()(X)
    for path in tmp_path.glob("*/[0-9]*-*.*"):
        path.rename(path.with_stem(str(int(path.stem.partition("-")[0]) // 8)))
        (path.parent / "plan.json").write_text(json.dumps({"format": 1, "size": 8}))
    client.fates.clear()
    check_finishes(kernel(budget=0, max_executions=6_000), client, [8, 8, 5])


def test_a_time_budget_follows_the_devices_delay_and_limits_each_job(kernel, client):
    # 3 jobs of 2 s, and 42,000 shots of 4 ms and a few µs.
    with pytest.raises(BudgetError, match=r"about 2\.9 min of QPU time.*leaves 120 s"):
        kernel(4e-3, budget="2min")(X)
    check_finishes(kernel(4e-3, budget="10min"), client, [8, 8, 5])
    limits = [job.limit for job in client.jobs.values()]
    assert 590 < sum(limits) <= 600
    assert limits[0] > limits[2] > 42


def test_what_was_billed_replaces_the_estimate(kernel, client):
    client.billed, same = 16, kernel(budget="54s")
    same(X)
    with pytest.raises(BudgetError, match="leaves 8 s"):
        same(X + 1)


def billed(client):
    return sum(job.billed for job in client.jobs.values())


@pytest.mark.parametrize("pending_for", [0, 2, np.inf])
@pytest.mark.parametrize("rows", [2, 6], ids=["one job", "three jobs"])
def test_jobs_that_run_long_stay_within_the_budget(pending_for, rows, kernel, client):
    client.billed, client.pending_for, same = 11.5, pending_for, kernel(budget="30s")
    with pytest.raises(BudgetError) as raised:
        [same(X[:rows] + shift) for shift in range(10)]
    assert 20 < billed(client) <= 30
    assert pending_for != np.inf or "usage is still pending" in str(raised.value)


def test_pending_usage_is_awaited_and_frees_the_budget(kernel, client, monkeypatch):
    monkeypatch.setattr(jobs, "USAGE_PATIENCE_SECONDS", 60)
    client.billed, client.pending_for, same = 3, 4, kernel(budget="12s")
    same(X[:2])
    same(X[2:4])
    assert [job.limit for job in client.jobs.values()] == [12, 9]


def test_a_job_cancelled_in_the_queue_costs_nothing(kernel, client):
    client.billed, client.fates[0], same = 0, {"status": "Cancelled"}, kernel(budget="7s")
    with pytest.raises(DeviceError):
        same(X[:2])
    same(X[:2])


@pytest.mark.parametrize("pending_for", [0, np.inf])
@pytest.mark.parametrize("fate", ["dropped", failed("Cancelled", 1305, "Ran too long")])
def test_a_resumed_run_continues_the_budget(fate, pending_for, kernel, client):
    client.billed, client.pending_for, client.fates[1] = 9, pending_for, fate
    with pytest.raises(DeviceError):
        kernel(budget="30s")(X)
    client.fates.clear()
    resumed = kernel(budget="30s")
    with pytest.raises(BudgetError, match="resumes an earlier one"):
        [resumed(rows) for rows in (X, X + 1)]
    assert billed(client) <= 30
    kernel(budget="30s")(X + 2)  # Other work has a budget of its own.


def test_a_job_has_headroom_or_is_not_sent(kernel, client):
    with pytest.raises(BudgetError, match=r"about 3\.5 s.*limits.*add up to 6 s"):
        kernel(budget="3.7s")(X[:2])
    assert not client.submissions
    kernel(budget="6s")(X[:2])
    assert client.jobs["job-0"].limit == 6


def own_sampler(client, **options):
    service = StubService(client)
    return {"sampler": runtime.Sampler(service.backend("d"), options)}


def test_jobs_are_cut_to_fit_the_samplers_own_time_limit(kernel, client):
    with pytest.raises(InputError, match="may run for only 3 s"):
        kernel(**own_sampler(client, max_execution_time=3))(X)
    assert not client.submissions
    kernel(budget="5min", **own_sampler(client, max_execution_time=6))(X)
    assert all(2 + job.circuits * 0.5 < job.limit <= 6 for job in client.jobs.values())
    assert sum(job.circuits for job in client.jobs.values()) == 21


def test_no_job_is_longer_than_the_service_allows(kernel, client):
    kernel(1.0, budget="100h")(X)  # 2,000 s for each circuit
    assert all(2_000 * job.circuits < job.limit <= 10_800 for job in client.jobs.values())


@pytest.mark.parametrize(("delay", "price"), [(4e-3, r"2\.9 min"), (0.0, r"6\.\d s")])
def test_the_price_follows_the_samplers_own_delay(delay, price, kernel, client):
    with pytest.raises(BudgetError, match=f"about {price} of QPU time"):
        kernel(budget=0, **own_sampler(client, execution={"rep_delay": delay}))(X)


def test_no_batch_outlasts_the_open_plans(kernel, client):
    kernel(9e-3)(X)  # jobs of 146, 146 and 92 s
    assert [job.batch for job in client.jobs.values()] == ["batch-1", "batch-1", "batch-2"]


@pytest.mark.parametrize(
    ("given", "amount", "in_seconds"),
    [
        ("10min", 600, True),
        (" 1h 30 Minutes", 5_400, True),
        ("2.5s", 2.5, True),
        ("2,000,000", 2e6, False),
        (timedelta(minutes=1), 60, True),
        (7, 7, False),
    ],
)
def test_budgets(given, amount, in_seconds):
    assert Budget.of(given) == Budget(amount, in_seconds)


@pytest.mark.parametrize("given", ["10m", "-5s", "1,5min", "", 2.5, -1, True])
def test_a_budget_that_could_mean_two_things_is_refused(given):
    with pytest.raises(InputError, match="10min"):
        Budget.of(given)
