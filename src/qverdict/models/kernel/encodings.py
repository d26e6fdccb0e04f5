"""The circuits among which an encoding search chooses, as parameters of a `QuantumSVC`."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from qverdict.circuits.feature_maps import feature_map_circuit
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.tuning.proposals import Params

_LAYOUTS = ("linear", "circular", "full")
_REPS = (1, 2, 3)


class Encoding(NamedTuple):
    feature_map: str
    paulis: tuple[str, ...] | None
    entanglement: str
    reps: int

    @property
    def params(self) -> Params:
        return self._asdict() | {"paulis": self.paulis and list(self.paulis)}

    def circuit(self, n_inputs: int) -> ParametricCircuit:
        settings = self.reps, self.entanglement, self.paulis
        return feature_map_circuit(self.feature_map, n_inputs, *settings)


def encodings(entanglement: str) -> list[Encoding]:
    """Return the whole space, or for a fixed `entanglement` that part of it.

    The maps with names of their own come first, and the Pauli maps follow in a fixed random order.
    Any number of leading ones is therefore a fair sample. Some give the same kernels as others.
    """
    layouts = ("none", *_LAYOUTS) if entanglement == "auto" else (entanglement,)
    paulis = list(_pauli_maps(layouts))
    order = np.random.default_rng(0).permutation(len(paulis))
    return [*_named_maps(layouts), *(paulis[k] for k in order)]


def _named_maps(layouts: tuple[str, ...]) -> Iterator[Encoding]:
    for layout in layouts:
        yield Encoding("covariant", None, layout, 1)
    for reps, layout in product(_REPS, layouts):
        for name in ("zz", "angle", "dense_angle", "iqp"):
            yield Encoding(name, None, layout, reps)
        if layout == "linear":
            yield Encoding("heisenberg", None, layout, reps)
    if "linear" in layouts:
        yield Encoding("padded_amplitude", None, "linear", 1)


def _pauli_maps(layouts: tuple[str, ...]) -> Iterator[Encoding]:
    pairs = ["".join(pair) for pair in product("XYZ", repeat=2)]
    for single, reps, layout in product("XYZ", _REPS, layouts):
        if layout == "none":
            yield Encoding("pauli", (single,), layout, reps)
            continue
        for name, pair in product(("pauli", "pauli_product"), pairs):
            yield Encoding(name, (single, pair), layout, reps)
