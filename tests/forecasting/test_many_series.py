from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from typer.testing import CliRunner

import qverdict
from qverdict.cli import app
from qverdict.datasets.series import read_series
from qverdict.errors import InputError, TooLargeError
from qverdict.execution.runner import Execution
from qverdict.execution.workers import NoWorkers
from qverdict.forecasting.pooling import Leads, pooled_lead, relatedness


def always(change, family):
    model = DummyRegressor(strategy="constant", constant=change)
    return qverdict.Contender(family, model, family, centred=False)


forecast = partial(
    qverdict.forecast,
    horizon=1,
    models=[always(1, "quantum"), always(0.5, "classical")],
    origins=12,
    n_jobs=1,
    timeout=None,
)


@pytest.fixture
def wide(rng):
    days = pd.date_range("2024-01-01", periods=60, name="date")
    return pd.DataFrame(rng.normal(1, 0.3, (60, 3)).cumsum(axis=0), days, ["a", "b", "c"])


def as_long(wide):
    return wide.reset_index().melt("date", var_name="store", value_name="units")


def test_long_and_wide_tables_in_any_units_give_one_verdict(wide):
    first = forecast(wide, ["a", "b", "c"])
    second = forecast(as_long(wide * [1e6, 1, 1e-3]).sample(frac=1, random_state=0), series="store")
    assert first.verdict == second.verdict == "quantum_better"
    assert vars(first.difference) == pytest.approx(vars(second.difference))
    assert "on average over these 3 series" in first.sentence
    scores = first.table.set_index("name")["relative_mase"]
    assert first.difference.estimate == pytest.approx(scores["classical"] - scores["quantum"])
    assert first.difference.estimate == pytest.approx(
        first.tables["series"]["relative lead"].mean()
    )
    alone = forecast(wide, "b")
    assert first.series["b"].difference == alone.difference
    assert first.series["b"].forecast.equals(alone.forecast)
    assert first.forecast.set_index("series").loc["b", "high"] == alone.forecast["high"].item()
    assert len(first.backtest) == 3 * len(alone.backtest)


def test_copies_neither_move_nor_narrow_the_interval(wide):
    once = forecast(wide, ["a", "b"])
    again = forecast(wide.assign(c=wide["a"], d=3 * wide["a"] + 7), "all")
    assert vars(again.difference) == pytest.approx(vars(once.difference))
    assert any("'c' of 'a', 'd' of 'a'" in note for note in again.notes)


def test_the_command_forecasts_a_long_file_and_names_what_it_left_out(wide, tmp_path, monkeypatch):
    monkeypatch.setattr(Execution, "_workers", lambda *_: NoWorkers())
    table = as_long(wide.assign(still=1.0, new=wide["a"][-5:]))
    table.to_csv(tmp_path / "s.csv", index=False)
    arguments = f"forecast {tmp_path}/s.csv --models drift,naive --jobs 1 --out {tmp_path}/out"
    refused = CliRunner().invoke(app, arguments.split())
    assert "--series store" in str(refused.exception)
    assert CliRunner().invoke(app, [*arguments.split(), "--series", "store"]).exit_code == 0
    result = qverdict.load_results(tmp_path / "out")
    assert (list(result.series), list(result.summary.left_out)) == (list("abc"), ["new", "still"])
    assert pd.read_csv(tmp_path / "out/forecast.csv")["series"].unique().tolist() == list("abc")


@pytest.mark.parametrize("names", [["a", "b", "c"], [7, 8, 9]])
def test_a_long_table_without_dates_is_not_taken_for_one_series(wide, names):
    table = as_long(wide.set_axis(names, axis=1)).drop(columns="date")
    with pytest.raises(InputError, match="series='store'"):
        read_series(table, "units")
    members = read_series(table, series="store").members
    assert members[str(names[1])].values[:, 0].tolist() == wide["b"].tolist()


def test_dates_across_the_header_give_a_series_for_each_row(wide):
    table = wide.set_axis(wide.index.strftime("%Y-%m-%d")).T.reset_index(names="land")
    assert (
        read_series(table, series="land").members["c"].values[:, 0].tolist() == wide["c"].tolist()
    )


def test_all_columns_are_series_except_a_count_of_the_rows_or_dates(wide):
    table = wide.reset_index(drop=True)
    assert list(read_series(table.assign(t=range(60)), "all").members) == list("abc")
    with pytest.raises(InputError, match="'Jahr' may hold dates"):
        read_series(table.assign(Jahr=range(1960, 2020)), "all")


def test_too_many_series_are_refused():
    with pytest.raises(TooLargeError, match="201 series"):
        forecast(np.zeros((40, 201)))


class FailsOnFalls(DummyRegressor):
    def fit(self, X, y):
        if y.mean() < 0:
            raise ValueError("it falls")
        return super().fit(X, y)


def test_a_model_that_fails_on_one_series_goes_on_with_the_others(wide):
    picky = qverdict.Contender("picky", FailsOnFalls(), "quantum", centred=False)
    result = forecast(wide * [-1, 1, 1], "all", models=[picky, "naive"])
    assert [each.weight for each in result.summary.by_series] == [0, 0.5, 0.5]
    assert "on 'a'" in result.summary.models[0].failure
    assert result.series["b"].verdict == "quantum_better"


def panel(kind, rng, n=80, count=8):
    """Return the shocks of several series."""
    own, common = rng.normal(size=(count, n)), rng.normal(size=n + 3 * count)
    if kind == "delayed":
        return np.array([common[3 * k : 3 * k + n] for k in range(count)]) + 0.2 * own
    return own + (2 * common[:n] if kind == "moving together" else 0)


@pytest.mark.parametrize("kind", ["independent", "moving together", "delayed"])
def test_equal_sides_seldom_have_a_winner_however_the_series_are_related(kind, rng):
    """One side forecasts a change of 0.5, and the other of -0.5."""
    times, winners, widths = np.arange(50, 80), [], []
    for _ in range(200):
        shocks = panel(kind, rng)
        gains = abs(shocks - 0.5) - abs(shocks + 0.5)
        leads = [Leads(each[times], times, times, 1) for each in gains]
        found = pooled_lead(leads, relatedness(shocks.cumsum(axis=1)), 0.95)
        winners.append(found.low > 0 or found.high < 0)
        widths.append((found.high - found.low) / np.ptp([*vars(leads[0].interval(0.95)).values()]))
    assert np.mean(winners) < 0.08
    assert np.mean(widths) < 0.45 if kind == "independent" else np.mean(widths) > 0.7
