"""Quantum states: ground states against Qiskit, shadows against exact values, and time."""

import numpy as np
from qiskit.quantum_info import Pauli, SparsePauliOp, Statevector, random_statevector
from qiskit_machine_learning.datasets import phase_of_matter_data

from benchmarks.measure import agreement, command, format_seconds, timed
from qverdict import PauliExpectations, compare
from qverdict.datasets.spin_chains import cluster_states, ising_states

HERE = {"n_jobs": 1, "timeout": None, "refit": False}


def ising_hamiltonian(n, h):
    terms = [("ZZ", [k, k + 1], -1) for k in range(n - 1)] + [("X", [k], -h) for k in range(n)]
    return SparsePauliOp.from_sparse_list(terms, n)


def cluster_hamiltonian(n, j, g):
    terms = [
        (letters, [(k + step) % n for step in range(len(letters))], -strength)
        for k in range(n)
        for letters, strength in (("X", 1), ("ZZ", j), ("ZXZ", g))
    ]
    return SparsePauliOp.from_sparse_list(terms, n)


def against_diagonalisation(states, hamiltonians):
    """Each state's energy above the lowest, and its weight outside the lowest eigenspace."""
    excess, outside = [], []
    for state, hamiltonian in zip(states, hamiltonians, strict=True):
        matrix = hamiltonian.to_matrix().real
        energies, vectors = np.linalg.eigh(matrix)
        excess.append(state @ matrix @ state - energies[0])
        outside.append(1 - np.sum((state @ vectors[:, energies < energies[0] + 1e-6]) ** 2))
    return excess, outside


def ground_states():
    rng = np.random.default_rng(0)
    for n in (4, 7, 8, 10):
        h, j, g = rng.random((3, 20)) * [[2], [1], [2]]
        chains = {
            "ising-chain": (ising_states(n, h), [ising_hamiltonian(n, each) for each in h]),
            "cluster-chain": (cluster_states(n, j, g), map(cluster_hamiltonian, [n] * 20, j, g)),
        }
        for name, chain in chains.items():
            excess, outside = against_diagonalisation(*chain)
            yield {
                "20 ground states of": name,
                "qubits": n,
                "largest error of the energy": agreement(excess, 0, 1e-10),
                "largest infidelity": agreement(outside, 0, 1e-10),
            }


def convergence():
    states = [cluster_states(8, [0.5], [1.2])[0], random_statevector(2**8, seed=0).data]
    labels = PauliExpectations(locality=3).fit(states).get_feature_names_out()
    exact = [[Statevector(s).expectation_value(Pauli(p)).real for p in labels] for s in states]
    matched = np.array([3.0 ** (p.count("I") - len(p)) for p in labels])
    for copies in (1_000, 10_000, 100_000, 1_000_000):
        seconds, found = timed(lambda c=copies: PauliExpectations(c, 3).fit_transform(states), 1e-4)
        expected = np.sqrt(np.mean((1 - np.square(exact)) / (copies * matched)))
        yield {
            "copies of a state of 8 qubits": f"{copies:,}",
            f"RMS error of {len(labels):,} Paulis": f"{np.sqrt(np.mean((found - exact) ** 2)):.4f}",
            "from sampling theory": f"{expected:.4f}",
            "time for each state": format_seconds(seconds / len(states)),
        }
    agreement(PauliExpectations(None, 3).fit_transform(states), exact, 1e-8)


def other_peoples_states():
    """Qiskit Machine Learning's phases of matter, which no default was chosen on."""
    for model in ("heisenberg", "haldane", "annni", "cluster"):
        X, y, *_ = phase_of_matter_data(80, 4, 6, model=model, one_hot=False, seed=0)
        summary = compare(X, y, repeats=1, **HERE).summary
        sides = {side: f"{score.estimate:.3f}" for side, score in summary.sides.items()}
        yield {"80 states from Qiskit Machine Learning": model, **sides, "verdict": summary.verdict}


def rows():
    yield from ground_states()
    yield from convergence()
    for name, qubits in (("ising-chain", 8), ("cluster-chain", 8), ("cluster-chain", 12)):
        seconds, peak = command("compare", name, "--set", f"qubits={qubits}")
        yield {
            "qverdict compare, on 200 states": name,
            "qubits": qubits,
            "time": format_seconds(seconds),
            "peak MiB": f"{peak:,.0f}",
        }
    yield from other_peoples_states()
