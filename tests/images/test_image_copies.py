"""Near-copies of an image share a code, and independent images do not."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from sklearn.datasets import load_digits

from qverdict.files import data_folder
from qverdict.leakage.image_copies import find_image_copies


def recompressed(image):
    content = io.BytesIO()
    Image.fromarray(image).save(content, "JPEG", quality=50)
    return np.asarray(Image.open(content))


CHANGES = [
    lambda image: ndimage.shift(image, (3, -2, 0), order=0),
    lambda image: np.roll(image[:, ::-1], 2, axis=0),
    np.rot90,
    lambda image: (1.3 * image + 10).clip(0, 255),
    lambda image: image + np.random.default_rng(0).normal(0, 10, image.shape),
    recompressed,
]


@pytest.mark.parametrize("side", [24, 70])
def test_each_change_of_a_photograph_is_found(rng, side):
    fields = ndimage.gaussian_filter(rng.normal(size=(25, side, side, 3)), (0, 2, 2, 1))
    originals = (120 + 35 * fields / fields.std()).clip(0, 255).astype(np.uint8)
    assert find_image_copies(originals) is None
    copies = [[change(image) for image in originals] for change in CHANGES]
    codes = find_image_copies(np.concatenate([originals, *copies])).reshape(-1, 25)
    assert (codes == codes[0]).all()
    assert len(set(codes[0])) == 25


def test_independent_digits_are_left_alone_and_a_single_copy_is_found():
    digits = load_digits().images[:600]
    assert find_image_copies(digits) is None
    codes = find_image_copies(np.concatenate([digits, digits[7:8, :, ::-1]]))
    assert (codes[7], len(set(codes))) == (codes[-1], 600)


def test_a_shape_that_recurs_everywhere_is_a_pattern_and_no_family():
    squares = np.zeros((144, 16, 16))
    for square, (i, j) in zip(squares, np.ndindex(12, 12), strict=True):
        square[i : i + 4, j : j + 4] = 1
    codes = find_image_copies(squares)
    assert codes is None or np.bincount(codes).max() <= 10
    assert find_image_copies(np.zeros((50, 8, 8))) is None


@pytest.mark.needs_data
def test_handwritten_digits_are_not_chained():
    with np.load(data_folder() / "mnist_6_9.npz") as file:
        assert find_image_copies(file["x_train"][:300]) is None
