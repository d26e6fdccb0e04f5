"""A bandwidth for each feature, trained by centred kernel-target alignment."""

from copy import copy

import numpy as np
from scipy.optimize import minimize

from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.stats.kernels import centred_alignment, ideal_gram
from qverdict.stats.sampling import stratified_sample
from qverdict.training.training_set import TrainingSet

_ROWS = 200
_STEPS = 15
_RANGE = (np.log(0.02), np.log(10))


def aligned_weights(
    kernel: QuantumKernel, data: TrainingSet, rng: np.random.Generator
) -> np.ndarray:
    """Factors on `kernel`'s bandwidth, one a feature, that make it most like the targets.

    The search uses exact values on a sample of the rows, and differences for its gradient, so
    each step costs a Gram matrix a feature.
    """
    sample = data.take(stratified_sample(data.strata, _ROWS, rng))
    ideal = ideal_gram(sample.y, classes=len(data.classes) > 0)
    exact = copy(kernel).set_params(backend=None)
    start = np.zeros(data.X.shape[1])
    found = minimize(
        lambda logs: -centred_alignment(exact(sample.X * np.exp(logs)), ideal),
        start,
        method="L-BFGS-B",
        bounds=[_RANGE] * len(start),
        options={"maxiter": _STEPS, "eps": 1e-6, "ftol": 1e-4},
    )
    return np.exp(found.x)
