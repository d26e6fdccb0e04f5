"""How many qubits a kernel takes when that is left to it."""

from functools import lru_cache

from qverdict.backends import resolve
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


def affordable_qubits(kernel: QuantumKernel, sample: ParametricCircuit) -> int:
    projected = isinstance(kernel, ProjectedKernel)
    own = MPS_QUBITS if _is_cheap(sample.program, projected) else STATEVECTOR_QUBITS
    return min(own, resolve(kernel.backend).max_qubits or own)


def has_cheap_overlaps(program: Program) -> bool:
    return program.n_qubits <= STATEVECTOR_QUBITS + 2 or _is_cheap(program, projected=False)


@lru_cache(maxsize=64)
def _is_cheap(sample: Program, projected: bool) -> bool:
    if MPS(sample).bond <= _CHEAP_BOND:
        return True
    sweep = sweep_of(sample, Observables.each("X", range(sample.n_qubits))) if projected else None
    return sweep is not None and sweep.order.window <= min(_CHEAP_WINDOW, sample.n_qubits - 1)
