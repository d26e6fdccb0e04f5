"""Check images that are given as arrays or as Pillow's images."""

from collections.abc import Sequence
from math import isqrt, prod
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image

from qverdict.datasets.form import Form
from qverdict.datasets.pixels import (
    MOST_CHANNELS,
    channels_last,
    has_channels_first,
    in_one_mode,
    is_grey,
    n_channels,
    pixels_of,
)
from qverdict.datasets.samples.arrays import check_size, stacked
from qverdict.errors import InputError, NewRowsWarning, option
from qverdict.silence import warn

_SMALLER = "Take fewer images, or resize them, for example to 32 x 32 pixels."
_WHITES = (1, 255, 65_535)
"""The value of white on each of the usual pixel scales."""


def recognises(X: Any) -> bool:
    """Return True for Pillow's images, for 8-bit pixels, and for samples with a colour axis."""
    first = _first(X)
    if isinstance(first, Image):
        return True
    n_axes = np.ndim(first)
    return n_axes == 3 or (n_axes == 2 and np.asarray(first).dtype == np.uint8)


def checked(X: Any, like: Form | None) -> np.ndarray:
    """Return the images in their own layout, or in the layout and on the scale of `like`."""
    return on_scale_of(like, in_layout_of(like, X)) if like else as_images(X)


def as_images(X: Any, shape: Sequence[int] | None = None) -> np.ndarray:
    """Return an array with three or four axes. Flat rows take `shape`, or else a square one."""
    first = X if isinstance(X, str | PathLike) else _first(X)
    if isinstance(first, str | PathLike):
        raise InputError(
            "X holds text or paths, and no pixels. Read a folder of images with read_table, or "
            "open each file with PIL.Image.open."
        )
    if isinstance(first, Image):
        X = _decoded(list(X))
    images = stacked(X, "image", _SMALLER, "Resize them to one size.")
    if images.ndim == 2:
        n_values = images.shape[1]
        if not (shape and prod(shape) == n_values):
            shape = (isqrt(n_values),) * 2
        if prod(shape) != n_values:
            raise InputError(
                f"Each row has {n_values:,} values, which make no square grey image. Leave out "
                "any column that is no pixel, or give an array of shape (n_images, height, width), "
                "with a last axis for any colours."
            )
        images = images.reshape(-1, *shape)
    is_usual = images.ndim in (3, 4) and images.size
    if not is_usual or channels_last(images).shape[3] > MOST_CHANNELS:
        raise InputError(
            f"X has the shape {images.shape}. Give images as (n_images, height, width), with a "
            f"second or last axis for up to {MOST_CHANNELS} colours."
        )
    return images


def _first(X: Any) -> Any:
    if isinstance(X, pd.Series):
        return X.iloc[0] if len(X) else None
    is_array = hasattr(X, "__array__") and not hasattr(X, "columns") and np.ndim(X) > 0
    return X[0] if (is_array or isinstance(X, list | tuple)) and len(X) else None


def _decoded(images: list[Any]) -> list[np.ndarray]:
    if not all(isinstance(image, Image) for image in images):
        raise InputError("X mixes Pillow's images with other objects. Give all in one form.")
    largest = max(prod(image.size) * n_channels(image) for image in images)
    check_size(len(images), largest, "image", _SMALLER)
    return in_one_mode([pixels_of(image) for image in images])


def in_layout_of(like: Form, X: Any) -> np.ndarray:
    """Return new images, or a single one, with the axes and the colours of the training images."""
    is_single = isinstance(X, Image) or getattr(X, "shape", None) == tuple(like.shape)
    images = channels_last(as_images([X] if is_single else X, like.shape))
    wanted = channels_last(np.empty((0, *like.shape))).shape[1:]
    if images.shape[1:3] != wanted[:2]:
        raise InputError(
            "The training images have {} x {} pixels, and these have {} x {}. ".format(
                *wanted[:2], *images.shape[1:3]
            )
            + f"Resize them, which {option('image_size')} does for image files."
        )
    if images.shape[3] != wanted[2]:
        if not (is_grey(images) and wanted[2] in (1, 3)):
            raise InputError(
                f"The training images are {_colours(wanted[2])}, and these are "
                f"{_colours(images.shape[3])}. Convert them as the training images were converted."
            )
        images = images[..., :1].repeat(wanted[2], axis=3)
    images = np.moveaxis(images, 3, 1) if has_channels_first(like.shape) else images
    return images.reshape(-1, *like.shape)


def _colours(count: int) -> str:
    return "grey" if count == 1 else f"in {count} colour channels"


def on_scale_of(like: Form, images: np.ndarray, refuse: bool = True) -> np.ndarray:
    """Convert between the usual pixel scales, and refuse or warn of images on some other scale."""
    (low, high), least, most = like.extent, float(images.min()), float(images.max())
    if least == most == 0:
        return images
    ranges = (
        f"The training images have pixels from {low:.4g} to {high:.5g}, and these from "
        f"{least:.4g} to {most:.5g}."
    )
    # Whole numbers of one type may be dark without being on another scale, unless they are a mask.
    same_type = images.dtype.kind == "u" and images.dtype == like.dtype and min(high, most) > 1
    theirs, ours = _white(low, high), _white(least, most)
    if theirs and ours and theirs != ours and not same_type:
        said = f"They were converted from the scale 0 to {ours:,} to the scale 0 to {theirs:,}."
        warn(NewRowsWarning(f"{ranges} {said}"), stacklevel=6)
        return images.astype(float) * theirs / ours
    # The median image decides, since a few bright pixels are no change of scale.
    rows, reach = images.reshape(len(images), -1), 0.75 * (high - low)
    bottom, top = np.median(np.array([rows.min(axis=1), rows.max(axis=1)], float), axis=1)
    beyond = top > high + reach or bottom < low - reach
    on_usual_scale = theirs or images.dtype == np.uint8 or max(most, -least) <= 1 < high / 8
    far_within = on_usual_scale and not same_type and max(most, -least) < high / 12
    not_centred = least == 0 and low < -0.1 * (high - low)
    if beyond or far_within or not_centred:
        said = f"{ranges} Scale them as the training images were scaled."
        if refuse:
            raise InputError(said)
        warn(NewRowsWarning(said), stacklevel=6)
    return images


def _white(least: float, most: float) -> int | None:
    """Return the white of the usual scale whose brighter half these pixels reach, if any."""
    return next((white for white in _WHITES if least >= 0 and white / 2 < most <= white), None)
