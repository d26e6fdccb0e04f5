import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import qverdict
from qverdict.datasets.series import read_series
from qverdict.errors import InputError, TooLargeError
from qverdict.forecasting.features import Changes, Levels, best_inputs

forecast = partial(qverdict.forecast, n_jobs=1, timeout=None, origins=10)
LINE = 2.0 * np.arange(60)


def henon(n):
    values = [0.1, 0.2]
    for _ in range(n):
        values.append(1 - 1.4 * values[-1] ** 2 + 0.3 * values[-2])
    return np.array(values[2:])


@pytest.mark.parametrize(
    ("data", "following"),
    [
        (LINE.tolist(), 60),
        (LINE[:, None], 60),
        (pd.Series(LINE, range(1950, 2010)), 2010),
        (pd.Series(LINE, np.arange(60) / 10), 6),
        (pd.Series(LINE, [f"r{k}" for k in range(60)]), 60),
        (pd.DataFrame({"time": np.arange(60) / 4, "v": LINE}).iloc[::-1], 15),
    ],
    ids=["list", "column", "numbered", "seconds", "labelled", "a column of numbers"],
)
def test_numbers_are_forecast_at_the_next_positions(data, following):
    result = forecast(data, horizon=1, models="naive,drift")
    assert result.forecast[["position", "forecast"]].values.tolist() == [[following, 120]]
    assert result.backtest["origin"].dtype.kind in "if"


def test_a_file_without_dates_shows_none_and_keeps_its_gaps(tmp_path, rng):
    lines = [f"{value:.3f}" for value in rng.normal(size=80).cumsum()]
    lines[20], lines[50] = "", "99999"
    (tmp_path / "v.csv").write_text("\n".join(["level", *lines]))
    result = forecast(tmp_path / "v.csv", horizon=1, models="naive,drift")
    assert "1 position had no value: 21" in repr(result)
    assert result.forecast["position"].tolist() == [81]
    assert any("99999 at position 51" in note for note in result.notes)
    assert not re.search(r"\d{4}-\d\d-\d\d|1970", repr(result) + result.to_csv("forecast"))
    assert not any(chart.dates for chart in result.page.charts.values())


DAYS = pd.date_range("2024-01-01", periods=60)


@pytest.mark.parametrize(
    "column",
    [
        {"Datum": DAYS.strftime("%d.%m.%Y")},
        {"when": DAYS.strftime("%Y_%j")},
        {"date": DAYS.strftime("%d|%m|%Y")},
        {"date": [*DAYS[:-1].strftime("%Y%m%d").astype(int), 20241350]},
        {"year": [*range(1960, 2019), 20190]},
        {"stamp": 1_700_000_000 + 60 * np.arange(60)},
        {"Jahr": np.arange(1960, 2020)},
        {"n": np.arange(60)[::-1]},
    ],
)
def test_dates_that_are_not_read_are_never_taken_for_no_dates(column):
    table = pd.DataFrame({**column, "v": LINE})
    with pytest.raises(InputError, match="date"):
        read_series(table, "v")
    assert read_series(table, "v", False).values[:, 0].tolist() == LINE.tolist()


def test_an_index_of_dates_as_text_is_read_as_dates():
    series = read_series(pd.Series(LINE, DAYS.strftime("%Y-%m-%d")).iloc[::-1])
    assert series.dates.tolist() == DAYS.tolist()
    with pytest.raises(InputError, match="not a date"):
        read_series(pd.Series(LINE, DAYS.strftime("%Y_%j")))


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (pd.Series(LINE).iloc[::-1], InputError, "sort_index"),
        (np.ones((2, 50)), InputError, "Transpose"),
        ([[1, 2], [3]], InputError, "no series of numbers"),
        (LINE * 1j, InputError, "no series of numbers"),
        (np.zeros(100_001), TooLargeError, "100,000"),
    ],
)
def test_mistakes_are_named(data, error, message):
    with pytest.raises(error, match=message):
        forecast(data)


def test_levels_are_chosen_for_a_map_and_changes_for_a_walk(rng):
    assert isinstance(best_inputs(Changes(1, 1), henon(300)[:, None]), Levels)
    walks = rng.normal(size=(20, 300, 1)).cumsum(axis=1)
    assert all(best_inputs(Changes(1, 1), walk) == Changes(1, 1) for walk in walks)


def test_a_window_has_each_channel_with_its_oldest_step_first(rng):
    values = rng.normal(size=(40, 2))
    levels = Levels(1, 1, centres=(1.0, 2.0), spreads=(3.0, 4.0))
    X, y = levels.training_table(values)
    np.testing.assert_allclose(X.iloc[-1], ((values[-13:-1] - [1, 2]) / [3, 4]).T.ravel())
    assert y[-1] == pytest.approx((values[-1, 0] - values[-2, 0]) / 3)
    changes = np.diff(values[-9:], axis=0)
    expected = (changes / abs(changes).mean(axis=0)).T.ravel()
    np.testing.assert_allclose(Changes(1, 1, as_window=True).row(values), expected)


def test_reservoirs_learn_a_chaotic_map_from_earlier_values_alone():
    values = henon(360)
    first = forecast(values, horizon=1, models=["reservoir", "esn", "ridge"], origins=10)
    scores = first.table.set_index("name")["mase"]
    assert max(scores["reservoir"], scores["esn"]) < scores["ridge"] / 5
    assert first.summary.inputs.kind == "levels"
    values[345:] = 0.5
    before, after = first.backtest, forecast(values, None, None, 1, ["esn"]).backtest
    same = before["forecast"][before["model"] == "esn"].to_numpy() == after["forecast"]
    assert same.equals(after["origin"] < 345)


def test_a_forecast_from_levels_cannot_run_away():
    values = henon(360)
    rising = qverdict.Contender(
        "up", DummyRegressor(strategy="constant", constant=5), centred=False
    )
    ahead = forecast(values, horizon=2, models=[rising]).forecast["forecast"]
    assert ahead.tolist() == pytest.approx([values.max() + np.ptp(values) / 10] * 2)


def test_a_reservoirs_rival_gets_the_whole_window_too(rng):
    mine = make_pipeline(qverdict.QuantumReservoir(n_qubits=2, input_scale=0.3), Ridge(2))
    result = forecast(rng.normal(size=60).cumsum(), horizon=1, models=[("mine", mine), "ridge"])
    assert (result.summary.inputs.kind, result.summary.n_features) == ("changes", 8)
    assert result.difference is not None


def test_the_first_back_end_gives_the_verdict_and_the_report_names_both(rng):
    run = partial(forecast, rng.normal(size=50).cumsum(), horizon=1, models="qsvr,ridge")
    result = run(backend="shots:16,exact")
    models = {model.name: model for model in result.summary.models}
    assert (models["qsvr"].backend, models["qsvr@exact"].backend) == ("shots:16", "exact")
    assert result.summary.sides["quantum"] == models["qsvr"].score != models["qsvr@exact"].score
    methods = result.page.sections[-1].text[0]
    assert "ran on the back ends exact and shots:16, in simulation" in methods
    with pytest.raises(InputError, match="too many circuits for the device"):
        run(backend="ibm:fake_manila")


def test_the_lead_is_the_difference_of_the_tables_scores(rng):
    values = rng.normal(size=90).cumsum()
    values[[60, 75]] = np.nan
    near = qverdict.Contender("near", Ridge(2), "quantum")
    result = forecast(values, horizon=3, models=[near, "drift"], origins=20)
    scores = result.table.set_index("name")["mase"]
    assert result.difference.estimate == pytest.approx(scores["drift"] - scores["near"])
    rows = result.backtest.query("scored and model == 'drift'")
    known = pd.Series(values)
    steps = rows["origin"].map(lambda k: known[: k + 1].interpolate().diff().abs().mean())
    errors = (rows["forecast"] - rows["actual"]).abs() / steps
    assert errors.groupby(rows["origin"]).mean().mean() == pytest.approx(scores["drift"])


def test_a_long_gap_in_an_index_of_numbers_is_a_gap():
    values = pd.Series(np.random.default_rng(0).normal(size=70).cumsum()).drop(range(30, 42))
    result = qverdict.forecast(values, models="naive", horizon=1, n_jobs=1, timeout=None)
    assert result.forecast["position"].tolist() == [70]


def test_a_column_that_counts_the_rows_is_not_among_all_series():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(70, 2)), columns=["x", "z"])
    how = {"models": "naive", "horizon": 1, "n_jobs": 1, "timeout": None}
    assert list(qverdict.forecast(frame.assign(k=range(70)), "all", **how).series) == ["x", "z"]
