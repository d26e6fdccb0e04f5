"""MNIST's sixes and nines, as two ratios of ink."""

from zipfile import BadZipFile

import numpy as np
import pandas as pd

from qverdict.datasets.downloads import MNIST
from qverdict.errors import InputError

RATIOS = ["ink_left_to_right", "ink_top_to_bottom"]


def pixel_ratios(images: np.ndarray) -> pd.DataFrame:
    """Return the left/right and top/bottom ratios of ink in images of shape (n, 28, 28).

    A pixel above 127 is ink. A denominator of 0 counts as 1.
    """
    ink = np.asarray(images) > 127
    halves = [ink.sum(axis=axis).reshape(-1, 2, 14).sum(axis=2) for axis in (1, 2)]
    return pd.DataFrame(np.transpose([h[:, 0] / h[:, 1].clip(1) for h in halves]), columns=RATIOS)


def digit_images() -> tuple[np.ndarray, np.ndarray]:
    path = MNIST.path()
    try:
        with np.load(path, allow_pickle=False) as stored:
            x, y = (np.concatenate([stored[f"{a}_train"], stored[f"{a}_test"]]) for a in "xy")
        return x.reshape(len(y), 28, 28), y.astype(int)
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is damaged. Delete it, and it is downloaded anew.") from error


def digits() -> tuple[pd.DataFrame, pd.Series]:
    images, labels = digit_images()
    return pixel_ratios(images), pd.Series(labels, name="digit")
