"""Third-party data, which is downloaded on first use, checked, and kept in the data folder."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import fetch_openml

from qverdict.errors import InputError, MissingDataError
from qverdict.files import data_folder

_GITHUB = "https://raw.githubusercontent.com"
_JHU = "From the COVID-19 Data Repository of JHU CSSE, under CC BY 4.0."


@dataclass(frozen=True)
class Source:
    file: str
    url: str
    terms: str
    columns: tuple[str, ...] = ()
    sha256: str | None = None
    downloader: Callable[..., None] | None = None
    remedy: str = ""
    """Instructions for making the file by hand, if it is not simply the download from `url`."""

    def path(self) -> Path:
        """Return the file's path, downloading it if absent. An existing file is never replaced."""
        import pooch  # Imported late, since in a notebook without widgets it makes tqdm warn.

        path = data_folder() / self.file
        if not path.is_file():
            self._download(path)
        elif self.sha256 and pooch.file_hash(str(path)) != self.sha256:
            raise InputError(f"{path} has another checksum than {self.url}. Delete or replace it.")
        return path

    def table(self) -> pd.DataFrame:
        return self._read(self.path())

    def _read(self, path: Path) -> pd.DataFrame:
        try:
            return pd.read_csv(path, usecols=list(self.columns))
        except ValueError as error:
            raise InputError(
                f"{self.file} is not a table with the columns {', '.join(self.columns)}. Put the "
                f"file from {self.url} into {data_folder()}."
            ) from error

    def _download(self, path: Path) -> None:
        import pooch

        def fetch(url: str, output: str, registry: Any) -> None:
            (self.downloader or pooch.HTTPDownloader(timeout=30))(url, output, registry)
            if self.columns and not self.sha256:
                self._read(Path(output))

        logging.getLogger("qverdict").warning(f"Downloading {self.file}. {self.terms}")
        pooch.get_logger().setLevel("WARNING")
        try:
            pooch.retrieve(self.url, self.sha256, path.name, path.parent, downloader=fetch)
        except (OSError, ValueError) as error:
            raise MissingDataError(
                f"Cannot download {self.file} ({type(error).__name__}). "
                f"{self.remedy or f'Fetch {self.url}'}, and save it as {path}. The variable "
                "QVERDICT_DATA names another folder."
            ) from error


def _download_sixes_and_nines(url: str, output: str, _: Any) -> None:
    cache = data_folder() / "openml"
    images, digits = fetch_openml(
        "mnist_784", version=1, return_X_y=True, as_frame=False, data_home=cache, n_retries=1
    )
    images, digits = images.reshape(-1, 28, 28).astype(np.uint8), digits.astype(np.uint8)
    arrays: dict[str, Any] = {}
    for part, rows in (("train", slice(60_000)), ("test", slice(60_000, None))):
        kept = np.isin(digits[rows], (6, 9))
        arrays |= {f"x_{part}": images[rows][kept], f"y_{part}": digits[rows][kept]}
    with Path(output).open("wb") as file:
        np.savez_compressed(file, **arrays)


COUNTY_CASES = Source(
    "us-counties-2020.csv",
    f"{_GITHUB}/nytimes/covid-19-data/master/us-counties-2020.csv",
    "From The New York Times, based on reports from state and local health agencies. It is for "
    "non-commercial use, with credit.",
    ("date", "county", "state", "fips", "cases"),
)
COUNTY_PLACES = Source(
    "reference.csv",
    f"{_GITHUB}/datasets/covid-19/daefa2fe355b1900e0f3b2e206512d54432cab92/data/reference.csv",
    _JHU,
    ("FIPS", "Admin2", "Province_State", "Lat", "Long_", "Population"),
    "37a2eebe21f83422572927d1cd09659e5a7133f91039d58f729f73b2b9839543",
)
COUNTRIES = Source(
    "countries-aggregated.csv",
    f"{_GITHUB}/datasets/covid-19/88bbb580f007cf4373781794128d050d01e0125f/data/countries-aggregated.csv",
    _JHU,
    ("Date", "Country", "Confirmed", "Recovered", "Deaths"),
    "c3252bf2a8f649c2226796254b32244e2ddf7689cd261fdd4b810437b040b33e",
)
MNIST = Source(
    "mnist_6_9.npz",
    "https://www.openml.org/d/554",
    "MNIST, by LeCun, Cortes and Burges, under CC BY-SA 3.0.",
    downloader=_download_sixes_and_nines,
    remedy="Put the 6s and 9s of OpenML's mnist_784 into a NumPy archive with x_train and x_test "
    "(uint8, n x 28 x 28), y_train and y_test",
)
