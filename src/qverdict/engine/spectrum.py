"""A circuit's output is a Fourier series in the angles of the gates that depend on features."""

import numpy as np

from qverdict.engine.angles import NO_WEIGHTS
from qverdict.engine.program import Kind, Program


def gate_angles(program: Program, X: np.ndarray, weights: np.ndarray = NO_WEIGHTS) -> np.ndarray:
    """Return the encoding gates' angles (n_rows, n_gates), each with frequencies -1, 0 and 1."""
    found = program.angles.evaluate(X, weights)
    place = {angle: k for k, angle in enumerate(found.varying)}
    gates = [gate for gate in program.gates if gate.has_angle and gate.operand in place]
    multiples = [1 if gate.kind is Kind.PHASE else 2 for gate in gates]
    return found.per_row[[place[gate.operand] for gate in gates]].T * multiples
