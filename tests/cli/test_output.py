"""What a command prints arrives whole, or the command fails."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.linear_model import LinearRegression

import qverdict as q

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def failure(line, output, folder, **how):
    with output.open("w") as file:
        command = [sys.executable, "-m", "qverdict", *line.split()]
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, cwd=folder, **how)
    assert done.returncode == 2
    assert b"Traceback" not in done.stderr
    return done.stderr.decode().splitlines()[-1]


@pytest.mark.parametrize("line", ["--version", "--help", "data", "data iris"])
def test_a_full_disk_is_one_line_of_error(line, tmp_path):
    assert "No space left" in failure(line, Path("/dev/full"), tmp_path)


def test_a_write_that_is_cut_short_is_an_error(tmp_path):
    resource = pytest.importorskip("resource")
    q.save(LinearRegression().fit([[0], [1]], [0, 1]), tmp_path / "m.qv")
    (tmp_path / "t.csv").write_text("x\n" + "0.25\n0.5\n" * 500)
    said = failure(
        "predict m.qv t.csv",
        tmp_path / "p.csv",
        tmp_path,
        env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert said.startswith("Error: Cannot write to standard output")
