"""A saved model reads new rows as its training table was read, or refuses them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import qverdict as q
from qverdict.datasets import read_table
from qverdict.datasets.tables import load_table
from qverdict.datasets.tables.matching import matcher
from qverdict.errors import InputError, NewRowsWarning
from qverdict.preprocessing.table_encoder import TableEncoder

ROW = {
    "rate": "51%",
    "age": "40",
    "dose": "1,5",
    "price": "$12",
    "seen": "2022-11-05",
    "smokes": "true",
    "sex": "F",
    "share": "0,25",
}
DAY = (pd.Timestamp("2022-11-05") - pd.Timestamp("1899-12-30")).days


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng, n = np.random.default_rng(0), 80
    rows = pd.DataFrame(
        {
            "rate": [f"{k}%" for k in rng.integers(2, 99, n)],
            "age": np.where(np.arange(n) % 6, rng.integers(20, 80, n), -999),
            "dose": rng.uniform(1, 2000, n).round(2),
            "price": [f"${k}" for k in rng.integers(5, 50, n)],
            "seen": rng.choice(pd.date_range("2022-01-01", periods=400).strftime("%d/%m/%Y"), n),
            "smokes": rng.random(n) < 0.5,
            "sex": rng.choice(["F", "M"], n),
            "share": rng.random(n).round(2),
            "label": rng.choice(["yes", "no"], n),
        }
    )
    rows.to_csv(path := tmp_path_factory.mktemp("new") / "t.csv", sep=";", decimal=",", index=False)
    return path


def best(*data):
    return q.compare(*data, models=["logistic"], repeats=1, n_jobs=1, timeout=None).best(
        "classical"
    )


@pytest.fixture(scope="module")
def model(table):
    return best(read_table(table, missing=[-999]))


@pytest.fixture(params=["file", "frame", "test file"])
def read(request, table, model, tmp_path):
    """Return a function that gives the value which the model receives for one changed cell."""

    def read(column, cell):
        row = pd.DataFrame([ROW | {"dose": "7", "share": "0", column: cell, "label": "yes"}] * 2)
        row.to_csv(path := tmp_path / "new.csv", index=False)
        if request.param == "frame":
            return model.matched(row)[column].iloc[-1]
        if request.param == "file":
            return model.match_table(load_table(path)).features[column].iloc[-1]
        return read_table(table, missing=["-999"], test=path).X[column].iloc[-1]

    return read


@pytest.mark.filterwarnings("ignore::qverdict.errors.NewRowsWarning")
@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("age", -999, np.nan),
        ("age", -999.0, np.nan),
        ("age", "40%", 40),
        ("dose", "1,234", 1.234),
        ("dose", "1.234", 1234),
        ("dose", "1.25", 1.25),
        ("rate", 51, 0.51),
        ("rate", 0.51, 0.51),
        ("share", "25%", 0.25),
        ("price", 12, 12),
        ("seen", "05/11/2022", DAY),
        ("seen", "11/15/2022", DAY + 10),
        ("seen", 20221105, DAY),
        ("seen", 1667606400, DAY),
        ("seen", 1667606400000, DAY),
        ("seen", DAY, DAY),
        ("smokes", 1, 1),
        ("sex", "m", "M"),
        ("sex", "X", np.nan),
    ],
)
def test_a_cell_is_converted(read, column, cell, value):
    np.testing.assert_equal(read(column, cell), value)


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("rate", 1),
        ("rate", 1.5),
        ("rate", 5100),
        ("rate", "$51"),
        ("share", "0.5%"),
        ("price", "€12"),
        ("seen", 2022),
        ("seen", 20221345),
        ("age", "2022-11-05"),
        ("age", True),
        ("smokes", 2),
        ("sex", 0),
        ("sex", True),
    ],
)
def test_a_cell_that_cannot_be_converted_is_refused(read, column, cell):
    with pytest.raises(InputError, match=f"Column '{column}' has .* was trained on"):
        read(column, cell)


def test_categories_in_other_words_are_refused(model):
    with pytest.raises(InputError, match=r"'female', 'male'.*'F', 'M'"):
        model.predict(pd.DataFrame([ROW] * 2).assign(sex=["female", "male"]))


def test_python_warns_of_distant_values_and_of_conversions(model):
    with pytest.warns(NewRowsWarning, match="'age' has 1 value far outside.* 480 in row 1"):
        model.predict(pd.DataFrame([ROW, ROW | {"age": "480"}]))
    with pytest.warns(NewRowsWarning, match="'rate' as per cent"):
        model.predict_proba(pd.DataFrame([ROW | {"rate": 51}]))


def test_many_distant_columns_share_a_warning(rng):
    X = rng.normal(size=(40, 8))
    model = best(X, np.arange(40) % 2)
    with pytest.warns(NewRowsWarning) as caught:
        model.predict(X + 100)
    assert "'x5', 'x6', 'x7' too" in str(caught[-1].message)


def test_a_model_of_a_frame_remembers_too(table):
    frame = pd.read_csv(table, sep=";")
    model, row = best(frame.drop(columns="label"), frame["label"]), ROW | {"seen": "05/11/2022"}
    assert model.matched(pd.DataFrame([row]))["seen"].item() == DAY
    with pytest.raises(InputError, match="amounts in €"):
        model.predict(pd.DataFrame([row | {"price": "€12"}]))


def test_a_test_files_target_is_put_in_the_training_unit(tmp_path):
    (tmp_path / "a.csv").write_text("x,target\n1.5,10%\n2.5,35%\n0.5,60%\n")
    (tmp_path / "b.csv").write_text("x,target\n1.5,20\n2.5,\n0.5,50\n")
    found = read_table(tmp_path / "a.csv", test=tmp_path / "b.csv")
    assert found.y.tolist() == [0.1, 0.35, 0.6, 0.2, 0.5]


def test_a_test_files_classes_differ_in_case_as_the_training_ones_do(tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n" + "1.5,AA\n2.5,Aa\n0.5,aa\n" * 4)
    (tmp_path / "b.csv").write_text("x,label\n1.5,AA\n2.5,aa\n0.5,AA\n")
    found = read_table(tmp_path / "a.csv", test=tmp_path / "b.csv")
    assert found.y.tolist()[-3:] == ["AA", "aa", "AA"]


def test_advice_in_python_names_no_option_that_predict_lacks(model):
    with pytest.raises(InputError, match=r"Correct it, or replace it with NaN"):
        model.predict(pd.DataFrame([ROW | {"age": "old"}]))


def test_a_category_is_matched_loosely_only_if_that_is_unambiguous():
    find = matcher(["AA", "Aa", "aa", "Red", "02134", "007", "07"])
    found = [find(value) for value in ("Aa", "aa", "aA", "RED", 2134, 2134.0, "07", 7)]
    assert found == ["Aa", "aa", None, "Red", "02134", "02134", "07", None]


def test_a_gap_or_another_value_lies_between_two_categories():
    encoder = TableEncoder().fit(pd.DataFrame({"sex": pd.Categorical(["F", "M"])}))
    found = encoder.transform(pd.DataFrame({"sex": ["F", None, "X", "M"]}))
    assert found.ravel().tolist() == [0, 0.5, 0.5, 1]


@pytest.fixture(scope="module", params=["None", "NA"])
def pain(request, tmp_path_factory):
    """Return a model, its training file and its labels. A category is a word for NaN in pandas."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=90), "pain": [request.param, "Mild", "Severe"] * 30})
    labels = np.where(rows["pain"] == request.param, "well", "ill")
    labels[:4] = "well"
    path = tmp_path_factory.mktemp("pain") / "t.csv"
    rows.assign(label=labels).to_csv(path, index=False)
    data = read_table(path, target="label")
    return best(data), path, request.param


def test_a_category_that_pandas_read_as_nan_is_restored(pain):
    model, path, word = pain
    expected = model.predict_proba(pd.read_csv(path, keep_default_na=False))
    for rows in (slice(None), slice(1)):
        with pytest.warns(NewRowsWarning, match=f"'pain' as the category '{word}'"):
            np.testing.assert_allclose(model.predict_proba(pd.read_csv(path)[rows]), expected[rows])


def test_nan_stays_a_gap_where_it_may_be_one(pain):
    model, path, word = pain
    with pytest.warns(NewRowsWarning, match="'pain' as a gap, but pandas"):
        assert replace(model, complete=[]).matched(pd.read_csv(path))["pain"].isna().sum() == 30
    for cells in ([word, None], ["Mild", ""]):
        with pytest.warns(NewRowsWarning, match="gaps in 'pain', where the training rows had none"):
            found = model.matched(pd.DataFrame({"x": 0.0, "pain": cells}))
        assert found["pain"].isna().tolist() == [False, True]


def test_new_gaps_and_blank_rows_are_named(pain):
    model, _, word = pain
    rows = pd.DataFrame({"x": [0, np.nan, np.nan], "pain": [word, "Mild", None]}, [5, 7, 9])
    with pytest.warns(NewRowsWarning) as caught:
        assert len(model.predict(rows)) == 3
    blank, gaps = (str(each.message) for each in caught)
    assert "Every feature is missing in row 9," in blank
    assert "gaps in 'x', where" in gaps


def test_messages_on_new_rows_are_plain(model):
    with pytest.raises(InputError, match="has no rows"):
        model.predict(pd.DataFrame([ROW])[:0])
    with pytest.raises(InputError, match=r"such as 0\.51, and"):
        model.predict(pd.DataFrame([ROW] * 4).assign(rate=[0.51, 51, 0.2, 20]))
