"""The settings of a quantum kernel inside a model, and the scaling that fits a table to it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.backends import Backend, resolve
from qverdict.backends.protocol import Limits
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.demand import Demand
from qverdict.errors import check_choice
from qverdict.estimators.open_settings import is_auto
from qverdict.estimators.protocol import Description, EncodingModel
from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.models.encoding import Encoder, bounds_of, fit_scaler
from qverdict.models.kernel.bandwidth import PROBE_ROWS
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.projected import ProjectedKernel
from qverdict.models.kernel.search import FidelityKernels, ProjectedKernels
from qverdict.preprocessing.scaling import Scaler
from qverdict.stats.sampling import TUNING_ROWS
from qverdict.training.training_set import draw_seed

KERNELS = {
    "fidelity": (QuantumKernel, FidelityKernels),
    "projected": (ProjectedKernel, ProjectedKernels),
}

_KERNELS_TRIED = {"overlaps": 14, "bloch_vectors": 7}
_PROBES = 5
"""About how often a full search simulates its rows, and a few of them to find a bandwidth."""
_NOT_CUT = (
    " A fidelity kernel needs the whole noisy state; projected-qsvm (kernel='projected') and vqc "
    "would not be cut."
)


@dataclass(eq=False, repr=False)
class KernelModel(EncodingModel, BaseEstimator):
    feature_map: FeatureMap = "zz"
    _: KW_ONLY
    kernel: str = "fidelity"
    reps: int = 2
    entanglement: str = "auto"
    paulis: Sequence[str] | None = None
    bandwidth: str | float | ArrayLike = "auto"
    gamma: str | float = "auto"
    scaling: str | None = "auto"
    max_qubits: int | str = "auto"
    backend: Backend | str | None = None
    random_state: int | str | None = "auto"

    def resolved_params(
        self, n_features: int | None, limits: Limits | None = None
    ) -> dict[str, Any]:
        return self._encoder.resolved_params(n_features, limits)

    def check_fits(self, n_features: int) -> None:
        if isinstance(self.feature_map, ParametricCircuit):
            resolve(self.backend).check_fits(self.feature_map, self._kind.reading)

    def demand(self, n_rows: int, n_features: int) -> Demand:
        backend, reading = resolve(self.backend).tuning_backend, self._kind.reading
        circuit = self._encoder.circuit(self._encoder.n_inputs(n_features))
        tried = backend.single_precision.demand(circuit, reading, min(n_rows, TUNING_ROWS))
        whole = backend.demand(circuit, reading, min(n_rows, EXACT_KERNEL_ROWS))
        probe = backend.demand(circuit, "bloch_vectors", min(n_rows, PROBE_ROWS))
        search = _KERNELS_TRIED[reading] * tried.cost + _PROBES * probe.cost
        # The whole matrix is needed to fit and to predict, and on a large table to confirm.
        n_whole = (2 if n_rows <= TUNING_ROWS else 3) * max(1, n_rows / EXACT_KERNEL_ROWS / 2)
        search = search if is_auto(self.bandwidth) else 2 * tried.cost
        return Demand(search + n_whole * whole.cost, whole.memory)

    def make_kernel(self) -> QuantumKernel:
        """Return the kernel that the parameters describe, before a bandwidth is chosen."""
        return self._kind(
            self.feature_map,
            self.reps,
            self.entanglement,
            backend=resolve(self.backend),
            random_state=draw_seed(self.random_state),
            paulis=self.paulis,
        )

    def fit_scaler(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None,
        feature_weights: np.ndarray | None = None,
    ) -> Scaler:
        """Fit the scaler that turns the rows into the inputs of the resolved feature map."""
        n_inputs, bounds = self._encoder.n_inputs(X.shape[1]), bounds_of(self.feature_map)
        whole, local = resolve(self.backend).limits
        advice = _NOT_CUT if self._kind.reading == "overlaps" and n_inputs == whole != local else ""
        return fit_scaler(X, y, weights, self.scaling, n_inputs, bounds, advice, feature_weights)

    def _inputs(self, X: ArrayLike) -> np.ndarray:
        """Return the circuit's inputs for new rows, once `fit` has set `scaler_` and `kernel_`."""
        check_is_fitted(self, "kernel_")
        return self.scaler_.transform(validate_data(self, X, dtype=float, reset=False))

    @property
    def _n_inputs(self) -> int:
        axes = self.scaler_.components_
        return self.n_features_in_ if axes is None else len(axes)

    def _described(self, backend: str) -> Description:
        found = self.kernel_.describe(self._n_inputs)
        assert found.runnable is not None
        measure: Any = found.runnable.values
        runnable = replace(
            found.runnable, scaler=self.scaler_, values=lambda X: measure(self._inputs(X))
        )
        return replace(found, backend=backend, inputs=self._inputs, runnable=runnable)

    @property
    def _kind(self) -> type[QuantumKernel]:
        check_choice("kernel", self.kernel, KERNELS)
        return KERNELS[self.kernel][0]

    @property
    def _encoder(self) -> Encoder:
        def affordable(sample: ParametricCircuit, limits: Limits) -> int:
            return limits.qubits_for(sample, self._kind.reading)

        settings = self.reps, self.entanglement, self.paulis, self.max_qubits
        return Encoder(self.feature_map, *settings, self.backend, affordable)
