import pytest
from qiskit import transpile
from qiskit.transpiler import CouplingMap

from qverdict import QuantumKernel
from qverdict.backends.timing import usual_size


@pytest.mark.parametrize(
    ("feature_map", "entanglement", "tolerance"),
    [("zz", "linear", 0), ("angle", "linear", 0), ("heisenberg", "linear", 0), ("zz", "full", 0.2)],
)
def test_a_circuits_size_is_that_of_qiskits_level_1(feature_map, entanglement, tolerance):
    """Routing is a random search, so only there may the two differ."""
    source = QuantumKernel(feature_map, entanglement=entanglement).circuit(6)
    theirs = transpile(
        source.circuit,
        basis_gates=["rz", "sx", "x", "cz"],
        coupling_map=CouplingMap.from_heavy_hex(3),
        optimization_level=1,
        seed_transpiler=0,
    )
    ours = usual_size(source, pair=False)
    assert ours.two_qubit_gates == pytest.approx(theirs.count_ops()["cz"], rel=tolerance)
    assert ours.depth == pytest.approx(theirs.depth() + 1, rel=tolerance)
