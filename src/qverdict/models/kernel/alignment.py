"""Train a kernel on the targets: its bandwidths, its circuit's weights, or its graph."""

from collections.abc import Callable
from copy import copy
from itertools import compress

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from scipy.optimize import minimize

from qverdict.circuits.feature_maps import (
    coupled_pairs,
    covariant_map,
    feature_map_circuit,
    named_map,
)
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.domain import domain
from qverdict.estimators.open_settings import is_auto
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.preprocessing.scaling import as_outputs
from qverdict.stats.kernels import centred_alignment, evidence, ideal_gram
from qverdict.stats.sampling import stratified_sample
from qverdict.training.training_set import TrainingSet

_ROWS = 200
_STEPS = 15
_ROUNDS = 3
_GRAPH_QUBITS = 8
_EDGE_GAIN = 1.02
"""An edge must multiply the alignment by this."""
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
    sample = _sample(data, rng)
    ideal = ideal_gram(sample.y, len(data.classes) > 0)

    def alignment(logs: np.ndarray) -> float:
        return centred_alignment(exact(sample.X * np.exp(logs)), ideal)

    return np.exp(_maximum(alignment, start, bounds))


def trained_circuit(
    kernel: QuantumKernel, data: TrainingSet, rng: np.random.Generator
) -> tuple[ParametricCircuit, float]:
    """Return the kernel's circuit with its weights trained and bound, and that kernel's `evidence`.

    Alignment finds the right region, but favours kernels of low rank. The marginal likelihood
    therefore has the last word. Each step costs a Gram matrix for each weight.
    """
    source, pairs = kernel.feature_map, kernel.entanglement
    named, sample = named_map(source, pairs), _sample(data, rng)
    ideal, outputs = ideal_gram(sample.y, len(data.classes) > 0), as_outputs(sample.y)
    inputs = sample.X * np.asarray(kernel.bandwidth)
    circuit = feature_map_circuit(source, inputs.shape[1], 1, pairs, trainable=True)
    if source == "covariant" and is_auto(pairs) and circuit.program.n_qubits <= _GRAPH_QUBITS:
        circuit = _with_aligned_graph(kernel, inputs, ideal)
    gram = _gram_by_weights(kernel, circuit, inputs)

    def likelihood(weights: np.ndarray) -> float:
        return max(evidence(gram(weights), outputs), -1e3)

    # Away from 0, where a weight that multiplies a feature would have no gradient.
    start = rng.normal(0.5, 0.2, len(circuit.weights))
    starts = [_climbed(lambda weights: centred_alignment(gram(weights), ideal), start)]
    if named:
        starts.append(np.array(named.untrained))
    found = _climbed(likelihood, max(starts, key=likelihood))
    return circuit.with_gates(circuit.bound(found), weights=()), likelihood(found)


def _with_aligned_graph(
    kernel: QuantumKernel, inputs: np.ndarray, ideal: np.ndarray
) -> ParametricCircuit:
    """Return the covariant map after adding or removing one edge at a time, while that helps."""
    n_features = inputs.shape[1]
    pairs = coupled_pairs(-(-n_features // 2), "full")
    phases = dict(zip(pairs, ParameterVector("z", len(pairs)), strict=True))
    every = _weighted(covariant_map(n_features, phases), n_features)
    gram, edges = _gram_by_weights(kernel, every, inputs), np.zeros(len(pairs), dtype=bool)

    def merit(edges: np.ndarray) -> float:
        return centred_alignment(gram(np.append(np.pi * edges, np.pi / 2)), ideal)

    for _ in pairs:
        changed = max([edges, *(edges ^ np.eye(len(pairs), dtype=bool))], key=merit)
        if merit(changed) < _EDGE_GAIN * merit(edges) or changed is edges:
            break
        edges = changed
    chosen = dict.fromkeys(compress(pairs, edges), np.pi)
    return _weighted(covariant_map(n_features, chosen), n_features)


def _weighted(circuit: QuantumCircuit, n_features: int) -> ParametricCircuit:
    return ParametricCircuit.verbatim(circuit, weights=circuit.parameters[n_features:])


def _gram_by_weights(
    kernel: QuantumKernel, circuit: ParametricCircuit, inputs: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Treat the weights as further inputs, so that the circuit is lowered only once."""
    flat = circuit.with_gates(circuit.circuit, [*circuit.inputs, *circuit.weights], ())
    exact = copy(kernel).set_params(
        feature_map=flat, entanglement="auto", bandwidth=1.0, backend=None
    )
    return lambda weights: exact(np.hstack([inputs, np.tile(weights, (len(inputs), 1))]))


def _sample(data: TrainingSet, rng: np.random.Generator) -> TrainingSet:
    return data.take(stratified_sample(data.strata, _ROWS, rng))


def _climbed(merit: Callable[[np.ndarray], float], weights: np.ndarray) -> np.ndarray:
    """The merit is periodic in the weights, and a long step would land on any of its hills."""
    for _ in range(_ROUNDS):
        start, weights = weights, _maximum(merit, weights, [(w - 1, w + 1) for w in weights])
        if abs(weights - start).max() < 0.99:
            break
    return weights


def _maximum(merit: Callable[[np.ndarray], float], start: np.ndarray, bounds: list) -> np.ndarray:
    options = {"maxiter": _STEPS, "eps": 1e-6, "ftol": 1e-4}
    return minimize(lambda x: -merit(x), start, method="L-BFGS-B", bounds=bounds, options=options).x
