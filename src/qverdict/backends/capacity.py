"""How wide a circuit the simulator can afford, for each way of reading it."""

from functools import lru_cache
from typing import Literal

from qverdict.engine.demand import Demand
from qverdict.engine.mps import MPS
from qverdict.engine.observables import Observables
from qverdict.engine.program import Program
from qverdict.engine.simulator import Simulator
from qverdict.engine.sweep import sweep_of

Reading = Literal["overlaps", "bloch_vectors", "local_gradients", "outcomes"]
"""What a model needs of a circuit: a fidelity kernel, a projected kernel, gradients of single
qubits' expectations, or gradients of anything that depends on the whole state."""

MPS_QUBITS = 128
"""The qubits that a model takes by itself, of a circuit that is cheap at any width."""
STATEVECTOR_QUBITS = 10
"""The same for the kernel of any other circuit."""
TRAINABLE_QUBITS = 8
"""The same for the gradients of any other circuit."""
CHEAP_QUBITS = 12
"""A user's circuit is never narrowed below this, since its statevectors are still quick."""

_CHEAP_BOND = 8
_CHEAP_WINDOW = 5


def affordable_qubits(sample: Program, reading: Reading) -> tuple[int, bool]:
    """Return the width that circuits like `sample` can have, and whether a line is swept."""
    if reading in ("bloch_vectors", "local_gradients") and _sweeps_cheaply(sample):
        return MPS_QUBITS, sample.is_line
    if reading in ("local_gradients", "outcomes"):
        return TRAINABLE_QUBITS, False
    return MPS_QUBITS if _has_small_bonds(sample) else STATEVECTOR_QUBITS, False


def check_fits(engine: Simulator, reading: Reading) -> None:
    """Raise `TooLargeError` unless the simulator has the memory to read its program in this way."""
    if reading == "outcomes":
        engine.check_outcomes_fit()
    else:
        engine.check_fits(overlaps=reading == "overlaps")


def demand(engine: Simulator, reading: Reading, n_rows: int) -> Demand:
    """Estimate reading the simulator's program in this way, once, for `n_rows` rows."""
    if reading == "overlaps":
        return engine.demand_of_overlaps(n_rows)
    return engine.demand_of_expectations(n_rows, gradient=reading != "bloch_vectors")


def has_cheap_overlaps(program: Program) -> bool:
    return program.n_qubits <= CHEAP_QUBITS or _has_small_bonds(program)


@lru_cache(maxsize=64)
def _has_small_bonds(program: Program) -> bool:
    return MPS(program).bond <= _CHEAP_BOND


def _sweeps_cheaply(sample: Program) -> bool:
    """Return True if a sweep's window would stay small on more qubits than the sample has."""
    sweep = sweep_of(sample, Observables.each("Z", range(sample.n_qubits)))
    return sweep is not None and sweep.order.window <= min(_CHEAP_WINDOW, sample.n_qubits - 1)
