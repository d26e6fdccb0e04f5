"""States, kernel matrices and gradients of circuits with no special form, against other simulators.

Every contender has one thread. A batch has 2^19 amplitudes, within 1 to 1,024 rows. Most peers
take rows one at a time, and so get at most 32 of them. Times are for one row. The gradient
is that of the sum of every <Z>.
"""

import numpy as np
from scipy.linalg.blas import zherk

from benchmarks.measure import (
    ONE_THREAD,
    agreement,
    apart,
    format_seconds,
    peer,
    ratio,
    timed,
    warm,
)
from benchmarks.random_circuits import SHAPES, gates, operations, programs, values
from qverdict.engine.observables import Observables
from qverdict.engine.simulator import Simulator
from qverdict.engine.statevector import Statevectors

WIDTHS = range(4, 25, 2)
SECONDS = 0.2
MEMORY = 2**33
JAX_QUBITS = 10
"""PennyLane on JAX takes a whole batch at once, and is the quickest peer on the fewest qubits."""


def n_rows(n):
    return min(1024, max(1, 2**19 >> n))


def peer_values(n):
    return values(n, min(32, n_rows(n)))


def stride(n):
    return 1 + (2**n >> 8)


def sample(states):
    return np.array([state[:: stride(len(state).bit_length() - 1)] for state in states], complex)


def our_states(n, shape, single=False):
    route, X = Statevectors(programs(n, shape)[0], MEMORY, single), values(n, n_rows(n))[0]
    route.embed(X[:1])
    seconds, states = timed(lambda: route.embed(X), SECONDS)
    return seconds / len(X), sample(states[:32]).view(float)


def our_gradient(n, shape):
    def gradient(X, weights):
        linearise = engine.expectations(X, Observables.each("Z", range(n)))
        return lambda: linearise(weights)[1](np.ones((len(X), n)))

    engine = Simulator(programs(n, shape)[1], MEMORY)
    found = gradient(*peer_values(n))()
    return timed(gradient(*values(n, n_rows(n))), SECONDS)[0] / n_rows(n), found


def qulacs(n, shape):
    """The quicker of one parametric circuit, and of a circuit that Qulacs fuses for each row."""
    from qulacs import ParametricQuantumCircuit, QuantumCircuit, QuantumState
    from qulacs.circuit import QuantumCircuitOptimizer

    (X, weights), state = peer_values(n), QuantumState(n)

    def build(circuit, x=None):
        for name, qubits, k in gates(n, shape):
            if k is None:
                getattr(circuit, f"add_{name.replace('CX', 'CNOT')}_gate")(*qubits)
            elif k < n and x is None:
                getattr(circuit, f"add_parametric_{name}_gate")(*qubits, 0)
            else:
                getattr(circuit, f"add_{name}_gate")(*qubits, -x[k] if k < n else -weights[k - n])
        return circuit

    def run(circuit):
        state.set_zero_state()
        circuit.update_quantum_state(state)
        return state.get_vector()

    def parametric(x):
        for k, angle in enumerate(np.tile(-x, shared.get_parameter_count() // n).tolist()):
            shared.set_parameter(k, angle)
        return run(shared)

    def fused(x):
        QuantumCircuitOptimizer().optimize_light(circuit := build(QuantumCircuit(n), x))
        return run(circuit)

    shared = build(ParametricQuantumCircuit(n))
    found = [timed(lambda f=f: [*map(f, X)], SECONDS) for f in (parametric, fused)]
    seconds, states = min(found, key=lambda each: each[0])
    return seconds / len(X), sample(states).view(float)


def lightning(n, shape, gradient=False):
    """lightning.qubit, with tapes that are built beforehand."""
    import pennylane as qml

    (X, weights), device = peer_values(n), qml.device("lightning.qubit", wires=n)
    places = [angle for _, _, angle in gates(n, shape) if angle is not None]
    trainable = [k for k, angle in enumerate(places) if angle >= n]
    measured = [qml.expval(qml.sum(*map(qml.Z, range(n)))) if gradient else qml.state()]
    every = (list(operations(n, [*x, *weights], shape)) for x in X)
    tapes = [qml.tape.QuantumScript(each, measured, None, trainable) for each in every]
    run = device.compute_derivatives if gradient else device.execute
    seconds, found = timed(lambda: run(tapes), SECONDS)
    return seconds / len(X), np.sum(found, axis=0) if gradient else sample(found).view(float)


def pennylane_jax(n, shape):
    from benchmarks.pennylane_circuits import jax, node, qml

    X, weights = values(n, n_rows(n))

    def state(x):
        list(operations(n, [*x, *weights], shape))
        return qml.state()

    batch = jax.jit(jax.vmap(node(state, n)))
    seconds, states = warm(lambda: batch(X).block_until_ready(), SECONDS)
    return seconds / len(X), sample(np.array(states[:32])).view(float)


def elsewhere(name, n, shape):
    X, weights = peer_values(n)
    question = {"peer": name, "n": n, "gates": list(gates(n, shape)), "stride": stride(n)}
    question |= {"X": X.tolist(), "weights": weights.tolist(), "seconds": SECONDS}
    answer = peer("simulators.py", "QVERDICT_SIMULATORS_PYTHON", question)
    return answer and (answer[0] / len(X), np.array(answer[1]))


def against(ours, peers, tolerance):
    """Return our time for a row, the ratio to each peer, and the largest difference."""
    (seconds, found), peers = ours, {name: each for name, each in peers.items() if each}
    differences = [
        float(agreement(found[: len(theirs)], theirs, tolerance)) for _, theirs in peers.values()
    ]
    ratios = {name: ratio(theirs, seconds) for name, (theirs, _) in peers.items()}
    return {
        "qverdict": f"{1e3 * seconds:.3g} ms",
        **ratios,
        "Largest difference": f"{max(differences, default=np.nan):.0e}",
    }


def states(n, shape):
    peers = {
        "Qulacs": qulacs(n, shape),
        "lightning.qubit": lightning(n, shape),
        "MindQuantum": elsewhere("mindquantum", n, shape),
        "PennyLane on JAX": n <= JAX_QUBITS and pennylane_jax(n, shape),
    }
    return against(our_states(n, shape), peers, 1e-10)


def single_precision(n, shape):
    return against(our_states(n, shape, True), {"qsim": elsewhere("qsim", n, shape)}, 1e-5)


def gradients(n, shape):
    peers = {
        "lightning.qubit": lightning(n, shape, gradient=True),
        "MindQuantum": elsewhere("mindquantum_gradient", n, shape),
    }
    return against(our_gradient(n, shape), peers, 1e-10)


def kernel(n, shape):
    engine, X = Simulator(programs(n, shape)[0], MEMORY), values(n, min(2000, 2**24 >> n))[0]
    embedding, found = warm(lambda: engine.statevectors.embed(X), SECONDS)
    product = timed(lambda: zherk(1.0, found.T, trans=2), SECONDS)[0]
    seconds = warm(lambda: engine.gram(X), SECONDS)[0]
    return {
        "Rows": len(X),
        "qverdict": format_seconds(seconds),
        "Over its states and one zherk": ratio(seconds, embedding + product),
    }


def one_state(n, shape):
    route, X = Statevectors(programs(n, shape)[0], MEMORY), values(n, 1)[0]
    return warm(lambda: route.embed(X), 1.0)[0]


def measure(name, widths):
    return [
        {"Work": name, "Qubits": n, "Circuit": shape, **globals()[name](n, shape)}
        for n in widths
        for shape in SHAPES
    ]


def rows():
    work = {
        "states": WIDTHS,
        "single_precision": range(16, 25, 2),
        "gradients": range(8, 23, 2),
        "kernel": range(4, 21, 4),
    }
    for name, widths in work.items():
        yield from apart(measure, name, list(widths), **ONE_THREAD)
    for n in (20, 24):
        alone, together = (apart(one_state, n, SHAPES[0], **each) for each in (ONE_THREAD, {}))
        yield {"Qubits": n, "Gain from all cores on one state": ratio(alone, together)}
