"""Classical filters for images: the quanvolution's twin, and a strong baseline."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches

from qverdict.datasets.pixels import block_means
from qverdict.errors import check_count
from qverdict.estimators.open_settings import is_auto
from qverdict.models.features.pixels import PatchFeatures, PixelFeatures
from qverdict.storable import storable
from qverdict.training.training_set import draw_seed

_SAMPLED_PATCHES = 5_000
_IMAGES_AT_ONCE = 32
_DAMPING = 1.0
"""Whitening adds so many mean variances to each direction, so as not to inflate noise."""
_THRESHOLD = 0.5
"""A response counts from this size on, where a whitened patch's spread is at most 1."""
_POOLED = (4, 1)


@storable("random-filters", "form_", "patch_size_", "weights_", "offsets_")
@dataclass(eq=False, repr=False)
class RandomFilters(TransformerMixin, PatchFeatures, BaseEstimator):
    """The classical twin of `Quanvolution`: a random convolution and a tanh in its circuit's place.

    Parameters
    ----------
    n_channels : int, default 4
        The filters. Give as many as the circuit has channels.
    patch_size : int, default 2
        The side of a patch, in pixels.
    bandwidth : "auto" or float, default "auto"
        The filter's input for the brightest training pixel, as for `Quanvolution`.
    max_size : int, default 32
        A larger image is first shrunk, by averaging blocks of pixels, until no side is longer.
    pooled_size : "auto", int or None, default "auto"
        Each channel is then shrunk in the same way to at most this side. "auto" is 8, and a
        comparison also tries 1. None keeps every patch.
    random_state : int, None or "auto", default "auto"
        Seeds the filters.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from qverdict import RandomFilters
    >>> RandomFilters(9, patch_size=3).fit_transform(load_digits().images[:5]).shape
    (5, 81)
    """

    n_channels: int = 4
    _: KW_ONLY
    patch_size: int = 2
    bandwidth: str | float = "auto"
    max_size: int = 32
    pooled_size: str | int | None = "auto"
    random_state: int | str | None = "auto"

    n_parameters_ = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        check_count("n_channels", self.n_channels)
        check_count("patch_size", side := self.patch_size)
        self._fit_patches(X, side)
        rng = np.random.default_rng(draw_seed(self.random_state))
        self.weights_ = rng.normal(0, 1 / side, (side**2, self.n_channels))
        # Each filter is steepest at a random patch, so that none is flat for every image.
        self.offsets_ = -(rng.uniform(0, 1, self.weights_.shape) * self.weights_).sum(axis=0)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the features, of shape (n_images, n_features)."""
        patches = self._patches(X)
        channels = patches.reshape(-1, len(self.weights_)) @ self.weights_
        channels += self._setting("bandwidth") * self.offsets_
        return self._pooled(np.tanh(channels, out=channels).reshape(len(patches), -1))


@storable("patch-filters", "form_", "filters_", "offsets_")
@dataclass(eq=False, repr=False)
class PatchFilters(TransformerMixin, PixelFeatures, BaseEstimator):
    """A convolution whose filters are whitened patches of the training images, with pooling.

    Coates, Lee and Ng (2011) showed that one such layer rivals trained networks on small images.
    Each filter gives two channels, which are the positive and the negative part of its response.
    """

    n_filters: int = 16
    _: KW_ONLY
    max_size: int = 32
    pooled_size: int | str = "auto"
    random_state: int | str | None = "auto"

    def variants(self) -> list[dict[str, Any]]:
        return [{"pooled_size": size} for size in _POOLED] if is_auto(self.pooled_size) else [{}]

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit_pixels(X)
        rng = np.random.default_rng(draw_seed(self.random_state))
        windows = _windows(self._pixels(X))
        places = tuple(rng.integers(windows.shape[:3], size=(_SAMPLED_PATCHES, 3)).T)
        patches = windows[places].reshape(_SAMPLED_PATCHES, -1)
        centre = patches.mean(axis=0)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(patches.T)))
        whitening = axes / np.sqrt(abs(variances) + _DAMPING * variances.mean() + 1e-12)
        white = (patches - centre) @ whitening
        # Most patches of a drawing are blank, so a patch is chosen in proportion to its energy.
        energy = (white**2).sum(axis=1) + 1e-12
        chosen = rng.choice(len(white), self.n_filters, replace=False, p=energy / energy.sum())
        self.filters_ = whitening @ white[chosen].T / np.sqrt(energy[chosen])
        self.offsets_ = centre @ self.filters_
        return self

    def transform(self, X: Any) -> np.ndarray:
        windows = _windows(self._pixels(X).astype(np.float32))
        parts = gen_batches(len(windows), _IMAGES_AT_ONCE)
        return np.vstack([self._features(windows[part]) for part in parts], dtype=float)

    @property
    def n_parameters_(self) -> int:
        return self.filters_.size + self.offsets_.size

    def _features(self, windows: np.ndarray) -> np.ndarray:
        size: Any = _POOLED[0] if is_auto(self.pooled_size) else self.pooled_size
        maps = windows.reshape(-1, len(self.filters_)) @ self.filters_.astype(np.float32)
        maps = (maps - self.offsets_.astype(np.float32)).reshape(*windows.shape[:3], -1)
        parts = [block_means(np.maximum(sign * maps - _THRESHOLD, 0), size) for sign in (1, -1)]
        return np.sqrt(np.concatenate(parts, axis=3)).reshape(len(maps), -1)


def _windows(pixels: np.ndarray) -> np.ndarray:
    """Return every patch, in the shape (n_images, n_rows, n_columns, n_colours, side, side)."""
    shorter = min(pixels.shape[1:3])
    side = min(shorter, 5 if shorter > 12 else 3)
    return sliding_window_view(pixels, (side, side), axis=(1, 2))
