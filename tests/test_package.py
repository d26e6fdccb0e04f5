import subprocess
import sys
from graphlib import TopologicalSorter

import grimp

import qverdict


def test_submodules_are_listed_but_left_out_of_a_star_import():
    assert {"compare", "QuantumSVC", "__version__"} <= set(qverdict.__all__)
    assert {"torch", "datasets"} <= set(dir(qverdict)) - set(qverdict.__all__)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, qverdict; print(*{'qiskit', 'sklearn', 'torch'} & set(sys.modules))"
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checking, count too."""
    graph = grimp.build_graph("qverdict", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
