"""Clocks, peak memory, and work in other processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def timed(work, seconds=3.0):
    """The best time of repeated calls, and the result. Slow work runs once."""
    best, until = np.inf, time.perf_counter() + seconds
    while time.perf_counter() < until:
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def warm(work, seconds=3.0):
    """`timed`, after a first call that may compile."""
    work()
    return timed(work, seconds)


def format_seconds(seconds):
    return f"{1e3 * seconds:.3g} ms" if seconds < 0.9995 else f"{float(f'{seconds:.3g}'):,g} s"


def ratio(theirs, ours):
    return f"{float(f'{theirs / ours:.3g}'):,g}x"


def agreement(ours, theirs, tolerance):
    """A benchmark of two different results would be worthless, so that is an error."""
    np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)
    return f"{abs(np.subtract(ours, theirs)).max():.0e}"


def apart(function, *arguments, **environment):
    """Call `function` in a new process."""
    call = f"from {function.__module__} import {function.__name__} as f; r = f(*{arguments!r})"
    return _answer(
        [sys.executable, "-c", f"{call}; import json; print(json.dumps(r))"], environment
    )


def peer(script, variable, question):
    """Run peers/`script` on one thread with the Python that `variable` names. None if unset."""
    if variable not in os.environ:
        return None
    command = [os.environ[variable], Path(__file__).parent / "peers" / script]
    return _answer(command, ONE_THREAD, json.dumps(question))


def peak_mib():
    """Of this process so far. Linux only; `resource` would count the parent's peak too."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _answer(command, environment, given=None):
    done = subprocess.run(
        command,
        env=os.environ | environment,
        input=given,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def command(*arguments, **environment):
    """Seconds, and the peak MiB of all its processes together."""
    with tempfile.TemporaryDirectory() as folder:
        start, peak = time.perf_counter(), 0
        line = [sys.executable, "-m", "qverdict", *arguments]
        process = psutil.Popen(
            line,
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
                process.wait(0.2)
            except psutil.Error:
                continue
        if process.returncode:
            raise RuntimeError(f"qverdict {' '.join(arguments)} failed")
        return time.perf_counter() - start, peak / 2**20
