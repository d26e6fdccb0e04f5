import numpy as np
import pytest

from qverdict.stats.periods import find_periods
from qverdict.tuning.scalings import promising_geometries

rng = np.random.default_rng


@pytest.mark.parametrize("seed", range(5))
def test_each_columns_own_period_is_found_and_a_trend_is_none(seed):
    r = rng(seed)
    X = r.uniform(1000, 1100, (300, 4))
    waves = np.sin(2 * np.pi * X[:, :2] / [24, 7] + r.uniform(0, 6, 2))
    y = waves.sum(1) + X[:, 2] / 50 + r.normal(0, 0.3, 300)
    assert find_periods(X, y[:, None])[:3] == pytest.approx([24, 7, 0], rel=0.02)


@pytest.mark.parametrize(
    "draw",
    [
        lambda r: r.normal(size=(200, 5)),
        lambda r: r.lognormal(0, 1.5, (200, 5)),
        lambda r: r.integers(1, 6, (200, 5)) * 1.0,
    ],
)
def test_trends_bumps_and_noise_seldom_have_a_period(draw):
    tables = [draw(rng(seed)) for seed in range(100)]
    targets = [np.column_stack([X[:, 0] > np.median(X), X[:, 1] ** 2]) * 1.0 for X in tables]
    assert sum(find_periods(X, y).any() for X, y in zip(tables, targets, strict=True)) <= 5


def test_only_a_geometry_that_helps_is_searched():
    r = rng(0)
    X = r.normal(size=(300, 3)) * r.lognormal(0, 1, (300, 1))
    assert promising_geometries(X, np.linalg.norm(X, axis=1)) == ()
    assert promising_geometries(X, X[:, 0] / np.linalg.norm(X, axis=1)) == ("unit",)
    X = r.uniform(0, 30, (300, 3))
    assert "periodic" in promising_geometries(X, np.sin(X[:, 0]))
