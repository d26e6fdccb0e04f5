"""Simulated BB84 key exchanges, every second one with an eavesdropper, after Peterson."""

import numpy as np
import pandas as pd

from qverdict.errors import TooLargeError, check_count
from qverdict.limits import MAX_ROWS

_PULSES = 4_096


def bb84(rows: int = 2_000, seed: int = 42) -> tuple[pd.DataFrame, pd.Series]:
    """Return each exchange's error and sifted rates. Peterson's test set is 500 rows, seed 43."""
    check_count("rows", rows)
    check_count("seed", seed, least=0)
    if rows > MAX_ROWS:
        raise TooLargeError(f"rows can be at most {MAX_ROWS:,}.")
    rng = np.random.default_rng(seed)
    tapped = np.arange(rows) % 2 == 1
    rates = np.array([_exchange(rng, eve) for eve in tapped], dtype=np.float32)
    labels = pd.Series(np.where(tapped, "eavesdropped", "clean"), name="channel")
    return pd.DataFrame(rates.astype(float), columns=["qber", "sifted_rate"]), labels


def _exchange(rng: np.random.Generator, tapped: bool) -> tuple[float, float]:
    """Simulate one key exchange, and return its quantum bit error rate and its sifted rate."""
    # The order of the draws is part of the data set's definition.
    kilometres, photons, efficiency = rng.uniform([0.5, 0.4, 0.4], [2, 0.6, 0.6])
    share, eves_efficiency = rng.uniform([0.25, 0.75], [1, 0.95]) if tapped else (0, 1)
    noise = rng.uniform(0, 0.03 if tapped else 0.06)
    sending = [1 - np.exp(-photons), 10 ** (-0.02 * kilometres)]
    chances = np.array([*sending, share, eves_efficiency, 0.5, 0.5, efficiency, noise, 0.5])
    events = rng.random((len(chances), _PULSES)) < chances[:, None]
    emitted, survived, taken, resent, wrong_basis, turned, detected, flipped, agreed = events
    sifted = emitted & survived & detected & agreed & (resent | ~taken)
    wrong = (taken & resent & wrong_basis & turned) ^ flipped
    return (sifted & wrong).sum() / max(sifted.sum(), 1), sifted.mean()
