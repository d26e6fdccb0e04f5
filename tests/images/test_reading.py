"""Images as arrays and as files, and new images that differ from the training ones."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFile

from qverdict.datasets import read_table
from qverdict.datasets.pixels import block_means, channels_last
from qverdict.datasets.samples import as_rows, kind_of
from qverdict.errors import InputError, NewRowsWarning, TooLargeError


@pytest.fixture
def colour(rng):
    return rng.integers(256, size=(6, 5, 7, 3), dtype=np.uint8)


def save(folder, images):
    for name, image in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(folder / name)
    return folder


def pixels(data):
    return data.samples


def test_the_type_or_a_colour_axis_settles_the_kind(colour):
    grey = colour[..., 0]
    pillow = [*map(Image.fromarray, grey)]
    for X in (grey, list(grey), colour / 255, grey[:, None] > 9, pillow, pd.Series(pillow)):
        assert kind_of(X, None) == "images"
    assert kind_of(grey.reshape(6, -1), None) == "table"
    with pytest.raises(InputError, match="may be an image or a series"):
        kind_of(grey / 255, None)


def test_images_keep_their_own_layout_and_new_ones_take_it(colour):
    first = colour.transpose(0, 3, 1, 2)
    rows, form = as_rows(first, "images")
    np.testing.assert_array_equal(form.transform(rows), first)
    np.testing.assert_array_equal(channels_last(first), colour)
    for new in (colour, first, [*map(Image.fromarray, colour)], rows.to_numpy()):
        assert as_rows(new, "images", form)[0].equals(rows)
    assert as_rows(Image.fromarray(colour[0]), "images", form)[0].equals(rows[:1])
    assert channels_last(np.zeros((2, 1, 4, 4))).shape == (2, 4, 4, 1)
    assert as_rows(pd.DataFrame(np.ones((3, 49))), "images")[1].shape == (7, 7)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((4, 785)), "785 values, which make no square"),
        (np.ones((4, 9, 9, 9)), "up to 4 colours"),
        ([np.ones((4, 4)), np.ones((4, 5))], "index 1 has \\(4, 5\\)"),
        (["a.png", "b.png"], "read_table"),
        (np.full((2, 4, 4), np.nan), "missing"),
        (np.broadcast_to(np.uint8(0), (10**4, 224, 224, 3)), "limits"),
    ],
)
def test_bad_arrays_are_refused(X, message):
    with pytest.raises(InputError, match=message):
        as_rows(X, "images")


def test_new_images_on_another_scale_are_converted_or_refused(colour):
    scales = {"8 bits": colour, "unit": colour / 255, "16 bits": colour * np.uint16(257)}
    for name, training in scales.items():
        rows, form = as_rows(training, "images")
        for other in scales.keys() - {name}:
            with pytest.warns(NewRowsWarning, match="converted"):
                np.testing.assert_allclose(as_rows(scales[other], "images", form)[0], rows)
    centred, standard = colour / 127.5 - 1, (colour / 255 - 0.13) / 0.31
    for training, new in [
        (colour, centred),
        (colour, standard),
        (colour, colour / 1000),
        (colour / 255, centred),
        (centred, colour / 255),
        (colour // 16, colour),
    ]:
        with pytest.raises(InputError, match="Scale them as the training images"):
            as_rows(new, "images", as_rows(training, "images")[1])
    dark = as_rows(colour // 20, "images", as_rows(colour, "images")[1])[0]
    assert dark.max(axis=None) == 12


def test_new_images_of_another_size_or_colour(colour):
    of_colour, of_grey = (as_rows(X, "images")[1] for X in (colour, colour[..., 0]))
    assert as_rows(colour[..., 0], "images", of_colour)[0].shape == (6, 105)
    with pytest.raises(InputError, match="are grey, and these are in 3 colour"):
        as_rows(colour, "images", of_grey)
    with pytest.raises(InputError, match="have 5 x 7 pixels, and these have 5 x 6"):
        as_rows(colour[:, :, :6], "images", of_colour)


def test_block_means_cover_a_ragged_edge(rng):
    images = rng.random((2, 5, 3, 2))
    small = block_means(images, 3)
    assert small.shape == (2, 3, 2, 2)
    np.testing.assert_allclose(small[:, 1, 0], images[:, 2:4, :2].mean(axis=(1, 2)))
    np.testing.assert_allclose(small[:, 2, 1], images[:, 4, 2])


def test_an_untidy_folder_gives_the_pixels_that_a_viewer_shows(tmp_path, colour):
    grey, clear = colour[0, :, :, 0], np.dstack([colour[3], np.full((5, 7), 255, np.uint8)])
    clear[0, 0, 3] = 0
    palette = Image.fromarray(colour[2]).quantize(8)
    images = {"cat/2.PNG": grey, "cat/10.png": grey * np.uint16(257), "cat/more/a.gif": palette}
    save(tmp_path / "pets", images | {"dog/a.png": clear, "dog/b.bmp": colour[4]})
    upright = Image.Exif()
    upright[0x0112] = 6  # A viewer turns the stored pixels clockwise.
    Image.fromarray(np.rot90(colour[5])).save(tmp_path / "pets/dog/c.png", exif=upright)
    for stray in (".DS_Store", "pets/cat/Thumbs.db", "pets/cat/._2.PNG", "pets/notes.txt"):
        (tmp_path / stray).write_text("no image")
    (tmp_path / "pets/dog/up").symlink_to(tmp_path)
    data, on_white = read_table(tmp_path), colour[3].copy()
    on_white[0, 0] = 255
    expected = [np.dstack([grey] * 3)] * 2 + [palette.convert("RGB"), on_white, *colour[4:]]
    np.testing.assert_array_equal(pixels(data), expected)
    assert data.y.tolist() == ["cat"] * 3 + ["dog"] * 3
    assert "Did not read the files that are not named as images: 'pets/notes.txt'." in data.notes


def test_16_bits_are_kept_and_can_be_resized(tmp_path):
    save(tmp_path, {f"{k % 2}/{k}.tif": np.full((6, 4), 1000 + k, np.uint16) for k in range(4)})
    assert pixels(read_table(tmp_path, image_size=3))[:, 1, 1].tolist() == [1000, 1002, 1001, 1003]


def test_folders_named_train_and_test_are_the_split(tmp_path, colour):
    names = ["Train/a/0", "Train/a/1", "Train/b/0", "Train/b/1", "test/a/0", "test/b/0"]
    save(tmp_path, {f"{name}.png": image for name, image in zip(names, colour, strict=True)})
    data = read_table(tmp_path)
    assert (data.test_fold.tolist(), "".join(data.y)) == ([-1] * 4 + [0] * 2, "aabbab")
    assert read_table(tmp_path / "Train", test=tmp_path / "test").X.equals(data.X)


@pytest.mark.parametrize("name", ["{}.png", "{}", "sub/{}.png"])
def test_labels_are_matched_by_file_name(tmp_path, colour, name):
    save(tmp_path / "images", {f"sub/{k}.png": image for k, image in enumerate(colour)})
    lines = [f"{name.format(k)},{k / 2}\n" for k in (5, 3, 1, 0, 2, 4)]
    (tmp_path / "ages.csv").write_text("".join(["image,age\n", *lines]))
    data = read_table(tmp_path / "images", "age", labels=tmp_path / "ages.csv")
    assert data.y.tolist() == [0, 0.5, 1, 1.5, 2, 2.5]
    np.testing.assert_array_equal(pixels(data), colour)


def test_faults_name_their_file(tmp_path, colour):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="Give the path of a table file"):
        read_table(tmp_path)
    for other in (colour[1, :4], np.rot90(colour[1])):
        save(tmp_path, {"a/1.png": colour[0], "b/2.png": other})
        with pytest.raises(InputError, match=r"1\.png has 5 x 7 .*2\.png has .*image_size=32"):
            read_table(tmp_path)
    assert pixels(read_table(tmp_path, image_size=4)).shape == (2, 4, 4, 3)
    whole = (tmp_path / "a/1.png").read_bytes()
    for content in (b"", whole[:80], b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 7 5\n"):
        (tmp_path / "b/2.png").write_bytes(content)
        with pytest.raises(InputError, match=r"2\.png cannot be read: it is damaged"):
            read_table(tmp_path)


def test_large_images_are_refused_from_their_headers(tmp_path, monkeypatch):
    save(tmp_path, {"a/1.png": Image.new("RGB", (300, 300))})
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    with pytest.raises(TooLargeError, match=r"270,000 values.*image_size=32"):
        read_table(tmp_path)
