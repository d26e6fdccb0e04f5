import numpy as np
import pandas as pd
import pytest

from qverdict.datasets.tables import screen_features
from qverdict.errors import InputError

N = 40
SCATTERED = np.random.default_rng(0).choice(10**6, N, replace=False)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("PassengerId", SCATTERED, "identifiers"),
        ("patient_id", np.arange(N) // 4, "identifiers"),
        ("ID", [*SCATTERED[1:], "C17"], "identifiers"),
        ("Unnamed: 0", np.arange(N) % 20, "identifiers"),
        ("Sample code number", SCATTERED, "identifiers"),
        ("n", np.arange(N) + 100, "row counters"),
        ("n", SCATTERED.argsort(), "row counters"),
        ("n", np.delete(np.arange(N + 3), [4, 9, 20]), "row counters"),
        ("who", [f"person {i % 35}" for i in range(N)], "names or free text"),
        ("flat", 3.0, "constant"),
        ("blank", None, "empty"),
    ],
)
def test_columns_that_are_left_out_unless_kept(name, values, reason):
    frame = pd.DataFrame({name: values, "x": SCATTERED / 7})
    features, notes = screen_features(frame)
    assert list(features) == ["x"]
    assert notes == [f"Left out as {reason} (`keep` overrides): {name!r}."]
    if name != "ID":
        assert list(screen_features(frame, keep=[name.upper()])[0]) == [name, "x"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("population", np.sort(SCATTERED)),
        ("acid", SCATTERED),
        ("ID", SCATTERED / 7),
        ("glycemic index", SCATTERED),
        ("atomic number", SCATTERED),
        ("fault code", SCATTERED % 5),
        ("ticked", np.where(SCATTERED % 2, 1, np.nan)),
    ],
)
def test_measurements_are_kept(name, values):
    features, notes = screen_features(pd.DataFrame({name: values}))
    np.testing.assert_array_equal(features[name], values)
    assert notes == []


def test_any_dtypes_and_names_become_floats_or_text_once_and_for_all():
    columns = [
        pd.array([4, None, 1, 4], dtype="Int64"),
        pd.array([True, None, False, True], dtype="boolean"),
        pd.array([0.5, None, 1.5, 2], dtype="Float32"),
        np.array(["1.5", 2, None, "n/a"], dtype=object),
        pd.to_datetime(["2024-01-31 13:00+01:00", None, "2024-02-01 01:00+01:00", None]),
        pd.to_timedelta(["12h", "1D", None, "0h"]),
        pd.Categorical([1, 2, 1, None]),
        pd.array(["a", "A ", None, "b"], dtype="string"),
    ]
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis([7, 7, 3, 1])
    frame.columns = [0, "a", "a", ("b", 1), None, 2.5, "c", "d"]
    features, _ = screen_features(frame)

    nan = np.nan
    expected = {
        "0": [4, nan, 1, 4],
        "a": [1, nan, 0, 1],
        "a (2)": [0.5, nan, 1.5, 2],
        "('b', 1)": [1.5, 2, nan, nan],
        "column 5": [45322.5, nan, 45323, nan],
        "2.5": [0.5, 1, nan, 0],
        "c": pd.Categorical(["1", "2", "1", None]),
        "d": pd.Categorical(["a", "a", None, "b"]),
    }
    pd.testing.assert_frame_equal(features, pd.DataFrame(expected, index=frame.index))
    pd.testing.assert_frame_equal(screen_features(features)[0], features)


@pytest.mark.parametrize("bad", [np.inf, "oops"])
def test_a_bad_cell_is_named_by_its_index_label(bad):
    frame = pd.DataFrame({"x": [1.5, bad, 2.5]}, index=["p", "q", "r"])
    with pytest.raises(InputError, match=f"'x' has '{bad}' in row q"):
        screen_features(frame)


def test_a_wide_table_gets_one_short_note():
    _, notes = screen_features(pd.DataFrame(np.zeros((5, 300))))
    assert len(notes) == 1
    assert notes[0].endswith("'5' and 294 more.")
