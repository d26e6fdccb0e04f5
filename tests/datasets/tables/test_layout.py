import pytest

from qverdict.errors import InputError

BODY = "1.5,7,cat\n2.5,3,dog\n0.5,9,cat\n4.5,2,dog\n"
TABLE = "a,b,y\n" + BODY


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Pets\n\n" + TABLE, "Skipped line 1 as a title, starting 'Pets'"),
        ("Pets, 2020\nExported,2020-01-31\n" + TABLE, "Skipped line 1, 2 as a title"),
        ("# made by x, y, z, w\n" + TABLE, "the header in line 2"),
        ("Size,Size,Kind\n" + TABLE, "the header in line 2"),
        ("a,b,y\ncm,kg,\n" + BODY, "Skipped line 2 as units"),
        (TABLE + "Total,21,\n\nSource: us\n", "Skipped line 6, 8 as a footer or totals"),
        (TABLE.replace("0.5", "a,b,y\n0.5"), "Skipped line 4 as a repeat of the header"),
        ("sep=|\n" + TABLE.replace(",", "|"), "separated by bars), with the header in line 2"),
        (",,,\n" + "".join(f",{line},\n" for line in TABLE.split()), "4 rows and 3 columns"),
        ("  a   b y\n" + BODY.replace(",", "   "), "separated by spaces"),
    ],
)
def test_the_table_is_found_and_the_rest_is_noted(read, content, note):
    data = read(content)
    assert data.X.to_dict("list") == {"a": [1.5, 2.5, 0.5, 4.5], "b": [7, 3, 9, 2]}
    assert data.y.tolist() == ["cat", "dog", "cat", "dog"]
    assert note in " ".join(data.notes)


@pytest.mark.parametrize(("header", "target"), [("400,402,y", "y"), ("0,1,2", "2")])
def test_numbers_can_name_columns(read, header, target):
    data = read(f"{header}\n{BODY}", target)
    assert [*data.X, data.y.name] == header.split(",")
    assert data.y.tolist() == ["cat", "dog", "cat", "dog"]


@pytest.mark.parametrize("header", ["", "cap,smell,kind\n", "Mushrooms\ncap,smell,kind\n"])
def test_a_table_of_words_is_read_with_or_without_a_header(read, header):
    data = read(header + "x,s,p\nb,s,e\nx,f,e\nb,f,p\n", "3")
    assert data.y.tolist() == ["p", "e", "e", "p"]


def test_header_row_overrides_the_search(read):
    assert list(read(BODY, "cat", header_row=1).X) == ["1.5", "7"]
    assert len(read("0,1,2\n5,3,1\n4,4,2\n", "3", header_row=0).y) == 3
    with pytest.raises(InputError, match="`header_row` is 9"):
        read(TABLE, header_row=9)


@pytest.mark.parametrize("first", ["?,?,cat", ",,dog", "1.5,,cat"])
def test_sparse_rows_at_either_end_are_data(read, first):
    assert len(read(f"a,b,y\n{first}\n{BODY}{first}\n").y) == 6
    assert len(read(f"{first}\n{BODY}", "3").y) == 5


def test_a_class_named_like_a_total_is_data(read):
    assert read("y,a\ngood,3\naverage,1\ngood,5\naverage,2\n").y.tolist()[-1] == "average"


def test_max_is_a_statistic_only_beside_others(read):
    table = "name,a,y\nAnn,3,0\nBob,5,1\nEve,1,1\n"
    assert read(table + "Max,9,0\n").y.tolist() == [0, 1, 1, 0]
    assert read(table + "Mean,3,0.67\nMax,5,1\n").y.tolist() == [0, 1, 1]


@pytest.mark.parametrize("row", ["1.5,cat", "1,5,7,cat", "1.5"])
@pytest.mark.parametrize("rest", ["", BODY])
def test_a_ragged_row_is_refused_by_its_line(read, row, rest):
    with pytest.raises(InputError, match=r"Line 8 .* where the header in line 2 has 3"):
        read(f"Pets\n{TABLE}\n{row}\n{rest}")


def test_a_short_header_over_measurements_is_not_taken_for_rs(read):
    with pytest.raises(InputError, match="header in line 1 has 2"):
        read("b,y\n" + BODY)


def test_an_unclosed_quote_does_not_swallow_rows(read):
    with pytest.raises(InputError, match=r"Line 6 .* quotation mark"):
        read(f'{TABLE}1.5,7,"cat\n{BODY}')


def test_lines_are_counted_through_a_quoted_line_break(read):
    with pytest.raises(InputError, match="'x' in line 8"):
        read(f'a,b,y\n1,2,"big\ncat"\n{BODY}x,2,dog\n')
