"""Cut series into the windows that a reservoir reads, and pool what it reads from them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.utils import gen_batches

from qverdict.datasets.samples.series import with_channels
from qverdict.errors import check_positive
from qverdict.estimators.open_settings import is_auto
from qverdict.storable import storable

_INPUT_SCALES = (0.4, 0.2, 0.8)
_SKEWED = 0.5
_FEWEST_RECENT, _SHORT_STEPS = 5, 12
_MOST_STREAMS = 8
_RESOLUTIONS, _PARTS, _MOST_TIMES = 3, 4, 128
_WINDOWS_AT_ONCE = 2**16


@storable("series-windows")
@dataclass(frozen=True, eq=False)
class Windows:
    """The windows of `width` steps that are read from a series, and the scale of their values.

    A stream is one channel or a random mixture of channels, and is read on its own. The windows
    that end at its last few steps each give features. If those do not reach back to the first
    step, windows from all along the stream are read too, at three resolutions, and pooled.

    Attributes
    ----------
    shape : tuple of int
        The channels and the steps of one series.
    width : int
    rooted : ndarray of shape (n_channels,)
        A mask of the channels that are read as their square roots. Such a channel is never negative
        and is skewed to the right, as counts and intensities are, so its peaks would set the scale.
    centre : ndarray of shape (n_channels,)
    mixing : ndarray of shape (n_streams, n_channels)
        Turns the centred channels into the scaled streams.
    """

    shape: tuple[int, ...]
    width: int
    rooted: np.ndarray
    centre: np.ndarray
    mixing: np.ndarray

    @classmethod
    def fitted(cls, X: Any, width: int, input_scale: Any, rng: np.random.Generator) -> Self:
        """Learn the scale of each channel from `X`, and draw the mixtures."""
        scale = _INPUT_SCALES[0] if is_auto(input_scale) else input_scale
        check_positive("input_scale, unless 'auto',", scale)
        series = with_channels(X)
        n_channels = series.shape[1]
        own = np.eye(n_channels)[: n_channels if n_channels <= _MOST_STREAMS else 0]
        n_streams = 1 if n_channels == 1 else min(2 * n_channels, _MOST_STREAMS)
        mixing = np.vstack([own, rng.normal(size=(n_streams - len(own), n_channels))])
        mixing *= scale / np.linalg.norm(mixing, axis=1, keepdims=True)
        centre, spread = channel_scales(series)
        skews = np.mean(((series - centre[:, None]) / spread[:, None]) ** 3, axis=(0, 2))
        rooted = (series.min(axis=(0, 2)) >= 0) & (skews > _SKEWED)
        centre, spread = channel_scales(_with_roots(series, rooted))
        return cls(series.shape[1:], width, rooted, centre, mixing / spread)

    def cut(self, X: Any) -> np.ndarray:
        """Return the windows, of shape (n_samples, n_windows, width), with the oldest step first.

        Steps before the first are 0, the mean. A coarse window holds means of adjacent steps.
        """
        series = _with_roots(with_channels(X, self.shape), self.rooted)
        streams = self.mixing @ (series - self.centre[:, None])
        windows = []
        for spacing, ends in [(1, self._recent), *self._pooled]:
            means = uniform_filter1d(streams, spacing, mode="nearest", origin=(spacing - 1) // 2)
            steps = ends[:, None] - spacing * np.arange(self.width)[::-1]
            windows.append(np.where(steps < 0, 0.0, means[:, :, steps.clip(0)]))
        return np.concatenate(windows, axis=2).reshape(len(streams), -1, self.width)

    def features(self, X: Any, read: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return a row for each series. `read` takes series and gives each window's read-outs."""
        series = with_channels(X, self.shape)
        at_once = max(1, _WINDOWS_AT_ONCE // self.cut(series[:1]).shape[1])
        return np.vstack([self._pool(read(series[k])) for k in gen_batches(len(series), at_once)])

    def _pool(self, values: np.ndarray) -> np.ndarray:
        """Keep the recent read-outs, and of the others each quarter's mean, the top and spread."""
        values = values.reshape(len(values), len(self.mixing), -1, values.shape[-1])
        counts = [len(self._recent), *(len(ends) for _, ends in self._pooled)]
        recent, *resolutions = np.split(values, np.cumsum(counts)[:-1], axis=2)
        kept = [recent]
        for each in resolutions:
            kept += [part.mean(axis=2, keepdims=True) for part in np.array_split(each, _PARTS, 2)]
            kept += [each.max(axis=2, keepdims=True), each.std(axis=2, keepdims=True)]
        return np.concatenate(kept, axis=2).reshape(len(values), -1)

    @property
    def _recent(self) -> np.ndarray:
        return np.arange(self.shape[1])[-max(_FEWEST_RECENT, _SHORT_STEPS + 1 - self.width) :]

    @property
    def _pooled(self) -> list[tuple[int, np.ndarray]]:
        """For each resolution, the spacing of a window's steps and the steps where windows end."""
        n_steps = self.shape[1]
        if self._recent[0] < self.width:
            return []
        widest = max(1, n_steps // max(self.width, 2 * _PARTS))
        found = []
        for spacing in np.unique(np.geomspace(1, widest, _RESOLUTIONS).round().astype(int)):
            count = np.clip(n_steps // (2 * spacing), 2 * _PARTS, _MOST_TIMES)
            found.append((int(spacing), np.arange(1, count + 1) * n_steps // count - 1))
        return found


def channel_scales(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each channel's mean and spread over all series, so that each keeps its own level."""
    varies = np.ptp(series, axis=(0, 2)) > 0
    return series.mean(axis=(0, 2)), np.where(varies, series.std(axis=(0, 2)), 1.0)


def _with_roots(series: np.ndarray, rooted: np.ndarray) -> np.ndarray:
    return np.where(rooted[:, None], np.sign(series) * np.sqrt(abs(series)), series)


def scale_variants(input_scale: Any) -> list[dict[str, Any]]:
    """Return the settings that a reservoir of either kind is tried with."""
    return [{"input_scale": scale} for scale in _INPUT_SCALES] if is_auto(input_scale) else [{}]
