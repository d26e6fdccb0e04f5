"""A device's noise, simulated."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from qverdict.backends.cost import charge_request
from qverdict.backends.density import NoisyCircuit
from qverdict.backends.measured import MeasuredRun
from qverdict.backends.mitigation import (
    chosen_mitigations,
    inverse_confusions,
    per_qubit,
    without_depolarising,
)
from qverdict.backends.noise import Noise, device_noise_model, snapshot
from qverdict.backends.protocol import Backend
from qverdict.backends.shots import binomial_shares, multinomial_shares
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import place
from qverdict.engine.statevector import Statevectors
from qverdict.errors import InputError, TooLargeError, check_count, require
from qverdict.limits import MAX_NOISY_QUBITS
from qverdict.storable import storable


@storable("noisy")
@dataclass(frozen=True)
class Noisy(Backend):
    """Transpiles to a device and simulates its gate, relaxation and readout errors.

    Parameters
    ----------
    device : str or qiskit_aer.noise.NoiseModel, default "melbourne"
        Any device of which Qiskit holds a calibration, such as "yorktown" or "marrakesh". With a
        noise model of your own, every pair of qubits is taken to be coupled.
    shots : int, optional
        By default there is no sampling error.
    mitigation : "readout", "depolarising", or a list of both
        The second applies to fidelity kernels only.
    max_qubits : int, default 4
        A cap on the qubits that a model chooses by itself.
    """

    device: Any = "melbourne"
    shots: int | None = None
    _: KW_ONLY
    mitigation: str | tuple[str, ...] = ()
    max_qubits: int | None = 4

    def __post_init__(self) -> None:
        if self.shots is not None:
            check_count("shots", self.shots)
        object.__setattr__(self, "mitigation", chosen_mitigations(self.mitigation))
        if isinstance(self.device, Noise):
            return
        aer = require("qiskit_aer.noise", "noise")
        if isinstance(self.device, str):
            object.__setattr__(self, "device", snapshot(self.device).name.removeprefix("fake_"))
        elif isinstance(self.device, aer.NoiseModel):
            object.__setattr__(self, "device", Noise.of(self.device))
        else:
            raise InputError(f"device must be a name or an Aer NoiseModel, not {self.device!r}.")

    @property
    def name(self) -> str:
        device = self.device if isinstance(self.device, str) else f"custom-{self.device.digest[:6]}"
        shots = f":{self.shots}" if self.shots else ""
        return "+".join([f"noisy:{device}{shots}", *self.mitigation])

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> "NoisyRun":
        return NoisyRun(self, circuit, random_state)

    def __deepcopy__(self, memo: dict) -> "Noisy":
        """Clones share it, and so share its transpiled circuits."""
        return self


@dataclass(frozen=True)
class NoisyRun(MeasuredRun):
    backend: Noisy

    @property
    def noisy(self) -> NoisyCircuit:
        return _noisy_circuit(self.untied.circuit, self.backend.device)

    def measure_outcomes(self, angles: np.ndarray) -> np.ndarray:
        confusions = self.noisy.confusions(self.noisy.placement.end)
        shares = per_qubit(confusions, self.noisy.populations(angles))
        if self.backend.shots:
            shares = multinomial_shares(shares, self.backend.shots, self.rng(angles))
        if "readout" in self.backend.mitigation:
            shares = per_qubit(inverse_confusions(confusions), shares)
        return shares

    def measure_overlaps(self, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        rng, left = self.rng(X, Y), self.angles(X)
        right = left if Y is None else self.angles(Y)
        moments = [self._traces(effects, left, right) for effects in self._effects]
        if Y is None:
            # Noise makes the two orders of a pair differ. Neither is to be preferred.
            moments = [(moment + moment.T) / 2 for moment in moments]
        gram = self._estimate(moments, rng)
        if "depolarising" not in self.backend.mitigation:
            return gram
        if Y is None:
            return without_depolarising(gram, gram.diagonal(), gram.diagonal(), self.n_qubits)
        charge_request(len(X) + len(Y), self.backend.shots)
        own = (self._own_overlaps(rows, rng) for rows in (left, right))
        return without_depolarising(gram, next(own), next(own), self.n_qubits)

    @property
    def _effects(self) -> list[Statevectors]:
        mitigated = "readout" in self.backend.mitigation
        powers = (1, 2) if mitigated and self.backend.shots else (1,)
        return [_effects(self.noisy, mitigated, power) for power in powers]

    def _traces(self, effects: Statevectors, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        out, step = np.empty((len(left), len(right))), self.noisy.rows_at_once
        for i in range(0, len(left), step):
            states = self.noisy.states(left[i : i + step])
            for j in range(0, len(right), step):
                operators = effects.embed(right[j : j + step]).view(float)
                out[i : i + step, j : j + step] = states @ operators.T
        return out

    def _own_overlaps(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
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
            return binomial_shares(moments[0], shots, rng)
        # A mitigated shot scores other values than 0 and 1. Their mean is drawn as a normal
        # variable with the exact variance.
        mean, square = moments
        return rng.normal(mean, np.sqrt((square - mean**2).clip(0) / shots))


@lru_cache(maxsize=32)
def _noisy_circuit(circuit: ParametricCircuit, device: str | Noise) -> NoisyCircuit:
    _check_width(circuit.program.n_qubits)
    if isinstance(device, Noise):
        return NoisyCircuit(place(circuit, device.basis_gates), device)
    placement = place(circuit, snapshot(device).target)
    _check_width(len(placement.active))
    return NoisyCircuit(placement, Noise.of(device_noise_model(device, placement.active)))


@lru_cache(maxsize=32)
def _effects(noisy: NoisyCircuit, mitigated: bool, power: int) -> Statevectors:
    """For a power of one shot's score: 1 for all zeros, or its mitigated counterpart."""
    confusions = noisy.confusions(noisy.placement.start)
    scores = inverse_confusions(confusions)[:, :1] if mitigated else np.array([[1.0, 0.0]])
    return noisy.effects((scores**power @ confusions)[:, 0])


def _check_width(n_qubits: int) -> None:
    if n_qubits > MAX_NOISY_QUBITS:
        raise TooLargeError(
            f"The circuit takes {n_qubits} qubits of the device, and a noisy simulation reaches "
            f"{MAX_NOISY_QUBITS}. Use fewer features, or set max_qubits."
        )
