"""Wide circuits: the time of an MPS against qubits, and the statevectors' memory."""

from benchmarks.gram import inputs, qiskit
from benchmarks.measure import agreement, apart, format_seconds, peak_mib, ratio, timed
from qverdict import QuantumKernel
from qverdict.engine.mps import MPS
from qverdict.engine.simulator import Simulator
from qverdict.engine.statevector import Statevectors
from qverdict.limits import MEMORY_BUDGET


def gram(n_qubits, n_rows, entanglement):
    """Seconds, the process's peak, and how much of it came from this matrix."""
    kernel, X = QuantumKernel(entanglement=entanglement), inputs(n_qubits, n_rows)
    kernel(X[:2, :4]), QuantumKernel()(inputs(30, 2))
    before = peak_mib()
    return timed(lambda: kernel(X))[0], peak_mib(), peak_mib() - before


def rows():
    program, X = QuantumKernel().circuit(16).program, inputs(16, 100) / 5
    routes = MPS(program), Statevectors(program, MEMORY_BUDGET)
    grams = [Simulator(program, MEMORY_BUDGET).gram_by(route, X) for route in routes]
    yield {"MPS against statevectors, 16 qubits": agreement(*grams, 1e-10)}
    yardstick = qiskit(inputs(8, 1_000))[0]
    for case in [*((n, 1_000, "linear") for n in (25, 50, 100, 200)), (20, 200, "full")]:
        seconds, peak, added = apart(gram, *case)
        yield {
            "Qubits x rows": "{} x {:,}, {}".format(*case),
            "qverdict": format_seconds(seconds),
            "Qiskit's time for 8 x 1,000": ratio(yardstick, seconds),
            "Peak memory": f"{peak:,.0f} MiB",
            "Of which for the matrix": f"{added:,.0f} MiB",
        }
