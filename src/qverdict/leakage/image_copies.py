"""Near-copies of an image: shifted, flipped, turned by right angles, brightened or noisy.

Each image is aligned with the few others whose spectra are most like its own. Its copies are those
that then match far better than the rest do. The targets are never read.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter
from scipy.signal.windows import tukey
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.utils import gen_batches

from qverdict.datasets.pixels import block_means, channels_last
from qverdict.leakage.geometry import MOST_DIMENSIONS, distinct_rows, nearest
from qverdict.preprocessing.scaling import Scaler

_SIDE = 32
_SMALLEST_SIDE = 6
"""Smaller images have so few patterns that many are shifts or mirror images by chance."""
_BLUR = 0.8
_SHIFT = 0.25
"""The longest shift that is tried, as a share of the side."""
_FREQUENCIES = 7
_CANDIDATES, _PIXELS_COMPARED = (10, 30), 30_000_000
"""The fewer and smaller the images are, the more others each of them is aligned with."""
_GAP = 2.0
_SAME, _FARTHEST = 0.02, 0.45
"""The distances below which two images are always copies, and above which they never are."""
_SMALL_FAMILY = 10
_PAIRS_AT_ONCE = 32


def find_image_copies(images: np.ndarray) -> np.ndarray | None:
    """Return codes that are equal for the near-copies of one image, or None if there are none."""
    grey = block_means(channels_last(images).mean(axis=3), _SIDE)
    first, codes = distinct_rows(grey.reshape(len(grey), -1))
    if min(grey.shape[1:]) < _SMALLEST_SIDE or len(first) < _SMALL_FAMILY:
        return None
    grey = grey[first] - grey[first].mean(axis=(1, 2), keepdims=True)
    grey = (grey / np.maximum(grey.std(axis=(1, 2), keepdims=True), 1e-300)).astype(np.float32)
    rows = np.arange(len(grey))
    count = min(int(np.clip(_PIXELS_COMPARED // grey.size, *_CANDIDATES)), len(grey) - 1)
    spectra = _spectra(grey, 0.0), _spectra(_without_margins(grey), 1.0)
    near = [nearest(each, rows, count)[1] for each in spectra]
    pairs = np.column_stack([rows.repeat(2 * count), np.hstack(near).ravel()])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    distances = _Aligner(_smoothed(grey)).distances(pairs)
    linked = _before_a_gap(pairs, distances)
    families = _families(len(grey), pairs[linked], distances[linked])
    return families[codes] if families.max() + 1 < len(grey) else None


def _without_margins(grey: np.ndarray) -> np.ndarray:
    """Give blank rows and columns, such as the black ones that a shift leaves, the rest's mean."""
    used = (np.ptp(grey, axis=2, keepdims=True) > 0) & (np.ptp(grey, axis=1, keepdims=True) > 0)
    sums, counts = (each.sum(axis=(1, 2), keepdims=True) for each in (grey * used, used))
    return np.where(used, grey, sums / counts.clip(1)).astype(np.float32)


def _smoothed(grey: np.ndarray) -> np.ndarray:
    """Blur away noise and shifts by part of a pixel, and cut off the rim that the blur spoils."""
    if min(grey.shape[1:]) < _SIDE // 2:
        return grey
    return gaussian_filter(grey, _BLUR, radius=1, axes=(1, 2))[:, 2:-2, 2:-2]


def _turns(images: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the images in each flip and turn that keeps their shape."""
    is_square = images.shape[1] == images.shape[2]
    for turned in (images, images.transpose(0, 2, 1)) if is_square else (images,):
        yield from (turned, turned[:, ::-1], turned[:, :, ::-1], turned[:, ::-1, ::-1])


def _spectra(grey: np.ndarray, taper: float) -> np.ndarray:
    """Return a short description of each image that a shift, a flip or a turn hardly changes.

    Without a taper that is exact for an object on a blank ground. A taper hides the edges of a
    photograph, which a shift changes.
    """
    window = np.outer(*(tukey(side + 2, taper)[1:-1] for side in grey.shape[1:])).astype("f4")
    tapered = (grey - (grey * window).sum(axis=(1, 2), keepdims=True) / window.sum()) * window
    reach = min(_FREQUENCIES, (min(grey.shape[1:]) - 1) // 2)
    low = np.arange(-reach, reach + 1)
    sizes = np.sqrt(abs(fft.fft2(tapered)[:, low[:, None], low]))
    if grey.shape[1] == grey.shape[2]:
        turned = [sizes, sizes[:, ::-1], sizes.mT, sizes.mT[:, ::-1]]
    else:
        turned = [sizes, sizes[:, ::-1]]
    rows = np.sort(np.stack(turned, axis=3)[:, reach:, reach:]).reshape(len(grey), -1)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    return Scaler(None, MOST_DIMENSIONS).fit_transform(rows)


@dataclass(frozen=True)
class _Aligner:
    """Correlates two images where they overlap, at every shift, flip and turn."""

    grey: np.ndarray

    def distances(self, pairs: np.ndarray) -> np.ndarray:
        """Return √(1 - r) for each pair, where r is its best correlation."""
        (down, across), (rows, columns) = self._overlaps, self._shifts
        size = [fft.next_fast_len(len(o.T) + len(o) // 2, True) for o in (down, across)]
        counts = np.outer(down.sum(axis=1), across.sum(axis=1))

        def moments(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            sums = down @ images @ across.T
            squares = down @ images**2 @ across.T - sums**2 / counts
            # An overlap that is almost blank would match any other such.
            return sums, np.sqrt(np.maximum(squares, 0.02 * counts))

        best = []
        for part in gen_batches(len(pairs), _PAIRS_AT_ONCE):
            own, at = np.unique(pairs[part, 0], return_inverse=True)
            turned = np.stack(list(_turns(self.grey[own])), axis=1)
            other = self.grey[pairs[part, 1], None]
            products = fft.rfft2(turned, size)[at] * fft.rfft2(other, size).conj()
            products = fft.irfft(fft.ifft(products, axis=2)[:, :, rows], size[1])[..., columns]
            sums, lengths = (each[at] for each in moments(turned))
            other_sums, other_lengths = (each[..., ::-1, ::-1] for each in moments(other))
            found = (products - sums * other_sums / counts) / (lengths * other_lengths)
            best.append(found.max(axis=(1, 2, 3)))
        return np.sqrt(np.maximum(1 - np.concatenate(best), 0))

    @cached_property
    def _shifts(self) -> list[np.ndarray]:
        reaches = [round(_SHIFT * side) for side in self.grey.shape[1:]]
        return [np.arange(-reach, reach + 1) for reach in reaches]

    @cached_property
    def _overlaps(self) -> list[np.ndarray]:
        """For each axis, a matrix that says which pixels take part at each shift."""
        sides = zip(self.grey.shape[1:], self._shifts, strict=True)
        return [np.array([np.eye(n, k=s, dtype="f4").sum(axis=0) for s in at]) for n, at in sides]


def _before_a_gap(pairs: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return a mask of the pairs that are much closer than either image is to the rest."""
    rows, both = pairs.T.ravel(), np.tile(distances, 2)
    order = np.lexsort((both, rows))
    rows, both = rows[order], both[order]
    gaps = (rows[:-1] == rows[1:]) & (both[1:] > _GAP * both[:-1]) & (both[:-1] < _FARTHEST)
    radii = np.full(rows[-1] + 1, _SAME)
    np.maximum.at(radii, rows[:-1][gaps], both[:-1][gaps])
    return distances <= radii[pairs].min(axis=1)


def _families(n: int, pairs: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return codes that join the pairs, without the longest links of any very large family.

    Such a family is a pattern of the data, such as all the circles, and no set of copies.
    """
    while True:
        links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(n, n))
        codes = connected_components(links, directed=False)[1]
        large = np.bincount(codes)[codes[pairs[:, 0]]] > max(_SMALL_FAMILY, n / 20)
        if not large.any():
            return codes
        longest = distances[large].max()
        kept = ~large | ((distances < 0.8 * longest) & (longest > _SAME))
        pairs, distances = pairs[kept], distances[kept]
