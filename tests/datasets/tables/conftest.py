import openpyxl
import pytest

from qverdict.datasets.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file whose target is y."""

    def read(content, target="y", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, target, **options)

    return read


@pytest.fixture
def read_column(read):
    """Read cells as the column x of a file with semicolons, beside whole numbers."""

    def read_column(cells, **options):
        rows = [f"{cell};{i % 2};{'ab'[i % 2]}" for i, cell in enumerate(cells)]
        return read("\n".join(["x;z;y", *rows]), **options).X["x"].tolist()

    return read_column


@pytest.fixture
def workbook(tmp_path):
    """Save lists of rows as sheets, after `edit` has changed the first, and return the path."""

    def workbook(edit=lambda sheet: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        edit(book.worksheets[0])
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook
