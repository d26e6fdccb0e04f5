import numpy as np
import pandas as pd
import pytest

from qverdict.datasets import read_table
from qverdict.errors import InputError

ROWS = pd.DataFrame({"size": np.arange(6) / 7, "kind": list("aabbcc"), "label": list("xyxyxy")})


@pytest.fixture
def write(tmp_path):
    def write(table, name="a.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "cells", "folds"),
    [
        ("set", "Train training TEST test train train", [-1, -1, 0, 0, -1, -1]),
        ("set", "train val test test dev train", [-1, -1, 0, 0, -1, -1]),
        ("set", "train train valid valid train train", [-1, -1, 0, 0, -1, -1]),
        ("is_test", "0 0 1 1 0 0", [-1, -1, 0, 0, -1, -1]),
        ("isTrain", "TRUE TRUE FALSE FALSE TRUE TRUE", [-1, -1, 0, 0, -1, -1]),
        ("fold", "1 1 2 2 3 3", [1, 1, 2, 2, 3, 3]),
    ],
)
def test_a_split_column_as_people_write_it(write, name, cells, folds):
    data = read_table(write(ROWS.assign(**{name: cells.split()})), split=name)
    assert (data.test_fold.tolist(), list(data.X)) == (folds, ["size", "kind"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("0 0 1 1 0 0", "does not say which"),
        ("train train tset test test test", "'tset' in line 4"),
        ("train train train train train train", "no test rows"),
    ],
)
def test_an_unclear_split_column_is_refused(write, cells, message):
    with pytest.raises(InputError, match=message):
        read_table(write(ROWS.assign(part=cells.split())), split="part")


def test_the_test_file_has_no_say_in_the_columns(write):
    later = pd.DataFrame({"LABEL": ["Y", "x"], "id": [1, 2], "kind": ["new", "B"], "size": 1})
    data = read_table(write(ROWS), test=write(later, "b.csv"))
    assert data.y.tolist() == [*"xyxyxy", *"yx"]
    assert data.X["kind"].astype(object).fillna("").tolist()[-2:] == ["", "b"]
    assert data.test_fold.tolist() == [-1] * 6 + [0] * 2


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (ROWS.drop(columns="label"), "In the test file b.csv: The target 'label' is not a column"),
        (ROWS.drop(columns="size"), "needs 'size'"),
        (ROWS.assign(label=[0, 1] * 3), "not those of the training rows"),
    ],
)
def test_a_test_file_that_does_not_match_is_refused(write, later, message):
    with pytest.raises(InputError, match=message):
        read_table(write(ROWS), test=write(later, "b.csv"))


def test_an_ambiguous_date_needs_its_order(write):
    path = write(ROWS.assign(day=[f"0{k}/0{7 - k}/2024" for k in range(1, 7)]))
    with pytest.raises(InputError, match="day_first=True"):
        read_table(path, time="day")
    assert read_table(path, time="day", day_first=True).time.is_monotonic_decreasing


@pytest.mark.parametrize(
    ("training", "test", "refused"),
    [
        ("12", "01", True),
        ("123", "012", True),
        ("ab", "01", True),
        ("01", "012", False),
        ("012", "01", False),
        ("3" + "456" * 9, "456" * 9 + "7", False),
    ],
)
def test_classes_must_be_coded_alike_in_both_files(read, tmp_path, training, test, refused):
    def table(labels):
        return "x,y\n" + "".join(f"{k}.5,{label}\n" for k, label in enumerate(labels * 4))

    (tmp_path / "test.csv").write_text(table(test))
    if refused:
        with pytest.raises(InputError, match=r"Its labels \(0, 1.* not those"):
            read(table(training), test=tmp_path / "test.csv")
    else:
        data = read(table(training), test=tmp_path / "test.csv")
        assert "".join(map(str, data.y)) == training * 4 + test * 4
