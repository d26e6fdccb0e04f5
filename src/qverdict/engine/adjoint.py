"""The compiled backward pass of the adjoint method.

For a loss with dL = 2 Re <λ|dψ>, walk the gates in reverse, undoing each on both ψ and λ. A gate
exp(-iθG) contributes 2 Im <λ|G|ψ>. All derivatives together cost about two forward passes.
"""

import numpy as np

from qverdict.engine import gates
from qverdict.engine import schedule as op
from qverdict.engine.lanes import load, store
from qverdict.engine.parallel import inner


@inner
def _undo_rotate_y(state: np.ndarray, costate: np.ndarray, qubit: int, phasor: complex) -> complex:
    cos, sin, total = phasor.real, phasor.imag, 0j
    for rest in range(len(state) >> 1):
        i = gates.with_zero_bit(rest, qubit)
        j = i + (1 << qubit)
        a, b, c, d = load(state, i), load(state, j), load(costate, i), load(costate, j)
        total += (d.conjugate() * a - c.conjugate() * b).real
        store(state, i, cos * a + sin * b)
        store(state, j, cos * b - sin * a)
        store(costate, i, cos * c + sin * d)
        store(costate, j, cos * d - sin * c)
    return 2 * total


@inner
def _undo_rotate_x(state: np.ndarray, costate: np.ndarray, qubit: int, phasor: complex) -> complex:
    total = 0j
    for i in range(len(state)):
        total += (load(costate, i).conjugate() * load(state, i ^ 1 << qubit)).imag
    gates.rotate_x(state, qubit, phasor.conjugate())
    gates.rotate_x(costate, qubit, phasor.conjugate())
    return 2 * total


@inner
def _undo_phase(state: np.ndarray, costate: np.ndarray, mask: int, phasor: complex) -> complex:
    total = 0j
    for i in range(len(state)):
        if gates.parity(i & mask):
            a, c = load(state, i), load(costate, i)
            total += (c.conjugate() * a).imag
            store(state, i, a * phasor.conjugate())
            store(costate, i, c * phasor.conjugate())
    return -2 * total


@inner
def _undo_diagonal(state: np.ndarray, costate: np.ndarray, table: np.ndarray) -> None:
    """Undo the diagonal in `table`, and overwrite it with the Walsh transform of Im(conj(λ) ψ).

    The derivative by every phase in the diagonal can be read from that one transform.
    """
    for i in range(len(state)):
        a, c, inverse = load(state, i), load(costate, i), load(table, i).conjugate()
        store(table, i, (c.conjugate() * a).imag)
        store(state, i, a * inverse)
        store(costate, i, c * inverse)
    qubit = 0
    while 1 << qubit < len(table):
        for rest in range(len(table) >> 1):
            i = gates.with_zero_bit(rest, qubit)
            a, b = load(table, i).real, load(table, i + (1 << qubit)).real
            store(table, i, a + b)
            store(table, i + (1 << qubit), a - b)
        qubit += 1


@inner
def _unpermute(source: np.ndarray, target: np.ndarray, words: np.ndarray, start: int) -> None:
    image = words[start]
    store(target, 0, load(source, image))
    for i in range(1, len(source)):
        image = gates.next_image(image, i, words, start)
        store(target, i, load(source, image))


@inner
def run_backwards(
    plan: op.Schedule,
    inverses: np.ndarray,
    phasors: np.ndarray,
    state: np.ndarray,
    costate: np.ndarray,
    spare: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Add each angle's dL/dθ to `slopes`. `inverses` holds the inverses of `plan.entries`."""
    ops, words, _ = plan
    for k in range(len(ops) - 1, -1, -1):
        code, start, stop = ops[k, 0], ops[k, 1], ops[k, 2]
        if code == op.HADAMARD:
            gates.hadamards(state, words, start, stop)
            gates.hadamards(costate, words, start, stop)
        elif code == op.DIAGONAL:
            gates.build_diagonal(spare, phasors, words, start, stop)
            _undo_diagonal(state, costate, spare)
            for term in range(start, stop, 2):
                mask, angle = words[term], words[term + 1]
                store(slopes, angle, load(slopes, angle) + load(spare, mask) - load(spare, 0))
        elif code == op.PERMUTE:
            _unpermute(state, spare, words, start)
            _unpermute(costate, state, words, start)
            state, costate, spare = spare, state, costate
        elif code == op.MATRIX:
            gates.multiply(state, spare, inverses, words, start, stop)
            gates.multiply(costate, state, inverses, words, start, stop)
            state, costate, spare = spare, state, costate
        else:
            where, angle = words[start], words[start + 1]
            if code == op.ROTATE_Y:
                slope = _undo_rotate_y(state, costate, where, load(phasors, angle))
            elif code == op.ROTATE_X:
                slope = _undo_rotate_x(state, costate, where, load(phasors, angle))
            else:
                slope = _undo_phase(state, costate, where, load(phasors, angle))
            store(slopes, angle, load(slopes, angle) + slope)
