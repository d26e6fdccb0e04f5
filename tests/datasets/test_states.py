"""Quantum states as input, and the built-in ground states."""

import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import real_amplitudes
from qiskit.quantum_info import DensityMatrix, Pauli, SparsePauliOp, Statevector, random_statevector

from qverdict.datasets import load_builtin
from qverdict.datasets.samples import as_rows, kind_of
from qverdict.datasets.samples.states import checked
from qverdict.datasets.spin_chains import cluster_chain, cluster_states, ising_states
from qverdict.errors import InputError, TooLargeError
from qverdict.leakage.states import find_repeated_states

STATES = np.array([random_statevector(8, seed).data for seed in range(60)])


def circuit(n_qubits, *steps):
    built = QuantumCircuit(n_qubits, 1)
    for name, *arguments in steps:
        getattr(built, name)(*arguments)
    return built


@pytest.mark.parametrize("form", [np.array, list, pd.DataFrame, lambda X: [*map(Statevector, X)]])
def test_complex_rows_in_any_form_are_the_same_states(form):
    assert kind_of(form(STATES), None) == "states"
    found = checked(form(STATES), None)
    np.testing.assert_allclose(abs(np.sum(found.conj() * STATES, axis=1)), 1, atol=1e-8)


def test_circuits_are_simulated_in_qiskits_order():
    circuits = [circuit(2, ("x", 0)), circuit(2, ("initialize", [0, 1j], 1), ("barrier",))]
    assert kind_of(pd.Series(circuits), None) == "states"
    np.testing.assert_array_equal(checked(pd.Series(circuits), None), np.eye(4)[1:3])


def test_a_global_phase_and_a_second_check_change_nothing(rng):
    found = checked(STATES, None)
    turned = STATES * np.exp(1j * rng.uniform(0, 7, (len(STATES), 1)))
    assert checked(turned, None).tobytes() == found.tobytes() == checked(found, None).tobytes()
    np.testing.assert_allclose(checked(turned.astype(np.complex64), None), found, atol=1e-6)


MOVED = transpile(circuit(2, ("x", 0)), coupling_map=[[0, 1]], initial_layout=[1, 0])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (STATES * np.where(np.arange(60) == 7, 1.01, 1)[:, None], "index 7 has the norm 1.01"),
        (np.zeros((3, 4)), "not normalised"),
        (np.eye(6), "2\\^n amplitudes"),
        (STATES[0], "one row of amplitudes"),
        (Statevector(STATES[0]), "a single state in a list"),
        ([[1j, 0], [1, 0, 0, 0]], "same number of qubits"),
        ([circuit(2), Statevector([1, 0])], "2 qubits, and the one at index 1 has 1"),
        ([real_amplitudes(2)], "free parameters"),
        ([circuit(1), circuit(1, ("measure", 0, 0))], "index 1 has measurements"),
        ([circuit(2, ("h", 0), ("cx", 0, 1), ("reset", 0))], "mixed state"),
        ([MOVED], "transpiled"),
        ([DensityMatrix(STATES[0])], "density matrix"),
        (np.ones((3, 4, 4), complex) / 4, "density matrix"),
        ([[np.nan, 1j]], "missing"),
    ],
)
def test_what_is_no_list_of_pure_states_is_refused(X, message):
    with pytest.raises(InputError, match=message):
        checked(X, None)


@pytest.mark.parametrize("X", [[circuit(60)], np.eye(1, 2**13), [circuit(12)] * 3_000])
def test_too_large_states_are_refused_before_any_is_simulated(X, monkeypatch):
    monkeypatch.delattr(Statevector, "from_instruction")
    with pytest.raises(TooLargeError):
        checked(X, None)


def test_a_model_of_real_states_takes_them_with_any_phase_and_no_others():
    rows, form = as_rows(np.eye(8), "states")
    assert as_rows(1j * np.eye(8), "states", form)[0].equals(rows)
    with pytest.raises(InputError, match="trained on real amplitudes"):
        as_rows(STATES, "states", form)


def test_noisy_versions_are_near_copies_and_a_sweep_has_none(rng):
    noisy = np.repeat(STATES, 3, axis=0) + 1e-3 * rng.normal(size=(180, 8))
    assert (find_repeated_states(noisy) == pd.unique(find_repeated_states(noisy)).repeat(3)).all()
    rounded = np.vstack([STATES, (1j * STATES[:1] * np.exp(0.3j)).astype(np.complex64)])
    codes = find_repeated_states(rounded)
    assert (codes[0], len(set(codes))) == (codes[-1], 60)
    for fields in (np.linspace(0, 2, 100), rng.uniform(0, 2, 100), np.geomspace(0.01, 100, 100)):
        assert find_repeated_states(ising_states(3, fields)) is None


@pytest.mark.parametrize("n", [3, 4, 5, 9])
def test_the_chains_have_the_lowest_energy_of_qiskits_hamiltonian(n, rng):
    for h, j, g in [(0.01, 1, 0), *rng.random((1 if n > 5 else 8, 3)) * [2, 1, 2]]:
        ising = [("ZZ", [k, k + 1], -1) for k in range(n - 1)] + [("X", [k], -h) for k in range(n)]
        cluster = [
            (letters, [(k + step) % n for step in range(len(letters))], -strength)
            for k in range(n)
            for letters, strength in (("X", 1), ("ZZ", j), ("ZXZ", g))
        ]
        states = ising_states(n, [h])[0], cluster_states(n, [j], [g])[0]
        for state, terms in zip(states, (ising, cluster), strict=True):
            matrix = SparsePauliOp.from_sparse_list(terms, n).to_matrix().real
            np.testing.assert_allclose(
                matrix @ state, np.linalg.eigvalsh(matrix)[0] * state, atol=1e-9
            )
            assert Statevector(state).expectation_value(Pauli("X" * n)) ** 2 == pytest.approx(1)


def test_each_phase_of_the_cluster_chain_has_its_own_order():
    X, y = cluster_chain(8, 30)
    orders = {"paramagnetic": "IIIIXXXX", "ferromagnetic": "IIIZIIIZ", "cluster": "IIZYXXYZ"}
    values = [[Statevector(s).expectation_value(Pauli(p)).real for p in orders.values()] for s in X]
    strongest = np.array([*orders])[np.argmax(np.abs(values), axis=1)]
    assert set(y) == set(orders)
    assert np.mean(strongest == y) > 0.8


def test_the_chains_have_options_and_limits():
    data = load_builtin("ising-chain", qubits=3, rows=10, seed=1)
    assert (data.X.shape, data.form.kind) == ((10, 8), "states")
    assert not data.X.equals(load_builtin("ising-chain", qubits=3, rows=10).X)
    with pytest.raises(TooLargeError, match="limit is 12"):
        load_builtin("cluster-chain", qubits=40)
