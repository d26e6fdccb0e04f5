"""A folder of image files, with one subfolder for each class."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from PIL import Image

from qverdict.datasets.form import Form, flat_rows
from qverdict.datasets.pixels import in_one_mode, n_channels, pixels_of
from qverdict.datasets.samples.arrays import check_size
from qverdict.datasets.tables.array_layout import OWN_SPLIT
from qverdict.datasets.tables.cells import tidy
from qverdict.datasets.tables.holdout import role_of
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, TooLargeError, check_count, option
from qverdict.limits import MAX_ROWS
from qverdict.phrases import counted, listed
from qverdict.silence import silenced

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
"""Pillow may use no other reader, since some run a program on the file, as that for EPS does."""
_SUFFIX = re.compile(r"\.(png|jpe?g|jfif|bmp|gif|tiff?|webp|p[bgpn]m)", re.IGNORECASE)
_CLUTTER = re.compile(r"\..*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini", re.IGNORECASE)


def is_image(path: Path) -> bool:
    return bool(_SUFFIX.fullmatch(path.suffix))


def read_images(path: Path, size: int | None) -> Table:
    """Read a folder of images or one image file. With `size`, each is resized to a square."""
    if size is not None:
        check_count(option("image_size"), size)
    folder = path if path.is_dir() else path.parent
    found = _files_in(path) if path.is_dir() else [PurePosixPath(path.name)]
    names = [name for name in found if is_image(Path(name))]
    if not names:
        raise InputError(
            f"{path} is a folder without PNG, JPEG, BMP, GIF, TIFF, WebP or PGM images. Give the "
            "path of a table file in it."
        )
    images = _pixels([folder / name for name in names], size)
    form, about = Form.of("images", images), _columns_about(names)
    cells = pd.concat([pd.DataFrame(flat_rows(images), columns=form.columns), about], axis=1)
    notes = [
        f"Read {counted(len(names), 'colour image' if images.ndim == 4 else 'grey image')} from "
        f"{path.resolve().name}, {'resized to' if size else 'of'} {images.shape[1]} x "
        f"{images.shape[2]} pixels."
    ]
    if others := [str(name) for name in found if not is_image(Path(name))]:
        notes.append(f"Did not read the files that are not named as images: {listed(others)}.")
    return Table(
        cells.set_axis(range(1, len(cells) + 1)),
        "image",
        notes=tuple(notes),
        categories=frozenset({"label"} & {*about}),
        form=form,
    )


def _files_in(folder: Path) -> list[PurePosixPath]:
    """Return the paths below `folder`, in the order of their names, with 2.png before 10.png."""
    found: list[PurePosixPath] = []
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        here = Path(parent).resolve()
        # A link to a folder above would be followed for ever.
        folders[:] = [
            name
            for name in folders
            if not (_CLUTTER.fullmatch(name) or here.is_relative_to((here / name).resolve()))
        ]
        inside = PurePosixPath(Path(parent).relative_to(folder).as_posix())
        found += [inside / name for name in files if not _CLUTTER.fullmatch(name)]
        if len(found) > 2 * MAX_ROWS:
            raise TooLargeError(
                f"{folder} holds over {2 * MAX_ROWS:,} files, and the limit is {MAX_ROWS:,} "
                "images. Give a folder with fewer."
            )
    return sorted(found, key=lambda p: (re.sub(r"\d+", lambda m: m[0].zfill(20), str(p)), p))


def _raise(error: OSError) -> None:
    raise error


def _pixels(files: Sequence[Path], size: int | None) -> np.ndarray:
    """Decode the files, once all their headers have shown that the images are within the limits."""
    smaller = f"Take fewer images, or resize them, as with {option('image_size', 32)}."
    sides = []
    for file in files:
        with _opened(file) as image:
            sides.append((size, size) if size else image.size[::-1])
            check_size(len(files), prod(sides[-1]) * n_channels(image), "image", smaller)
        # The header does not say whether the image is to be turned upright.
        if sorted(sides[-1]) != sorted(sides[0]):
            raise _mixed_sizes(files[0], sides[0], file, sides[-1])
    images = []
    for file in files:
        with _opened(file) as image:
            if size:
                image.draft(None, (2 * size, 2 * size))  # A JPEG is quicker to decode small.
            images.append(pixels_of(image, size))
        if images[-1].shape[:2] != images[0].shape[:2]:
            raise _mixed_sizes(files[0], images[0].shape, file, images[-1].shape)
        if not np.isfinite(images[-1]).all():
            raise InputError(f"{file} has missing or infinite pixels. Fill them in, or remove it.")
    return np.stack(in_one_mode(images))


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    if not file.is_file():
        raise InputError(f"There is no file {file}. Check the name, and any link that leads there.")
    try:
        with silenced(), Image.open(file, formats=_FORMATS) as image:
            if image.format == "TIFF" and image.is_animated:  # type: ignore[attr-defined]
                raise InputError(f"{file} is a stack of images. Save each as a file of its own.")
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLargeError(f"{file} has too many pixels to be opened. Resize it.") from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or is no image"
        raise InputError(f"{file} cannot be read: {cause}. Replace or remove it.") from error


def _mixed_sizes(first: Path, shape: Sequence[int], file: Path, other: Sequence[int]) -> InputError:
    return InputError(
        f"The images differ in size: {first} has {shape[0]} x {shape[1]} pixels, and {file} has "
        f"{other[0]} x {other[1]}. Bring them to one size, as with {option('image_size', 32)}."
    )


def _columns_about(names: Sequence[PurePosixPath]) -> pd.DataFrame:
    """Return each image's path, and its split and its label as far as the folders give those."""
    columns = {"file": [str(name) for name in names]}
    folders = [name.parts[:-1] for name in names]
    # An unpacked archive often has one more folder around everything.
    while len({f[:1] for f in folders}) == 1 and (
        min(map(len, folders)) > 1 or (folders[0] and role_of(folders[0][0]))
    ):
        folders = [f[1:] for f in folders]
    roles = {top: role_of(top) for top in {f[0] for f in folders if f}}
    if len(set(roles.values())) > 1 and all(roles.values()):
        columns[OWN_SPLIT] = [f[0] if f else "" for f in folders]
        folders = [f[1:] for f in folders]
    if len({f[:1] for f in folders}) == 1 or not any(folders):
        # A file of labels may name an image without its folder, or without its suffix too.
        columns |= {"base": [name.name for name in names], "stem": [name.stem for name in names]}
    if any(folders):
        columns["label"] = [f[0] if f else "" for f in folders]
    return pd.DataFrame(columns, dtype=object).map(tidy).astype(object)
