"""Run a schedule on a batch of states: tile by tile, on several threads."""

from typing import NamedTuple

import numpy as np

from qverdict.engine import gates, lanes
from qverdict.engine.access import carries, gather, prefetch, scatter
from qverdict.engine.adjoint import add_slopes
from qverdict.engine.frame import ONE
from qverdict.engine.gates import Workspace
from qverdict.engine.lanes import load, store
from qverdict.engine.parallel import compiled_in_place, in_threads, inner_in_place
from qverdict.engine.phasors import Phasors, merge_runs
from qverdict.engine.schedule import Schedule

_MOST_CHUNKS = 64
_PREFETCHED = 16


class _Job(NamedTuple):
    """Ranges of rows, of passes and of chunks of tiles, each as its start and its stop."""

    rows: tuple[int, int]
    passes: tuple[int, int]
    chunks: tuple[int, int]
    n_chunks: int


class Tiles:
    """Runs `plan` on up to `threads` threads, with buffers of `width` lanes."""

    def __init__(self, plan: Schedule, width: int, threads: int) -> None:
        self._plan, self._width = plan, width
        self._workspaces = [Workspace.of(plan, width) for _ in range(threads)]
        self._together = 1 if plan.lane_bits else width
        self._n_chunks = min(_MOST_CHUNKS, 1 << plan.n_qubits - plan.tile_bits - plan.lane_bits)
        self.overwrites = len(plan.walks) > 1
        """Whether `undo` overwrites the states and costates."""

    def apply(self, phasors: Phasors, start: np.ndarray | None, out: np.ndarray) -> None:
        """Fill `out` with the final states. Without states to `start` from, begin with ones."""
        self._share_out(phasors, out[:0] if start is None else start, out, None)

    def undo(self, phasors: Phasors, states: np.ndarray, costates: np.ndarray) -> np.ndarray:
        """Return dL/dθ, of shape (n_slots, n_rows)."""
        n_groups, width = -(-len(states) // self._together), self._width
        # A sum for each chunk, so that the result does not depend on the number of threads.
        slopes = np.zeros((n_groups, self._n_chunks, len(phasors.shared), 2 * width))
        self._share_out(phasors, states, costates, slopes)
        if self._plan.lane_bits:
            return slopes[..., :width].sum(axis=(1, 3)).T
        by_slot = slopes[:, 0, :, :width].swapaxes(0, 1)
        return by_slot.reshape(len(by_slot), -1)[:, : len(states)]

    def _share_out(
        self, phasors: Phasors, first: np.ndarray, second: np.ndarray, slopes: np.ndarray | None
    ) -> None:
        """Give each thread rows of its own. Threads share the tiles of the rows that remain."""
        plan, n_rows, n_chunks, spaces = self._plan, len(second), self._n_chunks, self._workspaces

        def run(jobs: list[_Job]) -> None:
            arrays = phasors, first, second, slopes
            in_threads(lambda k: _run(plan, jobs[k], *arrays, spaces[k]), len(jobs))

        whole = n_rows - n_rows % len(spaces) if n_chunks > 1 else n_rows
        if rows := _shares(whole, len(spaces), self._together):
            run([_Job(share, (0, len(plan.walks)), (0, n_chunks), n_chunks) for share in rows])
        for k in range(len(plan.walks) if whole < n_rows else 0):
            chunks = _shares(n_chunks, len(spaces))
            run([_Job((whole, n_rows), (k, k + 1), share, n_chunks) for share in chunks])


def _shares(total: int, count: int, multiple: int = 1) -> list[tuple[int, int]]:
    """Divide `range(total)` into at most `count` ranges, which start at multiples of `multiple`."""
    size = multiple * max(1, -(-total // (count * multiple)))
    return [(start, min(start + size, total)) for start in range(0, total, size)]


@compiled_in_place
def _run(
    plan: Schedule,
    job: _Job,
    phasors: Phasors,
    first: np.ndarray,
    second: np.ndarray,
    slopes: np.ndarray | None,
    work: Workspace,
) -> None:
    """Take `first` through the passes into `second` or, given `slopes`, undo the passes on both."""
    tile, size = work.tile, 1 << plan.tile_bits
    together = 1 if plan.lane_bits else lanes.width_of(tile)
    per_chunk = (1 << plan.n_qubits - plan.tile_bits - plan.lane_bits) // job.n_chunks
    for slot in range(len(phasors.shared)):
        store(work.slots, slot, phasors.shared[slot])
    merge_runs(plan, 0, plan.n_shared_runs, work.slots)
    for row in range(job.rows[0], job.rows[1], together):
        last = min(row + together, job.rows[1]) - 1
        _set_rows(row, last, work.offsets)
        for k in range(len(phasors.varying)):
            store(work.slots, phasors.varying[k], gather(phasors.per_row[k], work.offsets, 0))
        merge_runs(plan, plan.n_shared_runs, len(plan.runs), work.slots)
        for p in range(job.passes[0], job.passes[1]):
            walk = plan.walks[p]
            for number in range(job.chunks[0] * per_chunk, job.chunks[1] * per_chunk):
                origin = _locate(plan, walk, row, last, number, work.offsets)
                if slopes is not None:
                    _move(first, walk, tile[:size], work.offsets, True)
                    _move(second, walk, tile[size:], work.offsets, True)
                elif p or len(first):
                    _move(second if p else first, walk, tile, work.offsets, True)
                else:
                    for i in range(size):
                        store(tile, i, 1.0)
                for k in range(plan.pass_ends[p], plan.pass_ends[p + 1]):
                    if slopes is not None:
                        own = slopes[row // together, number // per_chunk]
                        add_slopes(plan, k, origin, work, own)
                    gates.apply(plan, k, origin, work)
                if slopes is None:
                    _move(second, walk, tile, work.offsets, False)
                elif p + 1 < len(plan.walks):
                    _move(first, walk, tile[:size], work.offsets, False)
                    _move(second, walk, tile[size:], work.offsets, False)


@inner_in_place
def _set_rows(row: int, last: int, offsets: np.ndarray) -> None:
    """Give each lane its row. Spare lanes repeat the last row."""
    for lane in range(len(offsets)):
        offsets[lane] = min(row + lane, last)


@inner_in_place
def _locate(
    plan: Schedule, walk: np.ndarray, row: int, last: int, number: int, offsets: np.ndarray
) -> int:
    """Set each lane's first index in tile `number`, and return the tile's origin."""
    _set_rows(row, last, offsets)
    origin, first = 0, plan.tile_bits + 1
    for bit in range(len(walk) - first - plan.lane_bits):
        origin ^= walk[first + plan.lane_bits + bit] * (number >> bit & 1)
    for lane in range(len(offsets)):
        offsets[lane] = offsets[lane] << plan.n_qubits ^ origin
        for bit in range(plan.lane_bits):
            offsets[lane] ^= walk[first + bit] * (lane >> bit & 1)
    return origin | ONE


@inner_in_place
def _move(
    states: np.ndarray, walk: np.ndarray, values: np.ndarray, offsets: np.ndarray, reading: bool
) -> None:
    """Read a tile's values from the states, or write them there."""
    index, ahead, last = 0, 0, len(values) - 1
    lead = min(_PREFETCHED, last)
    for i in range(lead):
        ahead ^= walk[carries(i)]
    for i in range(len(values)):
        prefetch(states, offsets, ahead)
        if reading:
            store(values, i, gather(states, offsets, index))
        else:
            scatter(states, offsets, index, load(values, i))
        index ^= walk[carries(i)]
        ahead ^= walk[carries(min(i + lead, last))]
