"""However a table is saved, reading it gives back the table."""

import csv

import numpy as np
import pandas as pd
import pytest

from qverdict.datasets.tables import read_table, screen_features


def random_table(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(25, 60))
    columns = {
        # Fifteen digits is what a workbook is sure to keep.
        "Größe": [float(f"{x:.15g}") for x in rng.normal(size=n) * 10.0 ** rng.integers(-9, 9, n)],
        "price, €": np.where(rng.random(n) < 0.2, np.nan, rng.uniform(-5e3, 5e6, n).round(2)),
        "population": rng.choice(10**7, n, replace=False),
        "smoker": rng.permutation(np.arange(n) % 2 == 0),
        "visit": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, n), unit="D"),
        "town": rng.choice(["Köln", "São Paulo", 'a;b,"c"', "None", None], n),
        "y": rng.choice([["sick", "well", "NA"], [0, 1, 2]][seed % 2], n),
    }
    return pd.DataFrame(columns)[rng.permutation(list(columns))]


def as_report(frame, path):
    frame = frame.assign(
        population=frame["population"].map("{:,}".format),
        visit=frame["visit"].dt.strftime("%d %b %Y"),
    )
    body = frame.to_csv(index=False, na_rep="n/a", lineterminator="\n").replace("\n", ",\r\n")
    text = f"Survey of 2020, second wave\r\n\r\n{body},,,,,,,\r\nSource: our own\r\n"
    path.write_bytes(text.encode("utf-8-sig"))


def as_workbook(frame, path):
    with path.open("wb") as file:
        frame.to_excel(file, engine="openpyxl", startrow=2, startcol=1)


WRITERS = {
    "plain": lambda f, p: f.to_csv(p, index=False),
    "pandas index": lambda f, p: f.to_csv(p),
    "R row names": lambda f, p: f.to_csv(p, index_label=False, sep=" ", na_rep="?"),
    "German": lambda f, p: f.to_csv(
        p, index=False, sep=";", decimal=",", encoding="cp1252", date_format="%d.%m.%Y"
    ),
    "Unicode text": lambda f, p: f.to_csv(p, index=False, sep="\t", encoding="utf-16"),
    "quoted": lambda f, p: f.to_csv(p, index=False, quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "report": as_report,
    "workbook": as_workbook,
    "Parquet": lambda f, p: f.to_parquet(p, index=True),
}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("writer", WRITERS)
def test_every_way_of_saving_gives_the_table_back(tmp_path, writer, seed):
    frame = random_table(seed)
    WRITERS[writer](frame, tmp_path / "table")
    data = read_table(tmp_path / "table", "y")

    days = (frame["visit"] - pd.Timestamp("2020-01-01")).dt.days + 43831
    expected = frame.drop(columns="y").assign(visit=days)
    expected = expected.astype(dict.fromkeys(expected, float) | {"town": "category"})
    pd.testing.assert_frame_equal(data.X, expected, check_exact=True)
    pd.testing.assert_series_equal(data.y, frame["y"])
    pd.testing.assert_frame_equal(screen_features(data.X)[0], data.X, check_exact=True)


@pytest.mark.parametrize("seed", range(6))
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, seed):
    frame = random_table(seed)
    frame.to_csv(tmp_path / "table", index=False, header=False)
    data = read_table(tmp_path / "table", str(frame.columns.get_loc("y") + 1))
    assert data.y.tolist() == frame["y"].tolist()
    assert data.X.shape[1] == 6
