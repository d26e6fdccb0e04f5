"""Turn rows into device requests, and measured bits into overlaps and outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qverdict.backends.cost import charge, count_pairs
from qverdict.backends.ibm.connection import Connection
from qverdict.backends.ibm.jobs import Jobs, Request
from qverdict.backends.measured import MeasuredRun
from qverdict.backends.mitigation import inverse_confusions, per_qubit, without_depolarising
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Placement, place
from qverdict.engine.observables import Observables
from qverdict.records.cost import Cost


@dataclass(frozen=True)
class DeviceRun(MeasuredRun):
    jobs: Jobs
    mitigation: tuple[str, ...]

    @property
    def placement(self) -> Placement:
        return _placement(self.untied.circuit, self.jobs.connection)

    def measure_outcomes(self, angles: np.ndarray) -> np.ndarray:
        parts, size = [], 1 << self.n_qubits
        for bits, corrections in self._measured(angles):
            outcomes = bits @ (1 << np.arange(self.n_qubits))
            counts = np.array([np.bincount(row, minlength=size) for row in outcomes])
            parts.append(per_qubit(corrections, counts / bits.shape[1]))
        return np.concatenate(parts)

    def measure_strings(self, angles: np.ndarray, strings: Observables) -> np.ndarray:
        parts = []
        for bits, corrections in self._measured(angles):
            scores = corrections[:, 0] - corrections[:, 1]
            parts.append([_mean_score(bits, scores, term[3]) for term in strings.terms])
        return np.hstack(parts).T

    def _measured(self, angles: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        placement = self.placement
        request = Request(
            (f"outcomes {len(angles)}", self.untied.circuit.program.digest, angles),
            placement.measured(),
            placement.parameters,
            len(angles),
            angles.__getitem__,
            self._calibration(placement.end),
        )
        return self._run(request)

    def measure_overlaps(self, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        angles = self.angles(X if Y is None else np.vstack([X, Y]))
        n_pairs = count_pairs(X, Y)
        corrected = "depolarising" in self.mitigation
        n_own = len(angles) if corrected and Y is not None else 0

        def pairs(part: slice) -> tuple[np.ndarray, np.ndarray]:
            """Return each circuit's two rows in `angles`. Any self-overlaps follow the pairs."""
            k = np.arange(part.start, part.stop)
            if Y is None:
                second = (np.sqrt(8 * k + 1).astype(int) - 1) // 2
                return k - second * (second + 1) // 2, second
            own = k - n_pairs
            return np.where(own < 0, k // len(Y), own), np.where(own < 0, len(X) + k % len(Y), own)

        request = Request(
            (f"overlaps {len(X)} {n_pairs} {n_own}", self.untied.circuit.program.digest, angles),
            *self.placement.pair(),
            n_pairs + n_own,
            lambda part: np.hstack([angles[rows] for rows in pairs(part)]),
            self._calibration(self.placement.start),
        )
        every = range(self.n_qubits)
        shares = np.concatenate([_mean_score(b, c[:, 0], every) for b, c in self._run(request)])
        self.charge(n_own, pair=True, requests=0)
        if Y is None:
            gram = np.zeros((len(X), len(X)))
            gram[pairs(slice(0, n_pairs))] = shares
            left = right = gram.diagonal()
        else:
            gram = shares[:n_pairs].reshape(len(X), len(Y))
            left, right = np.split(shares[n_pairs:], [len(X)])
        return without_depolarising(gram, left, right, self.n_qubits) if corrected else gram

    def _calibration(self, qubits: list[int]) -> list:
        return self.placement.calibration(qubits) if "readout" in self.mitigation else []

    def _run(self, request: Request) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each job's bits, with the matrices that undo the readout errors of that job."""
        for bits, *calibration in self.jobs.run(request):
            self.charge(len(calibration), requests=0)
            # A sampler may run other numbers of shots than it was asked for, as twirling does.
            if surplus := (len(bits) + len(calibration)) * (bits.shape[1] - self.jobs.shots):
                clock = self.backend.clock
                seconds = clock.seconds(clock.size(request.circuit), surplus, 0)
                charge(Cost(shots=surplus, qpu_seconds=seconds))
            confusions = np.tile(np.eye(2), (self.n_qubits, 1, 1))
            for prepared, read in enumerate(calibration):
                ones = read.mean(axis=0)
                confusions[:, :, prepared] = np.column_stack([1 - ones, ones])
            yield bits, inverse_confusions(confusions)


def _mean_score(bits: np.ndarray, scores: np.ndarray, qubits: Sequence[int]) -> np.ndarray:
    """Return for each circuit the mean over its shots of the product of `scores[qubit, bit]`."""
    product = np.ones(bits.shape[:2])
    for qubit in qubits:
        product *= np.where(bits[..., qubit], scores[qubit, 1], scores[qubit, 0])
    return product.mean(axis=1)


@lru_cache(maxsize=32)
def _placement(circuit: ParametricCircuit, connection: Connection) -> Placement:
    return place(circuit, connection.device)
