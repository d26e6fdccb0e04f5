"""The base of the quantum transformers, which run one fixed circuit on pieces of each sample."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from qverdict.backends import Backend, resolve
from qverdict.backends.measurement import Measurement
from qverdict.backends.protocol import Limits
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.separable import without_entanglement
from qverdict.circuits.sources import is_function, read_file
from qverdict.engine.angles import NO_WEIGHTS
from qverdict.engine.observables import Observables
from qverdict.engine.spectrum import gate_angles
from qverdict.estimators.drawing import draw
from qverdict.estimators.protocol import Description, EncodingModel, FeatureExtractor, Tags
from qverdict.training.training_set import draw_seed

FITTED = ("seed_", "circuit_")
"""The fitted attributes that every subclass must store."""

_CAPTION = (
    "The circuit runs once on each piece of a sample, such as a patch of an image or a window of a "
    "series. The inputs are that piece's scaled values."
)
_PIECES_AT_ONCE, _EXACT_PIECES_AT_ONCE = 2**17, 2**11
"""The exact simulator is quickest while a batch stays in the cache."""


class CircuitFeatures(TransformerMixin, FeatureExtractor, EncodingModel, BaseEstimator):
    """A subclass is a dataclass with the four parameters below, and gives the private methods.

    `feature_map` is the user's circuit, or None for the built-in one. Any weights of a circuit are
    drawn at random and never trained. ``entanglement="none"`` takes the entangling gates out.
    """

    feature_map: Any
    entanglement: str
    backend: Backend | str | None
    random_state: int | str | None

    model_tags = Tags("quantum", trains_circuit=True)
    n_parameters_ = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        self.seed_ = draw_seed(self.random_state)
        rng = np.random.default_rng(self.seed_)
        circuit = self._fit_circuit(X, rng)
        self._resolved = {} if self.feature_map is None else {"feature_map": circuit}
        if circuit.weights:
            angles = rng.uniform(0, 2 * np.pi, len(circuit.weights))
            circuit = circuit.with_gates(circuit.bound(angles), weights=())
        self.circuit_ = without_entanglement(circuit) if self.entanglement == "none" else circuit
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the features, of shape (n_samples, n_features)."""
        return self._features(self.expectations(X))

    def expectations(self, X: Any) -> np.ndarray:
        """Return what is measured, of shape (n_samples, n_pieces, n_observables)."""
        check_is_fitted(self, "circuit_")
        pieces = self._pieces(X)
        rows = pieces.reshape(-1, pieces.shape[-1])
        backend = resolve(self.backend)
        run = Measurement(backend, self.circuit_, self._observables(), self.seed_)
        batches = gen_batches(
            len(rows), _EXACT_PIECES_AT_ONCE if backend.is_exact else _PIECES_AT_ONCE
        )
        values = np.vstack([run.readout(rows[part]).linearise(NO_WEIGHTS)[0] for part in batches])
        return values.reshape(*pieces.shape[:2], -1)

    def resolved_params(
        self, n_features: int | None, limits: Limits | None = None
    ) -> dict[str, Any]:
        source = self.feature_map
        return {} if source is None or is_function(source) else {"feature_map": read_file(source)}

    def describe(self) -> Description:
        check_is_fitted(self, "circuit_")
        circuit, exact = self.circuit_, copy(self).set_params(backend=None)

        def angles(inputs: np.ndarray) -> np.ndarray:
            pieces = inputs.reshape(-1, len(circuit.inputs))
            return gate_angles(circuit.program, pieces).reshape(len(inputs), -1)

        return Description(
            backend=resolve(self.backend).name,
            circuits=[circuit.circuit],
            draw=lambda: replace(draw(circuit.circuit), caption=_CAPTION),
            inputs=lambda X: exact._pieces(X).reshape(len(X), -1),
            angles=angles,
            observables=self._observables(),
        )

    def _fit_circuit(self, X: Any, rng: np.random.Generator) -> ParametricCircuit:
        """Learn the samples' shape and scale, and return the built-in circuit or the user's."""
        raise NotImplementedError

    def _pieces(self, X: Any) -> np.ndarray:
        """Return the circuit's inputs, of shape (n_samples, n_pieces, n_inputs)."""
        raise NotImplementedError

    def _observables(self) -> Observables:
        raise NotImplementedError

    def _features(self, expectations: np.ndarray) -> np.ndarray:
        return expectations.reshape(len(expectations), -1)
