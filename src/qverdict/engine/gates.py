"""The compiled gate loops. States and phasors are buffers as described in `lanes`.

The phasor of an angle θ is exp(iθ), so a gate costs no trigonometry per amplitude.
"""

import numpy as np

from qverdict.engine import schedule as op
from qverdict.engine.angles import AngleValues
from qverdict.engine.lanes import load, set_lane, store, width_of
from qverdict.engine.parallel import inner


@inner
def with_zero_bit(index: int, qubit: int) -> int:
    """Return `index` with a 0 inserted at bit `qubit`."""
    return index + (index >> qubit << qubit)


@inner
def parity(bits: int) -> int:
    for shift in (32, 16, 8, 4, 2, 1):
        bits ^= bits >> shift
    return bits & 1


@inner
def set_shared_phasors(phasors: np.ndarray, angles: AngleValues) -> None:
    for k in range(len(angles.shared)):
        store(phasors, k, complex(np.cos(angles.shared[k]), np.sin(angles.shared[k])))


@inner
def set_row_phasors(phasors: np.ndarray, angles: AngleValues, first_row: int) -> None:
    """Give each lane one row's phasors. Spare lanes repeat the last row, to stay finite."""
    last_row = angles.per_row.shape[1] - 1
    for k in range(len(angles.varying)):
        for lane in range(width_of(phasors)):
            theta = angles.per_row[k, min(first_row + lane, last_row)]
            set_lane(phasors, angles.varying[k], lane, complex(np.cos(theta), np.sin(theta)))


@inner
def hadamards(state: np.ndarray, words: np.ndarray, start: int, stop: int) -> None:
    """Apply Hadamards to the qubits in `words[start:stop]`, two qubits in each pass."""
    for k in range(start, stop - 1, 2):
        low, high = min(words[k], words[k + 1]), max(words[k], words[k + 1])
        u, v = 1 << low, 1 << high
        for rest in range(len(state) >> 2):
            i = with_zero_bit(with_zero_bit(rest, low), high)
            a, b = load(state, i), load(state, i + u)
            c, d = load(state, i + v), load(state, i + u + v)
            a, b, c, d = a + b, a - b, c + d, c - d
            store(state, i, (a + c) * 0.5)
            store(state, i + u, (b + d) * 0.5)
            store(state, i + v, (a - c) * 0.5)
            store(state, i + u + v, (b - d) * 0.5)
    if (stop - start) & 1:
        qubit = words[stop - 1]
        for rest in range(len(state) >> 1):
            i = with_zero_bit(rest, qubit)
            a, b = load(state, i), load(state, i + (1 << qubit))
            store(state, i, (a + b) * 0.5**0.5)
            store(state, i + (1 << qubit), (a - b) * 0.5**0.5)


@inner
def build_diagonal(
    table: np.ndarray, phasors: np.ndarray, words: np.ndarray, start: int, stop: int
) -> None:
    """Fill `table` with the diagonal of a run of one- and two-qubit phases, by doubling.

    Setting the top bit of an index multiplies its entry by a ratio: the phasor of every term on
    that bit, inverted where the term's other bit is 1. The ratio is itself built by doubling, so
    an entry costs two products in all.
    """
    store(table, 0, 1.0)
    half = 1
    while half < len(table):
        ratio = 1.0 + 0j
        for k in range(start, stop, 2):
            if words[k] & half:
                ratio *= load(phasors, words[k + 1])
        store(table, half, ratio)
        bit = 1
        while bit < half:
            flip = 1.0 + 0j
            for k in range(start, stop, 2):
                if words[k] == half + bit:
                    flip *= load(phasors, words[k + 1]).conjugate()
            flip *= flip
            for i in range(half, half + bit):
                store(table, i + bit, load(table, i) * flip)
            bit <<= 1
        for i in range(half):
            store(table, half + i, load(table, half + i) * load(table, i))
        half <<= 1


@inner
def phase(state: np.ndarray, mask: int, phasor: complex) -> None:
    for i in range(len(state)):
        if parity(i & mask):
            store(state, i, load(state, i) * phasor)


@inner
def rotate_x(state: np.ndarray, qubit: int, phasor: complex) -> None:
    cos, i_sin = phasor.real, 1j * phasor.imag
    for rest in range(len(state) >> 1):
        i = with_zero_bit(rest, qubit)
        a, b = load(state, i), load(state, i + (1 << qubit))
        store(state, i, cos * a - i_sin * b)
        store(state, i + (1 << qubit), cos * b - i_sin * a)


@inner
def rotate_y(state: np.ndarray, qubit: int, phasor: complex) -> None:
    cos, sin = phasor.real, phasor.imag
    for rest in range(len(state) >> 1):
        i = with_zero_bit(rest, qubit)
        a, b = load(state, i), load(state, i + (1 << qubit))
        store(state, i, cos * a - sin * b)
        store(state, i + (1 << qubit), cos * b + sin * a)


@inner
def next_image(image: int, index: int, words: np.ndarray, start: int) -> int:
    """Return where a permutation sends `index`, given the `image` of `index - 1`."""
    carries = 0
    while not index >> carries & 1:
        carries += 1
    return image ^ words[start + 1 + carries]


@inner
def permute(source: np.ndarray, target: np.ndarray, words: np.ndarray, start: int) -> None:
    image = words[start]
    store(target, image, load(source, 0))
    for i in range(1, len(source)):
        image = next_image(image, i, words, start)
        store(target, image, load(source, i))


@inner
def multiply(
    source: np.ndarray,
    target: np.ndarray,
    entries: np.ndarray,
    words: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Apply a fixed matrix."""
    first, mask, offsets = words[start], words[start + 1], start + 2
    size = stop - offsets
    for base in range(len(source)):
        if base & mask:
            continue
        for row in range(size):
            total = 0j
            for column in range(size):
                amplitude = load(source, base + words[offsets + column])
                total += entries[first + row * size + column] * amplitude
            store(target, base + words[offsets + row], total)


@inner
def run(
    plan: op.Schedule, first_op: int, phasors: np.ndarray, state: np.ndarray, spare: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Apply the operations from `first_op` on. Return the two buffers, the state first."""
    ops, words, entries = plan
    for k in range(first_op, len(ops)):
        code, start, stop = ops[k, 0], ops[k, 1], ops[k, 2]
        if code == op.ROTATE_Y:
            rotate_y(state, words[start], load(phasors, words[start + 1]))
        elif code == op.ROTATE_X:
            rotate_x(state, words[start], load(phasors, words[start + 1]))
        elif code == op.PHASE:
            phase(state, words[start], load(phasors, words[start + 1]))
        elif code == op.HADAMARD:
            hadamards(state, words, start, stop)
        elif code == op.DIAGONAL:
            build_diagonal(spare, phasors, words, start, stop)
            for i in range(len(state)):
                store(state, i, load(state, i) * load(spare, i))
        elif code == op.PERMUTE:
            permute(state, spare, words, start)
            state, spare = spare, state
        else:
            multiply(state, spare, entries, words, start, stop)
            state, spare = spare, state
    return state, spare


@inner
def run_from_zero(
    plan: op.Schedule, phasors: np.ndarray, state: np.ndarray, spare: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Prepare the all-zeros state and apply every operation; opening Hadamards are just a fill."""
    spread, amplitude, first_op = 0, 1.0, 0
    if len(plan.ops) and plan.ops[0, 0] == op.HADAMARD:
        first_op = 1
        for k in range(plan.ops[0, 1], plan.ops[0, 2]):
            spread |= 1 << plan.words[k]
        amplitude = 0.5 ** ((plan.ops[0, 2] - plan.ops[0, 1]) / 2)
    for i in range(len(state)):
        store(state, i, 0.0 if i & ~spread else amplitude)
    return run(plan, first_op, phasors, state, spare)
