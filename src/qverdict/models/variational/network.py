"""A circuit between two classical layers, as a function of all their weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qverdict.backends import Backend
from qverdict.backends.measurement import Measurement
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.models.variational.readouts import ReadoutLayer
from qverdict.storable import storable
from qverdict.training.optimisers import Objective


@storable("tanh-layer")
@dataclass(frozen=True)
class TanhLayer:
    """π/2 tanh(W x + b), which gives a circuit its inputs (Mari and others, arXiv 1912.08278)."""

    n_features: int
    n_outputs: int

    def start(self, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(0, self.n_features**-0.5, (self.n_features + 1) * self.n_outputs)

    def apply(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        table = weights.reshape(-1, self.n_outputs)
        sums = X @ table[:-1] + table[-1]
        if sums.dtype == object:  # Qiskit's parameters, which have an exp and no tanh
            return np.pi / 2 - np.pi / (np.exp(2 * sums) + 1)
        return np.pi / 2 * np.tanh(sums)

    def gradient(self, X: np.ndarray, outputs: np.ndarray, by_output: np.ndarray) -> np.ndarray:
        by_sum = by_output.reshape(outputs.shape) * (np.pi / 2 - outputs**2 * (2 / np.pi))
        return np.append(X.T @ by_sum, by_sum.sum(axis=0))


class Network:
    """The whole model. Its weights are the circuit's, the read-out's and then the input layer's."""

    def __init__(
        self,
        circuit: ParametricCircuit,
        readout: ReadoutLayer,
        backend: Backend,
        seed: int | None = None,
        layer: TanhLayer | None = None,
    ) -> None:
        self.measurement = Measurement(backend, circuit, readout.observables, seed)
        self._readout, self._layer, self._n_angles = readout, layer, len(circuit.weights)

    def split(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        first, second = self._n_angles, self._n_angles + self._readout.size
        return weights[:first], weights[first:second], weights[second:]

    def inputs(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the circuit's inputs, after the optional tanh layer."""
        return self._layer.apply(X, self.split(weights)[2]) if self._layer else X

    def values(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        readout = self.measurement.readout(self.inputs(X, weights))
        return readout.linearise(self.split(weights)[0])[0]

    def objective(
        self,
        X: np.ndarray,
        y: np.ndarray,
        sample_weights: np.ndarray,
        penalties: np.ndarray | float = 0.0,
    ) -> Objective:
        """Return the weighted mean loss, plus L2 `penalties` and the read-out's own penalty."""
        targets, layer = self._readout.targets(y, sample_weights), self._layer
        fixed = None if layer else self.measurement.readout(X)

        def objective(weights: np.ndarray) -> tuple[float, Callable[[], np.ndarray]]:
            (angles, own, _), inputs = self.split(weights), self.inputs(X, weights)
            decay = penalties * weights
            values, pullback = (fixed or self.measurement.readout(inputs, True)).linearise(angles)
            value, (by_value, by_own) = self._readout.loss(values, own, targets)

            def gradient() -> np.ndarray:
                found = pullback(by_value)
                parts = [found[: len(angles)], by_own]
                if layer:
                    parts.append(layer.gradient(X, inputs, found[len(angles) :]))
                return np.concatenate(parts) + decay

            return value + decay @ weights / 2, gradient

        return objective
