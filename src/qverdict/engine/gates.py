"""The compiled sweeps that apply a schedule's phases, rotations and matrices to a tile.

`origin` is the index of the tile's first amplitude, with the bit `frame.ONE`. Where a term's z mask
has odd parity on the first amplitude of a lane, 0 and 1 trade places in that lane.
"""

from typing import Any, NamedTuple

import numpy as np

from qverdict.engine import lanes
from qverdict.engine.access import PARTS, carries, load_part, parity, store_part
from qverdict.engine.frame import Action
from qverdict.engine.lanes import load, store, tangent
from qverdict.engine.parallel import inner_in_place
from qverdict.engine.schedule import KEY_BITS, Schedule

KEY_MASK = (1 << KEY_BITS) - 1


class Workspace(NamedTuple):
    """The buffers of one thread."""

    tile: np.ndarray
    slots: np.ndarray
    scratch: np.ndarray
    """Holds the tables of phases, or the coefficients and operands of the other sweeps."""
    swaps: np.ndarray
    """For each pattern and parity: 1 in the lanes that keep 0 and 1, and i in those that swap."""
    offsets: np.ndarray
    """One index for each lane."""

    @classmethod
    def of(cls, plan: Schedule, width: int) -> "Workspace":
        n_tile, n_slots, n_scratch = plan.buffer_sizes
        whole = lanes.buffer(n_tile + n_slots + n_scratch, width)
        buffers = whole[:n_tile], whole[n_tile : n_tile + n_slots], whole[n_tile + n_slots :]
        return cls(*buffers, _SWAPS[width], np.empty(width, np.int64))


def _swaps(width: int) -> np.ndarray:
    number, swaps = np.arange(2 * width)[:, None], lanes.buffer(2 * width, width)
    odd = np.bitwise_count(number & 2 * np.arange(width) + 1) & 1
    swaps[:] = np.hstack([1 - odd, odd])
    return swaps


_SWAPS = {width: _swaps(width) for width in map(lanes.width_for, (False, True))}


@inner_in_place
def swap_of(term: Any, origin: int) -> int:
    """Return a term's position in `Workspace.swaps`, which is 0 if no lane swaps."""
    return 2 * term.pattern + parity(term.z & origin)


@inner_in_place
def sign_of(term: Any, origin: int, swaps: np.ndarray) -> complex:
    swap = load(swaps, swap_of(term, origin))
    return swap.real - swap.imag


@inner_in_place
def _swapped(first: complex, second: complex, swap: complex) -> tuple[complex, complex]:
    return first * swap.real + second * swap.imag, second * swap.real + first * swap.imag


@inner_in_place
def apply(plan: Schedule, k: int, origin: int, work: Workspace) -> None:
    """Apply op `k` to the tile."""
    action = plan.ops[k].action
    if action == Action.ROTATE.value:
        _rotate(plan, k, origin, work)
    elif action == Action.PHASE.value:
        _build_tables(plan, k, origin, work)
        _multiply_by_tables(plan, k, work)
    else:
        _multiply_by_matrix(plan, k, origin, work)


@inner_in_place
def _rotate(plan: Schedule, k: int, origin: int, work: Workspace) -> None:
    """Apply three rotations. A real rotation treats real and imaginary parts alike.

    Divided by its cosine, a rotation takes one multiply-add for each number. The last rotation
    makes up for the cosines of all three.
    """
    tile, scratch, first = work.tile, work.scratch, plan.ops[k].start
    # Each coefficient is stored as a real and as an imaginary part, and so suits every part.
    store(scratch, 3, 1.0 + 1j)
    for j in range(3):
        term = plan.terms[first + j]
        turn = tangent(load(work.slots, term.operand))
        store(scratch, j, turn.imag * sign_of(term, origin, work.swaps) * (1.0 + 1j))
        store(scratch, 3, turn.real * load(scratch, 3))
    store(scratch, 2, load(scratch, 2).real * load(scratch, 3))
    u, v, w = plan.terms[first].local, plan.terms[first + 1].local, plan.terms[first + 2].local
    i = 0
    for count in range(len(tile) >> 3):
        for part in range(PARTS):
            a, b, c, d = load_four(tile, i, u, v, part)
            e, f, g, h = load_four(tile, i ^ w, u, v, part)
            tan = load_part(scratch, 0, part)
            (a, b), (c, d) = _sheared(a, b, tan), _sheared(c, d, tan)
            (e, f), (g, h) = _sheared(e, f, tan), _sheared(g, h, tan)
            tan = load_part(scratch, 1, part)
            (a, c), (b, d) = _sheared(a, c, tan), _sheared(b, d, tan)
            (e, g), (f, h) = _sheared(e, g, tan), _sheared(f, h, tan)
            sin, cos = load_part(scratch, 2, part), load_part(scratch, 3, part)
            for at, low, high in ((i, a, e), (i ^ u, b, f), (i ^ v, c, g), (i ^ u ^ v, d, h)):
                store_part(tile, at, part, cos * low - sin * high)
                store_part(tile, at ^ w, part, cos * high + sin * low)
        i ^= plan.strides[k, carries(count)]


@inner_in_place
def load_four(tile: np.ndarray, i: int, u: int, v: int, part: int) -> tuple:
    return (
        load_part(tile, i, part),
        load_part(tile, i ^ u, part),
        load_part(tile, i ^ v, part),
        load_part(tile, i ^ u ^ v, part),
    )


@inner_in_place
def _sheared(low: complex, high: complex, tan: complex) -> tuple[complex, complex]:
    return low - tan * high, high + tan * low


@inner_in_place
def _build_tables(plan: Schedule, k: int, origin: int, work: Workspace) -> None:
    """Multiply out the terms of each table. A table doubles whenever a term needs another bit."""
    op, scratch, j = plan.ops[k], work.scratch, plan.ops[k].start
    pair = len(scratch) - 2
    for table in range(op.n_tables):
        first, size = table << op.table_bits, 1
        store(scratch, first, 1.0)
        while j < op.stop and plan.terms[j].table == table:
            place = plan.terms[j].local
            even, odd = _factors(plan.terms[j], origin, work)
            j += 1
            while j < op.stop and plan.terms[j].table == table and plan.terms[j].local == place:
                more = _factors(plan.terms[j], origin, work)
                even, odd, j = even * more[0], odd * more[1], j + 1
            store(scratch, pair, even)
            store(scratch, pair + 1, odd)
            known, size = size - 1, 2 * size if place >= size else size
            for i in range(size - 1, -1, -1):
                factor = load(scratch, pair + parity(i & place))
                store(scratch, first + i, load(scratch, first + (i & known)) * factor)


@inner_in_place
def _factors(term: Any, origin: int, work: Workspace) -> tuple[complex, complex]:
    """Return what a term multiplies by, where its parity within the tile is even and odd."""
    odd = load(work.slots, term.operand)
    even = odd * 0.0 + 1.0
    if term.action == Action.OPEN.value:
        even, odd = odd.real, odd.imag
    swap = swap_of(term, origin)
    return _swapped(even, odd, load(work.swaps, swap)) if swap else (even, odd)


@inner_in_place
def _multiply_by_tables(plan: Schedule, k: int, work: Workspace) -> None:
    tile, scratch, n_tables, key = work.tile, work.scratch, plan.ops[k].n_tables, 0
    for table in range(n_tables):
        key |= table << plan.ops[k].table_bits + KEY_BITS * table
    for i in range(len(tile)):
        value, rest = load(tile, i), key
        for _ in range(n_tables):
            value *= load(scratch, rest & KEY_MASK)
            rest >>= KEY_BITS
        store(tile, i, value)
        key ^= plan.strides[k, carries(i)]


@inner_in_place
def _multiply_by_matrix(plan: Schedule, k: int, origin: int, work: Workspace) -> None:
    tile, scratch, op = work.tile, work.scratch, plan.ops[k]
    size, first = 1 << op.stop - op.start, plan.terms[op.start].operand
    _swap_lanes(plan, k, origin, work)
    base = 0
    for count in range(len(tile) // size):
        for column in range(size):
            store(scratch, column, load(tile, base ^ _offset(plan, k, column)))
        for row in range(size):
            total = load(scratch, 0) * 0.0
            for column in range(size):
                entry = plan.entries[first + row * size + column]
                if entry != 0:
                    total += load(scratch, column) * entry
            store(tile, base ^ _offset(plan, k, row), total)
        base ^= plan.strides[k, carries(count)]
    _swap_lanes(plan, k, origin, work)


@inner_in_place
def _offset(plan: Schedule, k: int, index: int) -> int:
    """Return the position in the tile that a matrix's row or column `index` adds."""
    offset, start = 0, plan.ops[k].start
    for qubit in range(plan.ops[k].stop - start):
        offset ^= plan.terms[start + qubit].local * (index >> qubit & 1)
    return offset


@inner_in_place
def _swap_lanes(plan: Schedule, k: int, origin: int, work: Workspace) -> None:
    """Flip each of a matrix's qubits in the lanes in which its 0 and 1 have traded places."""
    for j in range(plan.ops[k].start, plan.ops[k].stop):
        mask, swap = plan.terms[j].local, swap_of(plan.terms[j], origin)
        for i in range(len(work.tile) if swap else 0):
            if i < i ^ mask:
                low, high = load(work.tile, i), load(work.tile, i ^ mask)
                low, high = _swapped(low, high, load(work.swaps, swap))
                store(work.tile, i, low)
                store(work.tile, i ^ mask, high)
