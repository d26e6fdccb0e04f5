import numpy as np
import pytest

from qverdict.stats.wild import tamed, wild_cells

rng = np.random.default_rng


@pytest.mark.parametrize(
    ("column", "slip"),
    [
        (rng(0).normal(size=300), 999),
        (rng(0).normal(size=300), -15),
        (rng(0).normal(size=40), 99),
        (rng(0).uniform(20, 80, 300), 999),
        (rng(0).integers(1, 6, 300) * 1.0, 99),
        (rng(0).lognormal(size=300), 99999),
        (rng(0).normal(size=300) * 1e300, 1.7e308),
    ],
)
def test_a_slip_is_found_and_moved_to_just_beyond_the_rest(column, slip):
    X = column[:, None].copy()
    X[7], X[9] = slip, np.nan
    assert np.flatnonzero(wild_cells(X)).tolist() == [7]
    rest, moved = np.delete(X, [7, 9]), tamed(X)[7, 0]
    beyond = moved - rest.max() if slip > 0 else rest.min() - moved
    assert 0 < beyond <= max(0.11 * np.ptp(rest), 1)


def test_a_few_slips_are_found_but_a_population_is_left():
    X = rng(0).normal(size=(1000, 2))
    X[:6, 0], X[:50, 1] = [999, 999, -999, 999, 99999, 500], 999
    assert wild_cells(X).sum(axis=0).tolist() == [6, 0]


@pytest.mark.parametrize("n_rows", [30, 300, 3000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda r, size: r.normal(size=size),
        lambda r, size: r.lognormal(0, 2, size),
        lambda r, size: r.standard_cauchy(size),
        lambda r, size: r.poisson(0.05, size) * 1.0,
        lambda r, size: r.exponential(size=size) * (r.random(size) < 0.1),
    ],
)
def test_ordinary_tails_are_seldom_wild(draw, n_rows):
    assert wild_cells(draw(rng(0), (n_rows, 400))).any(axis=0).mean() < 0.025
