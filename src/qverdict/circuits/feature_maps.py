"""The named feature maps: circuits with one qubit and one parameter per feature."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import n_local, pauli_feature_map

from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.separable import without_entanglement
from qverdict.errors import InputError, TooLargeError, check_choice, check_count
from qverdict.limits import MAX_QUBITS

FEATURE_MAPS = ("zz", "z", "pauli", "angle")
ENTANGLEMENTS = ("linear", "reverse_linear", "pairwise", "circular", "sca", "full", "none")

FeatureMap: TypeAlias = str | QuantumCircuit | ParametricCircuit

_PAULIS = {"z": ("Z",), "zz": ("Z", "ZZ"), "pauli": ("Z", "YY")}
# Far beyond any simulation, and building the gates for every pair would itself take long.
_MOST_QUBITS_ALL_TO_ALL = 40


def feature_map_circuit(
    feature_map: FeatureMap,
    n_features: int,
    reps: int = 2,
    entanglement: str = "linear",
    paulis: Sequence[str] | None = None,
) -> ParametricCircuit:
    """A named map for `n_features` features, or the user's own circuit as it is."""
    if isinstance(feature_map, QuantumCircuit):
        feature_map = ParametricCircuit(feature_map)
    if isinstance(feature_map, ParametricCircuit):
        if not feature_map.inputs:
            raise InputError("The feature map has no parameters. Give it one for each feature.")
        return without_entanglement(feature_map) if entanglement == "none" else feature_map

    check_choice("feature_map", feature_map, FEATURE_MAPS, besides="a Qiskit circuit")
    check_choice("entanglement", entanglement, ENTANGLEMENTS)
    check_count("reps", reps)
    if paulis is not None:
        if feature_map != "pauli":
            raise InputError(f"paulis applies to feature_map='pauli' only, not {feature_map!r}.")
        if isinstance(paulis, str) or not all(p and set(p) <= set("XYZ") for p in paulis):
            raise InputError(f"paulis must be a list such as ['Z', 'XX'], not {paulis!r}.")
    terms = tuple(paulis or _PAULIS.get(feature_map, ()))
    entangles = reps > 1 if feature_map == "angle" else any(len(term) > 1 for term in terms)
    limit = _MOST_QUBITS_ALL_TO_ALL if entangles and entanglement == "full" else MAX_QUBITS
    if n_features > limit:
        raise TooLargeError(
            f"{n_features:,} features would need as many qubits, and the limit with "
            f"entanglement={entanglement!r} is {limit:,}. Reduce the features first (QuantumSVC "
            f"does so by itself); entanglement='linear' allows {MAX_QUBITS:,}."
        )
    return _named_map(terms, n_features, int(reps), entanglement)


@lru_cache(maxsize=64)
def _named_map(paulis: tuple[str, ...], n: int, reps: int, entanglement: str) -> ParametricCircuit:
    if entanglement == "none":
        if single := tuple(pauli for pauli in paulis if len(pauli) == 1):
            return _named_map(single, n, reps, "linear")
        return without_entanglement(_named_map(paulis, n, reps, "linear"))
    if not paulis:
        return ParametricCircuit(_angle_map(n, reps, entanglement))
    fitting = [pauli for pauli in paulis if len(pauli) <= n]
    if not fitting:
        raise InputError(f"Every one of {list(paulis)} needs more qubits than the {n} there are.")
    return ParametricCircuit(pauli_feature_map(n, reps, entanglement, paulis=fitting))


def _angle_map(n: int, reps: int, entanglement: str) -> QuantumCircuit:
    """RY(x) on every qubit, `reps` times, with a layer of CZ between repetitions."""
    layers = n_local(n, "ry", "cz" if n > 1 else [], entanglement, reps=reps - 1)
    return layers.assign_parameters(list(ParameterVector("x", n)) * reps)
