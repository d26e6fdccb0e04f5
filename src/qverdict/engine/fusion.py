"""Regroup a gate list so that whole runs of gates cost one pass over the state."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from qverdict.engine.program import Gate, Kind


def fold_parities(gates: Iterable[Gate]) -> list[Gate]:
    """Rewrite CX, phases, CX as phases alone.

    Between two equal CX gates the target holds the parity of itself and the control, so a phase
    on it is a phase on that parity. Nested pairs, as in a ZZZ rotation, fold from the inside out.
    """
    folded: list[Gate] = []
    for gate in gates:
        opening = _opening_cx(folded, gate)
        if opening is None:
            folded.append(gate)
            continue
        control, target = gate.qubits
        folded[opening:] = [
            between._replace(qubits=tuple(sorted({*between.qubits} ^ {control})))
            if target in between.qubits
            else between
            for between in folded[opening + 1 :]
        ]
    return folded


def _opening_cx(earlier: list[Gate], gate: Gate) -> int | None:
    """Return the index of an equal CX if only phases have touched its qubits since, else None."""
    if gate.kind is not Kind.FLIP or len(gate.qubits) != 2:
        return None
    control, target = gate.qubits
    for position in reversed(range(len(earlier))):
        other = earlier[position]
        if other.kind is not Kind.PHASE and (control in other.qubits or target in other.qubits):
            return position if other == gate else None
    return None


def fuse(gates: Iterable[Gate]) -> list[list[Gate]]:
    """Sort gates into stages of one kind, each gate as early as its qubits allow.

    A stage of phases is one diagonal, a stage of flips one permutation, and a stage of Hadamards
    a Walsh-Hadamard transform. Any other gate is a stage of its own.
    """
    stages: list[list[Gate]] = []
    stages_of_kind: dict[Kind, list[int]] = defaultdict(list)
    last_stage: dict[int, int] = {}
    for gate in gates:
        latest = max(last_stage.get(qubit, -1) for qubit in gate.qubits)
        candidates = stages_of_kind[gate.kind]
        # A Hadamard stage holds each qubit once; phases and flips may share theirs.
        found = bisect_left(candidates, latest + 1 if gate.kind is Kind.H else latest)
        if found < len(candidates):
            stage = candidates[found]
        else:
            stage = len(stages)
            stages.append([])
            if gate.kind in (Kind.PHASE, Kind.FLIP, Kind.H):
                candidates.append(stage)
        stages[stage].append(gate)
        last_stage.update(dict.fromkeys(gate.qubits, stage))
    return stages
