"""A Melbourne kernel against running each pair in Aer. Aer's time is scaled up from a sample."""

import numpy as np
from qiskit_aer import AerSimulator

from benchmarks.gram import inputs
from benchmarks.measure import format_seconds, ratio, timed, warm
from qverdict import QuantumKernel
from qverdict.backends import Noisy
from qverdict.backends.noise import device_noise_model

N_ROWS, SAMPLE, SHOTS = 300, 1_000, 1_024


def rows():
    X, backend = inputs(2, N_ROWS), Noisy("melbourne", SHOTS)
    kernel = QuantumKernel(backend=backend, random_state=0)
    first = timed(lambda: kernel(X), 1e-3)[0]
    ours = warm(lambda: kernel(X))[0]

    # Aer gets the circuit already transpiled, and the noise of the two qubits in use alone.
    run = Noisy("melbourne").prepare(kernel.circuit(2))
    placement, angles = run.noisy.placement, run.angles(X)
    circuit, parameters = placement.pair()
    left, right = np.random.default_rng(0).integers(N_ROWS, size=(2, SAMPLE))
    values = dict(zip(parameters, np.hstack([angles[left], angles[right]]).T.tolist(), strict=True))
    aer = AerSimulator(noise_model=device_noise_model("melbourne", placement.active))
    seconds, result = timed(
        lambda: aer.run(circuit, parameter_binds=[values], shots=SHOTS).result()
    )
    theirs = seconds / SAMPLE * N_ROWS * (N_ROWS + 1) / 2
    shares = np.array([counts.get("00", 0) for counts in result.get_counts()]) / SHOTS
    exact = run.overlaps(X, X)[left, right]
    misses = (shares - exact) / np.sqrt(exact * (1 - exact) / SHOTS)
    yield {
        "2 qubits x 300 rows": f"{SHOTS:,} shots",
        "qverdict": format_seconds(ours),
        f"Aer, from {SAMPLE:,} pairs": ratio(theirs, ours),
        "Counting our first call's set-up": ratio(theirs, first),
        "Differences, in standard errors": f"{misses.std():.2f}",
    }
