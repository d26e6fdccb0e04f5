"""The figures, sentences and report sections that the reproduction of a paper collects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from qverdict.errors import MissingDataError, MissingExtraError
from qverdict.records.summary import Row
from qverdict.report.parts import Section, Table


@dataclass
class Findings:
    paper: str
    methods: str
    sentence: str = ""
    cells: list[dict[str, Any]] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    glance: Table | None = None
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    extra: dict[str, list[Row]] = field(default_factory=dict)
    """Further tables of the `ReproductionSummary`, by field."""

    def add(
        self, table: str, row: str, published: float | None, reproduced: float | None, **more: Any
    ) -> None:
        cell = {"table": table, "row": row, "published": published, "reproduced": reproduced}
        self.cells.append(cell | more)

    def rows(self, *columns: str) -> list[Row]:
        """Return the cells as the rows of a table with these columns."""
        return [{column: cell.get(column) for column in columns} for cell in self.cells]

    @contextmanager
    def optional(self, part: str) -> Iterator[None]:
        """Skip the rest of the block, and record why, if `part` lacks its data or its extra."""
        try:
            yield
        except (MissingDataError, MissingExtraError) as error:
            self.skipped.append(f"{part}: {error}")
