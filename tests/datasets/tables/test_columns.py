import numpy as np
import pandas as pd
import pytest

from qverdict.datasets.tables import load_table, screen_features
from qverdict.datasets.tables.columns import type_column
from qverdict.errors import COMMAND_LINE, InputError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", ",5"], [1234.5, 1234, 0.5]),
        (["1\xa0234,5", "1'000", "2,5e-3"], [1234.5, 1000, 0.0025]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["7%", "14.1 %", "0"], [0.07, 0.141, 0]),
        (["$3", "-$1,200.50", "($4)", "$ -2", "5"], [3, -1200.5, -4, -2, 5]),
        (["3,50 €", "1.200 €"], [3.5, 1200]),
        (["\u22122", "3-", "+4", "\uff11\uff12"], [-2, -3, 4, 12]),
        (["TRUE", "false", "NA"], [1, 0, np.nan]),
        (["1", "2", "NA", "n/a", "?", "-", "#N/A", "None", ""], [1, 2, *[np.nan] * 7]),
        (["31/01/2024", "01/02/2024"], [45322, 45323]),
        (["1/31/24", "2/1/24 6:00 PM"], [45322, 45323.75]),
        (["01.02.2024", "March 1, 2024", "2-Feb-24"], [45323, 45352, 45324]),
        (["2024-02-01T13:00:00+01:00", "2024/01/31"], [45323.5, 45322]),
    ],
)
def test_values_are_read_as_written(read_column, cells, values):
    np.testing.assert_array_equal(read_column(cells), values)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "5", "abc", "3"], "'x' has 'abc' in line 4, among numbers.*missing=\\['abc'\\]"),
        ([*range(11), *["<LOD"] * 20], "'<LOD' in line 13, among numbers"),
        (["1", "-inf"], "'-inf' in line 3, which is infinite"),
        (["1", "1e999"], "'1e999' in line 3, which is infinite"),
        (["12", "1,234"], "'1,234' in line 3, which could be 1234 or 1.234.*decimal=','"),
        (["12", "1.234"], "'1.234' in line 3, which could be 1.234 or 1234"),
        (["1.5", "2,5", "3.5"], "'2,5' in line 3, but the column's decimal mark is '.'"),
        (["12%", "15"], "'15' in line 3, and also '12%'"),
        (["$1", "€2"], "in one unit"),
        (["01/02/2024", "03/04/2024"], "'01/02/2024' in line 2, and nothing .* shows"),
        (["13/02/2024", "02/14/2024"], "day first in some cells"),
        (["2024-01-05", "2024-02-30", "2024-03-01"], "'2024-02-30' in line 3, among dates"),
    ],
)
def test_a_faulty_or_ambiguous_cell_is_named(read_column, cells, message):
    with pytest.raises(InputError, match=message):
        read_column(cells)


def test_the_remedies_work(read_column):
    assert read_column(["12", "1,234"], decimal=",") == [12, 1.234]
    assert read_column(["12", "1,234"], decimal=".") == [12, 1234]
    assert read_column(["1", "1.0", "5", "5", "x", "x"], text=["X"]) == list("1155xx")
    values = read_column(["1", "5", "ABC", "-999", "inf"], missing=["abc", "-999", "inf"])
    np.testing.assert_array_equal(values, [1, 5, np.nan, np.nan, np.nan])


def test_the_rest_of_the_file_settles_a_decimal_mark(read):
    assert read("a;b;y\n1.234;0,5;p\n2.500;1,5;q\n").X["a"].tolist() == [1234, 2500]
    assert read("a,y\n1.234,p\n2.500,q\n").X["a"].tolist() == [1.234, 2.5]
    with pytest.raises(InputError, match="decimal="):
        read('a,y\n"1,234",p\n"2,500",q\n')


def test_codes_that_are_partly_numbers_are_categories(read_column):
    assert read_column(["1", "2", "3+"] * 4) == ["1", "2", "3+"] * 4


def test_na_among_words_is_missing_only_if_the_numbers_use_it(read):
    table = "a,region,y\n{},EU,p\n2,NA,q\n5,EU,p\n1,AS,q\n"
    assert read(table.format(7)).X["region"][1] == "NA"
    assert read(table.format("NA")).X["region"].isna().tolist() == [False, True, False, False]


def test_typing_alone_keeps_dates_and_identifiers(tmp_path):
    (tmp_path / "t.csv").write_text("Title\nid,day,kind\n1,31.01.2024,a\n2,01.02.2024,b\n")
    table = load_table(tmp_path / "t.csv")
    typed = {name: type_column(table, name).values for name in table.cells}
    assert [str(c.dtype) for c in typed.values()] == ["float64", "datetime64[us]", "category"]
    assert typed["day"].dt.month.to_dict() == {3: 1, 4: 2}


@pytest.mark.parametrize(
    "cells",
    [
        ["AA"] * 20 + ["Aa"] * 5 + ["aa"],
        ["B/B", "B/b", "b/b", "unknown"] * 2,
        ["XAXa", "XaXA", "XAY"] * 3,
        ["Co", "CO", "Ni"] * 3,
        ["mW", "MW"] * 3,
        list("abcdefABCDEF") * 3,
        ["02134", "10001", "94110"] * 2,
        ["01", "02", "10"] * 2,
    ],
)
def test_codes_are_distinct_categories_and_classes(read, read_column, cells):
    assert read_column(cells) == cells
    assert read("x,y\n" + "".join(f"{k}.5,{c}\n" for k, c in enumerate(cells))).y.tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes", "yes", "YES", "No"] * 5,
        ["Yes", "No", "no"] * 5,
        ["M", "m", "F"] * 5,
        list("AaBb") * 5,
        ["PhD", "phd", "PHD", "MSc"] * 5,
        ["UK"] * 9 + ["uk", "FR", "FR", "FR"],
        ["UK", "uk", "France", "france", "DE", "ES"] * 5,
    ],
)
def test_careless_spellings_are_one_category(read_column, cells):
    found = read_column(cells)
    assert [c.lower() for c in found] == [c.lower() for c in cells]
    assert len(set(found)) == len({c.lower() for c in cells})


def test_a_group_is_one_in_any_case(read):
    rows = "".join(f"{k}.5,{g},{k % 2}\n" for k, g in enumerate(["P1", "p1", "P2"] * 4))
    assert read(f"x,g,y\n{rows}", group="g").groups.nunique() == 2


def test_leading_zeros_do_not_make_codes_of_quantities(read, read_column):
    assert read_column(["01.5", "12", "03"]) == [1.5, 12, 3]
    assert read("start_hour,y\n08,a\n13,b\n09,a\n").X["start_hour"].tolist() == [8, 13, 9]
    assert pd.isna(read_column(["02134", "NA", "02134", "10001"])[1])


@pytest.mark.parametrize(
    ("cells", "in_pandas", "argument", "flag"),
    [
        (["1", "5", "abc", "3"], "NaN.*astype", r"missing=\['abc'\]", "--missing abc"),
        (["1", "inf"], "NaN", r"missing=\['inf'\]", "--missing inf"),
        (["12", "1,234"], "to numbers", "decimal=','", "--decimal ,"),
        (["01/02/2024", "03/04/2024"], "to_datetime", "day_first=False", "--month-first"),
        (["$1", "€2"], "drop the column", r"drop=\['x'\]", "--drop x"),
    ],
)
def test_advice_names_what_the_caller_can_type(read_column, cells, in_pandas, argument, flag):
    with pytest.raises(InputError, match=in_pandas) as caught:
        screen_features(pd.DataFrame({"x": cells}))
    assert "give" not in str(caught.value)
    with pytest.raises(InputError, match=argument):
        read_column(cells)
    token = COMMAND_LINE.set(True)
    try:
        with pytest.raises(InputError, match=flag):
            read_column(cells)
    finally:
        COMMAND_LINE.reset(token)
