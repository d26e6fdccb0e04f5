"""States, Gram matrices and gradients on a GPU, against its peers there and against the CPU.

The circuits are the long-range ones of `random_circuits`. The gradient is that of the sum of every
<Z> over all rows. States are timed until they are complete in the GPU's memory.

A contender that runs rows one by one, or cannot hold them all, is timed on the first rows, and its
time is scaled to all of them.
"""

import os
from importlib.util import find_spec

import numpy as np

from benchmarks.measure import agreement, apart, format_seconds, ratio, warm
from benchmarks.random_circuits import gates, operations, programs, values
from qverdict.engine.gpu.card import has_gpu
from qverdict.engine.observables import Observables
from qverdict.engine.simulator import Simulator

CASES = {8: 1024, 12: 1024, 16: 512, 20: 64, 24: 16, 26: 4}
SECONDS = 0.3
MEMORY = 2**35
BACKPROPAGATED_AMPLITUDES = 2**22


def ours(n, n_rows, kind):
    """Like each contender, return for each kind of work its number of rows and its function."""
    (X, weights), (bound, free) = values(n, CASES[n]), programs(n)
    X, engine = X[:n_rows], kind(bound, MEMORY)
    linearise = kind(free, MEMORY).expectations(X, Observables.each("Z", range(n)))

    def states():
        found = engine.statevectors.embed(X)
        found[0, 0].item()  # waits for the GPU
        return found

    return {
        "States": (len(X), states),
        "Gram": (len(X), lambda: engine.gram(X)),
        "Gradient": (len(X), lambda: linearise(weights)[1](np.ones((len(X), n)))),
    }


def gpu(n, n_rows=None):
    from qverdict.engine.gpu.simulator import gpu_simulator

    return ours(n, n_rows, gpu_simulator)


def cpu(n):
    """On every core. Wider circuits would take minutes."""
    work = ours(n, None, Simulator) if n <= 20 else {}
    return {name: each for name, each in work.items() if n <= 16 or name != "Gradient"}


def lightning(n):
    """lightning.gpu, on cuStateVec, with tapes that are built beforehand and adjoint gradients."""
    import cupy as cp
    import pennylane as qml

    (X, weights), device = values(n, CASES[n]), qml.device("lightning.gpu", wires=n)
    X, total = X[: 8 if n <= 20 else 2], qml.sum(*map(qml.Z, range(n)))
    places = [angle for _, _, angle in gates(n) if angle is not None]
    trainable = [k for k, angle in enumerate(places) if angle >= n]

    def tapes(measurement):
        every = (list(operations(n, [*x, *weights])) for x in X)
        return [qml.tape.QuantumScript(each, [measurement], None, trainable) for each in every]

    # Reading one <Z> completes a state without copying it to the host.
    short, whole, summed = map(tapes, (qml.expval(qml.Z(0)), qml.state(), qml.expval(total)))

    def states():
        device.execute(short)

    def gram():
        found = cp.stack([cp.asarray(state) for state in device.execute(whole)])
        return (abs(found.conj() @ found.T) ** 2).get()

    def gradient():
        return np.sum(device.compute_derivatives(summed), axis=0)

    return {"States": (len(X), states), "Gram": (len(X), gram), "Gradient": (len(X), gradient)}


def pennylane_jax(n):
    """default.qubit on JAX, with jit and vmap. Backpropagation keeps a state for every gate."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    from benchmarks.pennylane_circuits import jax, node, qml

    X, weights = map(jax.numpy.asarray, values(n, CASES[n]))
    few = X[: BACKPROPAGATED_AMPLITUDES >> n]

    def state(x, weights):
        list(operations(n, [*x, *weights]))
        return qml.state()

    def total(weights, rows):
        ones = jax.numpy.bitwise_count(jax.numpy.arange(2**n)).astype(float)
        found = batch(rows, weights)
        return ((found.real**2 + found.imag**2) @ (n - 2 * ones)).sum()

    batch = jax.vmap(node(state, n), (0, None))
    states = jax.jit(batch).lower(X, weights).compile()
    product = jax.jit(lambda found: abs(found.conj() @ found.T) ** 2)
    work = {
        "States": (len(X), lambda: states(X, weights).block_until_ready()),
        "Gram": (len(X), lambda: np.asarray(product(states(X, weights)))),
    }
    if len(few):
        gradient = jax.jit(jax.grad(total)).lower(weights, few).compile()
        work["Gradient"] = len(few), lambda: np.asarray(gradient(weights, few))
    return work


def measure(contender, n):
    """For each kind of work: the seconds for all rows, and the difference from our GPU route."""
    found = {}
    for name, (n_rows, work) in globals()[contender](n).items():
        seconds, theirs = warm(work, SECONDS)
        difference = 0.0
        if theirs is not None:
            results = theirs, gpu(n, n_rows)[name][1]()
            if name == "States":
                results = [each[:, :: 1 + (2**n >> 8)] for each in results]
            on_host = (each.get() if hasattr(each, "get") else np.array(each) for each in results)
            difference = float(agreement(*on_host, 1e-10))
        found[name] = seconds * CASES[n] / n_rows, difference
    return found


def rows():
    if not has_gpu():
        print("\nThis benchmark needs an NVIDIA GPU and the 'gpu' extra.")
        return
    others = {"Our CPU route": "cpu"}
    if find_spec("cuquantum"):
        others["lightning.gpu"] = "lightning"
    if find_spec("jax_plugins"):
        others["PennyLane on JAX"] = "pennylane_jax"
    for n, n_rows in CASES.items():
        found = {label: apart(measure, name, n) for label, name in others.items()}
        for work, (seconds, _) in apart(measure, "gpu", n).items():
            theirs = {label: each[work] for label, each in found.items() if work in each}
            yield {
                "Qubits x rows": f"{n} x {n_rows:,}",
                "Work": work,
                "qverdict": format_seconds(seconds),
                **dict.fromkeys(others, ""),
                **{label: ratio(time, seconds) for label, (time, _) in theirs.items()},
                "Largest difference": f"{max((d for _, d in theirs.values()), default=np.nan):.0e}",
            }
