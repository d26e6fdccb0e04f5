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


def test_it_returns_what_a_qnode_returns():
    @qml.qnode(qml.device("default.qubit", wires=3))
    def node(inputs, weights):
        qml.AmplitudeEmbedding(inputs[:, :3], [2, 0], pad_with=0.3)
        qml.RY(qml.math.tanh(weights[0] * inputs[:, 3]), 1)
        qml.ctrl(qml.RX, [0, 1])(weights[1], 2)
        return [qml.probs([2, 1]), qml.expval(qml.Projector([1], 0))]

    layer = QuantumLayer(node, n_inputs=4, weight_shapes={"weights": 2}).double()
    inputs = torch.tensor([[1, -2, 3, 0], [0.5, 0, -1, 4000], [-1, 1, 2, 0.3]], dtype=torch.double)
    arguments = inputs.requires_grad_(), layer.weight
    ours, theirs = (
        (out, *torch.autograd.grad((out**2).sum(), arguments))
        for out in (layer(inputs), torch.column_stack(node(*arguments)))
    )
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(
    ("returned", "name"), [(qml.state, "qml.state"), (lambda: qml.var(qml.X(0)), "qml.var")]
)
def test_no_measurement_becomes_z(returned, name):
    node = qml.QNode(lambda x: (qml.RY(x[0], 0), returned())[1], qml.device("default.qubit", 1))
    with pytest.raises(InputError, match=name):
        QuantumLayer(node)
    torch.testing.assert_close(QuantumLayer(node, "X")(torch.ones(1)), torch.ones(1).sin())


@pytest.mark.parametrize("name", ["sweep", "amplitudes"])
def test_function_transforms_equal_autograd(name):
    layer = QuantumLayer(CIRCUITS[name]).double()
    rows, weight = torch.rand(3, layer.in_features, dtype=torch.double), layer.weight.detach()
    grad, vmap, both = torch.func.grad, torch.func.vmap, (0, 1)

    def outputs(rows, weight):
        return torch.func.functional_call(layer, {"weight": weight}, rows)

    def total(rows, weight):
        return outputs(rows, weight).sum()

    by_rows, by_weight = torch.autograd.functional.jacobian(outputs, (rows, weight))
    summed, weights = (by_rows.sum(both), by_weight.sum(both)), torch.stack([weight, 2 * weight])
    for found, expected in (
        (torch.func.jacrev(outputs, both)(rows, weight), (by_rows, by_weight)),
        (grad(total, both)(rows, weight), summed),
        (grad(lambda r: vmap(total, (1, None))(r.T, weight).sum())(rows), summed[0]),
        (vmap(grad(total, 1), (0, None))(rows, weight), by_weight.sum(1)),
        (vmap(outputs, (None, 0))(rows, weights)[1], outputs(rows, 2 * weight)),
    ):
        torch.testing.assert_close(found, expected)


def test_second_derivatives_raise():
    layer, row = QuantumLayer(CIRCUITS["sweep"]), torch.rand(3)

    def by_weight(weight):
        return torch.func.functional_call(layer, {"weight": weight}, row).sum()

    for function, at in ((lambda row: layer(row).sum(), row), (by_weight, layer.weight.detach())):
        with pytest.raises(RuntimeError, match="no second derivatives"):
            torch.autograd.functional.hessian(function, at)
        with pytest.raises(RuntimeError, match="no second derivatives"):
            torch.func.jacrev(torch.func.grad(function))(at)


def test_a_qnode_that_leaves_inputs_unused():
    @qml.qnode(qml.device("default.qubit", wires=3))
    def node(inputs, w):
        qml.RY(np.where(inputs[1] > 0, np.sqrt(inputs[1]), 0), 0)
        return qml.expval(qml.Z(0))

    rows = torch.tensor([[1.0, 4, 2, 3], [1, -4, 2, 3]], requires_grad=True)
    QuantumLayer(node, n_inputs=4, weight_shapes={"w": 1})(rows).sum().backward()
    np.testing.assert_allclose(rows.grad, [[0, -np.sin(2) / 4, 0, 0], [0, 0, 0, 0]], atol=1e-6)
    narrow = QuantumLayer(node, weight_shapes={"w": 1})
    assert narrow.in_features == 2
    with pytest.raises(InputError, match="n_inputs"):
        narrow(rows)
    with pytest.raises(InputError, match=r"layer.qnode, weight_shapes=\{'w': \(2,\)\}"):
        QuantumLayer(qml.qnn.TorchLayer(node, {"w": (2,)}))
