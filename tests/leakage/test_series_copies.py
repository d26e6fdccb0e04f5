import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from qverdict import compare
from qverdict.comparison.intake import make_problem
from qverdict.leakage.series_copies import find_overlaps
from qverdict.resampling import Request, resampling_for

N, STEPS = 120, np.arange(60)
Y = np.arange(N) % 2


def normalised(X):
    return (X - X.mean(axis=-1, keepdims=True)) / X.std(axis=-1, keepdims=True)


def folds_of(X, y):
    problem = make_problem(X, y, kind="series")
    resampling = resampling_for(Request(problem.rows), problem.X, problem.y)
    train = resampling.outer[0].train
    inner = resampling.inner(train, np.random.default_rng(0), 3)
    return [*resampling.outer, *((train[fit], train[test]) for fit, test in inner)]


@pytest.mark.parametrize("stride", [3, 10, 20])
@pytest.mark.parametrize("saved", [np.array, lambda X: normalised(X).round(3)])
def test_no_fold_trains_on_a_window_that_overlaps_a_tested_one(stride, saved, rng):
    starts = stride * rng.permutation(200)
    X = sliding_window_view(rng.normal(size=4040).cumsum(), 40)[starts]
    for train, test in folds_of(saved(X), starts // (25 * stride) % 2):
        assert abs(starts[train, None] - starts[test]).min() >= 40


def test_the_windows_of_each_short_recording_stay_together(rng):
    source = rng.permutation(np.repeat(np.arange(20), 6))
    windows = sliding_window_view(rng.normal(size=(20, 2, 100)), 40, axis=2)
    X = windows[source, :, 10 * (np.argsort(np.argsort(source)) % 6)]
    for train, test in folds_of(X, source % 2):
        assert not set(source[train]) & set(source[test])


@pytest.mark.parametrize("noise", [0, 0.05])
def test_shifted_and_rescaled_copies_form_families(noise, rng):
    originals, source = rng.normal(size=(30, 60)).cumsum(axis=1), rng.permutation(N) % 30
    X = np.array([np.roll(originals[k], rng.integers(-5, 6)) for k in source])
    X = (X + rng.normal(0, noise, X.shape)) * rng.uniform(0.5, 2, (N, 1)) + rng.normal(size=(N, 1))
    found = find_overlaps(X, source % 2, 2).families
    np.testing.assert_array_equal(found[:, None] == found, source[:, None] == source)


INDEPENDENT = {
    "walks": lambda rng: rng.normal(size=(N, 60)).cumsum(axis=1),
    "pure waves": lambda rng: np.sin(np.outer(0.2 + 0.1 * Y, STEPS) + rng.uniform(0, 7, (N, 1))),
    "one shape for each class": lambda rng: rng.normal(rng.normal(size=(2, 60))[Y], 0.05),
    "pulses": lambda rng: rng.normal(abs(STEPS - rng.integers(15, 45, (N, 1))) < 5, 0.02),
    "rare counts": lambda rng: rng.poisson(0.1, (N, 60)),
    "short ratings": lambda rng: rng.integers(5, size=(N, 8)),
    "two steps": lambda rng: rng.normal(size=(N, 2)),
    "flat": lambda rng: rng.normal(size=(N, 1)) + 0 * STEPS,
    "a shared clock": lambda rng: np.stack([np.tile(STEPS, (N, 1)), rng.random((N, 60))], axis=1),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_series_are_left_alone(name):
    for seed in range(3):
        found = find_overlaps(INDEPENDENT[name](np.random.default_rng(seed)), Y, 2)
        assert found.families is None
        assert found.places is None


def test_labels_that_only_overlap_could_tell_are_not_learnt(rng):
    starts = 2 * rng.permutation(300)
    X = sliding_window_view(rng.normal(size=640).cumsum(), 40)[starts]
    y, options = starts // 30 % 2, {"kind": "series", "n_jobs": 1, "timeout": None, "repeats": 1}
    safe, leaky = (compare(X, y, "knn", time=time, **options) for time in (None, False))
    assert safe.summary.models[0].score < 0.65 < 0.8 < leaky.summary.models[0].score
    assert any("overlapping windows" in note for note in safe.notes)
