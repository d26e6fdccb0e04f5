"""The ZZ map in PennyLane, with JAX in double precision."""

import jax
import numpy as np
import pennylane as qml

jax.config.update("jax_enable_x64", True)


def zz_map(x, n):
    """With IsingZZ, which is quicker than two CNOTs and a phase. `x` may be a batch of columns."""
    for _ in range(2):
        for q in range(n):
            qml.Hadamard(q)
            qml.RZ(2 * x[q], q)
        for q in range(n - 1):
            qml.IsingZZ(2 * (np.pi - x[q]) * (np.pi - x[q + 1]), [q, q + 1])


def node(circuit, n):
    return qml.QNode(circuit, qml.device("default.qubit", wires=n), interface="jax")
