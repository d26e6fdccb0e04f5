"""Run circuits under a device's noise, by a sweep if possible and else by density matrices."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from qverdict.backends.density import NoisyCircuit
from qverdict.backends.measured import MOST_QUBITS_BY_OUTCOMES, GateSlopes, MeasuredRun
from qverdict.backends.mitigation import inverse_confusions, per_qubit, without_depolarising
from qverdict.backends.noise import Noise, device_noise_model, snapshot
from qverdict.backends.noisy_sweep import noisy_sweep, reading_of_z
from qverdict.backends.shots import binomial_frequencies, multinomial_frequencies, sampled_means
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Placement, place
from qverdict.engine.angles import NO_WEIGHTS
from qverdict.engine.derivatives import AngleMap
from qverdict.engine.observables import Diagonal, Observables
from qverdict.engine.statevector import Statevectors
from qverdict.engine.sweep import Sweep
from qverdict.errors import TooLargeError
from qverdict.limits import MAX_NOISY_QUBITS, MEMORY_BUDGET


@dataclass(frozen=True)
class NoisyRun(MeasuredRun):
    device: str | Noise
    mitigation: tuple[str, ...]

    @cached_property
    def noisy(self) -> NoisyCircuit:
        return _noisy_circuit(self.untied.circuit, self.device)

    @property
    def placement(self) -> Placement | None:
        return self.noisy.placement if isinstance(self.device, str) else None

    def measure_strings(self, angles: np.ndarray, strings: Observables) -> np.ndarray:
        shots, narrow = self.backend.shots, self.n_qubits <= MOST_QUBITS_BY_OUTCOMES
        if (narrow and shots) or not (sweep := self._sweep(strings)):
            return super().measure_strings(angles, strings)
        values = sweep.at_rows(angles)
        if not shots:
            return values
        if not self._mitigated:
            return sampled_means(values, shots, self.rng(angles))
        # Undoing the readout errors magnifies the sampling error.
        read = noisy_sweep(self.noisy, strings, True).at_rows(angles)
        _, contrasts = np.transpose([*map(reading_of_z, self._confusions)])
        gains = [1 / contrasts[list(term[3])].prod() for term in strings.terms]
        return values + (sampled_means(read, shots, self.rng(angles)) - read) * gains

    def differentiated(
        self, angles: np.ndarray, observables: Diagonal, gates: np.ndarray
    ) -> tuple[np.ndarray, GateSlopes]:
        """Without shots, use a backward sweep, which gives what the shifted circuits would."""
        if self.backend.shots:
            return super().differentiated(angles, observables, gates)
        if isinstance(observables, np.ndarray) and self.n_qubits <= MOST_QUBITS_BY_OUTCOMES:
            observables = Observables.from_table(observables)
        if isinstance(observables, np.ndarray) or not (sweep := self._sweep(observables)):
            return super().differentiated(angles, observables, gates)
        self.charge(len(angles))
        angle_map = AngleMap(sweep.angles, angles, 0, True)
        values, pullback = angle_map.linearised(NO_WEIGHTS, sweep.linearise)

        def slopes(cotangent: np.ndarray) -> np.ndarray:
            self.charge(2 * len(gates) * len(angles))
            return pullback(cotangent).reshape(angles.shape).T[gates]

        return values, slopes

    @property
    def _mitigated(self) -> bool:
        return "readout" in self.mitigation

    @property
    def _confusions(self) -> np.ndarray:
        return self.noisy.confusions(self.noisy.placement.end)

    def _sweep(self, observables: Observables) -> Sweep | None:
        """Return the sweep for `observables`, or None if the whole density matrix is needed."""
        if self._mitigated:
            inverse_confusions(self._confusions)  # refuses a qubit that cannot be mitigated
        sweep = noisy_sweep(self.noisy, observables, not self._mitigated)
        if len(self.noisy.placement.active) > MAX_NOISY_QUBITS:
            sweep.check_fits(MEMORY_BUDGET)
        return sweep if sweep.fits(MEMORY_BUDGET) else None

    def _check_width(self) -> None:
        _check_width(self.n_qubits)  # Refuse before spending time on transpiling.
        _check_width(len(self.noisy.placement.active))

    def measure_outcomes(self, angles: np.ndarray) -> np.ndarray:
        self._check_width()
        confusions = self._confusions
        shares = per_qubit(confusions, self.noisy.populations(angles))
        if self.backend.shots:
            shares = multinomial_frequencies(shares, self.backend.shots, self.rng(angles))
        if self._mitigated:
            shares = per_qubit(inverse_confusions(confusions), shares)
        return shares

    def measure_overlaps(self, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        self._check_width()
        rng, left = self.rng(X, Y), self.angles(X)
        right = left if Y is None else self.angles(Y)
        moments = [self._traces(effects, left, right) for effects in self._effects]
        if Y is None:
            # Noise makes the two orders of a pair differ. Average them.
            moments = [(moment + moment.T) / 2 for moment in moments]
        gram = self._estimate(moments, rng)
        if "depolarising" not in self.mitigation:
            return gram
        if Y is None:
            return without_depolarising(gram, gram.diagonal(), gram.diagonal(), self.n_qubits)
        self.charge(len(X) + len(Y), pair=True)
        own_left, own_right = (self._self_overlaps(rows, rng) for rows in (left, right))
        return without_depolarising(gram, own_left, own_right, self.n_qubits)

    @property
    def _effects(self) -> list[Statevectors]:
        powers = (1, 2) if self._mitigated and self.backend.shots else (1,)
        return [_effects(self.noisy, self._mitigated, power) for power in powers]

    def _traces(self, effects: Statevectors, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        out, step = np.empty((len(left), len(right))), self.noisy.rows_at_once
        for i in range(0, len(left), step):
            states = self.noisy.states(left[i : i + step])
            for j in range(0, len(right), step):
                operators = effects.embed(right[j : j + step]).view(float)
                out[i : i + step, j : j + step] = states @ operators.T
        return out

    def _self_overlaps(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        parts = np.array_split(rows, -(-len(rows) // 32))
        moments = [
            np.concatenate([self._traces(effects, part, part).diagonal() for part in parts])
            for effects in self._effects
        ]
        return self._estimate(moments, rng)

    def _estimate(self, moments: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
        shots = self.backend.shots
        if not shots:
            return moments[0]
        if len(moments) == 1:
            return binomial_frequencies(moments[0], shots, rng)
        # A mitigated shot scores other values than 0 and 1. Their mean is drawn as a normal
        # variable with the exact variance.
        mean, square = moments
        return rng.normal(mean, np.sqrt((square - mean**2).clip(0) / shots))


@lru_cache(maxsize=32)
def _noisy_circuit(circuit: ParametricCircuit, device: str | Noise) -> NoisyCircuit:
    if isinstance(device, Noise):
        return NoisyCircuit(place(circuit, device.basis_gates), device)
    placement = place(circuit, snapshot(device).target)
    return NoisyCircuit(placement, Noise.of(device_noise_model(device, placement.active)))


@lru_cache(maxsize=32)
def _effects(noisy: NoisyCircuit, mitigated: bool, power: int) -> Statevectors:
    """Return operators for a power of a shot's score. Unmitigated, all zeros scores 1, else 0."""
    confusions = noisy.confusions(noisy.placement.start)
    scores = inverse_confusions(confusions)[:, :1] if mitigated else np.array([[1.0, 0.0]])
    return noisy.effects((scores**power @ confusions)[:, 0])


def _check_width(n_qubits: int) -> None:
    if n_qubits > MAX_NOISY_QUBITS:
        raise TooLargeError(
            f"The circuit takes {n_qubits} qubits of the device, and a noisy simulation reaches "
            f"{MAX_NOISY_QUBITS} if it needs the whole state. Use fewer features, or set "
            "max_qubits. A projected kernel or a linear read-out along a line has no such limit."
        )
