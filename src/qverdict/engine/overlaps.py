"""Fidelities of small states, in one pass. BLAS would write complex overlaps, to be read again."""

import numpy as np

from qverdict.engine import lanes
from qverdict.engine.lanes import load, store
from qverdict.engine.parallel import compiled, in_threads, thread_count


def small_fidelities(left: np.ndarray, right: np.ndarray, single: bool) -> np.ndarray:
    """Return the matrix |<left_i|right_j>|². If `right is left`, only half is computed."""
    size, width, same = left.shape[1], lanes.width_for(single), right is left
    kind = np.complex64 if single else np.complex128
    bras, kets = (
        np.concatenate([rows, np.zeros((-len(rows) % width, size), kind)], dtype=kind)
        for rows in (left, right)
    )
    kets = kets.reshape(-1, width, size).swapaxes(1, 2)
    packed = lanes.buffer(kets.size // width, width)
    packed[:, :width] = kets.real.reshape(-1, width)
    packed[:, width:] = kets.imag.reshape(-1, width)
    out = np.empty((len(left), len(right)), packed.dtype)
    threads = thread_count(out.size * size / 4)

    def multiply(thread: int) -> None:
        _fidelities(bras, packed, same, lanes.buffer(width, width), out, thread, threads)

    in_threads(multiply, threads)
    return out


@compiled
def _fidelities(
    bras: np.ndarray,
    kets: np.ndarray,
    symmetric: bool,
    tile: np.ndarray,
    out: np.ndarray,
    thread: int,
    threads: int,
) -> None:
    """Fill `out` in square tiles as wide as the lanes, four rows of a tile at a time."""
    width, size = lanes.width_of(kets), bras.shape[1]
    for top in range(thread * width, len(out), threads * width):
        for first in range(top if symmetric else 0, out.shape[1], width):
            for row in range(0, width, 4):
                store(tile, row, 0.0)
                a = b = c = d = load(tile, row)
                rows = bras[top + row : top + row + 4]
                for k in range(size):
                    ket = load(kets, first // width * size + k)
                    turned = -1j * ket
                    a = a + ket * rows[0, k].real + turned * rows[0, k].imag
                    b = b + ket * rows[1, k].real + turned * rows[1, k].imag
                    c = c + ket * rows[2, k].real + turned * rows[2, k].imag
                    d = d + ket * rows[3, k].real + turned * rows[3, k].imag
                store(tile, row, (a * a.conjugate()).real)
                store(tile, row + 1, (b * b.conjugate()).real)
                store(tile, row + 2, (c * c.conjugate()).real)
                store(tile, row + 3, (d * d.conjugate()).real)
            if top + width <= len(out) and first + width <= out.shape[1] and first != top:
                for i in range(width):  # the length is a constant, so the copies vectorise
                    for j in range(width):
                        out[np.uint64(top + i), np.uint64(first + j)] = tile[i, j]
                for j in range(width if symmetric else 0):
                    for i in range(width):
                        out[np.uint64(first + j), np.uint64(top + i)] = tile[i, j]
                continue
            for i in range(min(width, len(out) - top)):
                for j in range(min(width, out.shape[1] - first)):
                    out[top + i, first + j] = tile[i, j]
                    if symmetric:
                        out[first + j, top + i] = tile[i, j]
