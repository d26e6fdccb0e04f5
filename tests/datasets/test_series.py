import numpy as np
import pandas as pd
import pytest

from qverdict.datasets.series import read_series
from qverdict.errors import InputError

DAYS, MONTHS = (pd.date_range("2021-01-01", periods=40, freq=step) for step in ("D", "MS"))


@pytest.fixture
def read(tmp_path):
    def read(dates, values=None, extra=None, **options):
        values = np.arange(len(dates)) * 1.5 if values is None else values
        table = pd.DataFrame({"When": dates, "Sales": values, **(extra or {})})
        table.sample(frac=1, random_state=0).to_csv(tmp_path / "s.csv", index=False)
        return read_series(tmp_path / "s.csv", "sales", "when", **options)

    return read


@pytest.mark.parametrize(
    ("dates", "spelling"),
    [
        *(
            (DAYS, s)
            for s in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%y")
        ),
        *((DAYS, s) for s in ("%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT00:00:00Z")),
        *((MONTHS, s) for s in ("%Y-%m", "%b %Y", "%m/%Y", "%Y%m", "%YM%m", "%Y-%m-%d")),
        (pd.date_range("1980", periods=40, freq="YS"), "%Y"),
        (pd.date_range("2021-01-04", periods=40, freq="7D"), "%G-W%V"),
        (pd.date_range("2021-01-31", periods=40, freq="ME"), "%d/%m/%Y"),
        (pd.date_range("2021-01-01", periods=40, freq="B"), "%Y-%m-%d"),
        (pd.date_range("2021-01-01", periods=40, freq="h"), "%Y-%m-%d %H:%M"),
    ],
)
def test_any_spelling_in_any_order_gives_the_same_series(read, dates, spelling):
    series = read(dates[:-1].strftime(spelling))
    assert series.dates.tolist() == dates[:-1].tolist()
    assert series.values[:, 0].tolist() == (np.arange(39) * 1.5).tolist()
    assert series.timeline.calendar.after(series.dates[-1], 1)[0] == dates[-1]


def test_quarters_and_a_spreadsheets_numbers(read):
    assert read([f"{2000 + k // 4}-Q{k % 4 + 1}" for k in range(40)]).timeline.season == 4
    assert read(44_197 + np.arange(40)).dates.tolist() == DAYS.tolist()


def test_an_unclear_order_of_day_and_month_is_not_guessed(read):
    with pytest.raises(InputError, match="day_first=True or day_first=False"):
        read(MONTHS.strftime("%d/%m/%Y"))
    assert read(MONTHS.strftime("%d/%m/%Y"), day_first=True).dates.tolist() == MONTHS.tolist()


def test_repeated_dates_point_to_the_filter(read):
    both = {"dates": DAYS.append(DAYS), "extra": {"Land": np.repeat(["India", "Peru"], 40)}}
    with pytest.raises(InputError, match=r"different values.*where=\{'Land': "):
        read(**both)
    assert read(**both, where={"land": "PERU"}).values[0, 0] == 60
    with pytest.raises(InputError, match="'India', 'Peru'"):
        read(**both, where={"Land": "Chad"})


def test_copies_gaps_and_falling_totals_are_named(read):
    values = np.r_[np.arange(30.0), np.arange(25, 35)]
    rows = [*range(10), *range(12, 40), 3]
    notes = " ".join(read(DAYS[rows], values[rows]).notes)
    assert "Dropped 1 row repeating" in notes
    assert "2 dates had no value: 2021-01-11, 2021-01-12" in notes
    assert "falls on 2021-01-31" in notes


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("soon", "'soon' in line .*not a date"),
        ("2031-02-09", "widest gap is from 2021-02-08 to 2031"),
        ("2021-02-09 13:00", "between the steps"),
    ],
)
def test_one_bad_date_is_named(read, last, message):
    with pytest.raises(InputError, match=message):
        read([*DAYS[:-1].strftime("%Y-%m-%d"), last])
