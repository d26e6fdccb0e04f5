"""The route for the default feature maps: Hadamards, phases, Hadamards and phases, along a line.

With D(α, β) = exp(i Σ α_j Z_j + i Σ β_j Z_j Z_{j+1}), the state is D(γ, δ) H D(α, β) H |0>. Between
the Hadamards, Z is X, and exp(iβ X X) = cos β + i sin β X X. So an overlap is a sum over three bits
a site: the qubit's value, and which of those two terms the bra and the ket took. Eight numbers pass
along the line, and each site updates them by one butterfly for each bit. That is half the
arithmetic of a general matrix product state, and all of it stays in registers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from qverdict.engine import lanes
from qverdict.engine.fusion import fuse
from qverdict.engine.lanes import load
from qverdict.engine.parallel import compiled, in_threads, thread_count
from qverdict.engine.program import Kind, Program

_LAYERS = [Kind.H, Kind.PHASE, Kind.H, Kind.PHASE]


@dataclass(frozen=True)
class Chain:
    """Simulates a `program` of the form above. The other members are valid only if `fits`."""

    program: Program
    single: bool = False
    """Whether overlaps use single precision: twice as quick, with errors of about 1e-6."""

    name = "chain"
    workspace = 0

    @cached_property
    def fits(self) -> bool:
        stages, n = fuse(self.program.gates), self.program.n_qubits
        return (
            [stage[0].kind for stage in stages] == _LAYERS
            and len(stages[0]) == len(stages[2]) == n
            and self.program.is_line
        )

    @property
    def bytes_per_row(self) -> int:
        return 320 * self.program.n_qubits + 24 * len(self.program.angles.nodes)

    def cost(self, n_rows: int, n_pairs: int) -> float:
        """Return the estimated time, in units of one BLAS multiply-add."""
        per_pair = (20 if self._coupled else 2) / (2 if self.single else 1)
        return self.program.n_qubits * (per_pair * n_pairs + 500 * n_rows)

    def embed(self, inputs: np.ndarray) -> np.ndarray:
        """Return four numbers for each qubit, or two (its Bloch vector) if none are coupled."""
        if self._coupled:
            alpha, beta, gamma, delta = self._angles(inputs)
            turn, before = _phasors(alpha), np.roll(delta, 1, axis=1)
            last_layer = _phasors(-2 * np.array([gamma, before]))
            parts = (turn * np.cos(beta), turn * np.sin(beta), *last_layer)
        else:
            x, y, z = np.moveaxis(self.bloch_vectors(inputs), 2, 0)
            parts = (x + 1j * y, z)
        kind = np.complex64 if self.single else np.complex128
        return np.stack(parts, axis=2, dtype=kind, casting="unsafe").reshape(len(inputs), -1)

    def bloch_vectors(self, inputs: np.ndarray) -> np.ndarray:
        """Return the Bloch vectors in closed form. Each depends on two neighbours to each side."""
        angles = self._angles(inputs)
        alpha, gamma = _phasors(2 * angles[::2])
        coherence, z = 1j * alpha.imag, alpha.real
        if self._coupled:
            beta, delta = _phasors(2 * angles[1::2])
            # Each side: the bond to the neighbour in both layers, the neighbour, and its far bond.
            shifts = (beta, 1), (delta, 1), (alpha, 1), (beta, 2)
            left = [np.roll(phasors, shift, axis=1) for phasors, shift in shifts]
            right = [beta, delta, np.roll(alpha, -1, axis=1), np.roll(beta, -1, axis=1)]
            flipped, up, down = _side_factors(*left) * _side_factors(*right)
            coherence, z = coherence * flipped + (up - down) / 2, z * left[0].real * beta.real
        coherence = coherence * gamma.conj()
        return np.stack([coherence.real, coherence.imag, z], axis=2)

    def fidelities(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return the matrix |<left_i|right_j>|². If `right is left`, only half is computed."""
        out = np.empty((len(left), len(right)), left.real.dtype)
        threads = thread_count(self.cost(0, out.size) / 8)

        def contract(thread: int) -> None:
            block = lanes.buffer(left.shape[1] + 1, lanes.width_for(self.single))
            _fidelities(left, right, right is left, self._coupled, block, out, thread, threads)

        in_threads(contract, threads)
        return out

    @cached_property
    def _coupled(self) -> bool:
        return any(len(gate.qubits) > 1 for gate in self.program.gates)

    @cached_property
    def _angle_matrix(self) -> sparse.csr_array:
        """Return the matrix that maps gate angles to α, β, γ and δ. The last β and δ are 0."""
        n, stages = self.program.n_qubits, fuse(self.program.gates)
        places, angles = np.transpose(
            [
                ((2 * layer + len(gate.qubits) - 1) * n + min(gate.qubits), gate.operand)
                for layer, stage in enumerate(stages[1::2])
                for gate in stage
            ]
        )
        shape = 4 * n, len(self.program.angles.outputs)
        return sparse.csr_array((np.full(len(places), -0.5), (places, angles)), shape)

    def _angles(self, inputs: np.ndarray) -> np.ndarray:
        """Return α, β, γ and δ, of shape (4, n_rows, n_qubits)."""
        table = self.program.angles.evaluate(inputs).table()
        angles = (self._angle_matrix @ table).reshape(4, -1, len(inputs)).swapaxes(1, 2)
        if self.single:
            angles = angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
        return np.ascontiguousarray(angles, np.float32 if self.single else float)


def _phasors(angles: np.ndarray) -> np.ndarray:
    out = np.empty(angles.shape, np.result_type(angles, np.complex64))
    out.real, out.imag = np.cos(angles), np.sin(angles)
    return out


def _side_factors(
    beta: np.ndarray, delta: np.ndarray, alpha: np.ndarray, far: np.ndarray
) -> np.ndarray:
    """Return one side's factors in <X + iY>: for a qubit that flips, stays at 0, and stays at 1."""
    weight, even, odd = delta.imag * far.real, alpha.real * beta.real, alpha.imag * beta.imag
    real = np.array([delta.real * beta.real, delta.real, delta.real])
    return real - 1j * (weight * np.array([alpha.real, even - odd, even + odd]))


@compiled
def _fidelities(
    left: np.ndarray,
    right: np.ndarray,
    symmetric: bool,
    coupled: bool,
    block: np.ndarray,
    out: np.ndarray,
    thread: int,
    threads: int,
) -> None:
    """Fill `out`, pairing one row of `left` with one row of `right` in each lane.

    In the names e000 to e111, the bits are the qubit's value, the bra's term and the ket's term.
    """
    width, size = lanes.width_of(block), left.shape[1]
    for first in range(thread * width, len(right), threads * width):
        last = min(first + width, len(right)) - 1
        for lane in range(width):
            for k in range(size):
                lanes.set_lane(block, k, lane, right[min(first + lane, last), k])
        for i in range(last + 1 if symmetric else len(left)):
            lanes.store(block, size, 0.0)
            e001 = e010 = e011 = e100 = e101 = e110 = e111 = load(block, size)
            e000 = e001 + 1.0
            for k in range(0, size if coupled else 0, 4):
                site = load(block, k + 2) * left[i, k + 2].conjugate()
                bond = load(block, k + 3) * left[i, k + 3].conjugate()
                e000, e100 = e000 + bond * e100, site * (e100 + bond * e000)
                e001, e101 = e001 + bond * e101, site * (e101 + bond * e001)
                e010, e110 = e010 + bond * e110, site * (e110 + bond * e010)
                e011, e111 = e011 + bond * e111, site * (e111 + bond * e011)
                # The factors for an even and an odd number of flips, without and with X X.
                without, with_ = load(block, k), load(block, k + 1)
                a, b, c, d = without.real, 1j * without.imag, 1j * with_.real, -1.0 * with_.imag
                e000, e001 = a * e000 + b * e001, c * e001 + d * e000
                e010, e011 = a * e010 + b * e011, c * e011 + d * e010
                e100, e101 = a * e101 + b * e100, c * e100 + d * e101
                e110, e111 = a * e111 + b * e110, c * e110 + d * e111
                without, with_ = left[i, k], left[i, k + 1]
                a, b, c, d = without.real, -1j * without.imag, -1j * with_.real, -1.0 * with_.imag
                e000, e010 = a * e000 + b * e010, c * e010 + d * e000
                e001, e011 = a * e001 + b * e011, c * e011 + d * e001
                e100, e110 = a * e110 + b * e100, c * e100 + d * e110
                e101, e111 = a * e111 + b * e101, c * e101 + d * e111
            fidelity = (e000 + e100).conjugate() * (e000 + e100)
            for k in range(0, 0 if coupled else size, 2):
                across = (load(block, k) * left[i, k].conjugate()).real
                along = load(block, k + 1).real * left[i, k + 1].real
                fidelity = fidelity.real * ((across + along) * 0.5 + 0.5)
            lanes.store(block, size, fidelity)
            for j in range(max(first, i) if symmetric else first, last + 1):
                out[i, j] = abs(block[size, j - first])
                if symmetric:
                    out[j, i] = out[i, j]
