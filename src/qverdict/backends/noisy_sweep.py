"""A transpiled circuit with its errors, as a sweep: exact, and linear in the number of qubits."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from qiskit.quantum_info import Operator

from qverdict.backends.density import NoisyCircuit
from qverdict.circuits.expressions import Translator
from qverdict.circuits.lowering import has_parameters
from qverdict.engine.angles import AngleBuilder
from qverdict.engine.observables import Observables
from qverdict.engine.pauli_transfer import channel_transfer_matrix, transfer_matrix
from qverdict.engine.sweep import Sweep
from qverdict.engine.sweep_order import Channel, Rotation, Step
from qverdict.errors import InputError

_AXES = {"rz": "Z", "p": "Z", "u1": "Z", "rx": "X", "ry": "Y", "rzz": "ZZ"}


@lru_cache(maxsize=32)
def noisy_sweep(noisy: NoisyCircuit, strings: Observables, misread: bool) -> Sweep:
    """Its inputs are the placement's parameters. With `misread`, readout errors are included."""
    placement, noise, builder = noisy.placement, noisy.noise, AngleBuilder()
    node = Translator(builder, placement.parameters, ()).node
    builder.output(builder.leaf("constant", 0))
    # The circuit's own qubits keep their numbers, which run along the line.
    wire = {qubit: k for k, qubit in enumerate(dict.fromkeys([*placement.end, *placement.active]))}
    circuit, steps, known = placement.forward, list[Step](), dict[tuple, np.ndarray]()
    for instruction in circuit.data:
        gate, at = (
            instruction.operation,
            tuple(circuit.find_bit(q).index for q in instruction.qubits),
        )
        wires, turns = tuple(map(wire.__getitem__, at)), has_parameters(gate) or gate.name == "rz"
        for axes, angle in _rotations(gate.name, gate.params) if turns else ():
            steps.append(Rotation(wires, axes, builder.output(node(angle))))
        error = noise.channel(gate.name, at)
        if turns and error is None:
            continue
        if (key := (gate.name, at, *([] if turns else map(repr, gate.params)))) not in known:
            ideal = np.eye(4 ** len(at)) if turns else transfer_matrix(Operator(gate).data)
            known[key] = ideal if error is None else channel_transfer_matrix(error) @ ideal
        steps.append(Channel(wires, known[key]))
    for qubit in placement.end:
        if (error := noise.channel("measure", (qubit,))) is not None:
            steps.append(Channel((wire[qubit],), channel_transfer_matrix(error)))
        if misread:
            offset, contrast = reading_of_z(noise.confusion(qubit))
            matrix = np.diag([1.0, 0, 0, contrast]) + offset * np.eye(4, k=-3)
            steps.append(Channel((wire[qubit],), matrix))
    return Sweep.of(steps, builder.build(), strings)


def reading_of_z(confusion: np.ndarray) -> tuple[float, float]:
    """A qubit with <Z> = z reads as offset + contrast z."""
    if_zero, if_one = confusion[0] - confusion[1]
    return (if_zero + if_one) / 2, (if_zero - if_one) / 2


def _rotations(name: str, params: list) -> Iterator[tuple[str, Any]]:
    if name in _AXES:
        yield _AXES[name], params[0]
    elif name in ("u", "u2", "u3"):
        theta, phi, lam = [np.pi / 2, *params][-3:]
        yield from (("Z", lam), ("Y", theta), ("Z", phi))
    else:
        raise InputError(
            f"A parameterised '{name}' cannot be simulated under noise. Give the noise model the "
            "basis gates rz and sx, or u."
        )
