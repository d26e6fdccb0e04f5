"""The quantum kernels that are worth trying for a `QuantumSVC` or a `QuantumSVR`."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from qverdict.backends import resolve
from qverdict.backends.capacity import MPS_QUBITS
from qverdict.circuits.feature_maps import named_map
from qverdict.estimators.open_settings import is_auto
from qverdict.models.classical.closed_form import closed_form
from qverdict.models.encoding import bounds_of, widest_bandwidth
from qverdict.models.kernel.bandwidth import unit_bandwidth
from qverdict.models.kernel.projected import state_distances
from qverdict.solvers.low_rank import Kernel
from qverdict.stats.kernels import decayed
from qverdict.tuning.kernels import BRIEF_SHARPNESS, SHARPNESS, KernelFamily, with_default
from qverdict.tuning.proposals import Params

FULL_QUBITS = 8
"""Up to this width, a statevector is cheap however the qubits are coupled."""


@dataclass(frozen=True)
class FidelityKernels(KernelFamily):
    """The bandwidths, and the full entanglement, that the estimator leaves open."""

    factors: Any = 1.0
    """A factor on the bandwidth for each input, from kernel-target alignment."""

    def candidates(self, brief: bool) -> Iterator[Params]:
        as_given = self.data.may_be_angles and not self.estimator.scaling
        yield from self._sweep({}, as_given, brief)
        if self._may_couple_fully():
            full = self._sweep({"entanglement": "full"}, as_given, brief)
            yield from islice(full, 1 if brief else 2)

    def kernel(self, params: Params) -> tuple[Kernel, np.ndarray]:
        if self._closed_form:
            return self._closed_form, self._inputs * params["bandwidth"]
        kernel = self._kernel(params)
        return kernel.between, kernel.embed(self._inputs)

    @property
    def shots(self) -> int | None:
        return self._template.backend.shots

    def narrower(self, params: Params) -> Params:
        if not is_auto(self.estimator.bandwidth) or bounds_of(self.estimator.feature_map):
            return params
        return {**params, "bandwidth": 2 * params["bandwidth"]}

    def _sharpness(self, brief: bool) -> tuple[float, ...]:
        return BRIEF_SHARPNESS if brief else SHARPNESS

    def _sweep(self, fixed: Params, as_given: bool, brief: bool) -> Iterator[Params]:
        """Yield a kernel for each sharpness; for columns as given, with bandwidth 1 too."""
        if not isinstance(self.estimator.bandwidth, str):
            yield {**fixed, "bandwidth": self.estimator.bandwidth}
            return
        inputs, sharpness = self._inputs * self.factors, self._sharpness(brief)
        if bounds := bounds_of(self.estimator.feature_map):
            bandwidths = [widest_bandwidth(inputs, bounds) / 2**k for k in range(len(sharpness))]
        else:
            unit = unit_bandwidth(self._kernel(fixed), inputs) if sharpness else 1.0
            bandwidths = [unit * s**0.5 for s in sharpness]
            bandwidths = with_default(bandwidths, 1.0, brief) if as_given else bandwidths
        yield from ({**fixed, "bandwidth": bandwidth * self.factors} for bandwidth in bandwidths)

    def _may_couple_fully(self) -> bool:
        model = self.estimator
        named = named_map(model.feature_map, model.entanglement)
        if not (named and named.has_pairs and is_auto(model.entanglement)):
            return False
        most = resolve(model.backend).limits.cap(FULL_QUBITS)
        return named.entanglement != "full" and 3 <= self._inputs.shape[1] <= most

    def _kernel(self, params: Params) -> Any:
        return copy(self._template).set_params(**params)

    @cached_property
    def _closed_form(self) -> Kernel | None:
        """The formula of a long amplitude encoding. Its circuit takes two passes for each input."""
        kernel, n_inputs = self.estimator.make_kernel(), self._inputs.shape[1]
        if not (kernel.backend.is_exact and n_inputs > MPS_QUBITS and kernel.reading == "overlaps"):
            return None
        return closed_form(kernel.set_params(bandwidth=1.0), self._inputs)

    @cached_property
    def _template(self) -> Any:
        backend = resolve(self.estimator.backend).tuning_backend
        return self.estimator.make_kernel().set_params(backend=backend).in_single_precision()

    @cached_property
    def _inputs(self) -> np.ndarray:
        data = self.data
        return self.estimator.fit_scaler(data.X, data.y, data.sample_weight).transform(data.X)


@dataclass(frozen=True)
class ProjectedKernels(FidelityKernels):
    """Fewer bandwidths, since gamma sets the sharpness too, and needs no further circuits."""

    _latest: dict[tuple, np.ndarray] = field(default_factory=dict, init=False)

    def gram(self, params: Params) -> np.ndarray:
        return decayed(self._distances(params), params["gamma"])

    def narrower(self, params: Params) -> Params:
        # A larger bandwidth would only make the angles wrap around.
        open_gamma = is_auto(self.estimator.gamma)
        return {**params, "gamma": 4 * params["gamma"]} if open_gamma else params

    def _sharpness(self, brief: bool) -> tuple[float, ...]:
        if not brief:
            return BRIEF_SHARPNESS
        return () if self.data.may_be_angles else BRIEF_SHARPNESS[:1]

    def _sweep(self, fixed: Params, as_given: bool, brief: bool) -> Iterator[Params]:
        for params in super()._sweep(fixed, as_given, brief):
            gammas = [self.estimator.gamma]
            if is_auto(self.estimator.gamma):
                typical = max(float(self._distances(params).mean()), 1e-20)
                gammas = [s / typical for s in SHARPNESS[:3]]
            yield from ({**params, "gamma": gamma} for gamma in gammas)

    def _distances(self, params: Params) -> np.ndarray:
        """Return the distances between the rows' states. Consecutive gammas share them."""
        circuit = {name: value for name, value in params.items() if name != "gamma"}
        if (
            key := (params.get("entanglement"), *np.ravel(params["bandwidth"]))
        ) not in self._latest:
            vectors = self._kernel(circuit).bloch_vectors(self._inputs)
            self._latest.clear()
            self._latest[key] = state_distances(vectors, single=True)
        return self._latest[key]
