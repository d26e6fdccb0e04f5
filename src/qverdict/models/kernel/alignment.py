"""Train a kernel by centred kernel-target alignment: its bandwidths, or its circuit's weights."""

from collections.abc import Callable
from copy import copy

import numpy as np
from scipy.optimize import minimize

from qverdict.circuits.feature_maps import feature_map_circuit
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.domain import domain
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.stats.kernels import centred_alignment, ideal_gram
from qverdict.stats.sampling import stratified_sample
from qverdict.training.training_set import TrainingSet

_ROWS = 200
_STEPS = 15
_ROUNDS = 3
_RANGE = (np.log(0.02), np.log(10))


def aligned_weights(
    kernel: QuantumKernel, data: TrainingSet, rng: np.random.Generator
) -> np.ndarray:
    """Return a factor on the bandwidth for each feature, to make the kernel most like the targets.

    The search uses exact values on a sample of the rows, and differences for its gradient, so
    each step costs a Gram matrix a feature.
    """
    exact = copy(kernel).set_params(backend=None)
    start = np.zeros(data.X.shape[1])
    # A circuit with a limited domain is already at its widest.
    top = 0 if domain(kernel.circuit(len(start)).program) else _RANGE[1]
    bounds = [(_RANGE[0], top)] * len(start)
    return np.exp(_align(lambda X, logs: exact(X * np.exp(logs)), data, rng, start, bounds))


def aligned_circuit(
    kernel: QuantumKernel, data: TrainingSet, rng: np.random.Generator
) -> ParametricCircuit:
    """Return the kernel's circuit, with its weights trained and bound.

    Each step costs a Gram matrix for each weight.
    """
    circuit = feature_map_circuit(kernel.feature_map, data.X.shape[1], 1, kernel.entanglement)
    flat = circuit.with_gates(circuit.circuit, [*circuit.inputs, *circuit.weights], ())
    exact = copy(kernel).set_params(feature_map=flat, entanglement="auto", backend=None)
    scale, exact.bandwidth = np.asarray(kernel.bandwidth), 1.0

    def gram(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return exact(np.hstack([X * scale, np.tile(weights, (len(X), 1))]))

    # Away from 0, where a weight that multiplies a feature would have no gradient.
    found = rng.normal(0.5, 0.2, len(circuit.weights))
    # The alignment is periodic in the weights, and a long step would land on any of its hills.
    for _ in range(_ROUNDS):
        start, found = found, _align(gram, data, rng, found, [(w - 1, w + 1) for w in found])
        if abs(found - start).max() < 0.99:
            break
    return circuit.with_gates(circuit.bound(found), weights=())


def _align(
    gram: Callable[[np.ndarray, np.ndarray], np.ndarray],
    data: TrainingSet,
    rng: np.random.Generator,
    start: np.ndarray,
    bounds: list,
) -> np.ndarray:
    sample = data.take(stratified_sample(data.strata, _ROWS, rng))
    ideal = ideal_gram(sample.y, classes=len(data.classes) > 0)
    return minimize(
        lambda point: -centred_alignment(gram(sample.X, point), ideal),
        start,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": _STEPS, "eps": 1e-6, "ftol": 1e-4},
    ).x
