"""Random convolution kernels, the strong classical baseline for whole series."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from qverdict.datasets.samples.series import with_channels
from qverdict.engine.parallel import compiler, in_threads, thread_count
from qverdict.errors import check_count
from qverdict.estimators.protocol import FeatureExtractor
from qverdict.models.features.windows import channel_scales
from qverdict.storable import storable
from qverdict.training.training_set import draw_seed

_TAPS, _THRESHOLDS, _MOST_CHANNELS = 9, 3, 3
_ABOVE_ROUNDING = 1e-9
_FITTED = ("shape_", "centre_", "spread_", "weights_", "channels_", "dilations_", "thresholds_")
_compiled = compiler("contract", "reassoc", "nnan", "nsz")


@storable("random-convolutions", *_FITTED)
@dataclass(eq=False, repr=False)
class RandomConvolutions(TransformerMixin, FeatureExtractor, BaseEstimator):
    """Turns each series into the pooled outputs of many random, dilated convolution kernels.

    This is a form of ROCKET (Dempster and others, arXiv 1910.13051). A kernel has nine weights
    that sum to zero, on each of up to three channels. As in MiniRocket (arXiv 2012.08791), its
    thresholds are quantiles of its output on one training series. It gives six features: the share
    of the steps above each of three thresholds, and its least, greatest and mean absolute output.

    `X` has the shape (n_samples, n_steps) or (n_samples, n_channels, n_steps).

    Parameters
    ----------
    n_kernels : int, default 500
        The number of random convolution kernels.
    random_state : "auto", int or None, default "auto"
        Seeds the kernels. "auto" is 0, or the seed of a comparison.

    Attributes
    ----------
    weights_ : ndarray of shape (n_kernels, n_channels_read, 9)
    channels_ : ndarray of shape (n_kernels, n_channels_read)
    dilations_ : ndarray of shape (n_kernels,)
    thresholds_ : ndarray of shape (n_kernels, 3)

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from qverdict import RandomConvolutions
    >>> fast = np.arange(40) % 2
    >>> X = np.sin(np.outer(0.3 + 0.2 * fast, np.arange(50)) + np.arange(40)[:, None])
    >>> model = make_pipeline(RandomConvolutions(), LogisticRegression()).fit(X[:20], fast[:20])
    >>> model.score(X[20:], fast[20:])
    1.0
    """

    n_kernels: int = 500
    _: KW_ONLY
    random_state: int | str | None = "auto"

    n_parameters_ = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Draw the kernels, and take their thresholds from the series in `X`."""
        check_count("n_kernels", n := self.n_kernels)
        series, rng = with_channels(X), np.random.default_rng(draw_seed(self.random_state))
        self.shape_ = n_channels, n_steps = series.shape[1:]
        self.centre_, self.spread_ = channel_scales(series)
        n_read = min(n_channels, _MOST_CHANNELS)
        self.channels_ = rng.integers(n_channels, size=(n, n_read))
        weights = rng.normal(size=(n, n_read, _TAPS))
        is_read = np.arange(n_read) <= rng.integers(n_read, size=(n, 1))
        self.weights_ = (weights - weights.mean(axis=2, keepdims=True)) * is_read[:, :, None]
        widest = max(1, (n_steps - 1) // (_TAPS - 1))
        self.dilations_ = ((widest + 1) ** rng.random(n)).astype(np.int64)
        examples, levels = rng.integers(len(series), size=n), rng.random((n, _THRESHOLDS))
        used, places = np.unique(examples, return_inverse=True)
        found = _quantiles(self._scaled(series[used]), places, levels, *self._kernels)
        self.thresholds_ = found + _ABOVE_ROUNDING
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the features, of shape (n_samples, 6 * n_kernels)."""
        check_is_fitted(self, "thresholds_")
        series = self._scaled(with_channels(X, self.shape_))
        features = np.empty((len(series), len(self.weights_), _THRESHOLDS + 3))
        count = thread_count(features.size * series.shape[2])
        parts, outs = np.array_split(series, count), np.array_split(features, count)
        in_threads(lambda k: _pool(parts[k], self.thresholds_, *self._kernels, outs[k]), count)
        return features.reshape(len(series), -1)

    def _scaled(self, series: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray((series - self.centre_[:, None]) / self.spread_[:, None])

    @property
    def _kernels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.weights_, self.channels_, self.dilations_


@_compiled
def _convolved(
    series: np.ndarray, weights: np.ndarray, channels: np.ndarray, dilation: int, padded: bool
) -> np.ndarray:
    """Return one kernel's output. Unless `padded`, it has only the steps where all taps fit."""
    n_steps, half = series.shape[1], _TAPS // 2
    out = np.zeros(n_steps)
    for k, channel in enumerate(channels):
        for tap in range(_TAPS):
            shift, weight = (tap - half) * dilation, weights[k, tap]
            source, target = series[channel, max(shift, 0) :], out[max(-shift, 0) :]
            for step in range(n_steps - abs(shift)):
                target[step] += weight * source[step]
    margin = 0 if padded or n_steps < _TAPS else half * dilation
    return out[margin : n_steps - margin]


@_compiled
def _quantiles(
    series: np.ndarray,
    examples: np.ndarray,
    levels: np.ndarray,
    weights: np.ndarray,
    channels: np.ndarray,
    dilations: np.ndarray,
) -> np.ndarray:
    """Return each kernel's output at random steps of its example, which are random quantiles."""
    found = np.empty(levels.shape)
    for k, example in enumerate(examples):
        out = _convolved(series[example], weights[k], channels[k], dilations[k], k % 2 == 0)
        for place, level in enumerate(levels[k]):
            found[k, place] = out[int(level * len(out))]
    return found


@_compiled
def _pool(
    series: np.ndarray,
    thresholds: np.ndarray,
    weights: np.ndarray,
    channels: np.ndarray,
    dilations: np.ndarray,
    features: np.ndarray,
) -> None:
    for row in range(len(series)):
        for k in range(len(weights)):
            out = _convolved(series[row], weights[k], channels[k], dilations[k], k % 2 == 0)
            for place, threshold in enumerate(thresholds[k]):
                above = 0
                for step in range(len(out)):
                    above += out[step] > threshold
                features[row, k, place] = above / len(out)
            least, most, size = out[0], out[0], 0.0
            for step in range(len(out)):
                least, most, size = (
                    min(least, out[step]),
                    max(most, out[step]),
                    size + abs(out[step]),
                )
            features[row, k, _THRESHOLDS:] = least, most, size / len(out)
