"""Resolve the command's DATA argument, which is a file or the name of a built-in data set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qverdict.datasets.builtin import BUILT_IN, load_builtin
from qverdict.datasets.dataset import Dataset
from qverdict.datasets.tables import Table, load_table, read_table
from qverdict.errors import InputError, option


def builtin_name(source: str, folder: Path = Path()) -> str | None:
    """Return the built-in data set that `source` names, or None for a file, which has priority."""
    path, name = folder / Path(source).expanduser(), source.lower().replace("_", "-")
    if name in BUILT_IN and not path.is_file():
        return name
    if not (path.suffix or path.exists()):
        raise InputError(
            f"'{source}' is neither a file nor a built-in data set ({', '.join(BUILT_IN)})."
        )
    return None


def load_source(
    source: str,
    target: str | None,
    reading: Mapping[str, Any],
    options: Mapping[str, Any] | None = None,
    folder: Path = Path(),
) -> Dataset:
    """Load a file, passing `reading` to `read_table`; or a built-in data set, with `options`."""
    given = {name: value for name, value in reading.items() if value is not None}
    if (name := builtin_name(source, folder)) is None:
        if options:
            raise InputError(f"Options such as '{next(iter(options))}' are for built-in data sets.")
        for key in given.keys() & {"test", "labels"}:
            given[key] = folder / Path(given[key]).expanduser()
        return read_table(folder / Path(source).expanduser(), target, **given)
    if BUILT_IN[name].dated:
        raise InputError(f"'{name}' is a dated series. Use: qverdict forecast {name}")
    dataset = load_builtin(name, **options or {})
    if str(given.get("kind")).lower() == BUILT_IN[name].kind:
        del given["kind"]
    if given or (target or dataset.y.name).casefold() != dataset.y.name.casefold():
        flag = option(next(iter(given), "target"))
        raise InputError(
            f"{flag} applies to files; the target of '{name}' is '{dataset.y.name}'. "
            f"'qverdict data {name} --out {name}.csv' writes it to a file."
        )
    return dataset


def source_table(
    source: str, missing: Sequence[str] = (), decimal: str | None = None, **reading: Any
) -> Table:
    """Return all columns of a file or built-in data set, untyped. `reading` is for `load_table`."""
    if (name := builtin_name(source)) is None:
        table = load_table(source, **reading)
    else:
        dataset = load_builtin(name)
        table = Table.from_frame(dataset.X.join(dataset.y).rename(index=lambda row: row + 1))
        table = replace(table, form=dataset.form)
    return replace(table, missing=missing, decimal=decimal)
