import gzip
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from qverdict import limits
from qverdict.datasets.tables import read_table
from qverdict.errors import InputError, TooLargeError

ROWS = [["x", "y"], [1.5, "a"], [2.5, "b"], [0.5, "a"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("word", ["12 €", "São Paulo", "µg/m³"])
def test_encodings(read, encoding, word):
    assert read(f"x,y\n1.5,{word}\n3,ok\n".encode(encoding)).y[0] == word


def test_another_encoding_can_be_named(read):
    content = "x,y\n1.5,да\n3,нет\n".encode("cp1251")
    assert read(content, encoding="cp1251").y[0] == "да"
    for wrong in "utf-8", "klingon":
        with pytest.raises(InputError, match="encoding"):
            read(content, encoding=wrong)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n,,\n", "is empty"),
        (b"x,y\n", "no rows"),
        (bytes(range(256)), "is damaged"),
        ("x,y\n1,a\n".encode("utf-16-le"), "`encoding`"),
        (gzip.compress(gzip.compress(b"x,y\n", mtime=0), mtime=0), "Unpack"),
        (b"PK\x03\x04 cut short", "cannot be opened as a workbook"),
        (b"PAR1 cut short", "damaged Parquet"),
    ],
)
def test_unusable_files(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_the_sheet_with_the_target_is_read(workbook):
    key = [["name", "meaning"], ["x", "size"], ["y", "kind"]]
    data = read_table(workbook(notes=[["Read me"]], key=key, data=ROWS), "y")
    assert data.y.tolist() == ["a", "b", "a"]
    assert "other sheets (`sheet` chooses one): 'notes', 'key'" in data.notes[1]


def test_two_likely_sheets_need_a_choice(workbook):
    path = workbook(train=ROWS, test=ROWS[:3])
    with pytest.raises(InputError, match=r"'train', 'test'.*`sheet`"):
        read_table(path, "y")
    with pytest.raises(InputError, match="sheet='tset' is not in"):
        read_table(path, "y", sheet="tset")
    assert [len(read_table(path, "y", sheet=sheet).y) for sheet in ("Test", "1")] == [2, 3]


def test_a_sheet_is_cited_by_its_own_row_numbers(workbook):
    with pytest.raises(InputError, match="'x' has 'oops' in row 7"):
        read_table(workbook(data=[[], [], *ROWS, ["oops", "b"]]), "y")


def test_a_label_merged_over_rows_belongs_to_each(workbook):
    rows = [[], *([None, *row] for row in ROWS)]
    path = workbook(lambda sheet: sheet.merge_cells("C4:C5"), data=rows)
    assert read_table(path, "y").y.tolist() == ["a", "b", "b"]


def test_parquet_types_read_as_they_would_print(tmp_path):
    columns = {"a": np.float32([0.1, 0.7]), "b": [Decimal("1.10"), Decimal("2.25")], "y": [1, 0]}
    pd.DataFrame(columns).to_parquet(tmp_path / "t.parquet")
    features = read_table(tmp_path / "t.parquet", "y").X
    assert features.to_dict("list") == {"a": [0.1, 0.7], "b": [1.1, 2.25]}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(("limit", "size"), [("MAX_ROWS", 3), ("MAX_COLUMNS", 2)])
def test_the_limits_are_exact(tmp_path, monkeypatch, suffix, limit, size):
    path = tmp_path / f"t.{suffix}"
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    monkeypatch.setattr(limits, limit, size)
    assert len(read_table(path, "y").y) == 3
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(TooLargeError, match=f"more than {size - 1} {limit[4:].lower()}"):
        read_table(path, "y")


@pytest.mark.parametrize("line", [b"1.5,2.5,a\n", b'"1","a"\r', b"1.5," * 59_999 + b"a\n"], ids=len)
def test_a_huge_text_file_is_refused_without_being_loaded(tmp_path, line):
    path = tmp_path / "huge.csv"
    path.write_bytes(line * (20_000_000 // len(line)))
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError):
            read_table(path)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
        path.unlink()


@pytest.mark.parametrize(("row", "column"), [(500_000, 1), (5_000, 16_000)])
def test_a_far_cell_is_refused_before_the_sheet_is_loaded(workbook, row, column):
    path = workbook(lambda sheet: sheet.cell(row, column, "x"), data=ROWS, small=ROWS)
    with pytest.raises(TooLargeError, match=r"filled to row.*`sheet`"):
        read_table(path, "y")
    assert len(read_table(path, "y", sheet="small").y) == 3


def test_a_far_format_is_not_a_cell(workbook):
    path = workbook(lambda sheet: setattr(sheet["Z500000"], "number_format", "0%"), data=ROWS)
    assert len(read_table(path, "y").y) == 3


def test_a_workbook_is_measured_unpacked(workbook, monkeypatch):
    path = workbook(data=ROWS + [[1.5, "a"]] * 500)
    monkeypatch.setattr("qverdict.datasets.tables.workbook.MAX_BYTES", 2 * path.stat().st_size)
    with pytest.raises(TooLargeError, match="MB of data"):
        read_table(path, "y")
