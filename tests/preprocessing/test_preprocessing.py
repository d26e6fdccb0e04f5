import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew

from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder


@pytest.mark.parametrize("n_rows", [7, 40, 301])
def test_skewed_columns_get_a_knee_at_their_5_percent_quantile(n_rows, rng):
    X = rng.lognormal(0, np.linspace(0.05, 3, 12), (n_rows, 12)) * rng.choice([-1, 1], 12)
    X[rng.random(X.shape) < 0.2] = 0
    scaler = Scaler("log").fit(X)
    assert scaler.logged_.tolist() == (abs(skew(X)) > 1).tolist()
    assert scaler.logged_.any()
    knees = [np.quantile(abs(column[column != 0]), 0.05) for column in X.T[scaler.logged_]]
    np.testing.assert_allclose(scaler.knees_, knees, rtol=1e-12)


def test_gaps_are_filled_with_the_median(rng):
    table = pd.DataFrame(rng.normal(size=(25, 8))).add_prefix("x").mask(rng.random((25, 8)) < 0.3)
    np.testing.assert_allclose(TableEncoder().fit_transform(table), table.fillna(table.median()))
    assert not TableEncoder().fit_transform(table.assign(x0=np.nan))[:, 0].any()
