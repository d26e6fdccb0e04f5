from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pytest

from qverdict import compare
from qverdict.comparison.diagnose import diagnose
from qverdict.comparison.inputs import as_dataset
from qverdict.comparison.intake import make_problem
from qverdict.datasets import Dataset, read_table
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
        (shuffled(ROWS.set_axis(range(1, 41))), ROWS, "shuffled.*sort_index"),
        (ROWS, shuffled(ROWS.set_axis(range(1, 41))), "shuffled.*sort_index"),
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


def test_a_sample_beside_a_fresh_series_is_paired_by_position_with_a_note():
    rows = ROWS.sample(30, random_state=0)
    data = as_dataset(rows[["a", "b"]], pd.Series(rows.y.tolist()), None, None, ())
    assert data.y.tolist() == rows.y.tolist()
    assert "by position" in data.notes[-1]
    assert not as_dataset(rows[["a", "b"]], rows.y, None, None, ()).notes


@pytest.mark.parametrize("write", [Decimal, str, "${}".format, lambda v: pd.Timedelta(days=v)])
def test_amounts_of_any_type_are_a_regression(write):
    amounts = np.arange(40) * 1.25
    assert make_problem(VALUES, list(map(write, amounts))).y.tolist() == amounts.tolist()
    few = [write(1.25), write(2.5)] * 20
    assert make_problem(VALUES, few, task="regression").y.tolist() == [1.25, 2.5] * 20


@pytest.mark.parametrize(
    "labels",
    [
        ["None", "Mild"],
        ["NA", "EU"],
        ["AA", "Aa", "aa"],
        ["0", "1"],
        ["1.1", "1.10"],
        ["TRUE", "FALSE"],
        ["$5", "€5"],
        [Decimal("0.1"), Decimal("0.2")],
    ],
)
def test_sound_labels_stay_the_users_objects(labels):
    problem = make_problem(VALUES, (labels * 20)[:40])
    assert list(map(repr, problem.classes)) == list(map(repr, sorted(labels)))


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_spellings_are_merged_and_marks_are_refused(dtype):
    problem = make_problem(VALUES, pd.Series(["No", "no", "no", "yes"] * 10, dtype=dtype))
    assert problem.classes == ("no", "yes")
    assert problem.y.tolist() == [0, 0, 0, 1] * 10
    assert "Merged spellings: 'No' as 'no'." in problem.notes
    for mark in "?", "", " N/A":
        with pytest.raises(InputError, match=r"missing in 10 rows.*index 1\."):
            make_problem(VALUES, pd.Series(["no", mark, "no", "yes"] * 10, dtype=dtype))


def test_numbers_that_are_declared_as_classes_stay_classes(tmp_path):
    labels = [str(k * 7) for k in range(40)]
    for name in "train", "test":
        ROWS[["a", "b"]].assign(label=labels).to_csv(tmp_path / name, index=False)
    data = read_table(tmp_path / "train", text=["label"], test=tmp_path / "test")
    assert set(make_problem(data).classes) == set(labels)
    assert set(make_problem(VALUES, pd.Categorical(labels)).classes) == set(labels)
    assert set(make_problem(VALUES, labels, task="classification").classes) == set(labels)


def test_too_many_or_too_small_numeric_classes_suggest_a_regression():
    with pytest.raises(InputError, match="task='regression'"):
        make_problem(np.tile(VALUES, (2, 1)), pd.Categorical(range(80)))
    with pytest.raises(InputError, match=r"only 1 row.*task='regression'"):
        compare(VALUES, [1, 2, 3] * 13 + [4], ["logistic"], n_jobs=1)


def test_an_ambiguous_time_is_not_to_be_dropped():
    with pytest.raises(InputError, match=r"pandas\.to_datetime\.$"):
        make_problem(VALUES, ROWS.y, time=["01/02/2020", "02/01/2020"] * 20)
