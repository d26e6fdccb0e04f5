import subprocess
import sys

import qverdict


def test_submodules_are_listed_but_left_out_of_a_star_import():
    assert {"compare", "QuantumSVC", "__version__"} <= set(qverdict.__all__)
    assert {"torch", "datasets"} <= set(dir(qverdict)) - set(qverdict.__all__)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, qverdict; print(*{'qiskit', 'sklearn', 'torch'} & set(sys.modules))"
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()
