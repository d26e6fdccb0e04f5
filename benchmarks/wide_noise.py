"""A projected kernel under marrakesh's noise, against Aer's matrix product states.

Aer samples the noise, one trajectory at a time, and gives each trajectory's exact expectations.
Its time is for as many trajectories as bring their error down to that of our shots.
"""

import time

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Pauli
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_aer.noise.device import basic_device_gate_errors

from benchmarks.gram import inputs
from benchmarks.measure import apart, format_seconds, ratio, timed, warm
from qverdict import ProjectedKernel
from qverdict.backends import Noisy
from qverdict.backends.noise import snapshot
from qverdict.engine.observables import Observables

N_ROWS, SHOTS = 250, 1_024
SAMPLE, TRAJECTORIES = 3, 100


def ours(n_qubits):
    """In a new process: the first call, with the calibration and transpiling, and a later one."""
    X, start = inputs(n_qubits, N_ROWS), time.perf_counter()
    kernel = ProjectedKernel(backend=Noisy("marrakesh", SHOTS, mitigation="readout"))
    kernel(X)
    return time.perf_counter() - start, warm(lambda: kernel(X), 1)[0]


def aer(n_qubits):
    """Seconds a trajectory, a trajectory's variance over a shot's, and our distance from Aer."""
    run = Noisy("marrakesh", mitigation="readout").prepare(ProjectedKernel().circuit(n_qubits))
    placement, angles = run.noisy.placement, run.angles(inputs(n_qubits, SAMPLE))
    exact = run.expectations(angles, Observables.each("Z", range(n_qubits)))
    # Aer's cost depends on the order of the qubits, so it gets them along the line.
    line, circuit, own = placement.end, QuantumCircuit(n_qubits), NoiseModel()
    for gate in placement.forward:
        circuit.append(
            gate.operation, [line.index(placement.forward.find_bit(q).index) for q in gate.qubits]
        )
    for name, at, error in basic_device_gate_errors(target=snapshot("marrakesh").target):
        if name in ("sx", "x", "cz") and set(at) <= set(line):
            own.add_quantum_error(error, name, [*map(line.index, at)])
    for qubit in range(n_qubits):
        circuit.save_expectation_value(Pauli("Z"), [qubit], label=str(qubit), pershot=True)
    bound = [
        circuit.assign_parameters(dict(zip(placement.parameters, row, strict=True)))
        for row in angles
    ]
    simulator = AerSimulator(method="matrix_product_state", noise_model=own, seed_simulator=0)
    seconds, result = timed(lambda: simulator.run(bound, shots=TRAJECTORIES).result(), 1e-3)
    values = np.array([[result.data(k)[str(q)] for q in range(n_qubits)] for k in range(SAMPLE)])
    variance = values.var(axis=2, ddof=1).mean()
    misses = np.sqrt(np.mean((values.mean(axis=2) - exact) ** 2) * TRAJECTORIES / variance)
    return seconds / SAMPLE / TRAJECTORIES, variance / np.mean(1 - exact**2), misses


def rows():
    for n_qubits in (15, 30, 60, 90):
        first, later = apart(ours, n_qubits)
        yield {
            "Qubits x 250 rows": n_qubits,
            "First call": format_seconds(first),
            "Later calls": format_seconds(later),
        }
        if n_qubits == 60:
            times = first, later
    each, share, misses = aer(60)
    theirs = 3 * N_ROWS * each * share * SHOTS
    yield {
        f"Aer at 60 qubits, from {SAMPLE} circuits x {TRAJECTORIES} trajectories": format_seconds(
            theirs
        ),
        "Trajectories a circuit": f"{share * SHOTS:.0f}",
        "Against our first call": ratio(theirs, times[0]),
        "Against a later one": ratio(theirs, times[1]),
        "Differences, in standard errors": f"{misses:.2f}",
    }
