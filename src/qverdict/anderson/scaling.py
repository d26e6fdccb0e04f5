"""Finite-size scaling: a metal conducts better as it grows, and an insulator worse."""

from collections.abc import Sequence

import numpy as np

from qverdict.errors import check_choice

CLOSED_LEADS = ("skip", "zero")

FLAT = 1e-6
"""A slope within this of zero gives no label."""


def scaling_slope(
    sizes: Sequence[int], transmissions: np.ndarray, closed: str = "skip"
) -> tuple[np.ndarray, np.ndarray]:
    """Return the least-squares slope of geometric-mean conductance against size, and its error.

    Parameters
    ----------
    sizes : sequence of int
        The cubes' side lengths.
    transmissions : array of shape (..., n_sizes, n_realisations)
        The transmission through each cube.
    closed : "skip" or "zero"
        What to do with a cube whose leads have no open channel, and which transmits exactly 0.
        That says nothing about the cube, so by default it is left out. "zero" lets it zero the
        mean, as McRae and Hilke did; small leads close most often, so an insulator may then seem
        to conduct better as it grows.

    Returns
    -------
    slope, standard_error : arrays of shape (...)
        NaN where, with "skip", some size has fewer than two cubes left.

    Examples
    --------
    >>> import numpy as np
    >>> from qverdict.anderson import scaling_slope
    >>> slope, error = scaling_slope([4, 6], np.array([[1.0, 1.0], [2.0, 2.0]]))
    >>> round(float(slope), 6)
    0.5
    """
    check_choice("closed", closed, CLOSED_LEADS)
    logs = np.ma.log(transmissions)
    count = logs.count(axis=-1)
    typical = np.ma.exp(logs.mean(axis=-1))
    error = (typical * logs.std(axis=-1, ddof=1) / np.ma.sqrt(count)).filled(np.nan)
    typical = np.where(count >= 2, typical.filled(np.nan), np.nan)
    if closed == "zero":
        whole = count == transmissions.shape[-1]
        typical, error = np.where(whole, typical, 0), np.where(whole, error, 0)
    centred = np.asarray(sizes) - np.mean(sizes)
    weights = centred / (centred @ centred)
    return typical @ weights, np.sqrt(error**2 @ weights**2)


def phase_of(slope: np.ndarray) -> np.ndarray:
    """Return "conductor" or "insulator" for each slope, or "" where it is flat or NaN."""
    return np.select([slope > FLAT, slope < -FLAT], ["conductor", "insulator"], "")
