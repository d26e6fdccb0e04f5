"""The named feature maps. Each says how many features a number of qubits can take."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import CPhaseGate, CZGate, n_local, pauli_feature_map

from qverdict.circuits.amplitudes import AmplitudeEncoding
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.separable import without_entanglement
from qverdict.circuits.sources import FORMS, Source, is_circuit, read_circuit
from qverdict.errors import InputError, TooLargeError, check_choice, check_count
from qverdict.limits import MAX_AMPLITUDES, MAX_QUBITS

ENTANGLEMENTS = ("linear", "reverse_linear", "pairwise", "circular", "sca", "full", "none")

FeatureMap: TypeAlias = Source

# Far beyond any simulation, and building the gates for every pair would itself take long.
_MOST_QUBITS_ALL_TO_ALL = 40


class Settings(NamedTuple):
    n: int
    reps: int
    entanglement: str
    paulis: tuple[str, ...]


@dataclass(frozen=True)
class NamedMap:
    build: Callable[[Settings], QuantumCircuit]
    features_for: Callable[[int, int], int] = lambda n_qubits, reps: n_qubits
    """Returns how many features so many qubits take, with so many repetitions."""
    entanglement: str = "linear"
    """The coupling that "auto" means."""
    has_pairs: bool = True
    """Whether `entanglement` chooses the qubits that it couples."""
    paulis: tuple[str, ...] = ()
    plain: str | None = None
    """The map that entanglement="none" gives, if this one has no form without entangling gates."""
    most_features: int = MAX_QUBITS
    untrained: tuple[float, ...] = ()
    """The values that the map's weights have before training. They are its last parameters."""


def coupled_pairs(n: int, entanglement: str, layer: int = 0) -> list[tuple[int, int]]:
    """Return the pairs of qubits that Qiskit couples in that layer of a circuit."""
    if n < 2 or entanglement == "none":
        return []
    if entanglement in ("linear", "full"):
        return list(pairwise(range(n)) if entanglement == "linear" else combinations(range(n), 2))
    layers = n_local(n, [], "cz", entanglement, reps=layer + 1, skip_final_rotation_layer=True)
    pairs = [tuple(layers.find_bit(qubit).index for qubit in gate.qubits) for gate in layers.data]
    return pairs[len(pairs) * layer // (layer + 1) :]


def _pauli(s: Settings, angle: Callable | None = None) -> QuantumCircuit:
    """`angle` maps a term's features to its angle. By default it is Qiskit's (π - x)(π - y)."""
    single = [pauli for pauli in s.paulis if len(pauli) == 1 and s.entanglement == "none"]
    if not (fitting := single or [pauli for pauli in s.paulis if len(pauli) <= s.n]):
        raise InputError(
            f"Every term in paulis={[*s.paulis]} needs more qubits than the circuit's {s.n}. Add a "
            "shorter term, or use more features."
        )
    pairs = "linear" if s.entanglement == "none" else s.entanglement
    return pauli_feature_map(s.n, s.reps, pairs, paulis=fitting, data_map_func=angle)


def _rotations(s: Settings, axes: str) -> QuantumCircuit:
    """Rotate each qubit by a feature about each of `axes`, with CZ gates between repetitions."""
    circuit, x = QuantumCircuit(-(-s.n // len(axes))), ParameterVector("x", s.n)
    for rep in range(s.reps):
        for pair in coupled_pairs(circuit.num_qubits, s.entanglement, rep - 1) if rep else ():
            circuit.cz(*pair)
        for k, angle in enumerate(x):
            (circuit.ry if axes[k % len(axes)] == "Y" else circuit.rz)(angle, k // len(axes))
    return circuit


def _iqp(s: Settings) -> QuantumCircuit:
    circuit, x = QuantumCircuit(s.n), ParameterVector("x", s.n)
    for rep in range(s.reps):
        circuit.h(range(s.n))
        for qubit, angle in enumerate(x):
            circuit.rz(angle, qubit)
        for i, j in coupled_pairs(s.n, s.entanglement, rep):
            circuit.rzz(x[i] * x[j], i, j)
    return circuit


def _heisenberg(s: Settings) -> QuantumCircuit:
    """The starting states are spread evenly over the sphere, along a golden spiral."""
    circuit, x = QuantumCircuit(s.n + 1), ParameterVector("x", s.n)
    for qubit in range(s.n + 1):
        circuit.ry(np.arccos(2 * ((qubit + 0.5) * 2**0.5 % 1) - 1), qubit)
        circuit.rz(qubit * np.pi * (3 - 5**0.5), qubit)
    for _ in range(s.reps):
        for qubit, time in enumerate(x):
            for gate in (circuit.rxx, circuit.ryy, circuit.rzz):
                gate(2 * time / s.reps, qubit, qubit + 1)
    return circuit


def covariant_map(n_features: int, edges: Mapping[tuple[int, int], Any]) -> QuantumCircuit:
    """Return a graph state after one trained rotation, then two features on each qubit.

    `edges` gives each edge's controlled phase, which is π for a CZ gate. The map is that of Glick
    and others (arXiv 2105.03406).
    """
    circuit, x = QuantumCircuit(-(-n_features // 2)), ParameterVector("x", n_features)
    circuit.ry(Parameter("θ"), circuit.qubits)
    for pair, phase in edges.items():
        circuit.append(CZGate() if phase == np.pi else CPhaseGate(phase), pair)
    for k in (*range(1, n_features, 2), *range(0, n_features, 2)):
        (circuit.rz if k % 2 else circuit.rx)(-2 * x[k], k // 2)
    return circuit


def _covariant(s: Settings) -> QuantumCircuit:
    pairs = coupled_pairs(-(-s.n // 2), s.entanglement)
    return covariant_map(s.n, {(min(pair), max(pair)): np.pi for pair in pairs})


def _amplitudes(n: int, padding: list[float], copies: int) -> QuantumCircuit:
    values = [*ParameterVector("x", n), *padding]
    width = max((len(values) - 1).bit_length(), 1)
    circuit = QuantumCircuit(width * copies)
    for first in range(0, circuit.num_qubits, width):
        gate = AmplitudeEncoding(values + [0.0] * (2**width - len(values)))
        circuit.append(gate, range(first, first + width))
    return circuit


FEATURE_MAPS = {
    "zz": NamedMap(_pauli, paulis=("Z", "ZZ")),
    "z": NamedMap(_pauli, paulis=("Z",), has_pairs=False),
    "pauli": NamedMap(_pauli, paulis=("Z", "YY")),
    "pauli_product": NamedMap(lambda s: _pauli(s, math.prod), paulis=("Z", "YY")),
    "covariant": NamedMap(_covariant, lambda n_qubits, reps: 2 * n_qubits, untrained=(np.pi / 2,)),
    "angle": NamedMap(lambda s: _rotations(s, "Y")),
    "dense_angle": NamedMap(lambda s: _rotations(s, "YZY"), lambda n_qubits, reps: 3 * n_qubits),
    "iqp": NamedMap(_iqp, entanglement="full"),
    "heisenberg": NamedMap(
        _heisenberg, lambda n_qubits, reps: n_qubits - 1, has_pairs=False, plain="angle"
    ),
    "amplitude": NamedMap(
        lambda s: _amplitudes(s.n, [], 1),
        lambda n_qubits, reps: 2**n_qubits,
        has_pairs=False,
        plain="angle",
        most_features=MAX_AMPLITUDES,
    ),
    "padded_amplitude": NamedMap(
        lambda s: _amplitudes(s.n, [1.0], s.reps),
        lambda n_qubits, reps: 2 ** (n_qubits // reps) - 1,
        has_pairs=False,
        plain="angle",
        most_features=MAX_AMPLITUDES - 1,
    ),
}


def named_map(feature_map: FeatureMap, entanglement: str) -> NamedMap | None:
    """Return the built-in map of this name, or None for a circuit of the user's."""
    check_choice("entanglement", entanglement, ("auto", *ENTANGLEMENTS))
    if is_circuit(feature_map):
        return None
    check_choice("feature_map", feature_map, FEATURE_MAPS, besides=FORMS)
    found = FEATURE_MAPS[str(feature_map)]
    return FEATURE_MAPS[found.plain] if found.plain and entanglement == "none" else found


def feature_map_circuit(
    feature_map: FeatureMap,
    n_features: int,
    reps: int = 2,
    entanglement: str = "auto",
    paulis: Sequence[str] | None = None,
    trainable: bool = False,
) -> ParametricCircuit:
    """Return a named map's circuit for `n_features` features, or the user's own circuit.

    A named map's weights have their `untrained` values, unless it is to be `trainable`.
    """
    if (named := named_map(feature_map, entanglement)) is None:
        circuit = read_circuit(feature_map, n_features)
        return without_entanglement(circuit) if entanglement == "none" else circuit
    check_count("reps", reps)
    if paulis is not None:
        if feature_map not in ("pauli", "pauli_product"):
            raise InputError(
                f"paulis applies to feature_map='pauli' or 'pauli_product', not {feature_map!r}."
            )
        if isinstance(paulis, str) or not all(p and set(p) <= set("XYZ") for p in paulis):
            raise InputError(f"paulis must be a list such as ['Z', 'XX'], not {paulis!r}.")
    terms = tuple(paulis or named.paulis)
    pairs = named.entanglement if entanglement == "auto" else entanglement
    in_one_repetition = feature_map in ("iqp", "covariant")
    entangles = max(map(len, terms)) > 1 if terms else reps > 1 or in_one_repetition
    all_to_all = entangles and named.has_pairs and pairs == "full"
    if n_features > (limit := _MOST_QUBITS_ALL_TO_ALL if all_to_all else named.most_features):
        raise TooLargeError(
            f"{n_features:,} features are past the limit of {limit:,} for {feature_map!r} with "
            f"entanglement={pairs!r}. Reduce the features first (QuantumSVC does so by itself); "
            f"entanglement='linear' allows {named.most_features:,}."
        )
    return _built(named, Settings(n_features, int(reps), pairs, terms), trainable)


@lru_cache(maxsize=64)
def _built(named: NamedMap, settings: Settings, trainable: bool) -> ParametricCircuit:
    built = named.build(settings)
    weights = built.parameters[built.num_parameters - len(named.untrained) :]
    if weights and not trainable:
        built, weights = (
            built.assign_parameters(dict(zip(weights, named.untrained, strict=True))),
            [],
        )
    circuit = ParametricCircuit.verbatim(built, weights=weights)
    return without_entanglement(circuit) if settings.entanglement == "none" else circuit
