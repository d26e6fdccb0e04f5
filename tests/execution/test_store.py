import errno
import json
import os

import pytest
from sklearn.datasets import load_iris

from qverdict import compare, load_results
from qverdict.errors import InputError
from qverdict.execution.store import open_store

X, y = load_iris(return_X_y=True)


def run(out, X=X, **changes):
    """The result, and how many of its trials were already stored."""
    seen = []
    settings = {"models": ["linear-svm", "majority"], "folds": 3, "repeats": 1, "refit": False}
    settings |= changes
    result = compare(X, y, out=out, n_jobs=1, timeout=None, progress=seen.append, **settings)
    return result, seen[0].resumed


def test_a_second_run_fits_nothing_and_says_the_same(tmp_path):
    first, _ = run(tmp_path)
    journal = (tmp_path / "trials.jsonl").read_bytes()
    second, resumed = run(tmp_path)
    assert resumed == 6
    assert second.to_dict() == first.to_dict()
    assert (tmp_path / "trials.jsonl").read_bytes() == journal


def test_only_trials_with_the_same_data_and_settings_are_reused(tmp_path):
    run(tmp_path)
    edited = X.copy()
    edited[70, 2] += 0.1
    assert run(tmp_path, edited)[1] == 0
    assert run(tmp_path, random_state=1)[1] == 0
    assert run(tmp_path, metric="accuracy")[1] == 0
    assert run(tmp_path, repeats=2)[1] == 6
    assert run(tmp_path, models=["majority", "rbf-svm"])[1] == 3


def test_a_torn_line_costs_only_its_own_trial(tmp_path):
    whole, _ = run(tmp_path)
    path = tmp_path / "trials.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:4]) + lines[4][:50])
    mended, resumed = run(tmp_path)
    assert resumed == 4
    assert mended.fold_scores.equals(whole.fold_scores)
    assert run(tmp_path)[1] == 6


def test_a_full_disk_loses_no_stored_trial(tmp_path, monkeypatch):
    def fill_up(descriptor):
        journal = tmp_path / "trials.jsonl"
        if journal.exists() and journal.read_bytes().count(b"\n") > 3:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 20)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        with pytest.raises(InputError, match=r"No space left.*already stored are safe"):
            run(tmp_path)
    assert run(tmp_path)[1] == 3


def test_a_second_run_on_one_folder_is_turned_away(tmp_path):
    with open_store(tmp_path), pytest.raises(InputError, match="Another run is writing"):
        run(tmp_path)
    assert run(tmp_path)[1] == 0


@pytest.mark.parametrize("name", ["summary.json", "trials.jsonl"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"mine": 1}, "not written by qverdict"),
        ({"format": 99, "key": "k", "kind": "k"}, "newer qverdict"),
    ],
)
def test_foreign_and_newer_files_are_left_alone(tmp_path, name, content, message):
    (tmp_path / name).write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        run(tmp_path)
    assert json.loads((tmp_path / name).read_text()) == content


def test_nothing_is_written_outside_the_folder(tmp_path):
    with open_store(tmp_path / "results") as store, pytest.raises(InputError, match="damaged"):
        store.write({"tables/../../mine.csv": b""})
    assert not (tmp_path / "mine.csv").exists()


@pytest.mark.parametrize(
    "edit",
    [
        lambda trial: trial.pop("predictions"),
        lambda trial: trial["predictions"].pop(),
        lambda trial: trial["predictions"].reverse(),
        lambda trial: trial.update(files=3),
    ],
)
def test_an_edited_trial_is_computed_again(tmp_path, edit):
    whole, _ = run(tmp_path)
    path = tmp_path / "trials.jsonl"
    trials = [json.loads(line) for line in path.read_text().splitlines()]
    edit(trials[0])
    path.write_text("".join(json.dumps(trial) + "\n" for trial in trials))
    mended, resumed = run(tmp_path)
    assert resumed == 5
    assert mended.fold_scores.equals(whole.fold_scores)


@pytest.mark.parametrize("wrong", [None, "text", [], {}])
def test_an_edited_summary_opens_or_is_called_damaged(tmp_path, wrong):
    run(tmp_path, models=["qsvm", "majority"])
    path = tmp_path / "summary.json"
    summary, refused = json.loads(path.read_text()), []
    for field in summary:
        path.write_text(json.dumps({**summary, field: wrong}))
        try:
            str(load_results(tmp_path))
        except InputError as error:
            refused.append(str(error))
    assert refused
    assert all("damaged" in message or "kind" in message for message in refused), refused
