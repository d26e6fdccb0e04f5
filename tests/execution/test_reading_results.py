import shutil
import subprocess
import sys
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored"

READ_EVERY_FOLDER = """
import sys
from pathlib import Path

from qverdict import load_results
from qverdict.cli import app

summaries = sorted(Path(sys.argv[1]).glob("*/summary.json"))
assert summaries
for summary in summaries:
    result = load_results(summary.parent)
    assert len(result.table) and result.to_html() and repr(result)
    if hasattr(result, "outcomes"):
        assert result.outcomes(next(iter(result.summary.trials)))
    app(["report", str(summary.parent)], standalone_mode=False)
loaded = {"qiskit", "numba"} & sys.modules.keys()
assert not loaded, loaded
"""


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_reading_results_imports_neither_qiskit_nor_numba(release, tmp_path):
    copy = shutil.copytree(STORED / release, tmp_path / release)
    done = subprocess.run(
        [sys.executable, "-c", READ_EVERY_FOLDER, copy], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
