"""The pixels of Pillow's images, and the layout and size of arrays of images."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from qverdict.errors import InputError

MOST_CHANNELS = 4

_DEEP_MODES = ("I", "F")


def has_channels_first(shape: Sequence[int]) -> bool:
    """Return True if an image of this shape has its colours first, as PyTorch holds them.

    Where either end could be the colours, as in 1 x 4 x 4, the image is taken to be square.
    """
    if len(shape) < 3 or shape[0] > MOST_CHANNELS:
        return False
    return shape[2] > MOST_CHANNELS or shape[0] != shape[1] == shape[2]


def channels_last(images: np.ndarray) -> np.ndarray:
    """Return a view of shape (n_images, height, width, n_channels)."""
    if images.ndim == 3:
        return images[..., None]
    return np.moveaxis(images, 1, 3) if has_channels_first(images.shape[1:]) else images


def block_means(images: np.ndarray, most: int) -> np.ndarray:
    """Average square blocks of pixels, so that no side is longer than `most`. Colours are last."""
    step = -(-max(images.shape[1:3]) // most)
    for axis in (1, 2) if step > 1 else ():
        starts = np.arange(0, images.shape[axis], step)
        images = np.moveaxis(images, axis, 0)
        means = [images[start : start + step].mean(axis=0) for start in starts]
        images = np.stack(means, axis=axis)
    return images


def n_channels(image: Image.Image) -> int:
    """Return 1 for a grey image and 3 for any other, without decoding its pixels."""
    return 1 if Image.getmodebase(image.mode) == "L" else 3


def pixels_of(image: Image.Image, size: int | None = None) -> np.ndarray:
    """Return the pixels as a viewer shows them: upright, and white where they are transparent."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(_DEEP_MODES):
        # Pillow's own conversion to 8 bits would clip these, and it cannot resize all of them.
        values = np.asarray(image)
        dtype = np.float32 if image.mode == "F" else np.uint16 if values.itemsize == 2 else int
        if size:
            smaller = np.asarray(_resized(Image.fromarray(values.astype(np.float32)), size))
            values = smaller if image.mode == "F" else smaller.round()
        return values.astype(dtype)
    mode = "L" if n_channels(image) == 1 else "RGB"
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image = image.convert(mode)
    return np.asarray(_resized(image, size) if size else image)


def _resized(image: Image.Image, size: int) -> Image.Image:
    return image.resize((size, size), Image.Resampling.BILINEAR)


def in_one_mode(images: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Bring the results of `pixels_of` to one depth, and to colour if any of them has colour.

    Otherwise a model could tell classes apart by the way in which their files were saved.
    """
    depths: set[Any] = {image.dtype.name for image in images}
    if depths == {"uint8", "uint16"}:
        images = [
            (image / 257).round().astype(np.uint8) if image.itemsize == 2 else image
            for image in images
        ]
    elif len(depths) > 1:
        raise InputError(
            f"The images mix pixels of the types {' and '.join(sorted(depths))}, which have no "
            "common scale. Save them all with one bit depth."
        )
    if all(is_grey(image) for image in images if image.ndim == 3):
        return [image[..., 0] if image.ndim == 3 else image for image in images]
    return [image if image.ndim == 3 else np.dstack([image] * 3) for image in images]


def is_grey(pixels: np.ndarray) -> bool:
    """Return True if the channels, which are the last axis, are all equal."""
    return bool((pixels[..., 1:] == pixels[..., :1]).all())
