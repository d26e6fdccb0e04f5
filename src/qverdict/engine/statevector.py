"""The statevector route: all 2^n amplitudes of every row, then BLAS for the overlaps."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg.blas import get_blas_funcs

from qverdict.engine import lanes
from qverdict.engine.angles import NO_WEIGHTS
from qverdict.engine.derivatives import AngleMap
from qverdict.engine.loading import load_states
from qverdict.engine.overlaps import small_fidelities
from qverdict.engine.parallel import THREADS, compiled, thread_count
from qverdict.engine.phasors import Phasors
from qverdict.engine.program import Program
from qverdict.engine.reduced import bloch_of_states
from qverdict.engine.schedule import LARGEST_TILE_BITS, TILE_BITS, Schedule, schedule
from qverdict.engine.tiles import Tiles

# Up to this, a real product of density matrices is quicker than a complex product of states.
_MAX_QUBITS_AS_DENSITIES = 2
_MAX_QUBITS_IN_ONE_PASS = 7
# A longer sum would lose too many digits in single precision.
_LONGEST_SINGLE_SUM = 2**12


@dataclass(frozen=True)
class Statevectors:
    """Simulates `program` with at most `memory` bytes of working space."""

    program: Program
    memory: int
    single: bool = False
    """Whether states and overlaps use single precision."""
    _plans: dict[bool, Schedule] = field(default_factory=dict, init=False, compare=False)

    name = "statevector"

    @property
    def bytes_per_row(self) -> int:
        state = np.dtype(self._kind).itemsize << self.program.n_qubits
        state *= 3 if self.program.loaded_qubits else 1
        return state + 32 * len(self.program.angles.nodes)

    @property
    def workspace(self) -> int:
        """Return the bytes that `embed` takes beside its result."""
        return min(self.memory // 4, THREADS.get() * self._tile_bytes)

    def cost(self, n_rows: int, n_pairs: int) -> float:
        """Return the estimated time, in units of one BLAS multiply-add."""
        per_row = 10 + 0.25 * len(self.program.gates)
        return 2.0**self.program.n_qubits * (n_pairs + n_rows * per_row) / (2 if self.single else 1)

    def embed(self, inputs: np.ndarray) -> np.ndarray:
        """Return the statevectors, global phase included, of shape (n_rows, 2^n_qubits)."""
        program, width = self.program, lanes.width_for(self.single)
        angles = AngleMap(program.angles, inputs, 0).values(NO_WEIGHTS)
        room = self.memory // 4 // self._tile_bytes
        if (spread := spreads(program, len(inputs), width) or not room) not in self._plans:
            self._plans[spread] = schedule(program, width, not program.loaded_qubits, spread)
        plan = self._plans[spread]
        states = lanes.aligned(len(inputs), 1 << plan.n_qubits, self._kind)
        threads = min(max(1, room), thread_count(self.cost(len(inputs), 0)))
        start = None
        if program.loaded_qubits:
            start = lanes.aligned(len(inputs), 1 << plan.n_qubits, self._kind)
            load_states(program, inputs, start)
        Tiles(plan, width, threads).apply(Phasors.of(angles, self._kind), start, states)
        return np.ascontiguousarray(states[:, : 1 << program.n_qubits])

    def bloch_vectors(self, inputs: np.ndarray) -> np.ndarray:
        return bloch_of_states(self.embed(inputs), self.program.n_qubits)

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return abs(self.embed(inputs)).astype(float, copy=False) ** 2

    def fidelities(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the matrix |<left_i|right_j>|². If `right is left`, only half is computed."""
        real, same, size = left.real.dtype, right is left, left.shape[1]
        if self.program.n_qubits <= _MAX_QUBITS_AS_DENSITIES:
            return _densities(left).astype(real) @ _densities(right).astype(real).T
        if self.program.n_qubits <= _MAX_QUBITS_IN_ONE_PASS:
            return small_fidelities(left, right, self.single)
        herk, gemm = get_blas_funcs(("herk", "gemm"), (left,))

        def overlaps(part: slice) -> np.ndarray:
            # The transposes present C-ordered arrays to Fortran without a copy.
            if same:
                return herk(1.0, left[:, part].T, trans=2, lower=1).T
            return gemm(1.0, right[:, part].T, left[:, part].T, trans_a=2).T

        step = _LONGEST_SINGLE_SUM if self.single else size
        total = overlaps(slice(step))
        for start in range(step, size, step):
            total = np.add(total, overlaps(slice(start, start + step)), dtype=complex)
        out = np.empty(total.shape, real)
        _squared_moduli(total, out, same)
        return out

    @property
    def _kind(self) -> type:
        return np.complex64 if self.single else np.complex128

    @property
    def _tile_bytes(self) -> int:
        return lanes.VALUE_BYTES << min(self.program.n_qubits, LARGEST_TILE_BITS)


def spreads(program: Program, n_rows: int, width: int) -> bool:
    """Return True if one state should fill the lanes, since these rows would leave most idle."""
    return program.n_qubits > TILE_BITS and 2 * n_rows <= width


@compiled
def _densities(states: np.ndarray) -> np.ndarray:
    """Return Re ρ + Im ρ for each state's density matrix ρ, flattened into a row.

    The two parts are symmetric and antisymmetric, hence orthogonal, so the dot product of two
    such rows is Tr[ρ ρ'].
    """
    n_rows, size = states.shape
    out = np.empty((n_rows, size * size))
    for row in range(n_rows):
        for i in range(size):
            for j in range(size):
                entry = states[row, i] * states[row, j].conjugate()
                out[row, i * size + j] = entry.real + entry.imag
    return out


@compiled
def _squared_moduli(overlaps: np.ndarray, out: np.ndarray, upper_only: bool) -> None:
    """Fill `out` a few rows at a time, so that mirroring them writes whole cache lines."""
    for top in range(0, len(out), 16):
        bottom = min(top + 16, len(out))
        for i in range(top, bottom):
            row, found = overlaps[i, i if upper_only else 0 :], out[i, i if upper_only else 0 :]
            for j in range(len(row)):
                found[j] = row[j].real ** 2 + row[j].imag ** 2
        for j in range(top, len(out) if upper_only else 0):
            for i in range(top, min(bottom, j)):
                out[j, i] = out[i, j]
