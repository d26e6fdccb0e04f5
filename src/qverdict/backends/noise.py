"""A noise model as plain arrays, and the calibrations of IBM's retired and current devices."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, reduce
from typing import Any

import numpy as np
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Kraus, Pauli, SuperOp
from qiskit.transpiler import Target

from qverdict.circuits.lines import couplers
from qverdict.errors import InputError, require
from qverdict.storable import storable


@storable("noise")
@dataclass(frozen=True, eq=False)
class Noise:
    """Errors that follow gates. An error listed with no qubits is the default for all qubits."""

    basis_gates: tuple[str, ...]
    channels: tuple[tuple[str, tuple[int, ...], np.ndarray], ...]
    """The gate, the qubits and the superoperator of each error."""
    confusions: tuple[tuple[tuple[int, ...], np.ndarray], ...]
    """The qubit and the confusion matrix of each readout error."""

    @classmethod
    def of(cls, model: Any) -> "Noise":
        """Convert an Aer `NoiseModel`."""
        channels, confusions = [], []
        for error in model.to_dict()["errors"]:
            places = [tuple(qubits) for qubits in error.get("gate_qubits", [()])]
            if error["type"] in _SUPEROPERATORS:
                superop = _SUPEROPERATORS[error["type"]](error)
                channels += [(gate, at, superop) for gate in error["operations"] for at in places]
            elif error["type"] != "roerror":
                raise InputError(f"Aer's errors of type {error['type']!r} are not supported.")
            elif len(error["probabilities"]) == 2:
                confusions += [(at, np.transpose(error["probabilities"])) for at in places]
            else:
                raise InputError("Correlated readout errors are not supported. Give one a qubit.")
        gates = set(model.basis_gates) & set(get_standard_gate_name_mapping())
        return cls(tuple(sorted(gates)), tuple(channels), tuple(confusions))

    @property
    def digest(self) -> str:
        content = hashlib.sha256(repr(self.basis_gates).encode())
        for *place, matrix in (*self.channels, *self.confusions):
            content.update(repr(place).encode() + np.asarray(matrix).tobytes())
        return content.hexdigest()

    def channel(self, gate: str, qubits: tuple[int, ...]) -> np.ndarray | None:
        return self._channels.get((gate, qubits), self._channels.get((gate, ())))

    @cached_property
    def _channels(self) -> dict[tuple[str, tuple[int, ...]], np.ndarray]:
        return {(gate, at): superop for gate, at, superop in self.channels}

    def confusion(self, qubit: int) -> np.ndarray:
        found = dict(self.confusions)
        return found.get((qubit,), found.get((), np.eye(2)))


@cache
def snapshot(name: str) -> Any:
    """Return Qiskit's fake back end for a name such as melbourne or ibm_marrakesh."""
    provider = require("qiskit_ibm_runtime.fake_provider", "ibm")
    known = {
        kind.backend_name.removeprefix("fake_"): kind
        for kind in vars(provider).values()
        if isinstance(getattr(kind, "backend_name", None), str)
    }
    key = name.lower().rpartition("_")[2]
    if key not in known:
        hint = "".join(f" Did you mean '{close}'?" for close in get_close_matches(key, known, 1))
        raise InputError(
            f"There is no calibration of a device '{name}'.{hint} Among the {len(known)} are "
            "melbourne, yorktown and marrakesh."
        )
    return known[key]()


def check_usable(name: str, n_qubits: int) -> None:
    """Refuse a device that is too small, or whose calibration would give nothing but noise."""
    target = snapshot(name).target
    if n_qubits > target.num_qubits:
        raise InputError(
            f"The circuit has {n_qubits} qubits but the device has only {target.num_qubits}. "
            f"Use fewer features, set max_qubits, or choose a larger device than '{name}'."
        )
    errors = [target[gate][qubits].error or 0 for gate, qubits in couplers(target)]
    if min(errors, default=0) >= 1:
        raise InputError(
            f"Qiskit's calibration of '{name}' marks every two-qubit gate as broken, so the "
            "results would be pure noise. Choose another device."
        )


def device_noise_model(name: str, qubits: Sequence[int]) -> Any:
    """Return an Aer model of the gate, relaxation and readout errors of some qubits of a device.

    `NoiseModel.from_backend` would take seconds over unused qubits, and would average the two
    directions of a readout error, which can differ tenfold.
    """
    aer = require("qiskit_aer.noise", "noise")
    device = snapshot(name)
    whole, properties = device.target, device.properties()
    part = Target(num_qubits=whole.num_qubits, dt=whole.dt, qubit_properties=whole.qubit_properties)
    for gate in set(whole) & set(get_standard_gate_name_mapping()):
        used = {at: value for at, value in whole[gate].items() if set(at) <= set(qubits)}
        part.add_instruction(whole.operation_from_name(gate), used)
    model = aer.NoiseModel(basis_gates=sorted(part.operation_names))
    for gate, at, error in aer.device.basic_device_gate_errors(target=part):
        model.add_quantum_error(error, gate, at)
    for qubit in qubits:
        values = {key: value for key, (value, _) in properties.qubit_property(qubit).items()}
        up, down = (
            values.get(key, values["readout_error"])
            for key in ("prob_meas1_prep0", "prob_meas0_prep1")
        )
        model.add_readout_error(aer.ReadoutError([[1 - up, up], [down, 1 - down]]), [qubit])
    return model


def _superoperators(error: Mapping[str, Any]) -> Iterator[np.ndarray]:
    """Yield the superoperator of each short circuit of an error in Aer's dictionary form."""
    circuits = error["instructions"]
    n_qubits = 1 + max(qubit for steps in circuits for step in steps for qubit in step["qubits"])
    known: dict[Any, np.ndarray] = {}
    for steps in circuits:
        total = identity = np.eye(4**n_qubits)
        for step in steps:
            name, params, qubits = step["name"], step.get("params", []), step["qubits"]
            key = name, tuple(qubits), np.asarray(params).tobytes()
            if key not in known:
                known[key] = SuperOp(identity).compose(_step(name, params), qubits).data
            total = known[key] @ total
        yield total


def _mixture(error: Mapping[str, Any]) -> np.ndarray:
    return np.tensordot(error["probabilities"], list(_superoperators(error)), 1).astype(complex)


def _lindblad(error: Mapping[str, Any]) -> np.ndarray:
    """Compose the generators of a Pauli-Lindblad error, each an independent Pauli error."""
    chances = -np.expm1(-2 * np.asarray(error["rates"])) / 2
    parts = (
        p * flip + (1 - p) * np.eye(len(flip))
        for p, flip in zip(chances, _superoperators(error), strict=True)
    )
    return reduce(np.matmul, parts)


_SUPEROPERATORS = {"qerror": _mixture, "plerror": _lindblad}


def _step(name: str, params: list) -> SuperOp:
    if name in ("kraus", "unitary"):
        return SuperOp(Kraus(params))
    if name == "pauli":
        return SuperOp(Pauli(params[0]))
    gate = get_standard_gate_name_mapping()[name]
    return SuperOp(gate.base_class(*params))
