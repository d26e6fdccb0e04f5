import copy
import pickle

import numpy as np
import pennylane as qml
import pytest
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit_machine_learning.circuit.library import raw_feature_vector

from qverdict.errors import InputError

torch = pytest.importorskip("torch")
from qverdict.torch import QuantumLayer  # noqa: E402

CIRCUITS = {
    "sweep": zz_feature_map(3).compose(efficient_su2(3, reps=1)),
    "statevector": zz_feature_map(5).compose(efficient_su2(5, reps=1)),
    "amplitudes": raw_feature_vector(4).compose(efficient_su2(2, reps=1)),
    "no weights": zz_feature_map(2),
}


@pytest.mark.parametrize("name", CIRCUITS)
def test_gradcheck_with_two_calls_before_backward(name):
    torch.manual_seed(0)
    layer = QuantumLayer(CIRCUITS[name]).double()
    inputs = torch.rand(2, 3, layer.in_features, dtype=torch.double, requires_grad=True)

    def twice(rows, weight):
        first = torch.func.functional_call(layer, {"weight": weight}, rows)
        return first * torch.func.functional_call(layer, {"weight": 2 * weight}, rows + 1)

    assert torch.autograd.gradcheck(twice, (inputs, layer.weight), fast_mode=True)


def test_it_equals_pennylanes_layer():
    @qml.qnode(qml.device("default.qubit", wires=4))
    def node(inputs, weights):
        qml.AngleEmbedding(inputs, range(4))
        qml.StronglyEntanglingLayers(weights, range(4))
        return [qml.expval(qml.Z(3)), qml.expval(qml.X(0) @ qml.Y(2) - 0.5 * qml.Z(1))]

    shapes = {"weights": (2, 4, 3)}
    ours, theirs = (
        QuantumLayer(node, weight_shapes=shapes).double(),
        qml.qnn.TorchLayer(node, shapes).double(),
    )
    ours.weight.data = theirs.weights.data.flatten()
    inputs = torch.rand(5, 4, dtype=torch.double, requires_grad=True)
    found = [
        [out, *torch.autograd.grad((out**2).sum(), [inputs, *layer.parameters()])]
        for layer in (ours, theirs)
        for out in [layer(inputs)]
    ]
    for own, other in zip(*found, strict=True):
        np.testing.assert_allclose(own.detach().flatten(), other.detach().flatten(), atol=1e-10)


def test_types_shapes_and_copies():
    layer, rows = QuantumLayer(CIRCUITS["sweep"], ["ZZI", "IIX"]), torch.rand(4, 3)
    assert (layer(rows).dtype, layer(rows[0]).shape, layer(rows[:0]).shape) == (
        torch.float32,
        (2,),
        (0, 2),
    )
    for other in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert torch.equal(other(rows), layer(rows))
    with pytest.raises(InputError, match="3 real inputs"):
        layer(torch.rand(4, 2))
