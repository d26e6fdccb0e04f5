"""The figures, sentences and report sections that the reproduction of a paper collects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from qverdict.errors import MissingDataError, MissingExtraError
from qverdict.records.summary import Row
from qverdict.report.parts import Section, Table
from qverdict.reproduce.agreement import DIFFERS, agreement


@dataclass
class Findings:
    paper: str
    methods: str
    sentence: str = ""
    """What the figures mean. It follows the count of the figures that agree."""
    cells: list[dict[str, Any]] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    glance: Table | None = None
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    extra: dict[str, list[Row]] = field(default_factory=dict)
    """Further tables of the `ReproductionSummary`, by field."""

    def add(
        self,
        table: str,
        row: str,
        published: float | None,
        reproduced: float,
        decimals: int,
        low: float | None = None,
        high: float | None = None,
        cause: str = "The cause is unknown.",
        **more: Any,
    ) -> None:
        """Add a figure that the paper prints with `decimals`, and that we put in (low, high).

        `cause` is kept only if the two figures differ.
        """
        found = None if published is None else agreement(published, reproduced, decimals, low, high)
        cell = {"table": table, "row": row, "published": published, "reproduced": reproduced}
        cell |= {"low": low, "high": high, "agreement": found}
        self.cells.append(cell | {"cause": cause if found == DIFFERS else None} | more)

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
