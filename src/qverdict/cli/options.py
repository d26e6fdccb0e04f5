"""Flags that several subcommands share, and flags that are generated from declared options."""

import inspect
import json
import os
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from qverdict.comparison.compare import OPTIONS
from qverdict.errors import InputError
from qverdict.execution.folder import DefaultFolder
from qverdict.options import Option, Options


def flag(help: str, metavar: str, default: str = "", panel: str | None = None) -> Any:
    """Return a flag that takes a value. `default` describes its default value in --help."""
    return typer.Option(
        help=help, metavar=metavar, show_default=default or True, rich_help_panel=panel
    )


def flag_for(name: str, option: Option) -> Any:
    """Return the annotation that makes Typer offer `option` as a flag."""
    declared = typer.Option(
        option.flag or f"--{name.replace('_', '-')}",
        help=option.help,
        metavar=option.metavar,
        rich_help_panel=option.panel,
        show_default=option.shown_default or True,
    )
    return Annotated[str | None if option.type is Any else option.type, declared]


def with_flags(**groups: Options) -> Callable[[Callable], Callable]:
    """Give a command a flag for each option, in place of the parameter named for its group.

    That parameter receives a dict of the values that are not None.
    """

    def decorate(command: Callable) -> Callable:
        @wraps(command)
        def gathering(**values: Any) -> None:
            for group, options in groups.items():
                given = {name: values.pop(name) for name in options}
                values[group] = {name: value for name, value in given.items() if value is not None}
            command(**values)

        parameters = []
        for own in inspect.signature(command).parameters.values():
            flags = [
                own.replace(name=name, default=option.default, annotation=flag_for(name, option))
                for name, option in groups.get(own.name, {}).items()
            ]
            parameters += flags or [own]
        gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathering.__annotations__ = {each.name: each.annotation for each in parameters}
        return gathering

    return decorate


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A CSV, Excel, Parquet, ARFF, libsvm, JSON, NumPy or MATLAB file, or a name that "
        "'qverdict data' lists.",
    ),
]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A .qv file.")]
Models = Annotated[str | None, flag("Names with commas between, or all.", "A,B", default="default")]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set", help="An option of a built-in data set. Repeatable.", metavar="KEY=VALUE"
    ),
]
Seed: Any = flag_for("random_state", OPTIONS["random_state"])
Jobs: Any = flag_for("n_jobs", OPTIONS["n_jobs"])
Scheduler = Annotated[
    str | None, flag("A Dask cluster: its address, or its scheduler file.", "ADDRESS")
]
Out = Annotated[Path | None, flag("The results folder.", "DIR", default="qverdict-results/NAME")]
Json = Annotated[bool, typer.Option("--json", help="Print the summary as one JSON document.")]


def results_folder(out: Path | None, name: str) -> os.PathLike:
    return out or DefaultFolder(name)


def stem(name: str) -> str:
    return Path(re.sub(r"(?<=\w)\.(gz|bz2|xz|zip)$", "", name)).stem


def pairs(items: list[str] | None, name: str) -> dict[str, str]:
    for item in items or ():
        if "=" not in item:
            raise InputError(f"Write {name} as NAME=VALUE, not {item!r}.")
    return {item.partition("=")[0].strip(): item.partition("=")[2].strip() for item in items or ()}


def builtin_options(items: list[str] | None) -> dict[str, Any]:
    """Parse the values of --set: numbers, true and false as such, and anything else as text."""

    def typed(text: str) -> Any:
        try:
            return json.loads(text.lower())
        except ValueError:
            return text

    return {key.replace("-", "_"): typed(text) for key, text in pairs(items, "--set").items()}
