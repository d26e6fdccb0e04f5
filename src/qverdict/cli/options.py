"""Options that several subcommands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _reading(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Reading the file")


Drop = Annotated[list[str] | None, _reading("Leave this column out. Repeatable.", "COL")]
Keep = Annotated[list[str] | None, _reading("Use this column although it looks like an ID.", "COL")]
AsText = Annotated[list[str] | None, _reading("Read this column as categories.", "COL")]
Missing = Annotated[list[str] | None, _reading("This word means a missing cell.", "WORD")]
Sheet = Annotated[str | None, _reading("The workbook's sheet.", "NAME")]
HeaderRow = Annotated[int | None, _reading("The row with the column names; 0 for none.", "N")]
Decimal = Annotated[str | None, _reading("The decimal mark, '.' or ','.", "MARK")]
Encoding = Annotated[str | None, _reading("The text encoding, such as cp1250.", "NAME")]

Seed = Annotated[int, typer.Option(help="Seeds the folds and the models.", metavar="N")]
Jobs = Annotated[
    int | None, typer.Option(help="Worker processes.", show_default="one per core", metavar="N")
]
Out = Annotated[
    Path | None,
    typer.Option(help="The results folder.", show_default="qverdict-results/NAME", metavar="DIR"),
]
Json = Annotated[bool, typer.Option("--json", help="Print the summary as one JSON document.")]


def results_folder(out: Path | None, name: str) -> Path:
    return out or Path("qverdict-results", Path(name).stem)
