"""A translation is checked against the QNode, and what cannot be read is refused with advice."""

from functools import partial

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qnodes import (
    FIXED,
    ROWS,
    X,
    entangle,
    qnode,
    read,
    values,
    y,
)

import qverdict as q
from qverdict.errors import InputError


@qml.transform
def doubled(tape):
    return [tape], lambda results: [2 * each for each in results[0]]


@qml.transform
def rounded(tape):
    gates = [
        qml.RY(round(float(g.data[0])), g.wires) if g.name == "RY" else g for g in tape.operations
    ]
    return [tape.copy(operations=gates)], lambda results: results[0]


def line(n_wires, angle=lambda value: value):
    def circuit(x):
        qml.AngleEmbedding(np.tanh(x), range(3))
        for k in range(n_wires - 1):
            qml.Rot(x[k % 3], 0.3, x[0], k)
            qml.ctrl(qml.IsingXY, k)(x[1], [k + 1, k - 1]) if k == 1 else qml.CZ([k, k + 1])
        qml.RY(angle(x[0]), 0)
        return qml.expval(qml.Z(0)), qml.probs([2, 1])

    return qnode(circuit, n_wires)


def only_numbers_are_folded(value):
    return abs(value) if isinstance(value, float) else value


@pytest.mark.parametrize("n_wires", [3, 30])
def test_a_translation_that_differs_is_refused_at_any_width(n_wires):
    assert read(line(n_wires), 3).program.n_qubits == n_wires
    for node, message in (
        (doubled(line(n_wires)), "other measured values.*doubled"),
        (rounded(line(n_wires)), "another state.*rounded|other gates.*rounded"),
        (qml.noise.insert(line(n_wires), qml.BitFlip, 0.1), "BitFlip"),
        (line(n_wires, only_numbers_are_folded), "another state|other gates"),
    ):
        with pytest.raises(InputError, match=message):
            read(node, 3)


def test_a_wide_circuit_gives_pennylanes_values():
    node = line(13)
    expected = [np.hstack(node(row)) for row in ROWS]
    np.testing.assert_allclose(values(read(node, 3), ROWS), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: qml.RX(1 if x[0] == 0 else x[0], 0), "branches"),
        (lambda x: qml.RX(x[0] % 2, 0), "remainder"),
        (lambda x: qml.RX(float(x[0]), 0), "plain number"),
        (lambda x: qml.RX(x[:, 0] - x[:, 0].mean() + x[:, 1], 0), "other rows"),
        (lambda x: qml.RX(np.sqrt(x[0] - 1e9), 0), "cannot be checked"),
        (lambda x: qml.evolve(qml.X(0) + qml.Z(0), x[0]), "Evolution"),
        (lambda x: qml.cond(qml.measure(0), qml.RX)(x[0], 1), "unitary"),
        (lambda x: (qml.H(0), qml.AmplitudeEmbedding(x, [0, 1], pad_with=0)), "first gate"),
        (lambda x: qml.AmplitudeEmbedding(x, range(12), pad_with=0), "limit"),
    ],
)
def test_what_cannot_be_read_is_named(function, message):
    with pytest.raises(InputError, match=message):
        read(function, 3)


def test_the_advice_for_weights_before_an_optional_row_works():
    @qml.qnode(qml.device("default.qubit", wires=3))
    def circuit(weights, x=None):
        if x is not None:
            qml.AngleEmbedding(x, range(3))
        qml.BasicEntanglerLayers(np.reshape(weights, (-1, 3)), range(3))
        return qml.expval(qml.Z(0))

    with pytest.raises(InputError, match=r"n_inputs=3, weight_shapes=\{'weights': shape\}"):
        q.VariationalClassifier(circuit).fit(X, y)
    expected = circuit(FIXED[0], ROWS)[:, None]
    trained = read(circuit, 3, {"weights": (3, 3)})
    np.testing.assert_allclose(values(trained, ROWS, FIXED[0].ravel()), expected, atol=1e-9)
    np.testing.assert_allclose(values(read(partial(circuit, FIXED[0]), 3), ROWS), expected)


@pytest.mark.parametrize(
    "power",
    [
        lambda x: qml.PhaseShift(x[0] / 1e9, 0) ** 0.5,
        lambda x: qml.ctrl(qml.adjoint(qml.RX(x[0] / 2, 0) ** 1.5), [1, 2]),
        lambda x: qml.pow(qml.X(0), x[0]),
    ],
)
def test_a_fractional_power_that_varies_is_refused(power):
    with pytest.raises(InputError, match="fractional power"):
        read(power, 3)


def test_the_check_reaches_the_wrap_of_a_scaled_input():
    def wrapped(value):
        return np.angle(np.exp(1j * value)) if isinstance(value, float) else value

    with pytest.raises(InputError, match="another state"):
        read(lambda x: qml.RY(wrapped(x[0] / 1000) / 2, 0), 1)


def observable_built_inside(x):
    entangle(x)
    return qml.expval(qml.SparseHamiltonian((qml.Z(0) + qml.X(1)).sparse_matrix(), [0, 1]))


@pytest.mark.parametrize(
    ("function", "ending"),
    [
        (observable_built_inside, "outside the circuit"),
        (lambda x: qml.BasisEmbedding(x, range(3)), "the same state"),
        (lambda x: qml.BasicEntanglerLayers(x[None], range(4)), r"got 3\)"),
        (lambda v: (qml.RX(v[0], 0), qml.BitFlip(0.1, 0)), r"Noisy\(...\)"),
        (lambda x: qml.RX(max(x), 0), "another QNode"),
        (lambda n: QuantumCircuit(n).h(n), r"features \(3\), it raised CircuitError.*"),
    ],
)
def test_a_refusal_ends_in_its_own_advice(function, ending):
    with pytest.raises(InputError, match=rf"{ending}\.$"):
        q.QuantumKernel(function)(ROWS)


def test_an_unknown_weight_is_named():
    with pytest.raises(InputError, match="the key 'weights'"):
        read(lambda x, w: entangle(x * w), 3, {"weights": 3})
