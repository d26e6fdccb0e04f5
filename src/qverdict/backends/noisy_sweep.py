"""Turn a transpiled circuit and its errors into an exact sweep, in time linear in the qubits."""

from functools import lru_cache
from typing import Any

import numpy as np
from qiskit.circuit import Gate
from qiskit.quantum_info import Operator

from qverdict.backends.density import NoisyCircuit, euler_angles
from qverdict.circuits.expansion import has_parameters
from qverdict.circuits.expressions import Translator
from qverdict.circuits.placement import gates_of
from qverdict.engine.angles import AngleBuilder
from qverdict.engine.observables import Observables
from qverdict.engine.pauli_transfer import channel_transfer_matrix, transfer_matrix
from qverdict.engine.sweep import Sweep
from qverdict.engine.sweep_order import Channel, Rotation, Step

_AXES = {"rz": "Z", "p": "Z", "u1": "Z", "rx": "X", "ry": "Y", "rzz": "ZZ"}


@lru_cache(maxsize=32)
def noisy_sweep(noisy: NoisyCircuit, strings: Observables, readout_errors: bool) -> Sweep:
    """Return a sweep whose inputs are the placement's parameters."""
    placement, noise = noisy.placement, noisy.noise
    builder = AngleBuilder()
    node = Translator(builder, placement.parameters, ()).node
    builder.output(builder.leaf("constant", 0))
    # The circuit's own qubits keep their numbers, which run along the line.
    wire = {qubit: k for k, qubit in enumerate(dict.fromkeys([*placement.end, *placement.active]))}
    steps: list[Step] = []
    known: dict[tuple, np.ndarray] = {}
    for gate, at in gates_of(placement.forward):
        wires = tuple(wire[qubit] for qubit in at)
        is_rotation = has_parameters(gate) or gate.name == "rz"
        for axes, angle in _rotations(gate) if is_rotation else ():
            steps.append(Rotation(wires, axes, builder.output(node(angle))))
        error = noise.channel(gate.name, at)
        if is_rotation and error is None:
            continue
        key = gate.name, at, None if is_rotation else repr(gate.params)
        if key not in known:
            ideal = np.eye(4 ** len(at)) if is_rotation else transfer_matrix(Operator(gate).data)
            known[key] = ideal if error is None else channel_transfer_matrix(error) @ ideal
        steps.append(Channel(wires, known[key]))
    for qubit in placement.end:
        if (error := noise.channel("measure", (qubit,))) is not None:
            steps.append(Channel((wire[qubit],), channel_transfer_matrix(error)))
        if readout_errors:
            offset, contrast = reading_of_z(noise.confusion(qubit))
            matrix = np.diag([1.0, 0, 0, contrast]) + offset * np.eye(4, k=-3)
            steps.append(Channel((wire[qubit],), matrix))
    return Sweep.of(steps, builder.build(), strings)


def reading_of_z(confusion: np.ndarray) -> tuple[float, float]:
    """Return (offset, contrast), such that a qubit with <Z> = z reads offset + contrast z."""
    if_zero, if_one = confusion[0] - confusion[1]
    return (if_zero + if_one) / 2, (if_zero - if_one) / 2


def _rotations(gate: Gate) -> list[tuple[str, Any]]:
    if gate.name in _AXES:
        return [(_AXES[gate.name], gate.params[0])]
    theta, phi, lam = euler_angles(gate)
    return [("Z", lam), ("Y", theta), ("Z", phi)]
