"""Leaks that no column names: near-copies, SMOTE, alike neighbours and formulas."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.model_selection import KFold

import qverdict
from benchmarks import leaks, planted
from qverdict.comparison.intake import make_problem
from qverdict.comparison.plan import Plan
from qverdict.comparison.settings import Settings
from qverdict.datasets import load_builtin, read_table
from qverdict.report.wording.leakage import leakage_check, safeguard_sentence

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False, repeats=1)


def kinds(X, y, **options):
    return {found.kind for found in make_problem(X, y, **options).safeguards}


def all_folds(problem, cv=None):
    """Every outer and inner fold, as row indices."""
    for split in Plan(problem, [], Settings(repeats=1), cv).splits:
        yield split.train, split.test
        yield from ((split.train[a], split.train[b]) for a, b in split.inner.of_all)


def smoted(rng, decimals=8, sizes=(200, 30)):
    """Return X, y and a mask of the rows that were made."""
    X = rng.normal(size=(sum(sizes), 8))
    originals = set(map(tuple, X.round(decimals)))
    X, y = planted.interpolated(X, np.repeat(range(len(sizes)), sizes), rng, decimals)
    return X, y, np.array([tuple(row) not in originals for row in X])


@pytest.mark.parametrize(
    ("leak", "note", "override"),
    [
        ("near-copies, 10.0% noise", "near-copies", {"split_copies": True}),
        ("SMOTE, 2 decimals", "SMOTE", {"split_copies": True}),
        ("an oversampled survey", "are copies", {"split_copies": True}),
        ("windows that overlap by 90%", "contiguous blocks", {"time": False}),
        ("subjects recorded in turn", "contiguous blocks", {"groups": False}),
    ],
)
def test_coin_flips_score_as_such_unless_the_leak_is_opened(leak, note, override):
    X, y = leaks.LEAKS[leak](0)
    closed, opened = (compare(X, y, "knn", **options) for options in ({}, override))
    assert closed.table["score"][0] < 0.65
    assert opened.table["score"][0] > 0.75
    assert any(note in said for said in closed.notes)
    assert closed.summary.checks[0].status == ("attention" if "SMOTE" in note else "clear")
    assert opened.summary.checks[0].status == "attention"
    assert "Did not look for" in " ".join(opened.summary.checks[0].findings)


@pytest.mark.parametrize("form", ["plain", "rounded", "text", "gaps", "regression", "wide"])
def test_near_copies_are_grouped_with_their_originals(form, rng):
    origin = rng.permutation(np.repeat(np.arange(100), 3))
    X = rng.normal(size=(100, 200 if form == "wide" else 9))[origin]
    X = pd.DataFrame(X + 0.02 * rng.normal(size=X.shape))
    y = (rng.normal(size=100) if form == "regression" else rng.integers(2, size=100))[origin]
    if form == "rounded":
        X = 1000 * X.round(1)
    if form == "text":
        X["town"] = rng.choice(list("abcd"), 100)[origin]
    if form == "gaps":
        X = X.mask(rng.random(X.shape) < 0.02)
    problem = make_problem(X, y)
    assert len(set(problem.copies)) == len(set(zip(problem.copies, origin, strict=True))) == 100
    for train, test in all_folds(problem):
        assert not set(origin[train]) & set(origin[test])


def test_near_copies_of_a_test_file_leave_training(tmp_path, rng):
    train = pd.DataFrame(rng.normal(size=(200, 6))).assign(label=rng.integers(2, size=200))
    train.to_csv(tmp_path / "a.csv", index=False)
    train[:60].round(1).to_csv(tmp_path / "b.csv", index=False)
    problem = make_problem(read_table(tmp_path / "a.csv", test=tmp_path / "b.csv", header_row=1))
    train, test = next(all_folds(problem))
    assert (train.tolist(), test.tolist()) == (list(range(60, 200)), list(range(200, 260)))


@pytest.mark.parametrize("sizes", [(200, 30), (150, 25, 40, 100)])
def test_exactly_the_interpolated_rows_are_left_out(sizes, rng):
    X, y, made = smoted(rng, sizes=sizes)
    assert np.array_equal(make_problem(X, y).left_out, made)


@pytest.mark.parametrize("sampler", ["SMOTE", "ADASYN", "BorderlineSMOTE"])
def test_imbalanced_learns_rows_are_left_out(sampler, rng):
    samplers = pytest.importorskip("imblearn.over_sampling")
    X, y = rng.lognormal(size=(300, 6)) * 10.0 ** np.arange(6), np.arange(300) < 45
    X, y = getattr(samplers, sampler)(random_state=0).fit_resample(X, y)
    assert np.array_equal(make_problem(X, y).left_out, np.arange(len(y)) >= 300)


@pytest.mark.parametrize("split", ["folds", "cv", "groups", "time"])
def test_rows_that_are_left_out_keep_the_numbers_of_the_others(split, rng):
    X, y, made = smoted(rng)
    rows = np.arange(len(y))
    options = {"groups": {"groups": rows // 4}, "time": {"time": rows}}.get(split, {})
    problem = make_problem(pd.DataFrame(X, rows + 1000), y, **options)
    cv = KFold(4) if split == "cv" else None
    assert problem.X.index.tolist() == list(rows + 1000)
    assert not any(made[part].any() for fold in all_folds(problem, cv) for part in fold)
    resampling = Plan(problem, [], Settings(), cv).resampling
    assert np.array_equal(resampling.final_rows, rows[~made])
    if cv:
        assert np.array_equal(resampling.outer[0].test, rows[:100][~made[:100]])


@pytest.mark.parametrize("make", [planted.windows, planted.drift, planted.walks])
def test_blocks_test_every_row_once_and_keep_neighbours_out_of_training(make):
    problem = make_problem(*make(0))
    resampling = Plan(problem, [], Settings()).resampling
    assert sorted(resampling.tested) == list(range(len(problem.y)))
    for train, test in all_folds(problem):
        assert abs(train[:, None] - test).min() > 1


def test_subjects_are_found_in_a_table_that_is_sorted_by_class(rng):
    X, y = planted.subjects_in_turn(rng.normal(size=(40, 8)), np.arange(40) // 20, rng)
    assert kinds(X, y) == {"row order"}


def test_a_number_of_folds_gets_blocks_and_a_splitter_gets_a_warning():
    X, y = planted.windows(0)
    assert compare(X, y, "logistic", cv=4).summary.split.short == "4 contiguous blocks"
    check = compare(X, y, "logistic", cv=KFold(3, shuffle=True)).summary.checks[0]
    assert check.status == "attention"
    assert "your split is used as given" in check.findings[1]


def test_a_file_with_time_none_is_shuffled(tmp_path):
    X, y = planted.windows(0)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(tmp_path / "a.csv", index=False)
    assert make_problem(read_table(tmp_path / "a.csv")).reach > 0
    assert make_problem(read_table(tmp_path / "a.csv", time="none")).reach == 0


@pytest.mark.parametrize(
    "kind", ["sum", "weighted sum", "threshold", "threshold of a sum", "any", "all"]
)
def test_the_columns_of_a_formula_stay_and_are_named(kind, rng):
    X, y = planted.formula(rng.normal(size=(300, 7)), None, rng, kind)
    X = pd.DataFrame(X, columns=list("abcdefg"))
    if kind == "any":
        X["b"] = np.where(X["b"], "ill", "well")
    problem, names = make_problem(X, y), ["a"] if kind == "threshold" else ["a", "b", "c"]
    assert list(problem.X) == list(X)
    assert [sorted(found.names) for found in problem.safeguards] == [names]
    assert leakage_check(problem.leakage).status == "attention"
    assert not kinds(X, y, keep=names)


HONEST = {
    "iris": partial(datasets.load_iris, return_X_y=True),
    "digits": partial(datasets.load_digits, return_X_y=True),
    "moons in order": partial(datasets.make_moons, 300, shuffle=False, noise=0.05, random_state=0),
    "exact circles": partial(datasets.make_circles, 300, shuffle=False),
    "far blobs": partial(
        datasets.make_blobs, 300, 4, cluster_std=0.01, shuffle=False, random_state=0
    ),
}


@pytest.mark.parametrize("name", HONEST)
def test_sorted_and_easy_tables_have_no_leak(name):
    assert not kinds(*HONEST[name]())


@pytest.mark.parametrize("name", ["grid-linear", "linearly-separable", "anderson", "bb84"])
def test_built_in_data_has_no_hidden_leak(name):
    assert not kinds(load_builtin(name), None) - {"copies", "wild cells"}


def test_independent_rows_raise_no_alarm():
    assert not any(leaks.found(*leaks.honest_table(seed)[1:]) for seed in range(24))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("label", ["", "id"])
def test_filtered_row_numbers_of_two_files_are_no_subjects(label, shuffled, tmp_path, rng):
    for name in "ab":
        table = pd.DataFrame({"x": rng.normal(size=200), "label": rng.integers(2, size=200)})
        table = table.sample(frac=0.6, random_state=rng)
        table = table if shuffled else table.sort_index()
        table.to_csv(tmp_path / f"{name}.csv", index_label=label)
    assert make_problem(read_table(tmp_path / "a.csv", test=tmp_path / "b.csv")).groups is None


@pytest.mark.parametrize("quiet", [(0, 170), (100, 200), (140, 300), (20, 150)])
def test_a_stretch_of_time_with_one_class_does_not_stop_the_run(quiet, rng):
    time = np.arange(300)
    y = (time // 10 % 2) * ((time < quiet[0]) | (time >= quiet[1]))
    result = compare(y[:, None] + 0.3 * rng.normal(size=(300, 2)), y, "logistic", time=time)
    assert result.summary.split.kind == "time"
    assert result.table["score"][0] > 0.85


def test_wild_cells_are_named_with_their_row_and_value_and_are_no_leak(rng):
    X = pd.DataFrame(rng.normal(size=(300, 2)), np.arange(300) + 50, ["a", "b"])
    y = pd.Series(rng.normal(size=300), X.index, name="dose")
    X.loc[57, "b"], y[60] = 999, -5e4
    problem = make_problem(X, y)
    (sentence,) = map(safeguard_sentence, problem.safeguards)
    assert ": 999 in 'b' at index 57. " in sentence
    assert problem.X.loc[57, "b"] < 4
    assert problem.wild_targets.tolist() == [10]
    assert make_problem(X, y, keep=["b"]).X.loc[57, "b"] == 999
    assert leakage_check(problem.leakage).status == "clear"


@pytest.mark.parametrize("fresh", [0, 1, 4])
@pytest.mark.parametrize("classes", [True, False])
def test_rows_that_differ_only_in_some_columns_or_in_gaps_stay_together(fresh, classes, rng):
    subject = rng.permutation(np.repeat(np.arange(100), 3))
    X = np.hstack([rng.normal(size=(100, 8))[subject], rng.normal(size=(300, fresh))])
    if not fresh:
        X[rng.random(X.shape) < 0.12] = np.nan
    y = (rng.integers(2, size=100) if classes else rng.normal(size=100))[subject]
    for train, test in all_folds(make_problem(X, y)):
        # Two rows with many gaps can have too few values in common to be linked.
        assert np.isin(subject[test], subject[train]).mean() < (0.05 if fresh else 0.12)


def test_a_grid_of_measured_designs_is_no_set_of_partial_copies(rng):
    X = np.c_[np.repeat(rng.normal(size=(30, 5)), 10, axis=0), rng.normal(size=300)]
    assert "near-copies" not in kinds(X, np.tanh(X[:, 0]) + X[:, 5] ** 2)


def test_a_column_whose_gaps_give_the_class_is_left_out(rng):
    y = rng.integers(2, size=200)
    X = pd.DataFrame({"a": rng.normal(size=200), "days": np.where(y, rng.normal(size=200), np.nan)})
    assert list(make_problem(X, y).X) == ["a"]


def test_a_copy_of_a_continuous_target_is_left_out_although_one_cell_differs(rng):
    y = rng.normal(size=300)
    X = pd.DataFrame({"a": y + rng.normal(0, 0.1, 300), "b": np.append(-y[:-1], 3 * y[-1] + 1)})
    assert list(make_problem(X, y).X) == ["a"]


def test_a_far_value_that_the_target_confirms_is_not_moved(rng):
    X = rng.normal(size=(200, 2))
    X[7, 0] = 25
    y = 0.3 * X[:, 0] + rng.normal(size=200)
    assert make_problem(X, y).X.iloc[7, 0] == 25
