"""A classical model on every Fourier frequency that a circuit's encoding allows.

A gate that turns by φ gives the output the frequencies -1, 0 and 1 in φ (Schuld, Sweke and Meyer,
arXiv 2008.08605). Random Fourier features sample from all their combinations (Landman and others,
arXiv 2210.13200). The kernel here is the limit of infinitely many such features.
"""

from collections.abc import Iterable

import numpy as np
from sklearn.base import BaseEstimator

from qverdict.tuning.kernels import KernelFamily, KernelSearch
from qverdict.tuning.proposals import Params

SHARES = (1 / 2, 1 / 8, 1 / 32, 1 / 128)


class FourierKernel(BaseEstimator):
    """The product over the gates of 1 - s + s cos(φ - φ').

    At a `share` s of 1/2 the frequencies are as common as in the circuit. Less favours low ones.
    `counts` says how many gates have each column's angle.
    """

    def __init__(self, counts: tuple[int, ...], share: float = 0.5) -> None:
        self.counts = counts
        self.share = share

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        gram, factor = np.ones((len(X), len(Y))), np.empty((len(X), len(Y)))
        for count, left, right in zip(self.counts, X.T, Y.T, strict=True):
            np.matmul(self._features(left).T, self._features(right), out=factor)
            for _ in range(count):
                gram *= factor
        return gram

    def _features(self, angles: np.ndarray) -> np.ndarray:
        waves = np.sqrt(self.share) * np.array([np.cos(angles), np.sin(angles)])
        return np.vstack([np.full(len(angles), np.sqrt(1 - self.share)), waves])


class _FourierKernels(KernelFamily):
    def candidates(self, brief: bool) -> Iterable[Params]:
        return [{"kernel__share": share} for share in SHARES]

    def kernel(self, params: Params) -> tuple[FourierKernel, np.ndarray]:
        return FourierKernel(self.estimator.kernel.counts, params["kernel__share"]), self.data.X


def fourier_kernel(angles: np.ndarray) -> tuple[FourierKernel, np.ndarray]:
    """Return the kernel for these gates, and the distinct columns of `angles`, which it takes."""
    distinct, counts = np.unique(angles, axis=1, return_counts=True)
    return FourierKernel(tuple(counts.tolist())), distinct


def fourier_search() -> KernelSearch:
    """Return the search for an SVM with a `FourierKernel`."""
    return KernelSearch(_FourierKernels)
