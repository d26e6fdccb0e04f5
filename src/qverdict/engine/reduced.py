"""Each qubit's reduced state, as a Bloch vector (<X>, <Y>, <Z>)."""

import numpy as np

from qverdict.engine.parallel import compiled


@compiled
def bloch_of_states(states: np.ndarray, n_qubits: int) -> np.ndarray:
    """Return Bloch vectors (n_rows, n_qubits, 3) for statevectors (n_rows, 2^n_qubits)."""
    out = np.empty((len(states), n_qubits, 3))
    for row in range(len(states)):
        for qubit in range(n_qubits):
            coherence, excited = 0j, 0.0
            for rest in range(states.shape[1] >> 1):
                i = rest + (rest >> qubit << qubit)
                a, b = states[row, i], states[row, i + (1 << qubit)]
                coherence += a.conjugate() * b
                excited += b.real**2 + b.imag**2
            out[row, qubit, 0] = 2 * coherence.real
            out[row, qubit, 1] = 2 * coherence.imag
            out[row, qubit, 2] = 1 - 2 * excited
    return out


def bloch_of_mps(sites: list[np.ndarray], n_rows: int) -> np.ndarray:
    """Return Bloch vectors (n_rows, n_qubits, 3) for site tensors, by a sweep from each end."""
    tensors = [np.ascontiguousarray(site.transpose(3, 1, 0, 2)) for site in sites]
    adjoints = [tensor.conj().swapaxes(2, 3) for tensor in tensors]
    to_the_right = [np.ones((1, 1, 1, 1))]
    for tensor, adjoint in zip(tensors[:0:-1], adjoints[:0:-1], strict=True):
        to_the_right.append((tensor @ to_the_right[-1] @ adjoint).sum(axis=1, keepdims=True))
    out = np.empty((n_rows, len(sites), 3))
    left = np.ones((1, 1, 1, 1))
    for qubit, (tensor, adjoint) in enumerate(zip(tensors, adjoints, strict=True)):
        ket = left @ tensor
        density = np.einsum("ntrl,nslr->nts", adjoint, ket @ to_the_right.pop())
        coherence, excited = density[:, 0, 1], density[:, 1, 1].real
        out[:, qubit] = np.column_stack([2 * coherence.real, 2 * coherence.imag, 1 - 2 * excited])
        left = (adjoint @ ket).sum(axis=1, keepdims=True)
    return out
