"""An echo-state network: the classical twin of the quantum reservoir."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from qverdict.errors import check_count, check_positive
from qverdict.estimators.protocol import FeatureExtractor
from qverdict.models.features.windows import Windows, scale_variants
from qverdict.storable import storable
from qverdict.training.training_set import draw_seed

_GAIN, _BIAS = 0.8, 0.5


@storable("echo-state-network", "windows_", "recurrent_", "gains_", "biases_")
@dataclass(eq=False, repr=False)
class EchoStateNetwork(TransformerMixin, FeatureExtractor, BaseEstimator):
    """Turns each series into the states of a random recurrent network that the series drives.

    The network starts at rest, and each value x of a window turns its state s into
    ``tanh(W s + g x + b)``. The windows and the pooling are those of `QuantumReservoir`, so by
    default both give as many features. Nothing is trained, so a linear model must follow.

    `X` has the shape (n_samples, n_steps) or (n_samples, n_channels, n_steps), oldest step first.

    Parameters
    ----------
    n_units : int, default 45
        The size of the state. The quantum reservoir reads as many expectations of its five qubits.
    window : int, default 8
        The values that drive one run of the network.
    spectral_radius : float, default 0.9
        The largest eigenvalue of W in magnitude. With less, the memory fades sooner.
    input_scale : "auto" or float, default "auto"
        The standard deviation of the inputs. "auto" is 0.4; a comparison tunes it.
    random_state : "auto", int or None, default "auto"
        Seeds the weights. "auto" is 0, or the seed of a comparison.

    Attributes
    ----------
    recurrent_, gains_, biases_ : ndarray
        W, g and b.

    Examples
    --------
    >>> import numpy as np
    >>> from qverdict import EchoStateNetwork
    >>> EchoStateNetwork().fit_transform(np.arange(30.0).reshape(3, 10)).shape
    (3, 225)
    """

    n_units: int = 45
    _: KW_ONLY
    window: int = 8
    spectral_radius: float = 0.9
    input_scale: float | str = "auto"
    random_state: int | str | None = "auto"

    n_parameters_ = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the mean and the spread of each channel, and draw the weights."""
        check_count("n_units", self.n_units)
        check_count("window", self.window)
        check_positive("spectral_radius", self.spectral_radius)
        rng = np.random.default_rng(draw_seed(self.random_state))
        self.windows_ = Windows.fitted(X, self.window, self.input_scale, rng)
        weights = rng.normal(size=(self.n_units, self.n_units))
        self.recurrent_ = weights * self.spectral_radius / abs(np.linalg.eigvals(weights)).max()
        self.gains_, self.biases_ = rng.uniform(-1, 1, (2, self.n_units)) * [[_GAIN], [_BIAS]]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the features, of shape (n_samples, n_features)."""
        check_is_fitted(self, "recurrent_")
        return self.windows_.features(X, self._states)

    def variants(self) -> list[dict[str, Any]]:
        return scale_variants(self.input_scale)

    def _states(self, series: np.ndarray) -> np.ndarray:
        windows = self.windows_.cut(series)
        weights = np.vstack([self.recurrent_.T, self.gains_, self.biases_])
        # The last two columns hold the input and a 1, so that a step is one matrix product.
        state = np.zeros((windows[..., 0].size, len(weights)))
        state[:, -1] = 1
        for values in windows.reshape(len(state), -1).T:
            state[:, -2] = values
            np.tanh(state @ weights, out=state[:, :-2])
        return state[:, :-2].reshape(*windows.shape[:2], -1)
