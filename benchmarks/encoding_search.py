"""The encoding search: does it find a hidden feature map, and how fast is it beside Qiskit's?"""

import os
import time

import numpy as np
import pandas as pd
from qiskit.circuit.library import pauli_feature_map
from qiskit.quantum_info import Pauli, SparsePauliOp, Statevector
from qiskit_machine_learning.kernels import FidelityStatevectorKernel

from benchmarks.measure import format_seconds, ratio
from qverdict import Contender, EncodingSearch, QuantumSVC, compare
from qverdict.files import data_folder
from qverdict.models.kernel.screening import screens

_CIRCUITS, _FOLDS = 300, 5
_BANDWIDTHS = 3
"""The screen takes each circuit at one bandwidth for scaled columns, and two for raw ones."""
_ROWS = 300
_RANGES = ((0, 1), (-1, 1), (0, np.pi), (0, 2 * np.pi))


def hidden_map(seed):
    """Return rows, labels and the Pauli feature map whose state gave them, all by Qiskit."""
    rng = np.random.default_rng(seed)
    n = 3 + seed % 3
    while True:
        paulis = [str(rng.choice([*"XYZ"])), "".join(rng.choice([*"XYZ"], 2))]
        layout, reps = str(rng.choice(["linear", "circular", "full"])), int(rng.integers(1, 4))
        circuit = pauli_feature_map(n, reps, layout, paulis=paulis)
        X = rng.uniform(*_RANGES[seed % 4], (_ROWS, n))
        letters = rng.permutation([*rng.choice([*"XYZ"], 1 + seed % 2), *"I" * n][:n])
        read = Pauli("".join(letters))
        states = (Statevector(circuit.assign_parameters(row)) for row in X)
        values = np.array([state.expectation_value(read).real for state in states])
        if values.std() > 1e-3:  # Some maps leave some observables constant.
            return X, values > np.median(values), circuit, f"{' '.join(paulis)}, {layout}, {reps}"


def scores(X, y, models):
    result = compare(X, y, models, repeats=1, refit=False)
    return result.table.set_index("name")["score"], result


def qiskit_screen(circuit, X):
    """The fidelity kernel, and each qubit's Bloch vector from the same cached statevectors."""
    kernel, n = FidelityStatevectorKernel(feature_map=circuit), circuit.num_qubits
    start = time.perf_counter()
    kernel.evaluate(X)
    seconds = time.perf_counter() - start
    states = [Statevector(circuit.assign_parameters(row)) for row in X]
    reads = [SparsePauliOp.from_sparse_list([(a, [q], 1)], n) for q in range(n) for a in "XYZ"]
    start = time.perf_counter()
    for state in states:
        for read in reads:
            state.expectation_value(read)
    return seconds + time.perf_counter() - start


def speed(seed):
    """Qiskit's time is that of the screen's kernels alone, scaled up from ten of its circuits."""
    X, y, *_ = hidden_map(seed)
    searched = Contender("searched", QuantumSVC(), search=EncodingSearch(_CIRCUITS))
    start = time.perf_counter()
    compare(X, y, [searched], folds=_FOLDS, repeats=1, refit=False)
    ours, n = time.perf_counter() - start, X.shape[1]
    sample = screens(n, 8, "auto", _CIRCUITS)[15::30]
    train = X[: len(X) * (_FOLDS - 1) // _FOLDS]
    each = np.mean([qiskit_screen(s.encoding.circuit(n).circuit, train) for s in sample])
    theirs = each * _CIRCUITS * _BANDWIDTHS * _FOLDS / len(os.sched_getaffinity(0))
    return {"Qubits": n, "qverdict": format_seconds(ours), "Qiskit": ratio(theirs, ours)}


def rows():
    yield from map(speed, range(3))
    close = 0
    for seed in range(20):
        X, y, circuit, name = hidden_map(seed)
        own = [("own", QuantumSVC(circuit)), "searched-qsvm"]
        found, result = scores(X, y, own)
        close += found["searched-qsvm"] >= found["own"] - 0.03
        top = result.encodings.iloc[0]
        yield {
            "Hidden map": f"{X.shape[1]} qubits: {name}",
            "Its own score": f"{found['own']:.3f}",
            "The search": f"{found['searched-qsvm']:.3f}",
            "Ranked first": f"{top.feature_map}: {top.paulis}, {top.entanglement}, {top.reps}",
        }
    yield {"Within 0.03, of 20": close}
    rngs = map(np.random.default_rng, range(5))
    noise = [(rng.uniform(0, np.pi, (_ROWS, 4)), rng.integers(0, 2, _ROWS)) for rng in rngs]
    found = [scores(X, y, ["searched-qsvm"])[0]["searched-qsvm"] for X, y in noise]
    yield {"On five tables of noise": ", ".join(f"{score:.3f}" for score in found)}
    cosets = pd.read_csv(data_folder() / "cosets-7.csv", header=None).to_numpy()
    models = [("covariant", QuantumSVC("covariant")), "searched-qsvm", "qsvm", "forest"]
    result = compare(cosets[:, :-1], cosets[:, -1], models, repeats=3, refit=False)
    yield {f"Cosets: {row.name}": f"{row.score:.3f}" for row in result.table.itertuples()}
