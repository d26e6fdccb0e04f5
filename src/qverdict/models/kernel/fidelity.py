"""Quantum kernels: callable on arrays, and transformers in a pipeline."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from qverdict.backends import Backend, resolve
from qverdict.backends.protocol import Prepared
from qverdict.circuits.feature_maps import FeatureMap, feature_map_circuit
from qverdict.circuits.files import is_circuit_file
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.separable import without_entanglement
from qverdict.circuits.sources import (
    check_inputs,
    for_a_file,
    is_circuit,
    is_function,
    own_circuit,
    read_source,
)
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_GRAM_ENTRIES
from qverdict.models.capabilities import Capabilities
from qverdict.models.kernel.gaussian_process import GaussianProcessKernel
from qverdict.models.width import example_of
from qverdict.storable import storable
from qverdict.training.training_set import draw_seed


@storable("fidelity-kernel", "X_fit_")
class QuantumKernel(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    Capabilities,
    BaseEstimator,
    GaussianProcessKernel,
):
    """The fidelity kernel k(x, y) = |<φ(b x)|φ(b y)>|², for a feature map φ and a bandwidth b.

    Nothing else is done to the inputs. Call it, as ``kernel(X)`` or ``kernel(X, Y)``; pass it to
    ``SVC(kernel=...)`` or ``GaussianProcessRegressor(kernel=...)``; or put it in a pipeline before
    ``SVC(kernel="precomputed")``.

    Parameters
    ----------
    feature_map : str, circuit, path or callable, default "zz"
        One of "zz", "z" and "pauli", which are Qiskit's; "angle", "dense_angle", "iqp",
        "heisenberg", "amplitude" and "padded_amplitude". Or your own: a Qiskit circuit, an
        OpenQASM 3 or QPY file, a PennyLane QNode or quantum function, or a function from the
        number of features to a circuit. A circuit's parameters take the columns in order of name,
        with x2 before x10.
    reps : int, default 2
        Repetitions of a named map. They are Trotter steps for "heisenberg", and copies for
        "padded_amplitude"; "amplitude" has none.
    entanglement : str, default "auto"
        Which qubits a named map couples: "linear", "reverse_linear", "pairwise", "circular", "sca"
        or "full". "auto" is "linear", and "full" for "iqp". "none" takes the entangling gates out
        of any map, your own too.
    bandwidth : float or array of shape (n_features,), default 1.0
        Multiplies the inputs. Too large a value makes every pair of rows look unrelated.
    backend : Backend or str, optional
        Where the circuits run; by default, the exact simulator.
    random_state : int, optional
        Seeds a back end that samples.
    paulis : sequence of str, optional
        The terms of the "pauli" map; by default ``["Z", "YY"]``.
    bandwidth_bounds : (float, float) or "fixed", default (1e-3, 10)
        Within these a Gaussian process fits the bandwidth.

    Attributes
    ----------
    X_fit_ : ndarray of shape (n_rows, n_features)
        The rows that `transform` compares with.

    Examples
    --------
    >>> from qverdict import QuantumKernel
    >>> QuantumKernel("angle", reps=1)([[0.0], [1.0]]).round(2)  # cos²((x - y) / 2)
    array([[1.  , 0.77],
           [0.77, 1.  ]])
    """

    family = "quantum"
    quadratic = has_quantum_kernel = True

    def __init__(
        self,
        feature_map: FeatureMap = "zz",
        reps: int = 2,
        entanglement: str = "auto",
        bandwidth: float | ArrayLike = 1.0,
        backend: Backend | str | None = None,
        random_state: int | None = None,
        *,
        paulis: Sequence[str] | None = None,
        bandwidth_bounds: tuple[float, float] | str = (1e-3, 10.0),
    ) -> None:
        self.feature_map = feature_map
        self.reps = reps
        self.entanglement = entanglement
        self.bandwidth = bandwidth
        self.backend = backend
        self.random_state = random_state
        self.paulis = paulis
        self.bandwidth_bounds = bandwidth_bounds

    def __call__(
        self, X: ArrayLike, Y: ArrayLike | None = None, eval_gradient: bool = False
    ) -> Any:
        """The Gram matrix, of shape (len(X), len(Y)); without `Y`, of `X` with itself.

        With `eval_gradient`, also its derivative by the bandwidth's logarithm.
        """
        if eval_gradient:
            return self(X, Y), self.bandwidth_gradient(X, Y)
        left = checked_rows(X, "X")
        right = left if Y is None else checked_rows(Y, "Y")
        if left.shape[1] != right.shape[1]:
            raise InputError(f"X has {left.shape[1]} features and Y has {right.shape[1]}.")
        check_gram_size(len(left), len(right))
        scale = checked_bandwidth(self.bandwidth, left.shape[1])
        prepared = self._prepare(left.shape[1])
        same = right is left or np.array_equal(left, right)
        return self._gram(prepared, left * scale, None if same else right * scale)

    def circuit(self, n_features: int) -> ParametricCircuit:
        """The feature map for rows of `n_features`; its `circuit` attribute is Qiskit's."""
        circuit = feature_map_circuit(
            self.feature_map, n_features, self.reps, self.entanglement, self.paulis
        )
        check_inputs(circuit, n_features)
        if circuit.weights:
            raise InputError(
                f"The feature map has {len(circuit.weights)} weights beside its inputs. Bind them, "
                "or give it to QuantumSVC or QuantumSVR, which train them by alignment."
            )
        return circuit

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Keep the rows that `transform` compares with."""
        self.X_fit_ = validate_data(self, X, dtype=float, copy=True)
        checked_bandwidth(self.bandwidth, self.n_features_in_)
        self.circuit(self.n_features_in_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The kernel between `X` and the fitted rows, of shape (len(X), len(X_fit_))."""
        check_is_fitted(self)
        return self(validate_data(self, X, dtype=float, reset=False), self.X_fit_)

    def unentangled(self) -> "QuantumKernel":
        plain = clone(self).set_params(entanglement="none")
        if is_circuit(self.feature_map):
            own = example_of(self.feature_map)
            same = own is not None and without_entanglement(own) is own
            return self if same or self.entanglement == "none" else plain
        circuits = (
            feature_map_circuit(k.feature_map, 6, k.reps, k.entanglement, k.paulis)
            for k in (self, plain)
        )
        return self if len({circuit.program.digest for circuit in circuits}) == 1 else plain

    def for_features(self, n_features: int | None) -> Self:
        if is_circuit_file(self.feature_map):
            self.feature_map = read_source(self.feature_map)
        return self

    def stored_settings(self) -> dict[str, Any]:
        known = is_function(self.feature_map) and hasattr(self, "n_features_in_")
        made = own_circuit(self.feature_map, self.n_features_in_) if known else None
        return {"feature_map": for_a_file(self.feature_map, made)}

    def quantum_kernel(self, X: ArrayLike) -> tuple["QuantumKernel", np.ndarray]:
        return self, checked_rows(X, "X")

    def circuits(self) -> list[QuantumCircuit]:
        check_is_fitted(self)
        return [self.circuit(self.n_features_in_).circuit]

    def backend_name(self) -> str:
        return resolve(self.backend).name

    def shot_variance(self, values: np.ndarray) -> np.ndarray:
        """The variance of entries with these `values`, times the number of shots."""
        return values * (1 - values)

    @property
    def _n_features_out(self) -> int:
        return len(self.X_fit_)

    def _prepare(self, n_features: int) -> Prepared:
        seed = None if self.random_state is None else draw_seed(self.random_state)
        return resolve(self.backend).prepare(self.circuit(n_features), seed)

    def _gram(self, prepared: Prepared, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        return prepared.overlaps(X, Y)


def check_gram_size(n_left: int, n_right: int) -> None:
    if n_left * n_right > MAX_GRAM_ENTRIES:
        raise TooLargeError(
            f"A {n_left:,} x {n_right:,} kernel matrix is past the limit of "
            f"{MAX_GRAM_ENTRIES:,} entries. Ask for it in blocks of rows, or take a sample."
        )


def checked_rows(X: ArrayLike, name: str) -> np.ndarray:
    # On a few qubits, scikit-learn's full check would be a fifth of a Gram matrix's time.
    plain = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size
    if plain and np.isfinite(X).all():
        return np.asarray(X)
    return check_array(X, dtype=float, input_name=name)


def checked_bandwidth(bandwidth: float | ArrayLike, n_features: int) -> np.ndarray:
    value = np.asarray(bandwidth)
    usable = value.dtype.kind in "iuf" and value.shape in ((), (n_features,))
    if not (usable and np.isfinite(value).all() and (value >= 0).all() and value.any()):
        raise InputError(
            f"bandwidth must be a positive number, or {n_features} of them, one for each "
            f"feature; it is {bandwidth!r}."
        )
    return value
