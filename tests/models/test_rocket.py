import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qverdict as q
from qverdict.models.features.rocket import RandomConvolutions


def by_numpy(model, series, k):
    dilation, out = model.dilations_[k], 0
    for weights, channel in zip(model.weights_[k], model.channels_[k], strict=True):
        dilated = np.zeros(8 * dilation + 1)
        dilated[::dilation] = weights
        margin = 0 if k % 2 and series.shape[1] > 8 else 4 * dilation
        out = out + np.correlate(np.pad(series[channel], margin), dilated)
    shares = (out > model.thresholds_[k, :, None]).mean(axis=1)
    return [*shares, out.min(), out.max(), abs(out).mean()]


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (1, 9), (1, 70), (5, 33)])
def test_the_features_equal_numpys_convolutions(shape, rng):
    X = rng.normal(2, 3, (4, *shape))
    model = RandomConvolutions(30).fit(X)
    scaled = (X - X.mean(axis=(0, 2), keepdims=True)) / X.std(axis=(0, 2), keepdims=True)
    expected = [[by_numpy(model, series, k) for k in range(30)] for series in scaled]
    np.testing.assert_allclose(model.transform(X), np.reshape(expected, (4, -1)), atol=1e-12)


def test_it_finds_a_shape_anywhere_and_survives_a_model_file(rng, tmp_path):
    X, y = rng.normal(0, 0.3, (80, 2, 60)), np.arange(80) % 2
    for row, start in enumerate(rng.integers(50, size=80)):
        X[row, 1, start : start + 8] += np.linspace(0, 3, 8)[:: 1 if y[row] else -1]
    model = make_pipeline(RandomConvolutions(100), StandardScaler(), LogisticRegression())
    assert model.fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.9
    q.save(model, tmp_path / "model.qv")
    loaded = q.load(tmp_path / "model.qv")
    np.testing.assert_allclose(loaded.predict_proba(X), model.predict_proba(X))
