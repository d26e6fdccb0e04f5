"""Advice that names only the options which the caller has, as the caller would type them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from qverdict.errors import COMMAND_LINE, InputError, option

_IN_PANDAS = {
    "missing": "replace it with NaN if it marks a missing value",
    "text": "convert the column with astype('category') if it holds categories",
    "decimal": "convert the column to numbers",
    "day_first": "convert the column with pandas.to_datetime",
    "drop": "drop the column",
}


class CellError(InputError):
    """A cell cannot be read.

    `opening` gives the cause and ends with a remedy that needs no option. `remedies` holds the
    other remedies, each under the name of the option that it needs.
    """

    def __init__(self, opening: str, remedies: Mapping[str, str] | None = None) -> None:
        self.opening = opening
        self.remedies = remedies or {}
        super().__init__(", or ".join([opening, *self.remedies.values()]) + ".")

    def __reduce__(self) -> tuple[type, tuple[str, Mapping[str, str]]]:
        return type(self), (self.opening, self.remedies)


@contextmanager
def offering(*options: str, in_pandas: bool = False) -> Iterator[None]:
    """Limit a `CellError`'s advice to `options`. With `in_pandas`, pandas replaces the others."""
    try:
        yield
    except CellError as error:
        remedies = {
            name: remedy if name in options else _IN_PANDAS[name]
            for name, remedy in error.remedies.items()
            if name in options or in_pandas
        }
        raise CellError(error.opening, remedies) from None


def give(name: str, value: str) -> str:
    """Return advice to give an option that takes a list: ``--drop age``, or ``drop=['age']``."""
    return f"give {option(name, value if COMMAND_LINE.get() else [value])}"


def as_filter(column: str, value: str) -> str:
    """Return a filter as it is typed: ``--where Land=Peru``, or ``where={'Land': 'Peru'}``."""
    return option("where", f"{column}={value}" if COMMAND_LINE.get() else {column: value})


def date_orders() -> str:
    if COMMAND_LINE.get():
        return "give --day-first or --month-first"
    return "give day_first=True or day_first=False"
