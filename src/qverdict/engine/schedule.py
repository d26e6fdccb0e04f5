"""Encode a program's passes as the flat arrays that the compiled loops read.

A tile is a buffer of `lanes`. If a whole state fits in one tile, each lane holds another row's
state. Otherwise the lanes hold amplitudes of one state that the pass does not mix with each other.
Either way, a gate sees only positions within the tile, and a coefficient for each lane.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qverdict.engine.frame import CONSTANTS, ONE, Action, Frame, Step, in_final_frame
from qverdict.engine.passes import ROTATIONS_AT_ONCE, Pass, plan_passes
from qverdict.engine.program import Program
from qverdict.engine.span import Span, parities, strides

TILE_BITS = 11
"""A tile of 2^11 values has 256 KiB, which suits a level 2 cache."""
LARGEST_TILE_BITS = 14
"""Tiles of up to 2 MiB pay where they save passes over a state that no cache holds."""
_BITS_IN_CACHE = 21

_FEWEST_TABLE_BITS, _MOST_TABLE_BITS = 3, 6
KEY_BITS = 10
"""A *key* holds a position in each table of one sweep, in this many bits for each."""
_MAX_TABLES = 6

OP = np.dtype([(name, np.int64) for name in ("action", "start", "stop", "n_tables", "table_bits")])
"""One sweep over a tile. Its terms are `terms[start:stop]`."""

TERM = np.dtype(
    [(name, np.int64) for name in ("action", "operand", "z", "pattern", "local", "table", "slope")]
)
"""One step of a sweep, or one qubit of a matrix.

`pattern` says in which lanes the z mask has odd parity. `local` is the x mask within the tile or,
for a phase, the z mask within its `table`. `slope` is 1 if the gradient needs the step's angle.
"""


class Schedule(NamedTuple):
    n_qubits: int
    """The program's qubits, and idle ones if it has too few to fill a sweep."""
    tile_bits: int
    lane_bits: int
    """The bits of one state's index that the lanes cover, or 0 if the lanes hold rows."""
    buffer_sizes: tuple[int, int, int]
    """The number of values in a tile, of slots for phasors, and of values for scratch work."""
    pass_ends: np.ndarray
    """Shape (n_passes + 1,): the first op of each pass."""
    walks: np.ndarray
    """Shape (n_passes, n_qubits + 1): the strides through the indices of a tile, a zero, and then
    the masks that the bits of a lane's number and of a tile's number add to an index."""
    ops: np.ndarray
    strides: np.ndarray
    """For each op, the strides through the tile, or for phases the strides of the key."""
    terms: np.ndarray
    runs: np.ndarray
    """Shape (n_runs, 3): each run's first slot, and where it starts and stops in `run_gates`. The
    runs that depend on a feature come last, from `n_shared_runs` on."""
    n_shared_runs: int
    run_gates: np.ndarray
    entries: np.ndarray


@lru_cache(maxsize=64)
def schedule(program: Program, width: int, from_zero: bool, spread: bool) -> Schedule:
    """Return the sweeps that apply `program`, for buffers of `width` lanes.

    With `spread`, a state is spread over the lanes even if it would fit in one tile.
    """
    frame = in_final_frame(program, from_zero, frozenset())
    return _Encoder(program, frame, width, spread).encode()


@lru_cache(maxsize=64)
def undoing(program: Program, width: int, by_inputs: bool, spread: bool) -> Schedule:
    """Return the sweeps that undo `program` on two states, which follow each other in a tile.

    They go back as far as the gates that depend on a weight or, with `by_inputs`, on a feature.
    """
    trainable = zip(program.gates, program.trainable, strict=True)
    varying = program.angles.varying.tolist() if by_inputs else []
    differentiated = frozenset([*varying, *(gate.operand for gate, flag in trainable if flag)])
    later = program.split(g.has_angle and g.operand in differentiated for g in program.gates)[1]
    frame = in_final_frame(replace(program, gates=tuple(later)), False, differentiated).inverse()
    return _Encoder(program, frame, width, spread, differentiated).encode()


class _Encoder:
    def __init__(
        self,
        program: Program,
        frame: Frame,
        width: int,
        spread: bool,
        differentiated: frozenset[int] | None = None,
    ) -> None:
        self._program, self._frame, self._differentiated = program, frame, differentiated or ()
        self._n_qubits = n = max(program.n_qubits, ROTATIONS_AT_ONCE)
        self._doubled = int(differentiated is not None)
        self._widest = least = max([ROTATIONS_AT_ONCE, *(len(step.xs) for step in frame.steps)])
        self._lane_bits, self._bits = 0, n
        lane_bits = width.bit_length() - 1
        if (spread or n + self._doubled > LARGEST_TILE_BITS) and n - lane_bits >= least:
            self._lane_bits = lane_bits
            most = np.clip(TILE_BITS + n - _BITS_IN_CACHE, TILE_BITS, LARGEST_TILE_BITS - 1)
            self._bits = max(least, min(n - lane_bits, int(most) - self._doubled))
        # A table of an eighth of the tile takes little time to build.
        self._table_bits = min(max(_FEWEST_TABLE_BITS, self._bits - 3), _MOST_TABLE_BITS)
        self._starts = np.cumsum([0, *(matrix.size for matrix in frame.matrices)]).tolist()
        self._ops: list[tuple] = []
        self._strides: list[list[int]] = []
        self._terms: list[tuple] = []

    def encode(self) -> Schedule:
        ends, walks = [0], []
        for each in plan_passes(self._frame.steps, self._bits):
            walks.append(self._add_pass(each))
            ends.append(len(self._ops))
        runs, varying = self._frame.runs, set(self._program.angles.varying.tolist())
        first_slot = len(self._program.angles.outputs) + len(CONSTANTS)
        varies = [any(a is not Action.MATRIX and k in varying for a, k in run) for run in runs]
        starts = np.cumsum([0, *map(len, runs)])
        table = np.c_[first_slot + 4 * np.arange(len(runs)), starts[:-1], starts[1:]]
        scratch = max(2 + (_MAX_TABLES << self._table_bits), 1 << self._widest)
        return Schedule(
            self._n_qubits,
            self._bits,
            self._lane_bits,
            (1 << self._bits + self._doubled, first_slot + 4 * len(runs), scratch),
            np.array(ends),
            np.array(walks),
            np.array(self._ops, OP),
            np.array(self._strides, np.int64).reshape(-1, self._bits + 2),
            np.array(self._terms, TERM),
            table[np.argsort(varies, kind="stable")],
            varies.count(False),
            np.array([(a, self._operand(a, k)) for run in runs for a, k in run], np.int64).reshape(
                -1, 2
            ),
            np.concatenate([matrix.ravel() for matrix in self._frame.matrices], dtype=complex),
        )

    def _add_pass(self, planned: Pass) -> list[int]:
        """Add the ops of a pass, and return its row of `Schedule.walks`."""
        # The lanes, and then the tile, get the lowest bits left, so that memory is read in runs.
        whole, span = planned.span.copy(), planned.span.copy()
        free = [1 << bit for bit in range(self._n_qubits) if whole.add(1 << bit)]
        lanes, outer = free[: self._lane_bits], free[self._lane_bits :]
        while len(span) < self._bits:
            span.add(outer.pop(0))
        pivots = sorted(span.by_pivot)
        basis = [span.by_pivot[pivot] for pivot in pivots]
        for group in planned.groups:
            if group[0].xs:
                self._add_mixing(group, pivots, basis, lanes)
            else:
                self._add_phases(group, basis, lanes)
        return [*strides(basis, self._bits + 1), *lanes, *outer]

    def _add_mixing(
        self, group: list[Step], pivots: list[int], basis: list[int], lanes: list[int]
    ) -> None:
        """Add rotations or a matrix. The sweep visits the positions at which their qubits are 0."""
        action, start = group[0].action, len(self._terms)
        qubits = [
            (step, parities(x, pivots), z)
            for step in group
            for x, z in zip(step.xs, step.zs, strict=True)
        ]
        self._terms += [self._term(step, z, lanes, x) for step, x, z in qubits]
        mixed = Span(x for _, x, _ in qubits).by_pivot
        rest = []
        for bit, mask in enumerate(basis):
            if (position := 1 << bit) not in mixed:
                for _, x, z in qubits:
                    if (z & mask).bit_count() & 1:
                        position ^= x
                rest.append(position)
        idle = Step(action, (), (), len(self._program.angles.outputs))
        while action is Action.ROTATE and len(self._terms) - start < ROTATIONS_AT_ONCE:
            self._terms.append(self._term(idle, 0, lanes, rest.pop(0)))
        self._add_op(action, start, rest + [1 << self._bits] * self._doubled)

    def _add_phases(self, group: list[Step], basis: list[int], lanes: list[int]) -> None:
        by_mask: dict[int, list[Step]] = defaultdict(list)
        for step in group:
            by_mask[parities(step.zs[0], basis)].append(step)
        tables = list(_tables(list(by_mask), self._table_bits))
        for first in range(0, len(tables), _MAX_TABLES):
            start, some, keys = (
                len(self._terms),
                tables[first : first + _MAX_TABLES],
                [0] * self._bits,
            )
            for number, (own_basis, places) in enumerate(some):
                for bit in range(self._bits):
                    keys[bit] |= parities(1 << bit, own_basis) << KEY_BITS * number
                self._terms += [
                    self._term(step, step.zs[0], lanes, place, number)
                    for mask, place in places.items()
                    for step in by_mask[mask]
                ]
            self._add_op(Action.PHASE, start, keys + [0] * self._doubled, len(some))

    def _term(self, step: Step, z: int, lanes: list[int], local: int, table: int = 0) -> tuple:
        slope = step.action is not Action.MATRIX and step.operand in self._differentiated
        # Where the lanes hold rows, the tile starts at index 0, and only `ONE` can be odd.
        z = z if self._lane_bits else z & ONE
        return (
            step.action,
            self._operand(step.action, step.operand),
            z,
            parities(z, lanes),
            local,
            table,
            slope,
        )

    def _operand(self, action: Action, operand: int) -> int:
        """Return a phasor's slot, or where a matrix starts in `Schedule.entries`."""
        return self._starts[operand] if action is Action.MATRIX else operand

    def _add_op(self, action: Action, start: int, basis: list[int], n_tables: int = 0) -> None:
        self._ops.append((action, start, len(self._terms), n_tables, self._table_bits))
        self._strides.append(strides(basis, self._bits + 2))


def _tables(masks: list[int], bits: int) -> Iterator[tuple[list[int], dict[int, int]]]:
    """Divide z masks into tables, each of which covers a span of at most `bits` dimensions.

    Yield each table's basis, and its masks with their coordinates in that basis, ascending.
    """
    while masks:
        basis: list[int] = []
        rests, places = {mask: mask for mask in masks}, dict.fromkeys(masks, 0)
        while len(basis) < bits and (counts := Counter(filter(None, rests.values()))):
            # The next dimension is the one that covers the most masks.
            chosen = counts.most_common(1)[0][0]
            for mask, rest in rests.items():
                if rest & chosen & -chosen:
                    rests[mask] ^= chosen
                    places[mask] |= 1 << len(basis)
            basis.append(chosen)
        covered = sorted((mask for mask in masks if not rests[mask]), key=places.__getitem__)
        yield basis, {mask: places[mask] for mask in covered}
        masks = [mask for mask in masks if rests[mask]]
