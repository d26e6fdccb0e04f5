"""Declare an option once, for Python, the command and study files.

An option of `compare` is an `Option` in the annotation of its parameter. The options for reading
a table are listed here. The command's flags and a study's keys are generated from both. This
module imports no numerical library, so that ``qverdict --help`` answers at once.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Annotated, Any, Literal, get_args, get_origin

from qverdict.errors import InputError

USUAL_ORIGINS = 40


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    _: KW_ONLY
    study: Literal["data", "protocol"] | None = None
    """The table of a study file that has this key. A "data" option is passed to `make_problem`,
    and a "protocol" option to `Settings` if that has a field of the same name."""
    panel: str | None = "Protocol"
    """The heading that ``--help`` lists the flag under."""
    flag: str | None = None
    """The flag, if it is not the name with dashes."""
    shown_default: str | None = None
    between: tuple[int, int] | None = None
    """The smallest and largest values of a whole number."""
    above: float | None = None
    type: Any = str | None
    default: Any = None


Options = Mapping[str, Option]


def take_options(function: Callable) -> dict[str, Option]:
    """Return the options in a function's annotations, with their parameters' types and defaults.

    The annotations are reduced to their types, so that `help` shows a plain signature.
    """
    options = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if get_origin(parameter.annotation) is Annotated:
            kind, option = get_args(parameter.annotation)
            # Python 3.14's `help` sees only a new dictionary, and not a change to the old one.
            function.__annotations__ = function.__annotations__ | {name: kind}
            options[name] = replace(option, type=kind, default=parameter.default)
    return options


def in_study(options: Options, table: str) -> dict[str, Option]:
    return {name: option for name, option in options.items() if option.study == table}


def checked(options: Options, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return `arguments` with each bounded whole number checked, and converted to int."""
    found = dict(arguments)
    for name, option in options.items():
        value = arguments[name]
        if option.between and value is not option.default:
            low, high = option.between
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise InputError(
                    f"{name} must be a whole number from {low} to {high}; it is {value!r}."
                )
            found[name] = int(value)
    return found


def _reading(help: str, metavar: str | None = None, **more: Any) -> Option:
    return Option(help, metavar, panel="Reading the file", **more)


_LIST = list[str] | None

FORMAT: Options = {
    "missing": _reading("This word means a missing cell.", "WORD", type=_LIST),
    "sheet": _reading("The workbook's sheet.", "NAME"),
    "header_row": _reading("The row with the column names; 0 for none.", "N", type=int | None),
    "decimal": _reading("The decimal mark, '.' or ','.", "MARK"),
    "encoding": _reading("The text encoding, such as cp1250.", "NAME"),
    "day_first": _reading(
        "How to read 01/02/2024.", type=bool | None, flag="--day-first/--month-first"
    ),
}
"""The options that say how a file is written. Every command that reads a table has them."""

TRANSPOSE: Options = {
    "transpose": _reading("The file has a column for each sample.", type=bool | None),
}

READING: Options = {
    "kind": _reading("What one row is: table, images, series or states.", "KIND"),
    "image_size": _reading("Resize a folder's images to N x N pixels.", "N", type=int | None),
    "labels": _reading("Take the target from this file, matched by an identifier.", "FILE"),
    **TRANSPOSE,
    "group": Option(
        "Rows with one value here are never split. By default a repeated ID; or none.", "COL"
    ),
    "test": Option("Test on this file's rows.", "FILE"),
    "split": Option("This column says train or test, or numbers the folds.", "COL"),
    "time": Option("Test on rows that are later by this column; or none.", "COL"),
    "drop": _reading("Leave this column out. Repeatable.", "COL", type=_LIST),
    "keep": _reading(
        "Use this column although it looks like an ID or the target.", "COL", type=_LIST
    ),
    "text": _reading("Read this column as categories.", "COL", type=_LIST),
    **FORMAT,
}
"""The keyword arguments of `read_table`."""
