"""Single qubits' expectations under noise at any width, and what they would cost."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from qiskit.primitives import StatevectorSampler
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer
from sklearn.datasets import load_wine

import qverdict as q
from qverdict.backends import IBM, Noisy, metered
from qverdict.backends.measured import MeasuredRun
from qverdict.backends.noise import device_noise_model, snapshot
from qverdict.circuits.ansatzes import trainable_circuit
from qverdict.circuits.feature_maps import feature_map_circuit
from qverdict.circuits.lines import best_line, longest_good_line
from qverdict.engine.observables import Observables
from qverdict.errors import TooLargeError


def aer_values(run, model, angles, confusions):
    """Each qubit's <Z> as read, from Aer's density matrix."""
    placement = run.noisy.placement
    bound = placement.forward.assign_parameters(
        dict(zip(placement.parameters, angles, strict=True)), strict=False
    )
    for qubit in placement.end:
        bound.save_probabilities([qubit], label=str(qubit))
    found = AerSimulator(method="density_matrix", noise_model=model).run(bound).result().data()
    return [[1, -1] @ confusions(qubit) @ found[str(qubit)] for qubit in placement.end]


@cache
def whole_model(name):
    """For marrakesh that would take a minute, so there it is made for the qubits in use."""
    return aer.NoiseModel.from_backend(snapshot(name)) if name == "melbourne" else None


@pytest.mark.parametrize(
    ("name", "n", "pairs"), [("zz", 3, "full"), ("zz", 8, "linear"), ("heisenberg", 5, "linear")]
)
@pytest.mark.parametrize("device", ["melbourne", "marrakesh"])
def test_the_sweep_equals_aers_density_matrix(device, name, n, pairs, rng):
    run = Noisy(device).prepare(feature_map_circuit(name, n, 2, pairs))
    angles, properties = run.angles(rng.uniform(0, 3, (1, n))), snapshot(device).properties()

    def confusions(qubit):
        up, down = (
            properties.qubit_property(qubit)[f"prob_meas{k}_prep{1 - k}"][0] for k in (1, 0)
        )
        return np.array([[1 - up, down], [up, 1 - down]])

    model = whole_model(device) or device_noise_model(device, run.noisy.placement.active)
    found = run.expectations(angles, Observables.each("Z", range(run.n_qubits)))[0]
    np.testing.assert_allclose(
        found, aer_values(run, model, angles[0], confusions), atol=1e-9, rtol=0
    )


def test_pauli_lindblad_errors_equal_aer(rng):
    model = aer.NoiseModel(basis_gates=["u", "cx"])
    error = aer.PauliLindbladError(["XI", "ZY", "IZ"], [0.1, 0.03, 0.2])
    model.add_all_qubit_quantum_error(error, "cx")
    run = Noisy(model).prepare(feature_map_circuit("zz", 3))
    angles, same = run.angles(rng.random((1, 3))), aer.NoiseModel(basis_gates=["u", "cx"])
    same.add_all_qubit_quantum_error(error.to_quantum_error(), "cx")
    expected = aer_values(run, same, angles[0], lambda qubit: np.eye(2))
    np.testing.assert_allclose(
        run.expectations(angles, Observables.each("Z", range(3)))[0], expected, atol=1e-9
    )


def test_the_backward_sweep_equals_parameter_shift(rng):
    circuit = trainable_circuit(
        feature_map_circuit("angle", 12, 1), "scaled_reuploading", 2, "linear"
    )
    run = Noisy("marrakesh").prepare(circuit.circuit)
    arguments = rng.random((3, 24)), Observables.each("Z", range(12)), np.arange(24)
    cotangent = rng.normal(size=(3, 12))
    found, expected = (
        kind.differentiated(run, *arguments)[1](cotangent) for kind in (type(run), MeasuredRun)
    )
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_a_long_line_avoids_dead_couplers():
    target = snapshot("marrakesh").target
    line, every = best_line(target, 60), [each.error for each in target["cz"].values()]
    errors = [target["cz"][pair].error for pair in pairwise(line)]
    assert len(set(line)) == 60 < longest_good_line(target)
    assert max(errors) < 0.1 < max(every)
    assert np.median(errors) < np.median(every)


def test_60_qubits_with_shots_and_mitigation(rng):
    X = rng.normal(size=(40, 60))
    exact, raw, mitigated, sampled = (
        q.ProjectedKernel(bandwidth=0.3, backend=backend, random_state=0).bloch_vectors(X)
        for backend in (
            None,
            "noisy:marrakesh",
            "noisy:marrakesh+readout",
            "noisy:marrakesh:400+readout",
        )
    )
    assert 0 < abs(mitigated - exact).mean() < abs(raw - exact).mean() < 0.05
    errors = (sampled - mitigated) / np.sqrt((1 - raw**2) / 400)
    assert abs(errors.mean()) < 0.05
    assert 1 < errors.std() < 1.1  # undoing the readout errors magnifies it a little


def test_what_is_too_deep_is_refused():
    with pytest.raises(TooLargeError, match="fewer layers"):
        q.ProjectedKernel(reps=9, backend="noisy:marrakesh")(np.eye(12))


def test_a_device_measures_three_circuits_a_row(rng):
    sampler, X = StatevectorSampler(seed=rng), rng.random((2, 12))
    kernel = q.ProjectedKernel("angle", backend=IBM(sampler=sampler, budget="1min", shots=2_000))
    with metered() as meter:
        found = kernel.bloch_vectors(X)
    np.testing.assert_allclose(found, kernel.set_params(backend=None).bloch_vectors(X), atol=0.1)
    assert meter.total.circuits == 6


def test_a_comparison_keeps_every_feature_where_it_can():
    models, quick = "projected-qsvm,vqc,qsvm,logistic", {"n_jobs": 1, "timeout": None, "cv": 2}
    result = q.compare(
        *load_wine(return_X_y=True), models, backend="exact,noisy:marrakesh", **quick
    )
    cut = [note for note in result.notes if "were reduced" in note]
    assert sorted(note.partition(":")[0].partition("@")[0] for note in cut) == ["qsvm", "qsvm"]
    assert "projected-qsvm (kernel='projected') and vqc would not be cut" in " ".join(cut)
    costs = {m.name: m.cost for m in result.summary.models}
    assert costs["projected-qsvm@noisy:marrakesh"].two_qubit_gates == 12
    assert (costs["logistic"].qpu_seconds, result.table["score"].min() > 0.85) == (0, True)
    assert [note for note in result.notes if "of QPU time to fit" in note]


@pytest.mark.parametrize(
    ("backend", "delay"),
    [(None, 250e-6), ("noisy:marrakesh:1024", 250e-6), ("noisy:miami:1024", 4e-3)],
)
def test_qpu_seconds_follow_the_devices_delay(backend, delay, rng):
    with metered() as meter:
        q.QuantumKernel(backend=backend)(rng.random((10, 3)))
    cost = meter.total
    assert (cost.circuits, cost.two_qubit_gates) == (55, 16)
    assert cost.depth > 16
    assert 2e-6 < (cost.qpu_seconds - 2) / (55 * 1024) - delay < 3e-5
