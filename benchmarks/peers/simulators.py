"""States from qsim, and states and gradients from MindQuantum. Questions and answers are JSON."""

import json
import os
import sys
import time

import numpy as np

question = json.load(sys.stdin)
n, gates, seconds = question["n"], question["gates"], question["seconds"]
X, weights = np.array(question["X"]), np.array(question["weights"])
THREADS = int(os.environ["OMP_NUM_THREADS"])


def timed(work):
    best, until = np.inf, time.perf_counter() + seconds
    while time.perf_counter() < until:
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def sample(states):
    picked = np.array([state[:: question["stride"]] for state in states], complex)
    return picked.view(float).tolist()


def qsim():
    """Circuits are built beforehand, and qsim keeps their translations. The best fusion counts."""
    import cirq
    import qsimcirq

    qubits = cirq.LineQubit.range(n)[::-1]

    def build(angles):
        made = [
            getattr(cirq, name) if k is None else getattr(cirq, name.lower())(angles[k])
            for name, _, k in gates
        ]
        return cirq.Circuit(
            g.on(*(qubits[q] for q in on)) for g, (_, on, _) in zip(made, gates, strict=True)
        )

    circuits, found = [build([*x, *weights]) for x in X], []
    for fused in (2, 3, 4):
        options = qsimcirq.QSimOptions(max_fused_gate_size=fused, cpu_threads=THREADS)
        run = qsimcirq.QSimSimulator(options, circuit_memoization_size=len(X)).simulate
        if fused == 2:
            run(circuits[0])
        found.append(timed(lambda run=run: [run(each).final_state_vector for each in circuits]))
    best, states = min(found, key=lambda each: each[0])
    return best, sample(states)


def mindquantum_circuit(free):
    from mindquantum.core import gates as library
    from mindquantum.core.circuit import Circuit

    encoded = Circuit()
    for name, qubits, k in gates:
        if k is None:
            encoded += getattr(library, name[1]).on(qubits[1], qubits[0])
        elif k >= n and not free:
            encoded += getattr(library, name)(weights[k - n]).on(qubits[0])
        else:
            gate = Circuit([getattr(library, name)(f"a{k:03}").on(qubits[0])])
            encoded += gate.as_encoder().no_grad() if k < n else gate.as_ansatz()
    return encoded


def mindquantum():
    from mindquantum.simulator import Simulator

    circuit, simulator = mindquantum_circuit(free=False), Simulator("mqvector", n)

    def state(x):
        simulator.reset()
        simulator.apply_circuit(circuit, x)
        return simulator.get_qs()

    best, states = timed(lambda: [state(x) for x in X])
    return best, sample(states)


def mindquantum_gradient():
    from mindquantum.core.operators import Hamiltonian, QubitOperator
    from mindquantum.simulator import Simulator

    total = Hamiltonian(sum((QubitOperator(f"Z{q}") for q in range(1, n)), QubitOperator("Z0")))
    adjoint = Simulator("mqvector", n).get_expectation_with_grad(
        total, mindquantum_circuit(free=True), parallel_worker=THREADS
    )
    best, (_, _, by_weight) = timed(lambda: adjoint(X, weights))
    return best, by_weight.real.sum(axis=(0, 1)).tolist()


print(json.dumps(globals()[question["peer"]]()))
