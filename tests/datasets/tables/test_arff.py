import numpy as np
import pandas as pd
import pytest

from qverdict.errors import InputError


def arff(kind, rows, classes="{a,b}"):
    return f"@relation r\n@attribute x {kind}\n@attribute y {classes}\n@data\n{rows}\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,a,\n2,b,",
        "1.5\ta\n2 b",
        "1.5,a % first\n% between\n2,b%it's last\n%",
        "'1.5' , \"a\"\r\n2e0,'b'",
        "{0 1.5}\n{0 2,1 b}, {1}",
    ],
)
def test_rows_are_split_as_weka_splits_them(read, rows):
    data = read(arff("REAL [0,9] % a range", rows))
    assert (data.X["x"].tolist(), data.y.tolist()) == ([1.5, 2], ["a", "b"])


def test_strings_keep_quotes_escapes_and_digits(read):
    rows = r"""'it\'s, 5\%',a
"say \"{\"",b
'?',a
'\101\tb\\',b
1.50,a
?,b"""
    x = read(arff("string", rows), keep=["x"]).X["x"]
    assert x[:5].tolist() == ["it's, 5%", 'say "{"', "?", "A b\\", "1.50"]
    assert pd.isna(x[5])


@pytest.mark.parametrize("values", [["1.1", "1.10"], ["1", "1.0"], ["yes", "Yes"], ["NA", "nan"]])
def test_declared_values_are_distinct(read, values):
    kind = f"{{{','.join(values)}}}"
    data = read(arff(kind, "\n".join(f"{value},{value}" for value in values * 2), kind))
    assert data.X["x"].tolist() == data.y.tolist() == values * 2


def test_declared_whole_numbers_stay_numbers_in_the_target(read):
    assert read(arff("real", "1.5,-1\n2,1\n3,?", "{-1,1}")).y.tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("declared", "written", "meant"),
    [
        ("yy-MM-dd", "10-01-02", "2010-01-02"),
        ("'MM/dd/yyyy'", "01/02/2010", "2010-01-02"),
        ("dd/MM/yyyy", "01/02/2010", "2010-02-01"),
        ("yyyyMMdd", "20100102", "2010-01-02"),
        ("\"d MMM yyyy 'at' h:mm a\"", "'2 Jan 2010 at 6:00 PM'", "2010-01-02 18:00"),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"", "2010-01-02T13:00:00.000+0100", "2010-01-02 12:00"),
        ("'yyyy-MM-dd HH:mm Z'", "'2010-01-02 06:00 UTC'", "2010-01-02 06:00"),
        ("'yyyy-MM-dd HH:mm z'", "'2010-01-02 06:00 GMT+03:00'", "2010-01-02 03:00"),
        ("", "2010-01-02T06:00:00", "2010-01-02 06:00"),
    ],
)
def test_dates_follow_their_declared_format(read, declared, written, meant):
    days = (pd.Timestamp(meant) - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    found = read(arff(f"date {declared}", f"{written},a\n?,b")).X["x"]
    np.testing.assert_array_equal(found, [days, np.nan])


def test_unused_weights_are_noted(read):
    assert "Did not use the weights" in read(arff("real", "1,a,{5}\n2,b")).notes[1]


@pytest.mark.parametrize(
    ("kind", "rows", "message"),
    [
        ("real", "1,a\n,b", "Line 6 .* 1 value for 2"),
        ("real", "one,a", "Line 5 .* numeric, but has 'one'"),
        ("real", "1,A", "Line 5 .* has 'A', but declares 'a', 'b'"),
        ("string", "',a", "Line 5 .* not closed"),
        ("real", "{1 a, 0 2}", "Line 5 .* indices must rise"),
        ("real", "{0 1", "Line 5 .* sparse row"),
        ("relational", "", "Line 2 .* 'relational'"),
        ("date yyyy-ww", "", "Line 2 .* 'ww'"),
        ("date yyyy-MM-dd", "2010-01-02,a\n02/01/2010,b", "Line 6 .* date format"),
    ],
)
def test_a_faulty_line_is_named(read, kind, rows, message):
    with pytest.raises(InputError, match=message):
        read(arff(kind, rows))


@pytest.mark.parametrize("mark", ["", "#"])
def test_keels_lists_of_inputs_and_outputs_are_skipped(read, mark):
    plain = arff("real", "1.5,a\n2.5,b\n3.5,a")
    keel = plain.replace("@data", f"{mark}@inputs x\n{mark}@outputs y\n@data")
    assert keel != plain
    assert read(keel).X.equals(read(plain).X)
