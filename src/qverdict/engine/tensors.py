"""A circuit's state as an exact matrix product: one small tensor per qubit.

Nothing is decomposed or cut off. A gate on several qubits passes a message along the line, such
as the value of its control, and each bond that the message crosses grows by the number of values
that it can take. The sizes therefore follow from the circuit alone.

A site tensor has shape (left bond, 2, right bond, rows), and a gate's operator on one site
(left message, output bit, input bit, right message, rows). Rows is 1 where all rows agree.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from qverdict.engine.program import Gate, Kind, Program

_I = np.eye(2)
_X = _I[::-1]
_Y = np.array([[0, -1j], [1j, 0]])
_H = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
_PROJECTORS = np.array([np.diag([1.0, 0.0]), np.diag([0.0, 1.0])])
# This operator passes on the parity of the message and the qubit.
_ADD_BIT = np.einsum("bst,blr->lstr", _PROJECTORS, np.array([_I, _X]))

AngleOf = Callable[[int], np.ndarray]


def bond_dimensions(program: Program) -> list[int]:
    """Return the size of the bond between each qubit and the next."""
    bonds = [1] * (program.n_qubits - 1)
    for gate in program.gates:
        if len(gate.qubits) > 1:
            factors = _factors(program, gate, _generic_angle)
            spans = pairwise(sorted(gate.qubits))
            for (first, following), factor in zip(spans, factors, strict=False):
                bonds[first:following] = [bond * factor.shape[3] for bond in bonds[first:following]]
    return bonds


def site_tensors(program: Program, angle_of: AngleOf) -> list[np.ndarray]:
    """Return the state, without its global phase. `angle_of(k)` gives angle k for every row."""
    return _contract(program, lambda gate: _operators(program, gate, angle_of))


def site_patterns(program: Program) -> list[np.ndarray]:
    """Return a mask for each site tensor, of the entries that some angles make non-zero."""

    def patterns(gate: Gate) -> dict[int, np.ndarray]:
        operators = _operators(program, gate, _generic_angle)
        return {site: operator != 0 for site, operator in operators.items()}

    return [pattern[..., 0] for pattern in _contract(program, patterns)]


def pair_matrices(program: Program, gate: Gate, angles: np.ndarray) -> np.ndarray:
    """Return the matrix of a gate within qubits 0 and 1, of shape (len(angles), 4, 4)."""
    operators = _operators(program, gate, lambda _: angles)
    low, high = (operators.get(site, _I.reshape(1, 2, 2, 1, 1)) for site in (0, 1))
    matrices = np.einsum("abm...,mcd...->...cadb", low[0], high[:, :, :, 0])
    return np.broadcast_to(matrices.reshape(-1, 4, 4), (len(angles), 4, 4))


def _generic_angle(angle: int) -> np.ndarray:
    """Return an angle at which no entry of a gate vanishes by coincidence."""
    return np.ones(1)


def _contract(
    program: Program, operators_of: Callable[[Gate], dict[int, np.ndarray]]
) -> list[np.ndarray]:
    # The start is Boolean so that masks stay Boolean: their product is "and", their sum "or".
    sites = [np.array([True, False]).reshape(1, 2, 1, 1)] * program.n_qubits
    for gate in program.gates:
        for site, operator in operators_of(gate).items():
            old = sites[site][:, None, None, :, :, None]
            new = (
                operator[:, :, 0, None] * old[:, :, :, 0]
                + operator[:, :, 1, None] * old[:, :, :, 1]
            )
            sites[site] = new.reshape(new.shape[0] * new.shape[1], 2, -1, new.shape[-1])
    return sites


def _operators(program: Program, gate: Gate, angle_of: AngleOf) -> dict[int, np.ndarray]:
    """Return a gate's operator on every site from its first qubit to its last."""
    touched = dict(zip(sorted(gate.qubits), _factors(program, gate, angle_of), strict=True))
    operators: dict[int, np.ndarray] = {}
    for site in range(min(touched), max(touched) + 1):
        if site in touched:
            operators[site] = touched[site]
        else:
            message = np.eye(operators[site - 1].shape[3])
            operators[site] = np.einsum("lr,st->lstr", message, _I)[..., None]
    return operators


def _factors(program: Program, gate: Gate, angle_of: AngleOf) -> list[np.ndarray]:
    """Return a gate's operator on each of its qubits, in ascending order."""
    kind, qubits, operand = gate
    if kind is Kind.PHASE:
        phasor = np.exp(1j * angle_of(operand))
        last = _ADD_BIT[..., :1, None] + _ADD_BIT[..., 1:, None] * phasor
        factors = [_ADD_BIT[..., None]] * (len(qubits) - 1) + [last]
        return [factors[0][:1], *factors[1:]]
    if kind in (Kind.RX, Kind.RY):
        theta, pauli = angle_of(operand), _X if kind is Kind.RX else _Y
        matrix = _I[..., None] * np.cos(theta) - 1j * pauli[..., None] * np.sin(theta)
        return [matrix[None, :, :, None]]
    if kind is Kind.MATRIX:
        return _split_matrix(program.matrices[operand], qubits)
    if len(qubits) == 1:
        return [(_H if kind is Kind.H else _X).reshape(1, 2, 2, 1, 1)]
    control, target = _PROJECTORS, np.array([_I, _X])
    first, second = (control, target) if qubits[0] < qubits[1] else (target, control)
    return [first.transpose(1, 2, 0)[None, ..., None], second[..., None, None]]


def _split_matrix(matrix: np.ndarray, qubits: tuple[int, ...]) -> list[np.ndarray]:
    """Factor a fixed gate qubit by qubit, keeping its full numerical rank."""
    n = len(qubits)
    axes = [axis for k in np.argsort(qubits) for axis in (n - 1 - k, 2 * n - 1 - k)]
    rest = matrix.reshape((2,) * 2 * n).transpose(axes).reshape(1, -1)
    factors = []
    for _ in range(n - 1):
        unfolded = rest.reshape(4 * len(rest), -1)
        basis = np.linalg.svd(unfolded, full_matrices=False).U[:, : np.linalg.matrix_rank(unfolded)]
        factors.append(basis.reshape(len(rest), 2, 2, -1, 1))
        rest = basis.conj().T @ unfolded
    return [*factors, rest.reshape(-1, 2, 2, 1, 1)]
