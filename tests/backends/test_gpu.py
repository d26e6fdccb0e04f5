"""The GPU's route against Qiskit and the CPU's route: on a GPU, and emulated on small circuits."""

import json
import pickle
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module

import emulated_cupy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2, pauli_feature_map, zz_feature_map
from qiskit.quantum_info import random_unitary
from sklearn.datasets import load_iris

from qverdict import QuantumKernel, QuantumSVC, VariationalClassifier, compare, load, save
from qverdict.backends import Exact, resolve
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.gpu import card
from qverdict.engine.observables import Observables
from qverdict.errors import InputError, TooLargeError

GPU = Exact(device="gpu")
w = ParameterVector("w", 4)


@contextmanager
def with_modules(modules):
    """Swap CuPy's modules, and forget whatever was imported or learnt with the former ones."""
    names = [f"qverdict.engine.gpu.{name}" for name in ("kernels", "statevector", "simulator")]
    package = sys.modules["qverdict.engine.gpu"]
    with pytest.MonkeyPatch.context() as patch:
        for name, module in (dict.fromkeys(names) | modules).items():
            patch.setitem(sys.modules, name, module)
        for name in names:
            del sys.modules[name]
        patch.setitem(vars(package), "kernels", None)
        del package.kernels
        card._usable_memory.cache_clear()
        yield
        card._usable_memory.cache_clear()


@pytest.fixture
def real_gpu():
    if not card.has_gpu():
        pytest.skip("needs an NVIDIA GPU and the 'gpu' extra")


@pytest.fixture
def emulated_gpu():
    with with_modules(emulated_cupy.modules()):
        kernels = import_module("qverdict.engine.gpu.kernels")
        # Tiles are small, so that a few qubits take several passes.
        kernels.THREADS, kernels.FORWARD_QUBITS, kernels.BACKWARD_QUBITS = 1, 5, 4
        kernels._PARTIAL_SUMS = 8
        route = import_module("qverdict.engine.gpu.statevector")
        route._PIECE, route._COPIED = 2, 64
        yield


@pytest.fixture(params=["emulated_gpu", "real_gpu"])
def gpu(request):
    request.getfixturevalue(request.param)


def engine_of(circuit, memory=2**30):
    from qverdict.engine.gpu.simulator import GpuSimulator

    return GpuSimulator(circuit.program, memory)


def check_states(circuit, x, X, qiskit_states):
    expected, parametric = qiskit_states(circuit, X, x), ParametricCircuit.verbatim(circuit, x, [])
    engine, cpu = engine_of(parametric), Exact().prepare(parametric)
    route = engine.statevectors
    states = sys.modules["cupy"].asnumpy(route.embed(X))[:, : expected.shape[1]]
    assert_allclose(states, expected, rtol=0, atol=1e-10)
    fidelities, gram = abs(expected.conj() @ expected.T) ** 2, engine.gram_by(route, X)
    assert_allclose(gram, fidelities, rtol=0, atol=1e-10)
    assert_array_equal(gram, gram.T)
    assert_allclose(engine.gram_by(route, X[:1], X[1:]), fidelities[:1, 1:], rtol=0, atol=1e-10)
    assert_allclose(engine.probabilities(X), abs(expected) ** 2, rtol=0, atol=1e-10)
    assert_allclose(route.bloch_vectors(X), cpu.bloch_vectors(X), rtol=0, atol=1e-10)


def check_gradients(circuit, X, observables, rng):
    """The CPU's gradients are tested against finite differences."""
    weights = rng.normal(size=len(circuit.weights))
    cotangent = rng.normal(size=(len(X), len(observables)))
    expected, by_cpu = Exact().prepare(circuit).readout(X, observables, True).linearise(weights)
    values, pullback = engine_of(circuit)._from_statevectors(X, observables, True)(weights)
    assert_allclose(values, expected, rtol=0, atol=1e-10)
    assert_allclose(gradient := pullback(cotangent), by_cpu(cotangent), rtol=0, atol=1e-10)
    return gradient


def some_observables(seed, n_qubits, rng):
    if seed % 3 == 0:
        return rng.normal(size=(2, 2**n_qubits))
    every = tuple(range(n_qubits))
    terms = [(0, 0.5, "Z" * n_qubits, every), (0, 2.0, "", ())]
    return Observables(3, (*terms, *((1, 1.0 + q, "Z", (q,)) for q in every)))


@pytest.mark.parametrize("seed", range(14))
def test_random_circuits(gpu, seed, x, rng, random_circuit, qiskit_states):
    n_qubits, X = 1 + seed // 2, rng.uniform(-3, 3, (3, 3))
    check_states(random_circuit(seed, n_qubits, 20, x), x, X, qiskit_states)
    trainable = ParametricCircuit(random_circuit(seed, n_qubits, 20, [*x, *w]), x, w)
    check_gradients(trainable, X[:2], some_observables(seed, n_qubits, rng), rng)


@pytest.mark.parametrize("seed", range(16))
def test_random_circuits_wider_than_a_tile(real_gpu, seed, x, rng, random_circuit, qiskit_states):
    n_qubits, X = 9 + seed // 2, rng.uniform(-3, 3, (3, 3))
    check_states(random_circuit(seed, n_qubits, 120, x), x, X, qiskit_states)
    trainable = ParametricCircuit(random_circuit(seed, n_qubits, 120, [*x, *w]), x, w)
    observables = some_observables(seed, n_qubits, rng)
    twice = [check_gradients(trainable, X, observables, np.random.default_rng(0)) for _ in "ab"]
    assert_array_equal(*twice)


def test_wide_phases_wide_matrices_and_idle_qubits(gpu, x, rng, qiskit_states):
    circuit = QuantumCircuit(7)
    circuit.ry(x[0], [1, 6])
    circuit.append(random_unitary(16, seed=0), [6, 0, 3, 1])
    encoder = pauli_feature_map(4, reps=1, paulis=["ZYZZ"], data_map_func=sum)
    circuit.compose(encoder.assign_parameters([*x, 0.3]), [0, 6, 2, 5], inplace=True)
    parametric, X = ParametricCircuit(circuit, x), rng.normal(size=(2, 3))
    assert [len(gate.qubits) for gate in parametric.program.gates].count(4) == 2
    check_states(circuit, x, X, qiskit_states)
    check_gradients(parametric, X, Observables.each("Z", range(7)), rng)
    check_states(QuantumCircuit(2), x, X, qiskit_states)


def test_rows_that_do_not_fit_at_once_go_in_blocks(gpu, rng, monkeypatch):
    monkeypatch.setattr(import_module("qverdict.engine.gpu.simulator"), "memory_share", lambda: 1)
    encoder, ansatz, X = zz_feature_map(3, 1), efficient_su2(3, reps=1), rng.random((5, 3))
    engine = engine_of(ParametricCircuit(encoder))
    assert engine._capacity(engine.statevectors) == 2
    assert_allclose(engine.gram(X), QuantumKernel(encoder)(X), rtol=0, atol=1e-10)
    trainable = ParametricCircuit(encoder.compose(ansatz), encoder.parameters, ansatz.parameters)
    check_gradients(trainable, X, Observables.each("Z", range(3)), rng)


def test_a_wide_line_runs_and_what_cannot_fit_is_refused(gpu, rng):
    X = rng.random((3, 40)) / 9
    assert_allclose(QuantumKernel(backend=GPU)(X), QuantumKernel()(X), rtol=0, atol=1e-10)
    wide = ParametricCircuit(zz_feature_map(40, 1))
    for reading in ("overlaps", "outcomes"):
        with pytest.raises(TooLargeError, match=r"in the GPU's .* GiB.*max_qubits"):
            GPU.check_fits(wide, reading)


def test_states_beyond_32_bit_indices_have_their_closed_form(real_gpu, x):
    """Only the outcomes 0...0 and 1...1 have amplitudes, cos(x/2) and sin(x/2)."""
    if card.usable_memory() < 60 * 2**30:
        pytest.skip("needs a GPU with 60 GiB")
    X = np.array([[0.3], [1.1], [2.0], [-0.4], [2.9]])
    for n_qubits in (29, 27):
        circuit = QuantumCircuit(n_qubits)
        circuit.ry(x[0], 0)
        circuit.cx(0, range(1, n_qubits))
        engine = engine_of(ParametricCircuit(circuit))
        gram = engine.gram_by(engine.statevectors, X)
        assert_allclose(gram, np.cos((X - X.T) / 2) ** 2, rtol=0, atol=1e-10)
        last = Observables.each("Z", [n_qubits - 1])
        values, pullback = engine._from_statevectors(X, last, True)(np.empty(0))
        assert_allclose(values, np.cos(X), rtol=0, atol=1e-10)
        assert_allclose(pullback(np.ones((5, 1))), -np.sin(X[:, 0]), rtol=0, atol=1e-10)


def test_a_full_gpu_is_explained(gpu):
    cupy = sys.modules["cupy"]
    with pytest.raises(TooLargeError, match="fewer workers"), card.using_memory():
        cupy.zeros(2**44, complex)


MODELS = {
    "svc": lambda backend: QuantumSVC(
        entanglement="full", C=1, bandwidth=0.5, backend=backend, random_state=0
    ),
    "vqc": lambda backend: VariationalClassifier(max_iter=2, backend=backend, random_state=0),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("name", "backend"), [("svc", "exact:gpu"), ("vqc", GPU)])
def test_a_model_fits_as_on_the_cpu_and_opens_without_a_gpu(gpu, name, backend, rng, tmp_path):
    X, y = rng.random((6, 2)), [0, 1] * 3
    model, expected = (MODELS[name](each).fit(X, y) for each in (backend, None))
    assert model.backend_ == "exact:gpu"
    margins = expected.decision_function(X)
    assert_allclose(model.decision_function(X), margins, atol=1e-8)
    save(model, tmp_path / "model.qv")
    assert load(tmp_path / "model.qv").backend == backend
    with with_modules({"cupy": None}):
        assert_allclose(load(tmp_path / "model.qv").decision_function(X), margins, atol=1e-8)
        pickled = pickle.loads(pickle.dumps(model))
        with pytest.raises(InputError, match=r"set_params\(backend='exact'\)"):
            pickled.predict(X)
        pickled.set_params(backend="exact")
        assert_allclose(pickled.decision_function(X), margins, atol=1e-8)


def test_a_comparison_with_workers_scores_as_on_the_cpu(real_gpu):
    QuantumKernel(entanglement="full", backend=GPU)(np.eye(3))  # The parent uses the GPU first.
    models = [(name, make(None)) for name, make in MODELS.items()]
    options = {"folds": 3, "repeats": 1, "n_jobs": 2, "backend": "exact:gpu,exact"}
    summary = compare(*load_iris(return_X_y=True), [*models, "rbf-svm"], **options).summary
    found = {model.name: model for model in summary.models}
    for name in MODELS:
        assert found[name].backend == "exact:gpu"
        assert found[name].score == pytest.approx(found[f"{name}@exact"].score, abs=0.01)


def test_the_command_forks_its_workers_before_it_uses_the_gpu(real_gpu, tmp_path):
    options = "--models qsvm,rbf-svm --backend exact:gpu --folds 3 --repeats 1 --jobs 2 --json"
    command = [sys.executable, "-m", "qverdict", "compare", "iris", *options.split()]
    models = json.loads(subprocess.check_output(command, cwd=tmp_path))["models"]
    (qsvm,) = (model for model in models if model["name"] == "qsvm")
    assert (qsvm["backend"], qsvm["score"] > 0.9) == ("exact:gpu", True)


def test_a_child_that_was_forked_too_late_is_told_to_spawn(real_gpu):
    script = (
        "import os, numpy, qverdict\n"
        "kernel = qverdict.QuantumKernel(entanglement='full', backend='exact:gpu')\n"
        "kernel(numpy.eye(3))\n"
        "os.wait() if os.fork() else kernel(numpy.eye(3))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "InputError: The GPU cannot be used" in done.stderr
    assert "'spawn'" in done.stderr


def without_a_driver():
    def fail():
        raise RuntimeError("cudaErrorNoDevice")

    modules = emulated_cupy.modules()
    modules["cupy"].cuda.runtime.memGetInfo = fail
    return modules


@pytest.mark.parametrize(
    ("modules", "remedy"),
    [({"cupy": None}, r"pip install '\.\[gpu\]'"), (without_a_driver(), "NoDevice.*driver")],
)
def test_choosing_a_gpu_that_is_not_there_gives_the_remedy(modules, remedy):
    X, y = load_iris(return_X_y=True)
    with with_modules(modules):
        for work in (
            lambda: QuantumKernel(backend=GPU)(X),
            lambda: QuantumSVC(backend=GPU).fit(X, y),
            lambda: VariationalClassifier(backend=GPU).fit(X, y),
            lambda: compare(X, y, backend="exact:gpu", n_jobs=1),
        ):
            with pytest.raises(InputError, match=f"{remedy}.*backend='exact'"):
                work()


def test_the_gpu_has_a_name():
    assert (resolve("EXACT:GPU"), GPU.name) == (GPU, "exact:gpu")
    with pytest.raises(InputError, match="'cpu', 'gpu'"):
        Exact(device="cuda")
