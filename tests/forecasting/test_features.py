import numpy as np
import pytest

from qverdict.forecasting.features import Changes


@pytest.mark.parametrize(("season", "horizon", "n_columns"), [(1, 3, 1), (7, 30, 3), (12, 2, 2)])
def test_a_training_row_is_the_row_that_a_forecast_would_get(season, horizon, n_columns, rng):
    features, values = Changes(season, horizon), rng.normal(size=(80, n_columns)).cumsum(axis=0)
    values[30:50] = values[30]
    starts = range(2 * features.window + 1, 80)
    ends = [end for end in starts if features.size(values[:end])[0] > 0]
    X, y = features.training_table(values)
    assert len(y) == len(ends) < len(starts)
    np.testing.assert_allclose(X, [features.row(values[:end]) for end in ends], atol=1e-12)
