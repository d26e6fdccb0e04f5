"""Divide a circuit's steps into passes over the state, and order the steps of each pass.

A *tile* is the amplitudes whose indices differ only by sums of a few x masks. It fits in the
processor's cache, so one pass over memory applies every step whose x masks are such sums.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qverdict.engine.frame import Action, Step
from qverdict.engine.span import Span

ROTATIONS_AT_ONCE = 3
"""Three rotations mix eight numbers, which still leaves registers for their coefficients."""

_WINDOW = 1024
"""Steps are reordered within windows of this many, so that planning takes linear time."""


class Pass(NamedTuple):
    span: Span
    """The span of the x masks of the steps."""
    groups: list[list[Step]]
    """Each group is one sweep over a tile: some phases, a few rotations, or one matrix."""


def plan_passes(steps: Sequence[Step], dimension: int) -> list[Pass]:
    """Return passes whose spans have at most `dimension` dimensions."""
    passes = [Pass(Span(), [])]
    for start in range(0, len(steps), _WINDOW):
        window = steps[start : start + _WINDOW]
        blockers, waiting = _blockers(window), list(range(len(window)))
        while waiting:
            span, taken = _take(window, blockers, waiting, passes[-1].span, dimension)
            groups = [[window[k] for k in group] for group in _grouped(window, blockers, taken)]
            passes[-1] = Pass(span, passes[-1].groups + groups)
            if waiting := sorted({*waiting} - {*taken}):
                passes.append(Pass(Span(), []))
    return passes


def _blockers(steps: Sequence[Step]) -> list[int]:
    """Return, for each step, the bit set of the earlier steps that it may not pass."""
    owners = np.repeat(np.arange(len(steps)), [len(step.zs) for step in steps])
    xs = np.array([x for step in steps for x in step.xs or (0,)])
    zs = np.array([z for step in steps for z in step.zs])
    flips, read = np.nonzero(np.bitwise_count(xs[xs != 0, None] & zs) & 1)
    meet = np.zeros((len(steps), len(steps)), bool)
    meet[owners[xs != 0][flips], owners[read]] = True
    rows = np.packbits(np.tril(meet | meet.T, -1), axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in rows]


def _take(
    steps: Sequence[Step], blockers: list[int], waiting: list[int], span: Span, dimension: int
) -> tuple[Span, list[int]]:
    """Return the span of a pass that continues from `span`, and the steps that the pass takes."""
    skipped, needed, taken = 0, 0, []
    for k in waiting:
        if not blockers[k] & skipped:
            wider = span.copy()
            for mask in steps[k].xs:
                wider.add(mask)
            if len(wider) <= dimension:
                span = wider
                needed |= blockers[k]
                taken.append(k)
                continue
        skipped |= 1 << k
    if not skipped:
        return span, taken

    def is_free(step: Step) -> bool:
        return not any((step.zs[0] & mask).bit_count() & 1 for mask in span.by_pivot.values())

    # A phase costs nothing in a pass in which it is constant on each tile, so it waits for one.
    return span, [k for k in taken if steps[k].xs or needed >> k & 1 or is_free(steps[k])]


def _grouped(steps: Sequence[Step], blockers: list[int], taken: list[int]) -> Iterator[list[int]]:
    """Yield groups of steps. Phases wait until nothing else can run, and so need few sweeps."""
    pending = sum(1 << k for k in taken)
    phases, others = [k for k in taken if not steps[k].xs], [k for k in taken if steps[k].xs]
    while phases or others:
        ready = (k for k in others if not blockers[k] & pending)
        first = next(ready, None)
        if first is None:
            group = [k for k in phases if not blockers[k] & pending]
            phases = [k for k in phases if blockers[k] & pending]
        else:
            group = [first]
            for k in ready if steps[first].action is Action.ROTATE else ():
                if steps[k].action is Action.ROTATE:
                    group.append(k)
                    if len(group) == ROTATIONS_AT_ONCE:
                        break
            for k in group:
                others.remove(k)
        pending -= sum(1 << k for k in group)
        yield group
