"""Relative signs of real amplitudes, from circuits in which pairs of them interfere."""

from collections.abc import Callable, Mapping

import numpy as np

_SIGMAS = 3
_ROUNDING = 1e-13


def infer_signs(
    shares: np.ndarray,
    mixed: Mapping[int, np.ndarray],
    measure: Callable[[int], np.ndarray],
    shots: int | None,
) -> tuple[np.ndarray, list[int]]:
    """Return each amplitude's sign, by following the strongest links from the largest one.

    Parameters
    ----------
    shares
        The share of shots that gave each index.
    mixed
        For a mask, the shares when each index has interfered with its partner, index ^ mask.
    measure
        Returns such shares for another mask. It is called when only zeros link two components.

    Returns
    -------
    signs : array of ±1
    undetermined : list of int
        The components whose sign rests on a link within three standard errors of zero.
    """

    def error_bar(total: np.ndarray) -> np.ndarray:
        return _SIGMAS * np.sqrt(total / shots) if shots else np.full_like(total, _ROUNDING)

    size, root = len(shares), int(shares.argmax())
    links, errors = np.zeros((size, size)), np.full((size, size), np.inf)

    def add_links(mask: int, outcome: np.ndarray) -> None:
        lowest = mask & -mask
        plus = np.array([index for index in range(size) if not index & lowest])
        for pair in ((plus, plus ^ mask), (plus ^ mask, plus)):
            # (a + b)²/2 - (a - b)²/2 = 2ab
            links[pair] = outcome[plus] - outcome[plus | lowest]
            errors[pair] = error_bar(outcome[plus] + outcome[plus | lowest])

    for mask, outcome in mixed.items():
        add_links(mask, outcome)
    signs, undetermined = np.zeros(size), []
    signs[root] = 1
    while not signs.all():
        open_links = np.outer(signs != 0, signs == 0) & np.isfinite(errors)
        strength = np.where(open_links, abs(links) - errors, -np.inf)
        known, new = np.unravel_index(strength.argmax(), strength.shape)
        largest = int(np.where(signs == 0, shares, -1).argmax())
        weak = strength[known, new] <= 0
        seen = shares[largest] > error_bar(shares)[largest]
        if weak and seen and np.isinf(errors[root, largest]):
            add_links(root ^ largest, measure(root ^ largest))
            continue
        signs[new] = signs[known] * (-1 if links[known, new] < 0 else 1)
        if (weak or known in undetermined) and shares[new] > _ROUNDING:
            undetermined.append(int(new))
    return signs, sorted(undetermined)
