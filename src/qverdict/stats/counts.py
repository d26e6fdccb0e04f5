"""Statistics of counted outcomes, such as a circuit's measurements."""

import numpy as np
from scipy.special import ndtri, rel_entr

from qverdict.stats.intervals import CONFIDENCE, Interval


def jensen_shannon(p: np.ndarray, q: np.ndarray, base: float = 2) -> float:
    """Return the Jensen-Shannon divergence, in bits by default. SciPy returns its square root."""
    middle = (p + q) / 2
    return float((rel_entr(p, middle) + rel_entr(q, middle)).sum() / 2 / np.log(base))


def wilson_interval(count: int, total: int) -> Interval:
    """Return Wilson's confidence interval for the proportion `count` / `total`."""
    z2 = ndtri((1 + CONFIDENCE) / 2) ** 2
    centre = (count + z2 / 2) / (total + z2)
    reach = np.sqrt(z2 * (count * (total - count) / total + z2 / 4)) / (total + z2)
    return Interval(count / total, float(centre - reach), float(centre + reach)).clipped(0, 1)
