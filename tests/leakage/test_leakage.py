"""No row helps to predict itself. Unless said otherwise the labels are coin flips."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import KFold

import qverdict
from qverdict.comparison.intake import make_problem
from qverdict.comparison.plan import Plan
from qverdict.comparison.settings import Settings
from qverdict.datasets import load_builtin, read_table
from qverdict.errors import InputError
from qverdict.stats.sampling import grouped_folds

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False, repeats=1)
CASES = Path(__file__).parents[1] / "cases"


def case(name, **options):
    return read_table(CASES / f"{name}.csv", **options)


def frame(name):
    table = pd.read_csv(CASES / f"{name}.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


@pytest.mark.parametrize("read", [lambda name: [case(name)], frame], ids=["file", "frame"])
@pytest.mark.parametrize(
    ("name", "note", "override"),
    [
        ("copies", "are copies", {"split_copies": True}),
        ("patients", "'patient_id' repeats", {"groups": False}),
        ("takes", "The prefix of 'recording', such as 'P00'", {"groups": False}),
        ("label-twice", "target leakage", {"keep": ["renewed"]}),
    ],
)
def test_a_leak_is_closed_with_a_note_and_can_be_opened(read, name, note, override):
    result = compare(*read(name), models="qsvm,logistic")
    assert result.table["score"].max() < 0.65
    assert not result.verdict.endswith("better")
    assert any(note in said for said in result.notes)
    assert compare(*read(name), models="knn", **override).table["score"][0] > 0.9


def test_copies_stay_together_in_the_inner_folds_too():
    problem = make_problem(case("copies"))
    for split in Plan(problem, [], Settings()).splits:
        copies = problem.copies[split.train]
        assert not any(
            set(copies[a]) & set(copies[b])
            for a, b in (*split.inner.of_sample, *split.inner.of_all)
        )


def test_copies_of_test_rows_leave_the_training_rows_of_a_users_split():
    cv = KFold(10, shuffle=True, random_state=0)
    result = compare(case("copies"), models="knn", cv=cv)
    assert result.table["score"][0] < 0.65
    assert any("removed from that split's training set" in note for note in result.notes)


def test_a_subject_in_both_files_leaves_training(tmp_path):
    table = pd.read_csv(CASES / "patients.csv")
    held_out = (table.index % 2 == 0) & (table.index < len(table) / 2)
    table[~held_out].to_csv(tmp_path / "a.csv", index=False)
    table[held_out].to_csv(tmp_path / "b.csv", index=False)
    result = compare(read_table(tmp_path / "a.csv", test=tmp_path / "b.csv"), models="knn")
    assert result.table["score"][0] < 0.75


def test_two_files_that_each_number_their_rows_share_no_group(tmp_path):
    table = pd.read_csv(CASES / "copies-once.csv")
    for name, part in (("a.csv", table[:40]), ("b.csv", table[40:])):
        part.reset_index(drop=True).to_csv(tmp_path / name, index_label="id")
    assert make_problem(read_table(tmp_path / "a.csv", test=tmp_path / "b.csv")).groups is None


def test_rows_that_repeat_by_nature_are_not_copies():
    result = compare(case("few-values"), models="qsvm,rbf-svm")
    assert (result.table["score"] > 0.93).all()
    assert not any("copies" in note for note in result.notes)


@pytest.mark.parametrize("name", ["grid-circle", "engineered", "diabetes"])
def test_clean_data_needs_no_safeguard(name):
    assert make_problem(load_builtin(name)).safeguards == ()


@pytest.mark.parametrize("loader", [load_wine, load_breast_cancer])
def test_real_measurements_are_not_the_target_in_other_words(loader):
    assert make_problem(*loader(return_X_y=True, as_frame=True)).safeguards == ()


@pytest.mark.parametrize("column", ["Subject", "speaker_no", "userId", "patient name"])
@pytest.mark.parametrize("spell", [int, "S{}".format])
def test_a_subject_is_known_by_many_names(column, spell):
    X, y = frame("patients")
    X = X.assign(patient_id=X["patient_id"].map(spell)).rename(columns={"patient_id": column})
    problem = make_problem(X, y)
    assert column not in problem.X
    assert len(set(problem.groups)) == X[column].nunique()


def test_groups_of_one_row_are_refused_with_the_way_to_their_prefix():
    with pytest.raises(InputError, match=r"Every group is one row.*group_pattern="):
        compare(case("takes", group="recording"))
    problem = make_problem(case("takes", group="recording"), group_pattern=r"^(P\d+)_")
    assert len(set(problem.groups)) == frame("takes")[0]["recording"].str[:3].nunique()


@pytest.mark.parametrize(
    "twin",
    [
        lambda y: np.array(["low", "mid", "high"])[y],
        lambda y: 10.0 - 3 * y,
        lambda y: np.where(np.arange(len(y)) % 9 == 0, np.nan, y),
        lambda y: np.where(np.arange(len(y)) == 7, 2 - y % 2, y),
    ],
)
def test_the_classes_in_other_words_are_left_out(twin, rng):
    y = np.arange(300) % 3
    assert list(make_problem(pd.DataFrame({"a": rng.random(300), "b": twin(y)}), y).X) == ["a"]


def test_a_continuous_target_in_other_units_is_left_out(rng):
    y = rng.uniform(1, 40, 200)
    X = pd.DataFrame(
        {"near": y + rng.normal(size=200), "F": (1.8 * y + 32).round(1), "log": np.log(y)}
    )
    assert list(make_problem(X, y).X) == ["near"]


def test_random_walks_are_tested_on_later_rows():
    result = compare(case("walk"), models="qsvr,rbf-svr")
    assert result.summary.split.kind == "time"
    assert (result.table["score"] <= 0).all()
    assert compare(case("walk", time="none"), models="rbf-svr").table["score"][0] > 0.8


@pytest.mark.parametrize("form", ["shuffled", "index", "months", "shops", "classes"])
def test_dependence_is_found_however_the_table_is_laid_out(form, rng):
    X, y = frame("walk")
    if form == "shuffled":
        X = X.sample(frac=1, random_state=0)
        y = y[X.index]
    if form == "index":
        X = X.drop(columns="date").set_index(pd.to_datetime(X["date"]))
    if form == "months":
        X = X.drop(columns="date").assign(
            month=pd.period_range("1990-01", periods=len(X), freq="M").astype(str)
        )
    if form == "shops":
        X = pd.concat([X.assign(shop=name) for name in "abcdefghijklmnopqrst"])
        y = pd.Series(
            np.hstack([walk - walk.mean() for walk in rng.normal(size=(20, len(y))).cumsum(axis=1)])
        )
    if form == "classes":
        y = y.diff(10).fillna(0) > 0
    assert make_problem(X, y).time is not None


@pytest.mark.parametrize("target", ["classes", "continuous", "unsorted"])
def test_a_table_that_is_merely_sorted_or_dated_is_shuffled_as_ever(target, rng):
    y = {"classes": np.arange(200) // 100, "continuous": np.sort(rng.normal(size=200))}.get(
        target, rng.integers(2, size=200)
    )
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1, 9, 200).cumsum(), "D")
    problem = make_problem(pd.DataFrame({"day": days, "a": y + rng.normal(size=200)}), y)
    assert problem.time is None
    assert ("day" in problem.X) == (target == "unsorted")


def test_every_category_is_used():
    assert compare(case("towns"), models="logistic").table["score"][0] > 0.97


def test_thousands_of_categories_are_used_and_saved(rng):
    towns = rng.integers(600, size=4_800)
    X, y = pd.DataFrame({"town": [f"t{k}" for k in towns], "x": rng.random(4_800)}), towns % 2
    result = compare(X, y, "logistic", refit=True)
    assert result.table["score"][0] > 0.97
    assert (result.best("classical").predict(X) == y).mean() > 0.99
    noise = compare(X, rng.integers(2, size=4_800), "logistic")
    assert noise.outcomes("logistic")[0].chosen.score < 0.54


@pytest.mark.parametrize("seed", range(5))
def test_grouped_folds_are_even_and_share_out_a_rare_class(seed):
    rng = np.random.default_rng(seed)
    groups, codes = rng.integers(80, size=600), (np.arange(600) < 12) * 1
    folds = grouped_folds(codes, groups, 5, rng)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(600))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert 100 < len(test) < 140
        assert codes[test].any()
