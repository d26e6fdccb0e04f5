"""The quanvolution: a fixed circuit as the filter of a convolution."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from math import isqrt
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector

from qverdict.backends import Backend, metered, resolve
from qverdict.backends.measurement import Measurement
from qverdict.circuits.feature_maps import ENTANGLEMENTS, coupled_pairs
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import read_circuit
from qverdict.engine.angles import NO_WEIGHTS
from qverdict.engine.observables import Observables
from qverdict.errors import InputError, check_choice, check_count
from qverdict.estimators.open_settings import is_auto
from qverdict.models.features.circuit_features import FITTED, CircuitFeatures
from qverdict.models.features.pixels import PatchFeatures
from qverdict.storable import storable


@storable("quanvolution", *FITTED, "form_", "patch_size_")
@dataclass(eq=False, repr=False)
class Quanvolution(PatchFeatures, CircuitFeatures):
    """Runs one fixed circuit on each small patch of an image, and reads a channel from each qubit.

    After Henderson and others (arXiv 1904.04767). Patches do not overlap, and each colour is
    filtered on its own. The built-in circuit gives each pixel a qubit and an RY gate, and then has
    layers of random rotations and CZ gates. Nothing is trained, so put a classifier or a regressor
    after it in a pipeline.

    Parameters
    ----------
    feature_map : circuit, optional
        Your own circuit, in any form that `QuantumKernel` takes. It has one input for each pixel
        of a patch, row by row. Any weights are drawn at random. The channels are its observables,
        or else Z on each measured qubit. If those do not depend on the pixels, as after Qiskit's
        ``z_feature_map(4, reps=1)``, X and Y are read too.
    patch_size : "auto" or int, default "auto"
        The side of a patch, in pixels. "auto" follows from your circuit's inputs, or else is 2.
    n_layers : int, default 1
        The random layers of the built-in circuit.
    bandwidth : "auto" or float, default "auto"
        The circuit's input for the brightest training pixel; the darkest is 0. "auto" is π, and a
        comparison also tries 1.
    max_size : int, default 32
        A larger image is first shrunk, by averaging blocks of pixels, until no side is longer.
    pooled_size : "auto", int or None, default "auto"
        Each channel is then shrunk in the same way to at most this side. "auto" is 8, and a
        comparison also tries 1. None keeps every patch.
    entanglement : str, default "auto"
        The pairs of qubits that the built-in circuit couples, as for `QuantumKernel`. "auto" is
        "circular". "none" also takes the entangling gates out of your own circuit.
    backend : Backend or str, optional
        Where the circuit runs. By default it is simulated exactly.
    random_state : int, None or "auto", default "auto"
        Seeds the circuit's random angles, and any shots.

    Attributes
    ----------
    circuit_ : ParametricCircuit
        The circuit that runs on each patch, with its random angles bound.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from qverdict import Quanvolution
    >>> Quanvolution().fit_transform(load_digits().images[:5]).shape  # 4 x 4 patches, 4 channels
    (5, 64)
    """

    feature_map: Any = None
    _: KW_ONLY
    patch_size: str | int = "auto"
    n_layers: int = 1
    bandwidth: str | float = "auto"
    max_size: int = 32
    pooled_size: str | int | None = "auto"
    entanglement: str = "auto"
    backend: Backend | str | None = None
    random_state: int | str | None = "auto"

    def _fit_circuit(self, X: Any, rng: np.random.Generator) -> ParametricCircuit:
        check_choice("entanglement", self.entanglement, ("auto", *ENTANGLEMENTS))
        side: Any = 2 if is_auto(self.patch_size) else self.patch_size
        check_count("patch_size, unless 'auto',", side)
        if self.feature_map is None:
            check_count("n_layers", self.n_layers, least=0)
            # The control loses its gates afterwards, and so has the same random angles.
            pairs = "circular" if self.entanglement in ("auto", "none") else self.entanglement
            circuit = _random_layers(side**2, self.n_layers, pairs)
        else:
            circuit = read_circuit(self.feature_map, side**2)
        n_inputs = len(circuit.inputs)
        side = isqrt(n_inputs) if is_auto(self.patch_size) else side
        if n_inputs != side**2:
            raise InputError(
                f"The circuit has {n_inputs} inputs, and a quanvolution needs one for each pixel "
                f"of a square patch, such as {max(side, 2) ** 2}. Name those x, and any weights w "
                "or θ."
            )
        self._fit_patches(X, side)
        return circuit

    def _pieces(self, X: Any) -> np.ndarray:
        patches = self._patches(X)
        return patches.reshape(len(patches), -1, patches.shape[-1])

    def _observables(self) -> Observables:
        return _channels(self.circuit_)

    def _features(self, expectations: np.ndarray) -> np.ndarray:
        return self._pooled(expectations)


@lru_cache(maxsize=8)
def _random_layers(n_qubits: int, n_layers: int, entanglement: str) -> ParametricCircuit:
    pixels, weights = ParameterVector("x", n_qubits), ParameterVector("w", 2 * n_qubits * n_layers)
    circuit, angles = QuantumCircuit(n_qubits), iter(weights)
    for qubit, pixel in enumerate(pixels):
        circuit.ry(pixel, qubit)
    for layer in range(n_layers):
        for qubit in range(n_qubits):
            circuit.ry(next(angles), qubit)
        for pair in coupled_pairs(n_qubits, entanglement, layer):
            circuit.cz(*pair)
        for qubit in range(n_qubits):
            circuit.ry(next(angles), qubit)
    return ParametricCircuit.verbatim(circuit, list(pixels), list(weights))


@lru_cache(maxsize=64)
def _channels(circuit: ParametricCircuit) -> Observables:
    """Return what is read. A circuit that puts the pixels into phases alone shows nothing in Z."""
    if circuit.observables is not None:
        return circuit.observables
    z = Observables.each("Z", circuit.measured)
    probes = np.random.default_rng(0).uniform(0, 1, (8, len(circuit.inputs)))
    with metered(alone=True):
        values = Measurement(resolve(None), circuit, z).readout(probes).linearise(NO_WEIGHTS)[0]
    return z if np.ptp(values, axis=0).max() > 1e-9 else Observables.each("XYZ", circuit.measured)
