from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qiskit.circuit.library import zz_feature_map

import qverdict as q
from qverdict.comparison.intake import make_problem
from qverdict.datasets import read_table
from qverdict.errors import InputError, TooLargeError

Y = np.arange(24) % 2 + 1
X = np.random.default_rng(0).normal(Y[:, None, None], 0.3, (24, 2, 10)).round(4)
TS = "# Made up\n@problemName toy\n@timeStamps false\n@classLabel true 1 2\n@data\n"
QUICK = {"cv": 2, "n_jobs": 1, "timeout": None}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ts_lines(labels=True):
    lines = [":".join(",".join(map(str, channel)) for channel in series) for series in X]
    return "\n".join(f"{line}:{y}" if labels else line for line, y in zip(lines, Y, strict=True))


@pytest.mark.parametrize("separator", ["   ", "\t", ","])
@pytest.mark.parametrize("place", [0, 10])
def test_a_file_without_a_header_has_its_label_first_or_last(separator, place):
    rows = np.insert(X[:, 0], place, Y, axis=1)
    np.savetxt("train.txt", rows[:16], "%.7e", separator)
    np.savetxt("test.txt", rows[16:], "%.7e", separator, header="Held out")
    data = read_table("train.txt", kind="series", test="test.txt")
    np.testing.assert_allclose(data.form.transform(data.X), X[:, 0])
    assert data.y.tolist() == Y.tolist()


def test_a_ts_file_settles_the_kind_and_is_predicted_without_labels(run):
    Path("toy.ts").write_text(TS + ts_lines())
    data = read_table("toy.ts")
    np.testing.assert_array_equal(data.form.transform(data.X), X)
    q.save(q.compare(data, models="esn", **QUICK).best("classical"), "model.qv")
    Path("new.ts").write_text(TS.replace("true 1 2", "false") + ts_lines(labels=False))
    assert [line[-1] for line in run("predict model.qv new.ts")[1].split()[1:]] == [*map(str, Y)]


def test_a_users_circuit_runs_as_a_reservoir_and_predicts_files_by_position(run):
    result = q.compare(X[:, 0], Y, [zz_feature_map(2), "knn"], kind="series", **QUICK)
    assert result.summary.models[0].score > 0.9
    assert any("ran as a reservoir" in note for note in result.notes)
    q.save(model := result.best("quantum"), "model.qv")
    expected = [*map(str, model.predict(X[:, 0]))]
    for rows in X[:, 0], np.column_stack([Y, X[:, 0]]):
        np.savetxt("new.txt", rows)
        assert [line[-1] for line in run("predict model.qv new.txt")[1].split()[1:]] == expected
    np.savetxt("new.txt", X.reshape(24, -1))
    assert "same length" in run("predict model.qv new.txt")[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 3 4\n2 5 6 7\n1 8 9\n", "Line 3 .* has 3 cells, where most lines have 4"),
        ("1\t2\t3\t4\n2\t5\t6\tNaN\n1\t7\t8\t9\n", "Line 2 .* pad or resample"),
        ("1,2,3,4\n2,5,NaN,6\n1,7,8,9\n", "missing or infinite value"),
        (TS + "1,2,3:1\n4,5,6:2\n7,8:1", "Line 8 .* has 2 steps"),
        (TS + "1,2:3,4:1\n4,5:6,7:2\n7,8:1", "Line 8 .* has 1 channel,"),
        (TS + "1,2:3:1\n4,5:6:2", "channels .* differ in length"),
        (TS + "1,2,3:1\n4,?,6:2", r"Line 7 .* has '\?' in place of a number"),
        (TS + "1,2,3\n4,5,6", "must end in a colon and a label"),
        (TS, "no series"),
        (TS.replace("false", "true") + "(0,1),(1,2):1", "time stamps"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, message):
    Path("faulty.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table("faulty.txt", kind="series")


def test_a_test_file_that_is_one_step_short_is_refused():
    np.savetxt("train.txt", np.column_stack([Y, X[:, 0]]))
    np.savetxt("test.txt", np.column_stack([Y, X[:, 1, 1:]]))
    with pytest.raises(InputError, match="have 10 values, and these have 9"):
        read_table("train.txt", kind="series", test="test.txt")


def test_lists_and_nested_frames_give_the_same_series():
    nested = pd.DataFrame([[pd.Series(channel) for channel in series] for series in X])
    for given, kind in (X.tolist(), "series"), (pd.Series(list(X)), "series"), (nested, None):
        problem = make_problem(given, Y, kind=kind)
        np.testing.assert_array_equal(problem.kind.samples(problem.X), X)


def test_bad_arrays_are_refused():
    with pytest.raises(InputError, match="pad or resample"):
        q.compare([[1, 2, 3], [4, 5]], [0, 1], kind="series")
    with pytest.raises(InputError, match="pad or resample"):
        q.compare([[[1, 2], [3, 4]], [[1, 2], [3]]], [0, 1], kind="series")
    with pytest.raises(TooLargeError, match="limit is 25,000"):
        q.compare(np.ones((25_002, 3)), np.arange(25_002) % 2, kind="series")
