"""The forms in which UCI, OpenML, libsvm, statistics offices and notebooks hold their data."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest
from scipy.io import arff
from sklearn.datasets import load_iris, load_svmlight_file

import qverdict
from qverdict.datasets.series import read_series
from qverdict.datasets.tables import read_table
from qverdict.errors import InputError, TooLargeError

CASES = Path(__file__).parents[2] / "cases"
TABLE = b"x,y\n1.5,a\n2.5,b\n0.5,a\n"
QUICK = {"models": ["logistic"], "folds": 3, "repeats": 1, "n_jobs": 1, "timeout": None}


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, lambda t: zipped(data=t, README="Hello")]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_packed_table_is_the_table(read, pack):
    assert read(pack(TABLE)).X.equals(read(TABLE).X)
    with pytest.raises(InputError):
        read(pack(TABLE * 50)[:40])


@pytest.mark.parametrize("pack", PACKERS)
def test_unpacking_stops_at_the_limit(read, pack, monkeypatch):
    monkeypatch.setattr("qverdict.datasets.tables.archives.MAX_BYTES", 10_000)
    with pytest.raises(TooLargeError):
        read(pack(TABLE * 1_000))


def test_a_zip_with_two_tables_names_them(read):
    with pytest.raises(InputError, match=r"'train'.*'test'.*not one table"):
        read(zipped(train=TABLE, test=TABLE))


def test_arff_equals_scipys_reading():
    data, (rows, _) = read_table(CASES / "small.arff", "class"), arff.loadarff(CASES / "small.arff")
    assert data.X.shape == (12, 2)
    assert [str(label) for label in data.y] == [label.decode() for label in rows["class"]]
    for name in data.X.select_dtypes("number"):
        np.testing.assert_array_equal(data.X[name], rows[name])


def test_sparse_arff_with_quotes_gaps_and_numbered_categories(read):
    head = (
        "% Title\n@RELATION\tt\n@attribute 'a b' INTEGER\n@attribute k {1,2,3}\n@attribute y {n,p}"
    )
    data = read(f"{head}\n@data\n1.5,3,p\n?,2,n\n{{0 4, 2 p}}\n", keep=["k"])
    np.testing.assert_array_equal(data.X["a b"], [1.5, np.nan, 4])
    assert data.X["k"].tolist() == ["3", "2", "1"]
    with pytest.raises(InputError, match="Line 8"):
        read(f"{head}\n@data\n1,3,p\n1,4,p\n")


@pytest.mark.parametrize("name", ["dense.libsvm", "sparse.libsvm"])
def test_libsvm_equals_scikit_learns_reading(name):
    data, (X, y) = read_table(CASES / name), load_svmlight_file(str(CASES / name))
    np.testing.assert_array_equal(data.X, X.toarray())
    np.testing.assert_array_equal(np.asarray(data.y, float), y)


def test_spaces_with_a_tab_and_a_header_of_years():
    assert read_table(CASES / "spaces-and-tab.data", "1", keep=["6"]).X.shape == (20, 5)
    assert len(read_table(CASES / "years-header.csv", "2023").y) == 20


def test_year_and_month_in_two_columns():
    series = read_series(CASES / "year-month.csv", "units")
    assert len(series.dates) == 36
    assert series.dates.tolist() == pd.date_range(series.dates[0], periods=36, freq="MS").tolist()


def test_years_across_the_columns():
    series = read_series(CASES / "years-across.csv", where={"Country Name": "Aland"})
    assert np.diff(series.dates.year).tolist() == [1] * 34
    with pytest.raises(InputError, match="`where`"):
        read_series(CASES / "years-across.csv")


def test_windows_1252_is_shown_in_a_word(read):
    notes = " ".join(read("x,y\n1.5,Plzeň\n3,ok\n".encode("cp1250")).notes)
    assert "'Plzeò'" in notes
    assert "`encoding`" in notes


def test_a_polars_frame_keeps_its_names():
    frame, y = load_iris(return_X_y=True, as_frame=True)
    frame = frame.assign(id=range(150))
    results = [
        qverdict.compare(*data, **QUICK)
        for data in ((frame, y), (polars.from_pandas(frame), polars.from_pandas(y)))
    ]
    assert results[0].fold_scores.equals(results[1].fold_scores)
    found = results[1].best("classical").predict(polars.from_pandas(frame.iloc[:, ::-1]))
    np.testing.assert_array_equal(found, results[0].best("classical").predict(frame))


def test_one_hot_labels_are_their_classes():
    X, y = load_iris(return_X_y=True)
    plain, hot = (qverdict.compare(X, labels, **QUICK) for labels in (y, np.eye(3)[y]))
    assert plain.fold_scores.equals(hot.fold_scores)
    assert qverdict.QuantumSVC().fit(X, np.eye(3)[y]).score(X, np.eye(3)[y]) > 0.9
    with pytest.raises(InputError, match="not one-hot: row 0"):
        qverdict.compare(X, np.ones((150, 2)), **QUICK)


# scikit-learn's boosting cannot tell values above 1e300 apart.
@pytest.mark.parametrize("unit", [1e299, 1e-300])
def test_the_unit_of_a_column_does_not_matter_and_an_extreme_target_is_refused(unit):
    X, y = load_iris(return_X_y=True)
    settings = QUICK | {"models": ["logistic", "qsvm", "boosting"]}
    plain, scaled = (qverdict.compare(X * [1, 1, u, 1], y, **settings) for u in (1, unit))
    np.testing.assert_allclose(scaled.fold_scores.mean(), plain.fold_scores.mean(), atol=0.02)
    with pytest.raises(InputError, match="Change its unit"):
        qverdict.compare(X[:, 1:], X[:, 0] * unit, **QUICK | {"models": ["ridge"]})
