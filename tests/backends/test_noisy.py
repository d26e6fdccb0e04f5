import sys

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer

from qverdict import QuantumKernel
from qverdict.backends import Noisy
from qverdict.backends.noise import snapshot
from qverdict.circuits.feature_maps import feature_map_circuit
from qverdict.circuits.placement import check_against, gates_of, place
from qverdict.circuits.untied import untie
from qverdict.errors import InputError, TooLargeError


def aer_outcomes(model, confusion_of, circuit, parameters, values):
    """Aer's density-matrix result for a measured circuit, then the readout errors."""
    measured = [circuit.find_bit(g.qubits[0]).index for g in circuit.data if g.name == "measure"]
    bound = circuit.assign_parameters(dict(zip(parameters, values, strict=True)), strict=False)
    bound.remove_final_measurements()
    bound.save_probabilities(measured)
    result = AerSimulator(method="density_matrix", noise_model=model).run(bound).result()
    confusion = np.ones((1, 1))
    for qubit in measured:
        confusion = np.kron(confusion_of(qubit), confusion)
    return confusion @ result.data()["probabilities"]


def compare_with_aer(backend, model, confusion_of, entanglement, rng):
    X, Y = rng.uniform(0, 3, (2, 2, 3))
    run = backend.prepare(feature_map_circuit("zz", 3, 2, entanglement))
    placement, (left, right) = run.noisy.placement, map(run.angles, (X, Y))
    expected = [
        [aer_outcomes(model, confusion_of, *placement.pair(), [*a, *b])[0] for b in right]
        for a in left
    ]
    np.testing.assert_allclose(run.overlaps(X, Y), expected, atol=1e-8, rtol=0)
    single = placement.measured(), placement.parameters
    expected = [aer_outcomes(model, confusion_of, *single, a) for a in left]
    np.testing.assert_allclose(run.probabilities(X), expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize(
    ("name", "entanglement"), [("melbourne", "full"), ("yorktown", "linear"), ("cairo", "full")]
)
def test_a_device_equals_aer(name, entanglement, rng):
    device = snapshot(name)

    def confusion_of(qubit):
        values = device.properties().qubit_property(qubit)
        up, down = values["prob_meas1_prep0"][0], values["prob_meas0_prep1"][0]
        return np.array([[1 - up, down], [up, 1 - down]])

    model = aer.NoiseModel.from_backend(device)
    compare_with_aer(Noisy(name), model, confusion_of, entanglement, rng)


@pytest.mark.parametrize("gates", [["rz", "sx"], ["u"]])
def test_a_users_noise_model_equals_aer(gates, rng):
    model = aer.NoiseModel(basis_gates=[*gates, "cx"])
    model.add_all_qubit_quantum_error(aer.thermal_relaxation_error(50, 30, 1), gates)
    lopsided = aer.amplitude_damping_error(0.1).tensor(aer.pauli_error([("X", 0.05), ("I", 0.95)]))
    model.add_all_qubit_quantum_error(lopsided, "cx")
    model.add_quantum_error(aer.depolarizing_error(0.2, 2), "cx", [1, 2], warnings=False)
    model.add_readout_error([[0.99, 0.01], [0.2, 0.8]], [1])
    confusions = {1: np.array([[0.99, 0.2], [0.01, 0.8]])}
    compare_with_aer(Noisy(model), model, lambda q: confusions.get(q, np.eye(2)), "linear", rng)


@pytest.mark.parametrize("shots", [None, 20_000])
@pytest.mark.parametrize("cross", [False, True])
def test_each_mitigation_brings_the_kernel_closer(shots, cross, rng):
    X = rng.uniform(0, 0.5, (20, 2))
    rows = (X[:12], X[12:]) if cross else (X,)

    def error(*mitigation):
        backend = Noisy("melbourne", shots, mitigation=mitigation)
        return abs(
            QuantumKernel(backend=backend, random_state=0)(*rows) - QuantumKernel()(*rows)
        ).mean()

    assert error("readout", "depolarising") < error("readout") < error()
    assert error("depolarising") < error() / 2


def test_readout_mitigation_removes_readout_error_entirely(rng):
    model = aer.NoiseModel()
    model.add_all_qubit_readout_error([[0.95, 0.05], [0.15, 0.85]])
    X = rng.random((5, 3))
    mitigated = QuantumKernel(backend=Noisy(model, mitigation="readout"))(X)
    np.testing.assert_allclose(mitigated, QuantumKernel()(X), atol=1e-10)


def test_too_many_qubits_are_refused():
    with pytest.raises(TooLargeError, match="noisy simulation reaches 10"):
        QuantumKernel(backend=Noisy("marrakesh"))(np.eye(30))
    with pytest.raises(InputError, match="6 qubits but the device has only 5"):
        QuantumKernel(backend=Noisy("yorktown"))(np.eye(6))


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "qiskit_aer.noise", None)
    with pytest.raises(ImportError, match=r"pip install '.\[noise\]'"):
        Noisy("melbourne")


@pytest.mark.parametrize(("n_qubits", "entanglement"), [(4, "full"), (7, "full"), (12, "linear")])
def test_a_device_with_two_kinds_of_coupler_runs_the_same_circuit(n_qubits, entanglement, rng):
    source = untie(feature_map_circuit("zz", n_qubits, 1, entanglement)).circuit
    placement = place(source, target := snapshot("cairo").target)
    pair, _ = placement.pair()
    check_against(target, pair)
    assert n_qubits == 4 or {"cx", "ecr"} <= set(pair.count_ops())

    values = dict(zip(source.inputs, rng.uniform(0, 3, len(source.inputs)), strict=True))
    narrow = QuantumCircuit(len(placement.active))
    for gate, qubits in gates_of(placement.forward.assign_parameters(values)):
        narrow.append(gate, [*map(placement.active.index, qubits)])
    ends = [*map(placement.active.index, placement.end)]
    narrow.compose(source.circuit.assign_parameters(values).inverse(), ends, inplace=True)
    assert Statevector(narrow).probabilities(ends)[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "reason"), [("kyoto", "broken"), ("armonk", "the device has only 1")]
)
def test_an_unusable_device_is_refused_by_name(name, reason):
    with pytest.raises(InputError, match=reason) as raised:
        QuantumKernel(backend=Noisy(name))([[0.1, 0.2]])
    assert name in str(raised.value)


FORK_AFTER_TRANSPILING = """
import numpy as np
from qverdict import QuantumKernel
from qverdict.backends import IBM, Noisy, Shots

def work(width):
    for backend in (Shots(), Noisy("melbourne"), IBM("fake_yorktown", 16, budget=10**4)):
        QuantumKernel(entanglement="full", backend=backend)(np.eye(2, width))
"""


def test_a_forked_process_can_transpile_after_its_parent(repeat_in_a_fork):
    assert repeat_in_a_fork(FORK_AFTER_TRANSPILING) == 0
