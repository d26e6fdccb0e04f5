"""Quantum kernels: callable on arrays, and transformers in a pipeline."""

from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from qverdict.backends import Backend, resolve
from qverdict.backends.capacity import Reading
from qverdict.backends.protocol import Limits, Prepared
from qverdict.circuits.feature_maps import FeatureMap, feature_map_circuit, named_map
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import check_inputs, is_circuit, is_function, read_circuit, read_file
from qverdict.engine.demand import Demand
from qverdict.engine.spectrum import gate_angles
from qverdict.errors import InputError, TooLargeError
from qverdict.estimators.protocol import Description, EncodingModel, Runnable, Tags
from qverdict.limits import EXACT_KERNEL_ROWS, MAX_GRAM_ENTRIES, MAX_QUBITS
from qverdict.models.kernel.gaussian_process import GaussianProcessKernel
from qverdict.storable import storable
from qverdict.training.training_set import draw_seed


@storable("fidelity-kernel", "X_fit_")
@dataclass(eq=False, repr=False)
class QuantumKernel(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    EncodingModel,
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
        One of "zz", "z" and "pauli", which are Qiskit's; "pauli_product", "angle", "dense_angle",
        "iqp", "heisenberg", "covariant", "amplitude" and "padded_amplitude". Or your own: a Qiskit
        circuit, an OpenQASM 3 or QPY file, a PennyLane QNode or quantum function, or a function
        from the number of features to a circuit. A circuit's parameters take the columns in order
        of name, with x2 before x10.
    reps : int, default 2
        Repetitions of a named map. They are Trotter steps for "heisenberg", and copies for
        "padded_amplitude"; "amplitude" and "covariant" have none.
    entanglement : str, default "auto"
        Which qubits a named map couples: "linear", "reverse_linear", "pairwise", "circular", "sca"
        or "full". "auto" is "linear", and "full" for "iqp". "none" takes the entangling gates out
        of any map, your own too. The Heisenberg and amplitude maps have no such form, and become
        the angle map.
    bandwidth : float or array of shape (n_features,), default 1.0
        Multiplies the inputs. Too large a value makes every pair of rows look unrelated.
    backend : Backend or str, optional
        Where the circuits run; by default, the exact simulator.
    random_state : int, optional
        Seeds a back end that samples.
    paulis : sequence of str, optional
        The terms of the "pauli" or "pauli_product" map; by default ``["Z", "YY"]``.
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

    feature_map: FeatureMap = "zz"
    reps: int = 2
    entanglement: str = "auto"
    bandwidth: float | ArrayLike = 1.0
    backend: Backend | str | None = None
    random_state: int | None = None
    _: KW_ONLY
    paulis: Sequence[str] | None = None
    bandwidth_bounds: tuple[float, float] | str = (1e-3, 10.0)

    model_tags = Tags("quantum", quadratic=True, has_quantum_kernel=True)
    reading: ClassVar[Reading] = "overlaps"

    def __call__(
        self, X: ArrayLike, Y: ArrayLike | None = None, eval_gradient: bool = False
    ) -> Any:
        """Return the Gram matrix, of shape (len(X), len(Y)); without `Y`, of `X` with itself.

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
        """Return the feature map for rows of `n_features`. Its `circuit` attribute is Qiskit's."""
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
        self._resolved = self.resolved_params(self.n_features_in_)
        self._as_fitted().circuit(self.n_features_in_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the kernel between `X` and the fitted rows, of shape (len(X), len(X_fit_))."""
        check_is_fitted(self)
        return self._as_fitted()(validate_data(self, X, dtype=float, reset=False), self.X_fit_)

    def embed(self, X: np.ndarray) -> np.ndarray:
        """Return the rows in the form that `between` compares: for a fidelity, as they are."""
        return X

    def between(self, left: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
        """Return the kernel between rows from `embed`."""
        return self(left, right)

    def in_single_precision(self) -> Self:
        """Return a copy whose back end may use single precision."""
        return copy(self).set_params(backend=resolve(self.backend).single_precision)

    def resolved_params(
        self, n_features: int | None, limits: Limits | None = None
    ) -> dict[str, Any]:
        if not is_circuit(source := self.feature_map):
            return {}
        if n_features is None:
            return {} if is_function(source) else {"feature_map": read_file(source)}
        return {"feature_map": read_circuit(source, n_features)}

    def demand(self, n_rows: int, n_features: int) -> Demand:
        """The model that calls this kernel needs a matrix for each inner fold, and one more."""
        circuit = self.circuit(
            len(self.feature_map.inputs)
            if isinstance(self.feature_map, ParametricCircuit)
            else n_features
        )
        once = resolve(self.backend).demand(circuit, self.reading, min(n_rows, EXACT_KERNEL_ROWS))
        return once._replace(cost=3 * once.cost)

    def describe(self, n_features: int | None = None) -> Description:
        """Describe the fitted kernel; or, for a model that calls it, its use on `n_features`."""
        if n_features is None:
            check_is_fitted(self)
        kernel = self._as_fitted()
        circuit = kernel.circuit(n_features or self.n_features_in_)
        return Description(
            backend=resolve(self.backend).name,
            circuits=[circuit.circuit],
            kernel=kernel,
            inputs=lambda X: checked_rows(X, "X"),
            angles=lambda inputs: gate_angles(circuit.program, inputs * self.bandwidth),
            runnable=copy(kernel).set_params(backend=None)._runnable(circuit),
        )

    def _runnable(self, circuit: ParametricCircuit) -> Runnable:
        bandwidth = np.asarray(self.bandwidth, dtype=float)
        return Runnable(lambda x: [circuit.on_inputs(x * bandwidth)], len(circuit.inputs), self)

    def as_svm_params(self) -> dict[str, Any]:
        """Return the parameters that give a `QuantumSVC` or `QuantumSVR` exactly this kernel."""
        shared = ("feature_map", "reps", "entanglement", "paulis", "bandwidth", "backend")
        params = {name: getattr(self, name) for name in shared} | {"max_qubits": MAX_QUBITS}
        named = named_map(self.feature_map, self.entanglement)
        if named and self.entanglement == "auto":  # which an SVM would search
            params["entanglement"] = named.entanglement
        return params

    def shot_variance(self, values: np.ndarray) -> np.ndarray:
        """Return the variance of entries with these `values`, times the number of shots."""
        return values * (1 - values)

    @property
    def _n_features_out(self) -> int:
        return len(self.X_fit_)

    def _as_fitted(self) -> Self:
        return copy(self).set_params(**self._resolved) if self._resolved else self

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
