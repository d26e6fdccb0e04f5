"""A command forks its workers only while it has one thread, and spawns them otherwise."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks workers.")

START_A_WORKER = """
import json, os, sys
import qverdict.cli
from qverdict.execution.early import start_early

threads = []
os.register_at_fork(before=lambda: threads.append(len(os.listdir("/proc/self/task"))))
environment = dict(os.environ)
start_early(1, sys.argv[1])
assert os.environ.get("JE_ARROW_MALLOC_CONF") == environment.get("JE_ARROW_MALLOC_CONF")

import pickle, psutil
from qverdict.execution.process import Setting, acquire_worker

(child,) = psutil.Process().children()
assert acquire_worker(Setting.now(threads=1)).run(pickle.dumps(os.getpid), 60) == child.pid
print(json.dumps(threads))
"""


def threads_at_each_fork(module, folder, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", START_A_WORKER, module]
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment | variables))


@pytest.mark.parametrize("module", ["qverdict.comparison.compare", "qverdict.forecasting.forecast"])
def test_a_command_forks_with_no_other_thread(module, tmp_path):
    assert threads_at_each_fork(module, tmp_path) == [1]


def test_workers_are_spawned_if_an_import_starts_a_thread(tmp_path):
    (tmp_path / "threaded.py").write_text(
        "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()"
    )
    assert threads_at_each_fork("threaded", tmp_path) == []


def test_workers_are_spawned_if_the_user_asks_for_blas_threads(tmp_path):
    assert threads_at_each_fork("numpy", tmp_path, OMP_NUM_THREADS="2") == []
