"""Quantum kitchen sinks: a small fixed circuit as a source of random features."""

from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.backends import Backend, metered, resolve
from qverdict.backends.measurement import Measurement
from qverdict.circuits.ansatzes import Builder
from qverdict.circuits.feature_maps import ENTANGLEMENTS, feature_map_circuit
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.angles import NO_WEIGHTS
from qverdict.engine.observables import Observables
from qverdict.errors import check_choice, check_count, check_positive
from qverdict.estimators.open_settings import is_auto, is_open
from qverdict.estimators.protocol import Description, EncodingModel, Runnable, Tags
from qverdict.models.encoding import fit_scaler
from qverdict.models.probabilistic import ProbabilisticClassifierMixin
from qverdict.preprocessing.scaling import SCALED
from qverdict.storable import storable
from qverdict.training.training_set import ClassWeight, draw_seed, training_set
from qverdict.tuning.recipes import Recipe, Tunable, logistic_penalty
from qverdict.tuning.search import RacingGrid

_CIRCUITS_AT_ONCE = 2**19
_FITTED = ("seed_", "scaler_", "maps_", "offsets_", "coef_", "intercept_", "backend_", "cost_")


@storable("kitchen-sinks", *_FITTED, "classes_")
@dataclass(eq=False, repr=False)
class QuantumKitchenSinks(ProbabilisticClassifierMixin, EncodingModel, Tunable, BaseEstimator):
    """Many random affine maps into one small circuit, and logistic regression on its outcomes.

    After Wilson and others (arXiv 1806.08321), with each qubit's mean over the shots in place of a
    single shot. The circuit is an RY on each qubit and then CX gates; none of it is trained.

    Parameters
    ----------
    n_episodes : int, default 100
        Random maps, and so circuits for each row.
    n_qubits : int, default 2
        The qubits of the circuit.
    entanglement : str, default "linear"
        As for `QuantumKernel`.
    bandwidth : "auto" or float, default "auto"
        The spread of an angle over the rows. "auto" is 0.7; a comparison tunes it.
    C : "auto" or float, default "auto"
        As in `LogisticRegression`. "auto" is 1; a comparison tunes it.
    scaling : str or None, default "auto"
        How the columns are scaled, as for `QuantumSVC`.
    class_weight : dict or "balanced", optional
        The weight of each class in the loss, as in scikit-learn.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.

    Attributes
    ----------
    maps_, offsets_ : ndarray
        From the scaled features to the angles of all episodes.
    coef_, intercept_ : ndarray
        Of the logistic regression.
    classes_, backend_, cost_
        As for `QuantumSVC`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import QuantumKitchenSinks
    >>> X, y = load_iris(return_X_y=True)
    >>> QuantumKitchenSinks().fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    n_episodes: int = 100
    _: KW_ONLY
    n_qubits: int = 2
    entanglement: str = "linear"
    bandwidth: str | float = "auto"
    C: str | float = "auto"
    scaling: str | None = "auto"
    class_weight: ClassWeight = None
    backend: Backend | str | None = None
    random_state: int | str | None = "auto"

    model_tags = Tags("quantum", trains_circuit=True)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and labels `y` of any type."""
        data = training_set(self, X, y, sample_weight)
        bandwidth = 0.7 if is_open(self.bandwidth) else self.bandwidth
        C = 1.0 if is_open(self.C) else self.C
        check_count("n_episodes", self.n_episodes)
        check_count("n_qubits", self.n_qubits)
        check_choice("entanglement", self.entanglement, ENTANGLEMENTS)
        check_positive("bandwidth, unless 'auto',", bandwidth)
        check_positive("C, unless 'auto',", C)
        self.seed_, self.classes_ = draw_seed(self.random_state), data.classes
        self.scaler_ = fit_scaler(
            data.X, data.y, data.sample_weights, self.scaling, data.X.shape[1]
        )
        rows, rng = self.scaler_.transform(data.X), np.random.default_rng(self.seed_)
        spread, size = np.sqrt(rows.var(axis=0).sum()) or 1.0, self.n_episodes * self.n_qubits
        self.maps_ = rng.normal(0, float(bandwidth) / spread, (rows.shape[1], size))
        self.offsets_ = rng.uniform(0, 2 * np.pi, size)
        with metered() as meter:
            features = self._features(rows)
        self.backend_, self.cost_ = resolve(self.backend).name, meter.total
        linear = LogisticRegression(max_iter=500, **logistic_penalty(float(C)))
        linear.fit(features, data.y, data.weights)
        both = np.array([[0.0], [1.0]]) if len(self.classes_) == 2 else np.eye(len(self.classes_))
        self.coef_, self.intercept_ = both @ linear.coef_, both @ linear.intercept_
        return self

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Return log-probabilities, of shape (n_rows, n_classes)."""
        return log_softmax(self._features(self._scaled(X)) @ self.coef_.T + self.intercept_, axis=1)

    def tuning_recipe(self) -> Recipe:
        values = {"bandwidth": (0.7, 2.0), "C": (1.0, 30.0)}
        search = RacingGrid({name: v for name, v in values.items() if is_open(getattr(self, name))})
        if is_auto(self.scaling):
            return Recipe(search, SCALED, prescaled={"scaling": None})
        return Recipe(search, (None,))

    @property
    def n_parameters_(self) -> int:
        n_rows = len(self.coef_)  # Of two classes, the first has a row of zeros.
        return (1 if n_rows == 2 else n_rows) * (self.coef_.shape[1] + 1)

    def describe(self) -> Description:
        check_is_fitted(self, "coef_")
        n, circuit = self.n_qubits, _circuit(self.n_qubits, self.entanglement)
        exact = copy(self).set_params(backend=None)
        return Description(
            backend=self.backend_,
            circuits=[circuit.circuit],
            inputs=self._scaled,
            angles=self._angles,
            runnable=Runnable(
                lambda x: [circuit.on_inputs(each) for each in self._angles(x).reshape(-1, n)],
                len(self.maps_),
                lambda X: exact._features(self._scaled(X)),
                Observables.each("Z", range(n)),
                self.scaler_,
            ),
        )

    def _angles(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.maps_ + self.offsets_

    def _scaled(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "coef_")
        return self.scaler_.transform(validate_data(self, X, dtype=float, reset=False))

    def _features(self, rows: np.ndarray) -> np.ndarray:
        n, circuit = self.n_qubits, _circuit(self.n_qubits, self.entanglement)
        run = Measurement(
            resolve(self.backend), circuit, Observables.each("Z", range(n)), self.seed_
        )
        features = np.empty((len(rows), len(self.offsets_)))
        for part in gen_batches(len(rows), max(1, _CIRCUITS_AT_ONCE // self.n_episodes)):
            angles = self._angles(rows[part])
            values = run.readout(angles.reshape(-1, n)).linearise(NO_WEIGHTS)[0]
            features[part] = values.reshape(angles.shape)
        return features


@cache
def _circuit(n_qubits: int, entanglement: str) -> ParametricCircuit:
    builder = Builder(feature_map_circuit("angle", n_qubits, reps=1))
    builder.encode()
    builder.couple("cx", entanglement, 0)
    return ParametricCircuit.verbatim(builder.circuit, builder.inputs)
