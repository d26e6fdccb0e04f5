"""The GPU's kernels, which CuPy translates to CUDA. They know 4 x 4 matrices, and no gates.

Every array is flat. A *quartet* is a tuple of four complex numbers: a row of a matrix, or the
amplitudes that a two-qubit block mixes. No kernel adds atomically, so every run rounds alike.
CuPy lets a function return a tuple, but not take one.
"""

from typing import Any

import cupy as cp
from cupyx import jit

from qverdict.silence import silenced

# Each kernel keeps within the 48 KiB of shared memory that every GPU offers.
FORWARD_QUBITS = 11
BACKWARD_QUBITS = 10
THREADS = 128
_PARTIAL_SUMS = 128

Array = Any
Quartet = tuple[complex, complex, complex, complex]


def _rawkernel(function: Any, device: bool = False) -> Any:
    with silenced():  # CuPy calls its translator experimental.
        return jit.rawkernel(device=device)(function)


def _device_rawkernel(function: Any) -> Any:
    return _rawkernel(function, device=True)


@_device_rawkernel
def _quartet(array: Array, at: int) -> Quartet:
    return array[at], array[at + 1], array[at + 2], array[at + 3]


@_device_rawkernel
def _unit(k: int) -> Quartet:
    return (
        cp.complex128(k == 0),
        cp.complex128(k == 1),
        cp.complex128(k == 2),
        cp.complex128(k == 3),
    )


@_device_rawkernel
def _product(matrices: Array, at: int, a: complex, b: complex, c: complex, d: complex) -> Quartet:
    """Multiply a quartet by the matrix that starts at `at`."""
    p, q = _quartet(matrices, at), _quartet(matrices, at + 4)
    r, s = _quartet(matrices, at + 8), _quartet(matrices, at + 12)
    return (
        p[0] * a + p[1] * b + p[2] * c + p[3] * d,
        q[0] * a + q[1] * b + q[2] * c + q[3] * d,
        r[0] * a + r[1] * b + r[2] * c + r[3] * d,
        s[0] * a + s[1] * b + s[2] * c + s[3] * d,
    )


@_device_rawkernel
def _step(
    terms: Array,
    at: int,
    x: float,
    y: float,
    z: float,
    a: complex,
    b: complex,
    c: complex,
    d: complex,
) -> Quartet:
    """Multiply a quartet by xA + yB + zC, where a step's terms A, B and C start at `at`."""
    u, v = _product(terms, at, a, b, c, d), _product(terms, at + 16, a, b, c, d)
    w = _product(terms, at + 32, a, b, c, d)
    return (
        x * u[0] + y * v[0] + z * w[0],
        x * u[1] + y * v[1] + z * w[1],
        x * u[2] + y * v[2] + z * w[2],
        x * u[3] + y * v[3] + z * w[3],
    )


@_rawkernel
def multiply_steps(
    terms: Array, steps: Array, starts: Array, angles: Array, n_rows: int, matrices: Array
) -> None:
    """Fill `matrices`, of shape (n_blocks, n_rows, 4, 4). Each thread computes one column."""
    job = cp.int64(jit.blockIdx.x) * THREADS + jit.threadIdx.x
    if 4 * job < matrices.size:
        block, row = (job >> 2) // n_rows, (job >> 2) % n_rows
        v = _unit(job & 3)
        for step in range(starts[block], starts[block + 1]):
            angle = angles[steps[2 * step + 1] * n_rows + row]
            first, cosine, sine = 48 * steps[2 * step], cp.cos(angle), cp.sin(angle)
            v = _step(terms, first, 1, cosine, sine, v[0], v[1], v[2], v[3])
        at = 16 * (job >> 2) + (job & 3)
        matrices[at], matrices[at + 4], matrices[at + 8], matrices[at + 12] = v


@_rawkernel
def differentiate_steps(
    adjoints: Array,
    steps: Array,
    starts: Array,
    angles: Array,
    n_rows: int,
    products: Array,
    slopes: Array,
) -> None:
    """Fill `slopes`, of shape (n_steps, n_rows, 4), with four parts whose real sum is dL/dθ.

    `products` holds each block's ψλ† after its last step. That is the sum of four outer products,
    each of a column and a unit vector, so the adjoint method runs on four pairs of quartets.
    """
    job = cp.int64(jit.blockIdx.x) * THREADS + jit.threadIdx.x
    if 4 * job < products.size:
        block, row = (job >> 2) // n_rows, (job >> 2) % n_rows
        at = 16 * (job >> 2) + (job & 3)
        v = products[at], products[at + 4], products[at + 8], products[at + 12]
        w = _unit(job & 3)
        for step in range(starts[block + 1] - 1, starts[block] - 1, -1):
            angle = angles[steps[2 * step + 1] * n_rows + row]
            first, cosine, sine = 48 * steps[2 * step], cp.cos(angle), cp.sin(angle)
            v = _step(adjoints, first, 1, cosine, sine, v[0], v[1], v[2], v[3])
            d = _step(adjoints, first, 0, -sine, cosine, w[0], w[1], w[2], w[3])
            w = _step(adjoints, first, 1, cosine, sine, w[0], w[1], w[2], w[3])
            total = cp.conj(d[0]) * v[0] + cp.conj(d[1]) * v[1]
            total += cp.conj(d[2]) * v[2] + cp.conj(d[3]) * v[3]
            slopes[4 * (step * n_rows + row) + (job & 3)] = 2 * total


@_device_rawkernel
def _deposit(bits: int, mask: int) -> int:
    """Spread the low bits of `bits` over the positions that are set in `mask`."""
    rest, spread = cp.int64(bits), cp.int64(0)
    while rest:
        spread |= mask & -mask & -(rest & 1)
        mask &= mask - 1
        rest >>= 1
    return spread


@_device_rawkernel
def _slot(i: int) -> int:
    """Return where a tile keeps amplitude `i`. The shuffle avoids conflicts of memory banks."""
    return i ^ (7 * (i >> 3 & 1))


@_device_rawkernel
def _slots(rest: int, low: int, high: int) -> tuple[int, int, int, int]:
    """Return the slots of quartet number `rest`, for a block on the places `low` and `high`."""
    rest += rest >> low << low
    i = _slot(rest + (rest >> high << high))
    u, v = _slot(1 << low), _slot(1 << high)
    return i, i ^ u, i ^ v, i ^ u ^ v


@_device_rawkernel
def _move(tile: Array, size: int, states: Array, base: int, inner: int, load: bool) -> None:
    """Load or store the amplitudes whose indices are `base` plus any of the bits in `inner`."""
    offset, stride = _deposit(jit.threadIdx.x, inner), _deposit(THREADS, inner)
    for i in range(cp.int32(jit.threadIdx.x), size, THREADS):
        if load:
            tile[_slot(i)] = states[base | offset]
        else:
            states[base | offset] = tile[_slot(i)]
        offset = ((offset | ~inner) + stride) & inner


@_device_rawkernel
def _apply(tile: Array, size: int, matrices: Array, at: int, low: int, high: int) -> None:
    for rest in range(cp.int32(jit.threadIdx.x), size >> 2, THREADS):
        i, j, k, m = _slots(rest, low, high)
        v = _product(matrices, at, tile[i], tile[j], tile[k], tile[m])
        tile[i], tile[j], tile[k], tile[m] = v


@_rawkernel
def forward_pass(
    states: Array,
    matrices: Array,
    blocks: Array,
    inner: int,
    outer: int,
    size: int,
    n_qubits: int,
    n_rows: int,
) -> None:
    """Apply a `Pass`, with a block of threads for each tile. `outer` includes the rows' bits."""
    tile = jit.shared_memory(cp.complex128, 1 << FORWARD_QUBITS)
    base = _deposit(jit.blockIdx.x, outer)
    _move(tile, size, states, base, inner, True)
    for k in range(0, blocks.size, 3):
        jit.syncthreads()
        at = 16 * (blocks[k] * n_rows + (base >> n_qubits))
        _apply(tile, size, matrices, at, blocks[k + 1], blocks[k + 2])
    jit.syncthreads()
    _move(tile, size, states, base, inner, False)


@_rawkernel
def backward_pass(
    states: Array,
    costates: Array,
    products: Array,
    inverses: Array,
    blocks: Array,
    inner: int,
    outer: int,
    size: int,
    n_qubits: int,
    n_rows: int,
) -> None:
    """Undo a `Pass` on the states ψ and the costates λ.

    Before a block is undone, the tile's sum of ψλ† over its quartets goes to `products`, of shape
    (n_blocks, n_tiles, 4, 4).
    """
    state = jit.shared_memory(cp.complex128, 1 << BACKWARD_QUBITS)
    costate = jit.shared_memory(cp.complex128, 1 << BACKWARD_QUBITS)
    sums = jit.shared_memory(cp.complex128, 4 * _PARTIAL_SUMS)
    base, thread = _deposit(jit.blockIdx.x, outer), cp.int32(jit.threadIdx.x)
    _move(state, size, states, base, inner, True)
    _move(costate, size, costates, base, inner, True)
    n_sums = min(size, _PARTIAL_SUMS)
    for k in range(blocks.size - 3, -1, -3):
        low, high = blocks[k + 1], blocks[k + 2]
        jit.syncthreads()
        for job in range(thread, n_sums, THREADS):
            column = _slot((job & 1) << low | (job >> 1 & 1) << high)
            a, b, c, d = _unit(4)  # zeros
            for rest in range(job >> 2, size >> 2, n_sums >> 2):
                i = _slots(rest, low, high)
                bra = cp.conj(costate[i[0] ^ column])
                a, b = a + state[i[0]] * bra, b + state[i[1]] * bra
                c, d = c + state[i[2]] * bra, d + state[i[3]] * bra
            first = 16 * (job >> 2) + (job & 3)
            sums[first], sums[first + 4], sums[first + 8], sums[first + 12] = a, b, c, d
        jit.syncthreads()
        for entry in range(thread, 16, THREADS):
            total = sums[entry]
            for other in range(entry + 16, 4 * n_sums, 16):
                total += sums[other]
            products[16 * (cp.int64(k // 3) * jit.gridDim.x + jit.blockIdx.x) + entry] = total
        at = 16 * (blocks[k] * n_rows + (base >> n_qubits))
        _apply(state, size, inverses, at, low, high)
        _apply(costate, size, inverses, at, low, high)
    jit.syncthreads()
    _move(state, size, states, base, inner, False)
    _move(costate, size, costates, base, inner, False)
