import numpy as np
import pandas as pd
import polars
import pytest

from qverdict.comparison.diagnose import diagnose
from qverdict.comparison.inputs import as_dataset
from qverdict.comparison.problem import make_problem
from qverdict.datasets import Dataset
from qverdict.errors import InputError

VALUES = np.random.default_rng(0).normal(size=(40, 2))
ROWS = pd.DataFrame(VALUES, columns=["a", "b"])
ROWS = ROWS.assign(y=(ROWS.a > 0) * 1, groups=np.arange(40) // 4, time=np.arange(40) * 3)
INDEXES = {
    "names": pd.Index([f"p{k}" for k in range(40)]),
    "filtered": pd.Index(np.arange(40) * 2),
    "dates": pd.date_range("2024", periods=40),
    "levels": pd.MultiIndex.from_product([list("abcd"), range(10)]),
}


def shuffled(rows, seed=1):
    return rows.sample(frac=1, random_state=seed)


def assert_joined(data, rows):
    for name in ("y", "groups", "time"):
        assert getattr(data, name).tolist() == rows[name].tolist()


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_series_in_other_orders_are_aligned(index):
    rows = ROWS.set_axis(index)
    others = shuffled(rows.y, 1), shuffled(rows.groups, 2), shuffled(rows[["time"]], 3)
    assert_joined(as_dataset(rows[["a", "b"]], *others, ()), rows)
    own = Dataset("own", rows[["a", "b"]], others[0], others[1], time=shuffled(rows.time))
    assert_joined(as_dataset(own, None, None, None, ()), rows)
    one_hot = shuffled(pd.get_dummies(rows.y))
    assert make_problem(rows[["a", "b"]], one_hot).y.tolist() == rows.y.tolist()


@pytest.mark.parametrize("index", [*INDEXES.values(), [*range(25), *range(15)]])
def test_an_index_that_only_counts_rows_matches_other_labels_by_position(index):
    rows = ROWS.set_axis(index)
    assert_joined(as_dataset(rows[["a", "b"]], ROWS.y, ROWS.groups, ROWS.time, ()), ROWS)
    assert_joined(as_dataset(ROWS[["a", "b"]], rows.y, rows.groups, rows.time, ()), ROWS)


@pytest.mark.parametrize("convert", [np.asarray, polars.from_pandas, pd.DataFrame])
@pytest.mark.parametrize("rows", [shuffled(ROWS), ROWS.set_axis([0, 1] * 20)])
def test_equal_indexes_and_tables_without_one_match_by_position(convert, rows):
    data = as_dataset(convert(rows[["a", "b"]]), rows.y, rows.groups.tolist(), rows.time, ())
    assert_joined(data, rows)
    # A study joins its inputs, and then builds the problem from the result.
    assert make_problem(data).y.tolist() == rows.y.tolist()


@pytest.mark.parametrize("name", ["y", "groups", "time"])
@pytest.mark.parametrize(
    ("rows", "other", "message"),
    [
        (ROWS, shuffled(ROWS), r"0, 1, 2.*\.loc\[X.index\].*\.to_numpy"),
        (shuffled(ROWS), ROWS, r"0, 1, 2.*\.loc\[X.index\].*\.to_numpy"),
        (ROWS.sample(40, replace=True, random_state=0), ROWS, "labels repeat"),
        (ROWS.set_axis([0, 1] * 20), ROWS.set_axis([1, 0] * 20), "labels repeat"),
        (ROWS[2:], ROWS[1:-1], "lacks the label 39"),
        (ROWS[::2], ROWS, r"20 rows of X, but it has 40.*\.loc"),
    ],
)
def test_rows_that_cannot_be_paired_for_certain_are_refused(name, rows, other, message):
    given = {"y": rows.y, "groups": None, "time": None} | {name: other[name]}
    with pytest.raises(InputError, match=f"{name} .*{message}"):
        as_dataset(rows[["a", "b"]], **given, keep=())


def test_diagnose_follows_the_same_rule():
    rows = ROWS.set_axis(INDEXES["names"])
    X = rows[["a", "b"]]
    found = diagnose(X, shuffled(rows.y), groups=shuffled(rows.groups, 2))
    assert found == diagnose(X, rows.y.to_numpy(), groups=rows.groups.to_numpy())
    with pytest.raises(InputError, match="index of y"):
        diagnose(ROWS[["a", "b"]], shuffled(ROWS.y))
