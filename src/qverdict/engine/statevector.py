"""The statevector route: all 2^n amplitudes of every row, then BLAS for the overlaps."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import get_blas_funcs

from qverdict.engine import gates, lanes
from qverdict.engine.angles import AngleValues
from qverdict.engine.overlaps import small_fidelities
from qverdict.engine.parallel import THREADS, compiled, in_threads, thread_count
from qverdict.engine.program import Program
from qverdict.engine.reduced import bloch_of_states
from qverdict.engine.schedule import Schedule, schedule

# Past this, eight states at once no longer fit in the processor's caches.
_MAX_QUBITS_IN_LANES = 16
# Up to this, a real product of density matrices is quicker than a complex product of states.
_MAX_QUBITS_AS_DENSITIES = 2
_MAX_QUBITS_IN_ONE_PASS = 7


@dataclass(frozen=True)
class Statevectors:
    """Simulates `program` with at most `memory` bytes of working space."""

    program: Program
    memory: int
    single: bool = False
    """Whether overlaps use single precision."""

    name = "statevector"

    @property
    def bytes_per_row(self) -> int:
        return self._state_bytes + 16 * len(self.program.angles.nodes)

    @property
    def workspace(self) -> int:
        """Return the bytes that `embed` takes beside its result."""
        return self._max_threads * self._thread_bytes(self._width)

    def cost(self, n_rows: int, n_pairs: int) -> float:
        """Return the estimated time, in units of one BLAS multiply-add."""
        return 2.0**self.program.n_qubits * (n_pairs + n_rows * len(self.program.gates) * 2)

    def embed(self, inputs: np.ndarray) -> np.ndarray:
        """Return the statevectors, global phase included, of shape (n_rows, 2^n_qubits)."""
        program, plan, width = self.program, schedule(self.program), self._width
        angles = program.angles.evaluate(inputs)
        global_phase = program.global_phase
        size = 1 << program.n_qubits
        states = np.empty((len(inputs), size), dtype=complex)
        threads = min(self._max_threads, thread_count(states.size * len(program.gates) / 4))

        def simulate(thread: int) -> None:
            phasors = lanes.buffer(len(angles.shared), width)
            buffers = lanes.buffer(size, width), lanes.buffer(size, width)
            _simulate(plan, angles, global_phase, phasors, *buffers, states, thread, threads)

        in_threads(simulate, threads)
        return states

    def bloch_vectors(self, inputs: np.ndarray) -> np.ndarray:
        return bloch_of_states(self.embed(inputs), self.program.n_qubits)

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return abs(self.embed(inputs)) ** 2

    def fidelities(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the matrix |<left_i|right_j>|². If `right is left`, only half is computed."""
        real, same = np.float32 if self.single else float, right is left
        if self.program.n_qubits <= _MAX_QUBITS_AS_DENSITIES:
            return _densities(left).astype(real) @ _densities(right).astype(real).T
        if self.program.n_qubits <= _MAX_QUBITS_IN_ONE_PASS:
            return small_fidelities(left, right, self.single)
        if self.single:
            left, right = left.astype(np.complex64), right.astype(np.complex64)
        herk, gemm = get_blas_funcs(("herk", "gemm"), (left,))
        # The transposes present C-ordered arrays to Fortran without a copy.
        if same:
            overlaps = herk(1.0, left.T, trans=2, lower=1).T
        else:
            overlaps = gemm(1.0, right.T, left.T, trans_a=2).T
        out = np.empty(overlaps.shape, real)
        _squared_moduli(overlaps, out, same)
        return out

    @property
    def _state_bytes(self) -> int:
        return 16 << self.program.n_qubits

    def _thread_bytes(self, width: int) -> int:
        return 2 * width * self._state_bytes

    @property
    def _width(self) -> int:
        small = self.program.n_qubits <= _MAX_QUBITS_IN_LANES
        return lanes.WIDTH if small and self._thread_bytes(lanes.WIDTH) <= self.memory // 4 else 1

    @property
    def _max_threads(self) -> int:
        return max(1, min(THREADS.get(), self.memory // 4 // self._thread_bytes(self._width)))


@compiled
def _simulate(
    plan: Schedule,
    angles: AngleValues,
    global_phase: int,
    phasors: np.ndarray,
    state: np.ndarray,
    spare: np.ndarray,
    out: np.ndarray,
    thread: int,
    threads: int,
) -> None:
    width = lanes.width_of(state)
    gates.set_shared_phasors(phasors, angles)
    for first in range(thread * width, len(out), threads * width):
        gates.set_row_phasors(phasors, angles, first)
        state, spare = gates.run_from_zero(plan, phasors, state, spare)
        # Short stretches, so that a stretch stays in cache while each of its lanes is read.
        for start in range(0, len(state), 64):
            for lane in range(min(width, len(out) - first)):
                turn = lanes.get_lane(phasors, global_phase, lane)
                for i in range(start, min(start + 64, len(state))):
                    out[first + lane, i] = turn * lanes.get_lane(state, i, lane)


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
    for i in range(len(out)):
        for j in range(i if upper_only else 0, out.shape[1]):
            out[i, j] = overlaps[i, j].real ** 2 + overlaps[i, j].imag ** 2
            if upper_only:
                out[j, i] = out[i, j]
