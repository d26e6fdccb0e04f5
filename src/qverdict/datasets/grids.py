"""McRae and Hilke's four patterns on a 20 x 20 grid."""

import numpy as np
import pandas as pd

from qverdict.errors import check_count

PATTERNS = ("linear", "alternating", "random", "circle")


def grid(pattern: str, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Return the grid's points, labelled A or B. `seed` places the random pattern's 188 As."""
    check_count("seed", seed, least=0)
    i, j = np.divmod(np.arange(400), 20)
    first = {
        "linear": i >= 10,
        "alternating": (i + j) % 2 == 0,
        "random": np.random.default_rng(seed).permutation(400) < 188,
        "circle": np.hypot(i - 10, j - 10) < 6,
    }[pattern]
    labels = pd.Series(np.where(first, "A", "B"), name="label")
    return pd.DataFrame({"i": i, "j": j}, dtype=float), labels
