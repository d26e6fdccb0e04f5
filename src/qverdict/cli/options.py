"""Options that several subcommands share."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from qverdict.errors import InputError


def panel(name: str) -> Callable[[str, str], Any]:
    """Makes options, from their help and their value's name, that --help groups under `name`."""
    return lambda help, metavar: typer.Option(help=help, metavar=metavar, rich_help_panel=name)


_reading = panel("Reading the file")

Drop = Annotated[list[str] | None, _reading("Leave this column out. Repeatable.", "COL")]
Keep = Annotated[
    list[str] | None, _reading("Use this column although it looks like an ID or the target.", "COL")
]
AsText = Annotated[list[str] | None, _reading("Read this column as categories.", "COL")]
Missing = Annotated[list[str] | None, _reading("This word means a missing cell.", "WORD")]
Sheet = Annotated[str | None, _reading("The workbook's sheet.", "NAME")]
HeaderRow = Annotated[int | None, _reading("The row with the column names; 0 for none.", "N")]
Decimal = Annotated[str | None, _reading("The decimal mark, '.' or ','.", "MARK")]
Encoding = Annotated[str | None, _reading("The text encoding, such as cp1250.", "NAME")]
DayFirst = Annotated[
    bool | None,
    typer.Option(
        "--day-first/--month-first",
        help="How to read 01/02/2024.",
        rich_help_panel="Reading the file",
    ),
]

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A CSV, Excel, Parquet, ARFF or libsvm file, or a name that 'qverdict data' lists.",
    ),
]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A .qv file.")]
Models = Annotated[
    str | None,
    typer.Option(help="Names with commas between, or all.", show_default="default", metavar="A,B"),
]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set", help="An option of a built-in data set. Repeatable.", metavar="KEY=VALUE"
    ),
]
Seed = Annotated[int, typer.Option(help="Seeds everything that is random.", metavar="N")]
Jobs = Annotated[
    int | None, typer.Option(help="Worker processes.", show_default="one per core", metavar="N")
]
Scheduler = Annotated[
    str | None,
    typer.Option(help="A Dask cluster: its address, or its scheduler file.", metavar="ADDRESS"),
]
Out = Annotated[
    Path | None,
    typer.Option(help="The results folder.", show_default="qverdict-results/NAME", metavar="DIR"),
]
Json = Annotated[bool, typer.Option("--json", help="Print the summary as one JSON document.")]


def results_folder(out: Path | None, name: str) -> os.PathLike:
    from qverdict.execution.folder import DefaultFolder

    return out or DefaultFolder(name)


def stem(name: str) -> str:
    return Path(re.sub(r"(?<=\w)\.(gz|bz2|xz|zip)$", "", name)).stem


def pairs(items: list[str] | None, flag: str) -> dict[str, str]:
    for item in items or ():
        if "=" not in item:
            raise InputError(f"Write {flag} as NAME=VALUE, not {item!r}.")
    return {item.partition("=")[0].strip(): item.partition("=")[2].strip() for item in items or ()}


def builtin_options(items: list[str] | None) -> dict[str, Any]:
    """Numbers and true or false as such, and anything else as text."""
    import json

    def typed(text: str) -> Any:
        try:
            return json.loads(text.lower())
        except ValueError:
            return text

    return {key.replace("-", "_"): typed(text) for key, text in pairs(items, "--set").items()}
