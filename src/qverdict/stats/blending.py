"""Choose the weights of an average of predictions greedily (Caruana and others, 2004)."""

from collections.abc import Callable

import numpy as np

_STEPS = 10
"""Each step adds one share to one member, so an average has at most this many members."""


def greedy_weights(predictions: np.ndarray, loss: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return a weight for each member. The weights are not negative, and they sum to 1.

    The first axis of `predictions` runs over the members. `loss` takes such a stack, and returns a
    number for each. Every step adds the member that lowers the loss of the average most, even if it
    is in the average already, and the best step's average is kept.
    """
    counts, total = np.zeros(len(predictions)), np.zeros_like(predictions[0])
    best, lowest = counts, np.inf
    for step in range(1, _STEPS + 1):
        losses = loss((total + predictions) / step)
        chosen = int(np.argmin(losses))
        counts[chosen] += 1
        total += predictions[chosen]
        if step == 1 or losses[chosen] < lowest * (1 - 1e-9):
            best, lowest = counts / step, losses[chosen]
    return best
