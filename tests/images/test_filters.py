"""The quanvolution and the classical filters, against independent calculations."""

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import z_feature_map, zz_feature_map
from qiskit.quantum_info import Pauli
from scipy.signal import correlate

from qverdict.errors import InputError, NewRowsWarning
from qverdict.models.features.filters import PatchFilters, RandomFilters
from qverdict.models.features.quanvolution import Quanvolution


@pytest.fixture
def images(rng):
    images = rng.random((3, 4, 6))
    images[0, 0, :2] = 0, 1
    return images


def patches(images):
    corners = [(i, j) for i in (0, 2) for j in (0, 2, 4)]
    return np.array([image[i : i + 2, j : j + 2].ravel() for image in images for i, j in corners])


@pytest.mark.parametrize("circuit", [None, zz_feature_map(4)])
def test_the_channels_are_qiskits_expectations(images, qiskit_states, circuit):
    model = Quanvolution(circuit, n_layers=2, random_state=3).fit(images)
    states = qiskit_states(model.circuit_.circuit, np.pi * patches(images))
    z = np.array([Pauli(label).to_matrix().diagonal().real for label in ("IIIZ", "IIZI", "IZII")])
    found = model.transform(images).reshape(-1, 4)
    np.testing.assert_allclose(found[:, :3], abs(states) ** 2 @ z.T, atol=1e-10)


def test_a_qnode_gives_its_own_observables(images):
    @qml.qnode(qml.device("default.qubit", wires=2))
    def node(x):
        for k in range(4):
            qml.RY(np.pi * x[k], k % 2)
            qml.CNOT([k % 2, 1 - k % 2])
        return [qml.expval(qml.X(0)), qml.expval(qml.Z(0) @ qml.Z(1)), qml.expval(qml.Z(0))]

    found = Quanvolution(node, bandwidth=1).fit_transform(images)
    np.testing.assert_allclose(found.reshape(-1, 3), [*map(node, patches(images))], atol=1e-10)


def test_a_circuit_of_phases_is_read_in_x_and_y_too(images):
    found = Quanvolution(z_feature_map(4, reps=1), bandwidth=1).fit_transform(images)
    np.testing.assert_allclose(found.reshape(-1, 4, 3)[..., 0], np.cos(2 * patches(images)))


def test_the_patch_follows_the_circuit(images):
    assert Quanvolution(zz_feature_map(9)).fit_transform(images).shape == (3, 2 * 2 * 9)
    assert Quanvolution(zz_feature_map, patch_size=3).fit(images).circuit_.program.n_qubits == 9
    circuit = QuantumCircuit(1)
    for angle in ParameterVector("x", 5):
        circuit.ry(angle, 0)
    with pytest.raises(InputError, match=r"5 inputs.*square patch"):
        Quanvolution(circuit).fit(images)


def test_the_control_lacks_only_the_entangling_gates(images):
    full, plain = (Quanvolution(entanglement=e).fit(images) for e in ("auto", "none"))
    gates = [[(g.name, g.params) for g in m.circuit_.circuit.data] for m in (full, plain)]
    assert [gate for gate in gates[0] if gate[0] != "cz"] == gates[1] != gates[0]


def test_shots_scatter_around_the_exact_values(images):
    exact, shots = (Quanvolution(backend=b).fit_transform(images) for b in (None, "shots:1024"))
    assert 0.005 < np.std(shots - exact) < 1024**-0.5 * 1.2


def test_the_twin_is_a_convolution_of_the_same_size(images):
    twin = RandomFilters(bandwidth=1).fit(images)
    found = twin.transform(images).reshape(3, 2, 3, 4)
    plain = correlate(images[1], twin.weights_[:, 2].reshape(2, 2), "valid")[::2, ::2]
    np.testing.assert_allclose(found[1, ..., 2], np.tanh(plain + twin.offsets_[2]))
    assert RandomFilters().variants() == Quanvolution().variants()
    assert Quanvolution(bandwidth=2, pooled_size=None).variants() == [{}]


@pytest.mark.parametrize("kind", [Quanvolution, RandomFilters, PatchFilters])
def test_features_do_not_depend_on_layout_or_scale_and_large_images_are_pooled(kind, rng):
    large = rng.integers(256, size=(2, 126, 100, 3), dtype=np.uint8)
    found = kind().fit_transform(large)
    assert found.shape[1] <= 8 * 8 * 3 * 4
    again = kind().fit_transform(large.transpose(0, 3, 1, 2) / 255)
    np.testing.assert_allclose(again, found, atol=1e-4)
    with pytest.warns(NewRowsWarning, match="Scale them"):
        kind().fit(large).transform(large / 127.5 - 1)
