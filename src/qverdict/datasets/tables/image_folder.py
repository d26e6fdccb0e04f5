"""A folder of image files, with one subfolder for each class."""

from pathlib import Path

from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError


def is_image(path: Path) -> bool:
    return False


def read_images(path: Path, size: int | None) -> Table:
    raise InputError(f"{path} is a folder. Give the path of a table file in it.")
