from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t
from sklearn.dummy import DummyRegressor
from statsmodels.tsa.stattools import acovf

import qverdict
from qverdict.datasets.series import read_series
from qverdict.errors import InputError
from qverdict.forecasting.backtest import Backtest
from qverdict.forecasting.forecast import default_horizon
from qverdict.stats.series import diebold_mariano, error_bound, spikes

forecast = partial(qverdict.forecast, n_jobs=1, timeout=None, origins=12)


def daily(values):
    return pd.Series(values, pd.date_range("2023-01-01", periods=len(values)), name="y")


def test_values_after_an_origin_do_not_change_its_forecast(rng):
    table = pd.DataFrame({"y": daily(rng.normal(1, 1, 60).cumsum()), "c": rng.normal(size=60)})
    table.iloc[[20, 44], 0] = np.nan
    changed = table.copy()
    changed.iloc[45:] = rng.normal(0, 100, (15, 2))
    models = ["qsvr", "qbmlp", "ridge", "boosting", "ets", "drift"]
    first, second = (
        forecast(t, "y", None, 2, models, covariates=["c"]).backtest for t in (table, changed)
    )
    early = first["origin"] <= table.index[44]
    assert 0 < early.mean() < 1
    assert first["forecast"][early].equals(second["forecast"][early])
    assert (first["forecast"][~early] != second["forecast"][~early]).mean() > 0.9


def test_a_growing_series_goes_on_growing_under_every_learner(rng):
    curve = 100 * 1.03 ** np.arange(87)
    result = forecast(
        daily(curve[:80] + rng.normal(0, 0.3, 80)), models=["qbmlp", "cvqnn", "qsvr", "mlp"]
    )
    last = result.forecast.iloc[-1]
    assert last["date"] == pd.Timestamp("2023-03-28")
    for model in ("qbmlp", "cvqnn", "qsvr", "mlp"):
        assert last[model] - curve[79] == pytest.approx(curve[-1] - curve[79], rel=0.15)
    assert last["low"] < last["forecast"] < last["high"]


def test_mase_of_the_naive_forecast_on_a_line_is_the_mean_step():
    result = forecast(daily(3.0 * np.arange(60)), horizon=4, models=["naive", "drift", "qbmlp"])
    assert result.table.set_index("name")["mase"][["naive", "drift"]].tolist() == pytest.approx(
        [2.5, 0]
    )


def test_a_leading_covariate_is_used_and_its_side_wins(rng):
    lead = rng.normal(size=161).cumsum()
    table = pd.DataFrame({"y": daily(lead[:-1]), "lead": lead[1:]})
    result = forecast(
        table, "y", horizon=1, models=["qsvr", "naive"], covariates=["lead"], origins=25
    )
    assert result.verdict == "quantum_better"
    assert result.difference.low > 0


def always(change, family):
    """A forecaster that predicts the same change at every step."""
    model = DummyRegressor(strategy="constant", constant=change)
    return qverdict.Contender(f"{family} {change}", model, family, centred=False)


@pytest.mark.parametrize(
    ("models", "ahead"),
    [
        ([always(5, "quantum"), "naive"], "classical"),
        ([always(2, "quantum"), always(5, "classical")], "quantum"),
    ],
    ids=["the naive forecast is ahead", "the naive forecast is not in the line-up"],
)
def test_a_side_that_does_not_beat_the_naive_forecast_cannot_win(models, ahead, rng):
    result = forecast(daily(100 + rng.normal(size=90).cumsum()), horizon=2, models=models)
    assert result.verdict == "inconclusive"
    assert result.difference.low > 0 if ahead == "quantum" else result.difference.high < 0
    assert result.summary.findings.at_chance == ["quantum", "classical"]
    said = {
        "classical": "does worse than repeating the last value on this data, and no side wins",
        "quantum": "is not significantly better than the naive forecast, nor is the other side",
    }
    assert said[ahead] in result.sentence


def test_the_classical_side_wins_if_it_selects_a_model_that_beats_the_naive_forecast(rng):
    trend = daily(100 + rng.normal(2, 0.3, 90).cumsum())
    result = forecast(trend, horizon=2, models=[always(5, "quantum"), "naive", "drift"])
    assert result.verdict == "classical_better"
    assert result.summary.findings.at_chance == ["quantum"]


def test_four_years_of_months_are_enough_to_follow_the_seasons(rng):
    truth = 100 + np.arange(51) + 20 * np.sin(np.arange(51) * np.pi / 6)
    months = pd.date_range("2020-01-01", periods=48, freq="MS")
    result = forecast(pd.Series(truth[:48] + rng.normal(0, 1, 48), months), models="ets,ridge,qsvr")
    np.testing.assert_allclose(result.forecast["forecast"], truth[48:], atol=5)


@pytest.mark.parametrize("step", ["D", "MS", "h", "QS"])
def test_the_default_horizon_suits_every_length(step):
    for length in range(30, 130):
        values = pd.Series(
            np.arange(length), pd.date_range("2020-01-01", periods=length, freq=step)
        )
        assert len(Backtest(read_series(values), [], default_horizon(length), 40, 0).origins) >= 10


def test_a_weekly_pattern_is_followed(rng):
    week = np.tile([10, 12, 11, 13, 20, 35, 30], 16)
    result = forecast(daily(week[:105] + rng.normal(0, 0.3, 105)), models=["ets", "ridge", "qsvr"])
    for model in ("ets", "ridge", "qsvr"):
        np.testing.assert_allclose(result.forecast[model], week[105:], atol=2.5)


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        (np.arange(20.0), {}, "at least 30"),
        (np.arange(40.0), {"horizon": 20}, "Lower `horizon`"),
        (np.ones(50), {}, "constant"),
        (np.arange(50.0), {"models": ["qsvm"]}, "model for .*classification"),
    ],
)
def test_mistakes_are_named(values, settings, message):
    with pytest.raises(InputError, match=message):
        forecast(daily(values), **{"models": ["naive"]} | settings)


def test_the_interval_inverts_the_corrected_diebold_mariano_statistic(rng):
    n, h = 40, 3
    losses = np.convolve(rng.normal(size=n + h - 1), np.ones(h), "valid")
    covariances = acovf(losses, nlag=h - 1)
    shifted = losses.mean() - diebold_mariano(losses, h).low
    statistic = shifted / np.sqrt((covariances[0] + 2 * covariances[1:].sum()) / n)
    assert statistic * np.sqrt((n + 1 - 2 * h + h * (h - 1) / n) / n) == pytest.approx(
        t.ppf(0.975, n / h - 1)
    )


@pytest.mark.parametrize("overlap", [1, 4])
def test_equally_good_forecasters_seldom_have_a_winner(overlap, rng):
    shocks = rng.normal(size=(1_500, 2, 35 + overlap))
    errors = np.lib.stride_tricks.sliding_window_view(shocks, overlap, axis=2).cumsum(axis=3)
    intervals = [diebold_mariano(a - b, overlap) for a, b in abs(errors).mean(axis=3)]
    assert 0.02 < np.mean([i.low > 0 or i.high < 0 for i in intervals]) < 0.065


def test_the_error_bound_covers_its_level(rng):
    draws = rng.standard_t(3, (4_000, 30))
    covered = [abs(row[-1]) <= error_bound(row[:-1], 0.9) for row in draws]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.015)


def weekly(rng, n=140):
    return 100 + 10 * np.sin(np.arange(n) * 2 * np.pi / 7) + rng.normal(size=n)


@pytest.mark.parametrize("place", [5, 100, 128, 138, 139])
def test_a_wild_value_is_named_and_moves_neither_verdict_nor_margin(place, rng):
    run, values = partial(forecast, horizon=1, origins=20), weekly(rng)
    models = [always(0, "quantum"), "ridge"]
    clean = run(daily(values), models=models)
    values[place] = 99999
    result = run(series := daily(values), models=models)
    assert result.verdict == clean.verdict == "classical_better"
    assert result.summary.margin == pytest.approx(clean.summary.margin, rel=0.5)
    assert any(f"99999 on {series.index[place]:%Y-%m-%d}" in note for note in result.notes)
    assert result.forecast["high"].max() < 150


def test_a_step_to_a_new_level_does_not_widen_the_margin_to_a_tie(rng):
    values = weekly(rng)
    values[-1:] += 5000
    values = np.append(values, weekly(rng, 3) + 5000)
    result = forecast(daily(values), horizon=3, models=[always(0, "quantum"), "ridge"], origins=30)
    assert not result.summary.findings.wild
    assert result.summary.margin < 0.02


@pytest.mark.parametrize(
    "make",
    [
        lambda noise, t: noise.cumsum(),
        lambda noise, t: np.exp(noise),
        lambda noise, t: 2.0**t,
        lambda noise, t: np.exp(0.05 * t + 0.3 * noise).cumsum(),
        lambda noise, t: noise + 500 * (t % 30 == 7),
        lambda noise, t: noise + 500 * (t > 100),
        lambda noise, t: 40.0 * (noise > 2),
    ],
    ids=["walk", "skewed", "doubling", "total", "pay days", "step", "intermittent"],
)
def test_ordinary_series_seldom_have_wild_values(make, rng):
    found = [spikes(make(noise, np.arange(200))).any() for noise in rng.normal(size=(100, 200))]
    assert sum(found) <= 5


def test_each_quantum_forecaster_has_a_verdict_and_the_users_leads(rng):
    trend = daily(100 + rng.normal(2, 0.3, 90).cumsum())
    result = forecast(trend, horizon=2, models=["qsvr", always(5, "quantum"), "drift"])
    qsvr, mine, drift = result.summary.models
    assert (mine.verdict, mine.confidence, drift.verdict) == ("classical_better", 0.975, None)
    assert qsvr.difference.estimate > mine.difference.estimate
    assert result.sentence.startswith("Your model quantum 5 predicts worse than drift")
    assert result.tables["verdicts"]["name"].tolist() == ["quantum 5", "qsvr"]
