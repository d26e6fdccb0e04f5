"""Find the columns in which a target is periodic, by a periodogram of each."""

import numpy as np

_BINS = 256
_TURNS = np.arange(2, 193) / 8
"""The numbers of turns that are tried across the middle 98% of a column."""
_FEWEST_TURNS = 0.7
"""Across the middle half of the rows. A trend, a step or a single bump has its peak below this."""
_FALSE_ALARMS = 0.002, 0.05
"""For the whole table; and then, once one column is periodic, for each further column."""
_MOST_COLUMNS = 16
_WAVES = np.exp(2j * np.pi * np.outer((np.arange(_BINS) + 0.5) / _BINS, _TURNS)).astype("c8")


def find_periods(X: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return each column's period, or 0 if it has none. `targets` has a column for each output."""
    low, high = np.sort(X, axis=0)[[len(X) // 100, -1 - len(X) // 100]]
    spans = np.where(high > low, high / 2 - low / 2, 1.0)
    with np.errstate(over="ignore"):
        places = ((X / 2 - low / 2) / spans).clip(-1e6, 1e6)
    targets = targets / np.maximum(abs(targets).max(axis=0), 1e-300)
    targets = targets - targets.mean(axis=0)
    targets /= np.maximum(np.linalg.norm(targets, axis=0), 1e-12)
    turns, power = _peaks(places, targets)
    # Without a period, the power at each of about 24 independent frequencies is exponential.
    tests = _TURNS[-1] * targets.shape[1]
    first, further = np.log(tests * np.array([X.shape[1], 1]) / _FALSE_ALARMS)
    periods, strongest = np.zeros(X.shape[1]), np.argsort(-power)[:_MOST_COLUMNS]
    if power.max() > first:
        found = strongest[power[strongest] > further]
        periods[found] = spans[found] / _fitted_turns(places[:, found], targets, turns[found]) * 2
    return periods


def _peaks(places: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the turns at each column's highest peak, and its power: 0 if it is no period."""
    n_columns, inside = places.shape[1], (places >= 0) & (places <= 1)
    bins = ((places * _BINS).clip(0, _BINS - 1).astype(int) + _BINS * np.arange(n_columns)).ravel()

    def binned(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(bins, (inside * values[:, None]).ravel(), _BINS * n_columns)
        return sums.reshape(n_columns, _BINS).astype("f4")

    counts = binned(np.ones(len(places)))
    power = np.max([abs(binned(target) @ _WAVES) ** 2 for target in targets.T], axis=0)
    # In a column of few values, a high frequency is only the alias of a low one.
    power[(counts > 0).sum(axis=1, keepdims=True) < 4 * _TURNS] = 0
    peaks = power.argmax(axis=1)
    shares = counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)
    middle_half = ((shares >= 0.25) & (shares < 0.75)).mean(axis=1)
    # In a skewed column, most rows can share one half of a wave, which is then only a step.
    is_spread = abs((counts * _WAVES.T[peaks]).sum(axis=1)) < 0.25 * len(places)
    is_period = is_spread & (_TURNS[peaks] * middle_half >= _FEWEST_TURNS)
    return _TURNS[peaks], np.where(is_period, power.max(axis=1), 0)


def _fitted_turns(places: np.ndarray, targets: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Fit all the waves together by Gauss and Newton's method, so that none is noise to another."""
    turns, count = start, len(start)
    for _ in range(3):
        cosines, sines = (wave(2 * np.pi * places * turns) for wave in (np.cos, np.sin))
        waves = np.column_stack([cosines, sines, np.ones(len(places))])
        sizes = np.linalg.lstsq(waves, targets)[0]
        output = np.linalg.norm(waves @ sizes, axis=0).argmax()
        of_cosines, of_sines = sizes[:-1, output].reshape(2, count)
        slopes = 2 * np.pi * places * (of_sines * cosines - of_cosines * sines)
        steps = np.linalg.lstsq(np.hstack([slopes, waves]), targets[:, output])[0][:count]
        turns = (turns + steps).clip(start - 0.5, start + 0.5)
    return turns
