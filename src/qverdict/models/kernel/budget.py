"""How many qubits a kernel takes when that is left to it."""

from functools import lru_cache

from qverdict.backends.protocol import Limits
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.mps import MPS
from qverdict.engine.observables import Observables
from qverdict.engine.program import Program
from qverdict.engine.sweep import sweep_of
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.projected import ProjectedKernel
from qverdict.models.width import MPS_QUBITS

STATEVECTOR_QUBITS = 10
"""For a map that is not cheap as a matrix product state."""

_CHEAP_BOND = 8
_CHEAP_WINDOW = 5


def affordable_qubits(kernel: QuantumKernel, sample: ParametricCircuit, limits: Limits) -> int:
    projected, program = isinstance(kernel, ProjectedKernel), sample.program
    if projected and sweeps_cheaply(program):
        return limits.cap(MPS_QUBITS, local=program.is_line)
    return limits.cap(MPS_QUBITS if _has_small_bonds(program) else STATEVECTOR_QUBITS)


def has_cheap_overlaps(program: Program) -> bool:
    return program.n_qubits <= STATEVECTOR_QUBITS + 2 or _has_small_bonds(program)


@lru_cache(maxsize=64)
def _has_small_bonds(program: Program) -> bool:
    return MPS(program).bond <= _CHEAP_BOND


def sweeps_cheaply(sample: Program) -> bool:
    """Whether the window would stay small on more qubits than the sample has."""
    sweep = sweep_of(sample, Observables.each("Z", range(sample.n_qubits)))
    return sweep is not None and sweep.order.window <= min(_CHEAP_WINDOW, sample.n_qubits - 1)
