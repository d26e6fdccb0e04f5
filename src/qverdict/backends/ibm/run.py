"""From rows to requests, and from measured bits to overlaps and outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qverdict.backends.cost import Cost, charge, count_pairs
from qverdict.backends.ibm.connection import Connection
from qverdict.backends.ibm.jobs import Jobs, Request
from qverdict.backends.measured import MeasuredRun
from qverdict.backends.mitigation import inverse_confusions, per_qubit, without_depolarising
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Placement, place


@dataclass(frozen=True)
class DeviceRun(MeasuredRun):
    jobs: Jobs
    mitigation: tuple[str, ...]

    @property
    def placement(self) -> Placement:
        return _placement(self.untied.circuit, self.jobs.connection)

    def measure_outcomes(self, angles: np.ndarray) -> np.ndarray:
        placement, size = self.placement, 1 << self.n_qubits
        request = Request(
            (f"outcomes {len(angles)}", self.untied.circuit.program.digest, angles),
            placement.measured(),
            placement.parameters,
            len(angles),
            angles.__getitem__,
            self._calibration(placement.end),
        )
        parts = []
        for bits, corrections in self._run(request):
            outcomes = bits @ (1 << np.arange(self.n_qubits))
            counts = np.array([np.bincount(row, minlength=size) for row in outcomes])
            parts.append(per_qubit(corrections, counts / self.jobs.shots))
        return np.concatenate(parts)

    def measure_overlaps(self, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        angles = self.angles(X if Y is None else np.vstack([X, Y]))
        n_pairs = count_pairs(len(X), None if Y is None else len(Y))
        corrected = "depolarising" in self.mitigation
        n_own = len(angles) if corrected and Y is not None else 0

        def pairs(part: slice) -> tuple[np.ndarray, np.ndarray]:
            """Positions in `angles`. After the pairs comes each row with itself, if needed."""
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
        shares = np.concatenate([_all_zeros(*job) for job in self._run(request)])
        self._charge_extra(n_own)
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
        """Each job's bits, with the matrices that undo the readout errors seen in that job."""
        for bits, *calibration in self.jobs.run(request):
            self._charge_extra(len(calibration))
            confusions = np.tile(np.eye(2), (self.n_qubits, 1, 1))
            for prepared, read in enumerate(calibration):
                ones = read.mean(axis=0)
                confusions[:, :, prepared] = np.column_stack([1 - ones, ones])
            yield bits, inverse_confusions(confusions)

    def _charge_extra(self, circuits: int) -> None:
        charge(Cost(circuits, circuits * self.jobs.shots))


def _all_zeros(bits: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    scores = np.ones(bits.shape[:2])
    for qubit, ((if_zero, if_one), _) in enumerate(corrections):
        scores *= np.where(bits[..., qubit], if_one, if_zero)
    return scores.mean(axis=1)


@lru_cache(maxsize=32)
def _placement(circuit: ParametricCircuit, connection: Connection) -> Placement:
    return place(circuit, connection.device)
