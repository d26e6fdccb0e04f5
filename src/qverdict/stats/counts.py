"""Measures of counted outcomes."""

import numpy as np
from scipy.special import ndtri, rel_entr

from qverdict.stats.intervals import CONFIDENCE, Interval


def jensen_shannon(p: np.ndarray, q: np.ndarray, base: float = 2) -> float:
    """The divergence, not its root as in SciPy. In bits, from 0 to 1; with base e, in nats."""
    middle = (p + q) / 2
    return float((rel_entr(p, middle) + rel_entr(q, middle)).sum() / 2 / np.log(base))


def wilson_interval(count: int, total: int) -> Interval:
    """For a share."""
    z2 = ndtri((1 + CONFIDENCE) / 2) ** 2
    centre = (count + z2 / 2) / (total + z2)
    reach = np.sqrt(z2 * (count * (total - count) / total + z2 / 4)) / (total + z2)
    return Interval(count / total, float(centre - reach), float(centre + reach)).clipped(0, 1)
