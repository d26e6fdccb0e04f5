"""Labels from a second file, matched with a table's rows by an identifier."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from qverdict.datasets.tables.cells import fold
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError
from qverdict.phrases import counted, listed

BY_IDENTIFIER = (
    "Labels are matched by an identifier and never by position, so both files need a column of the "
    "same sample names."
)


def with_labels(
    table: Table, labels: Table, wanted: Collection[str], name: str
) -> tuple[Table, str]:
    """Return `table` with the columns `wanted` of `labels`, and the name of its identifier.

    A row that the file `name` lacks gets empty cells.
    """
    own, theirs = _identifiers(table, labels, wanted, name)
    keys, found = table.cells[own].map(fold), labels.cells[list(wanted)]
    found = found.set_axis(labels.cells[theirs].map(fold))
    found = found[(found.index != "") & ~found.reset_index(names="").duplicated().to_numpy()]
    if found.index.has_duplicates:
        twice = found.index[found.index.duplicated()]
        raise InputError(f"{name} gives {listed(twice)} two different labels. Correct the file.")
    if clashes := [
        column for column in wanted if fold(column) in map(fold, table.cells.columns.tolist())
    ]:
        raise InputError(
            f"Both files have {listed(clashes)}. Rename or remove that column in one of the files."
        )
    added = found.astype(object).reindex(keys, fill_value="").set_axis(table.cells.index)
    note = (
        f"Matched {counted(keys.isin(found.index).sum(), 'row')} with {name}, by the table's "
        f"column {own!r} and that file's column {theirs!r}."
    )
    cells, categories = pd.concat([table.cells, added], axis=1), labels.categories & {*wanted}
    notes, categories = (*table.notes, note), table.categories | categories
    return replace(table, cells=cells, notes=notes, categories=categories), own


def _identifiers(
    table: Table, labels: Table, wanted: Collection[str], name: str
) -> tuple[str, str]:
    """Return the column of each table that has the most values in common with one of the other."""
    known = {
        n: set(column.map(fold)) - {""} for n, column in labels.cells.items() if n not in wanted
    }
    every, heads = set[str]().union(*known.values()), table.cells.head(5).to_numpy(object).T
    shared = {
        (own, theirs): (len(set(table.cells[own].map(fold)) & values), fold(own) == fold(theirs))
        for own, head in zip(table.cells, heads, strict=True)
        if not every.isdisjoint(map(fold, head))
        for theirs, values in known.items()
    }
    enough = min(len(table.cells), len(labels.cells)) / 2
    if pairs := [pair for pair, (count, _) in shared.items() if count > enough]:
        # Two files that were saved with their row numbers share those, whatever their order.
        counters = {(a, b): _counts_rows(table, a) and _counts_rows(labels, b) for a, b in pairs}
        return max(pairs, key=lambda pair: (not counters[pair], *shared[pair]))
    raise InputError(f"No column of {name} identifies most of the table's rows. {BY_IDENTIFIER}")


def _counts_rows(table: Table, name: str) -> bool:
    return bool((pd.to_numeric(table.cells[name], errors="coerce").diff().iloc[1:] == 1).all())
