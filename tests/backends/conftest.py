import subprocess
import sys

import pytest

FORK = """
import multiprocessing, sys

work(4)
# With another width, the child finds no circuit in a cache.
child = multiprocessing.get_context("fork").Process(target=work, args=[3], daemon=True)
child.start()
child.join(120)
sys.exit(child.exitcode != 0)
"""


@pytest.fixture
def repeat_in_a_fork():
    """Runs a script's `work(width)`, then again in a forked child, and returns the exit status."""
    if sys.platform != "linux":
        pytest.skip("Only Linux forks safely.")
    return lambda script: subprocess.run([sys.executable, "-c", script + FORK]).returncode
