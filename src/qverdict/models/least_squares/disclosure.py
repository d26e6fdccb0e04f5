"""Find the columns whose means, once exported, would give away the value of a single row."""

import numpy as np

from qverdict.models.least_squares.prototypes import FEWEST_ROWS


def revealing_columns(X: np.ndarray, copies: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return a mask of the columns in which some group's mean is set by one or two rare values.

    A value that most rows of a column share, such as 0, can be guessed. If all but one or two rows
    of a group have that value, the group's mean gives the others away. That is harmless only if
    their values occur in several rows. `copies` counts each row, and `groups` numbers its group.
    """
    revealing = np.zeros(X.shape[1], bool)
    for k, column in enumerate(X.T):
        codes = np.unique(column, return_inverse=True)[1]
        counts = np.bincount(codes, copies)
        if counts.max() > counts.sum() / 2:
            unusual = codes != counts.argmax()
            few = np.bincount(groups, copies * unusual) < FEWEST_ROWS
            revealing[k] = (unusual & few[groups] & (counts[codes] < FEWEST_ROWS)).any()
    return revealing
