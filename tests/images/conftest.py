import numpy as np
import pytest
from sklearn.datasets import load_digits


@pytest.fixture(scope="session")
def digits():
    """120 8-bit images of the digits 3, 8 and 9, and their labels."""
    data = load_digits()
    rows = np.flatnonzero(np.isin(data.target, [3, 8, 9]))[::4][:120]
    return (data.images[rows] * 255 / 16).round().astype(np.uint8), data.target[rows]
