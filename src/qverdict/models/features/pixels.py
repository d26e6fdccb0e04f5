"""What the transformers of images share: the pixel scale, patches and pooling."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from qverdict.datasets.form import Form
from qverdict.datasets.pixels import block_means, channels_last
from qverdict.datasets.samples import images
from qverdict.errors import check_count, check_positive
from qverdict.estimators.open_settings import is_auto
from qverdict.estimators.protocol import FeatureExtractor
from qverdict.preprocessing.scaling import Scaler
from qverdict.storable import storable

_VARIANTS: tuple[dict[str, Any], ...] = (
    {"bandwidth": np.pi, "pooled_size": 8},
    {"bandwidth": 1.0, "pooled_size": 8},
    {"bandwidth": np.pi, "pooled_size": 1},
)
"""A circuit usually expects a white pixel either as the angle π or as the number 1. One mean over
the whole image suits textures, and objects that may lie anywhere."""


class PixelFeatures(FeatureExtractor):
    """The base of transformers that take images. A subclass stores `form_`."""

    max_size: int

    # A pixel that is nearly always blank would outweigh the others once it was standardised.
    head_scalings: ClassVar[tuple[str | None, ...]] = (None,)

    def _fit_pixels(self, X: Any) -> None:
        check_count("max_size", self.max_size)
        self.form_ = Form.of("images", images.as_images(X))

    def _pixels(self, X: Any) -> np.ndarray:
        """Return small images with their colours last, on a scale on which training had 0 to 1."""
        check_is_fitted(self, "form_")
        # A test fold may well be brighter than its training rows, so that is not refused here.
        given = images.on_scale_of(self.form_, images.in_layout_of(self.form_, X), refuse=False)
        low, high = self.form_.extent
        small = block_means(channels_last(given), self.max_size)
        return (small.astype(float) - low) / (high - low or 1)


class PatchFeatures(PixelFeatures):
    """The base of the quanvolution and its classical twin, which differ only in their filter."""

    patch_size: Any
    bandwidth: str | float
    pooled_size: str | int | None

    def variants(self) -> list[dict[str, Any]]:
        tried = [{k: v for k, v in each.items() if is_auto(getattr(self, k))} for each in _VARIANTS]
        return list({repr(each): each for each in tried}.values())

    def _fit_patches(self, X: Any, side: int) -> None:
        self._fit_pixels(X)
        check_positive("bandwidth, unless 'auto',", self._setting("bandwidth"))
        if self.pooled_size is not None:
            check_count("pooled_size, unless 'auto' or None,", self._setting("pooled_size"))
        self.patch_size_ = side

    def _setting(self, name: str) -> Any:
        return _VARIANTS[0][name] if is_auto(value := getattr(self, name)) else value

    def _patches(self, X: Any) -> np.ndarray:
        """Return the filter's inputs, of shape (n_images, n_rows, n_columns, n_colours, side²)."""
        pixels, side = self._pixels(X).clip(0, 1), self.patch_size_
        pixels *= self._setting("bandwidth")
        n, height, width, n_colours = pixels.shape
        pixels = np.pad(pixels, [(0, 0), (0, -height % side), (0, -width % side), (0, 0)], "edge")
        cut = pixels.reshape(n, -1, side, pixels.shape[2] // side, side, n_colours)
        return cut.transpose(0, 1, 3, 5, 2, 4).reshape(n, -1, cut.shape[3], n_colours, side**2)

    def _pooled(self, channels: np.ndarray) -> np.ndarray:
        """Return flat rows, from the filter's outputs in the order of `_patches`."""
        n_rows, n_columns = self._patches(np.zeros((1, *self.form_.shape))).shape[1:3]
        maps = channels.reshape(len(channels), n_rows, n_columns, -1)
        maps = block_means(maps, self._setting("pooled_size")) if self.pooled_size else maps
        return maps.reshape(len(maps), -1)


@storable("reduced-pixels", "form_", "scaler_")
@dataclass(eq=False, repr=False)
class ReducedPixels(TransformerMixin, PixelFeatures, BaseEstimator):
    """The leading principal components of the pixels, or with None all the pixels once shrunk."""

    n_components: int | None = 16
    max_size: int = 32

    n_parameters_ = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit_pixels(X)
        self.scaler_ = Scaler(None, self.n_components).fit(self._rows(X))
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self.scaler_.transform(self._rows(X))

    def _rows(self, X: Any) -> np.ndarray:
        pixels = self._pixels(X)
        return pixels.reshape(len(pixels), -1)
