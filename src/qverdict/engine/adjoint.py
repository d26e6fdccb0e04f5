"""The derivatives of the adjoint method, for a tile whose first half is ψ and whose second is λ.

For a loss with dL = 2 Re <λ|dψ>, walk the gates in reverse, undoing each on both ψ and λ. A gate
exp(-iθG) contributes 2 Im <λ|G|ψ>. All derivatives together cost about three forward passes.
"""

import numpy as np

from qverdict.engine.access import PARTS, carries, load_part, parity, store_part
from qverdict.engine.frame import Action
from qverdict.engine.gates import KEY_MASK, Workspace, load_four, sign_of
from qverdict.engine.lanes import load, store
from qverdict.engine.parallel import inner_in_place
from qverdict.engine.schedule import KEY_BITS, Schedule


@inner_in_place
def add_slopes(plan: Schedule, k: int, origin: int, work: Workspace, slopes: np.ndarray) -> None:
    """Add dL/dθ of each angle in op `k` to the real parts of its slot in `slopes`."""
    op, wanted = plan.ops[k], 0
    for j in range(op.start, op.stop):
        wanted |= plan.terms[j].slope << plan.terms[j].table
    if not wanted:
        return
    if op.action == Action.ROTATE.value:
        _sum_rotations(plan, k, work)
    else:
        _sum_by_table(plan, k, wanted, work)
    for j in range(op.start, op.stop):
        term = plan.terms[j]
        if not term.slope:
            continue
        if op.action == Action.ROTATE.value:
            both = load(work.scratch, j - op.start)
            slope = (both.real + both.imag) * 2.0
        else:
            # A phase's generator is (Z - 1) / 2, and Im <λ|ψ> is 0 for the whole state.
            first, slope = term.table << op.table_bits, load(work.scratch, 0) * 0.0
            for i in range(1 << op.table_bits):
                slope += load(work.scratch, first + i).real * (1 - 2 * parity(i & term.local))
        # The op undoes the gate, and so has the opposite sign.
        slope = slope.real * sign_of(term, origin, work.swaps)
        store(slopes, term.operand, load(slopes, term.operand) - slope)


@inner_in_place
def _sum_rotations(plan: Schedule, k: int, work: Workspace) -> None:
    """Sum λ1 ψ0 - λ0 ψ1 over each rotation's pairs, for real and imaginary parts separately."""
    tile, scratch, first, half = work.tile, work.scratch, plan.ops[k].start, len(work.tile) >> 1
    u, v, w = plan.terms[first].local, plan.terms[first + 1].local, plan.terms[first + 2].local
    for j in range(3):
        store(scratch, j, 0.0)
    i = 0
    for count in range(half >> 3):
        for part in range(PARTS):
            a, b, c, d = load_four(tile, i, u, v, part)
            e, f, g, h = load_four(tile, i ^ w, u, v, part)
            p, q, r, s = load_four(tile, half + i, u, v, part)
            by_u, by_v = q * a - p * b + s * c - r * d, r * a - p * c + s * b - q * d
            by_w = p * e + q * f + r * g + s * h
            p, q, r, s = load_four(tile, half + (i ^ w), u, v, part)
            by_u += q * e - p * f + s * g - r * h
            by_v += r * e - p * g + s * f - q * h
            by_w = p * a + q * b + r * c + s * d - by_w
            # The totals are added last, so that one round does not wait for the one before.
            for j, more in enumerate((by_u, by_v, by_w)):
                store_part(scratch, j, part, load_part(scratch, j, part) + more)
        i ^= plan.strides[k, carries(count)]


@inner_in_place
def _sum_by_table(plan: Schedule, k: int, wanted: int, work: Workspace) -> None:
    """Sum Im(conj(λ) ψ) over the amplitudes that share each entry of the `wanted` tables."""
    tile, scratch, op, half = work.tile, work.scratch, plan.ops[k], len(work.tile) >> 1
    n_tables, bits, key = op.n_tables, op.table_bits, 0
    for i in range(n_tables << bits):
        store(scratch, i, 0.0)
    for i in range(half):
        product = (load(tile, half + i).conjugate() * load(tile, i)).imag
        for table in range(n_tables):
            if wanted >> table & 1:
                at = (table << bits) + (key >> KEY_BITS * table & KEY_MASK)
                store(scratch, at, load(scratch, at).real + product)
        key ^= plan.strides[k, carries(i)]
