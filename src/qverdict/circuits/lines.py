"""Find a good line of coupled qubits on a device."""

from functools import lru_cache

import numpy as np
from qiskit.transpiler import Target

_BEAM = 3_000
_GATES_PER_READOUT = 4
"""How often a typical circuit uses a coupler for each time that it reads a qubit."""
_BAD_COUPLER, _BAD_READOUT = 0.1, 0.3

Graph = tuple[tuple[float, tuple[tuple[int, float], ...]], ...]
"""For each qubit: its readout error, and its neighbours with their couplers' errors."""


def best_line(target: Target, n_qubits: int) -> list[int] | None:
    """Return the line of `n_qubits` with the least error that a beam search finds, or None.

    Bad couplers and qubits are used only if no line avoids them.
    """
    for only_good in (True, False):
        if len(lines := _best_lines(_graph(target), only_good)) >= n_qubits:
            return list(lines[n_qubits - 1])
    return None


def longest_good_line(target: Target) -> int:
    return max(len(_best_lines(_graph(target), True)), 1)


def couplers(target: Target) -> list[tuple[str, tuple[int, int]]]:
    """Return the name and the qubits of each two-qubit gate of a device."""
    names = sorted(target.operation_names)
    return [(name, at) for name in names for at in target[name] if at and len(at) == 2]


def _graph(target: Target) -> Graph:
    def error(name: str, qubits: tuple[int, ...]) -> float:
        return getattr(target[name].get(qubits), "error", None) or 0.0

    n = target.num_qubits or 0
    neighbours: list[dict[int, float]] = [{} for _ in range(n)]
    for name, (a, b) in couplers(target):
        least = min(error(name, (a, b)), neighbours[a].get(b, 1.0))
        neighbours[a][b] = neighbours[b][a] = least
    return tuple((error("measure", (q,)), tuple(sorted(neighbours[q].items()))) for q in range(n))


@lru_cache(maxsize=16)
def _best_lines(graph: Graph, only_good: bool) -> list[tuple[int, ...]]:
    """Return the best line found of each length, starting with length 1."""

    def cost(error: float, limit: float) -> float:
        return np.inf if only_good and error > limit else -float(np.log1p(-min(error, 0.999)))

    reading = [cost(error, _BAD_READOUT) for error, _ in graph]
    steps = [
        [
            (q, _GATES_PER_READOUT * cost(error, _BAD_COUPLER) + reading[q])
            for q, error in neighbours
        ]
        for _, neighbours in graph
    ]
    # An entry is a line's cost, its qubits, and the same qubits as a bit mask.
    beam: list[tuple] = [(c, (q,), 1 << q) for q, c in enumerate(reading)]
    best = []
    while beam := sorted(entry for entry in beam if entry[0] < np.inf):
        best.append(beam[0][1])
        # Only a few lines grow from each end qubit, or all would be variants of one dead end.
        longer, counts = dict[tuple[int, int], tuple](), dict[int, int]()
        for total, line, used in beam:
            for ends in (line, line[::-1]):
                counts[ends[-1]] = counts.get(ends[-1], 0) + 1
                if counts[ends[-1]] * len(graph) > _BEAM:
                    continue
                for qubit, more in steps[ends[-1]]:
                    if not used >> qubit & 1:
                        key = used | 1 << qubit, 1 << qubit | 1 << ends[0]
                        longer.setdefault(key, (total + more, (*ends, qubit), key[0]))
        beam = list(longer.values())
    return best
