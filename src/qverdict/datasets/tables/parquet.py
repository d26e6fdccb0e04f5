"""Parquet files."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from qverdict.datasets.tables.size import check_bytes, check_size
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError
from qverdict.phrases import counted

MAX_BYTES = 400_000_000
"""The limit on uncompressed bytes, which allows the largest table at 20 bytes a cell."""


def read_parquet(path: Path) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            meta = file.metadata
            rows, columns = meta.num_rows, len(file.schema_arrow)
            check_size(path.name, rows=rows, columns=columns, cells=rows * columns)
            size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
            check_bytes(path.name, size, MAX_BYTES)
            stored = file.read()
        stored.validate(full=True)
        # Arrow restores only categories of text. Those of numbers are in pandas' metadata.
        described = (stored.schema.pandas_metadata or {}).get("columns", ())
        declared = {c.get("field_name") for c in described if c["pandas_type"] == "categorical"}
        # Without pandas' metadata a saved index is a column, as it is in a CSV file.
        frame = stored.replace_schema_metadata().to_pandas(integer_object_nulls=True)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{path.name} is a damaged Parquet file ({error}). Save or download it again."
        ) from error
    if frame.empty:
        raise InputError(f"{path.name} is empty. Save the table again.")
    for position, dtype in enumerate(frame.dtypes):
        if dtype == "float32":
            # Converting through text turns a single-precision 0.1 into the 0.1 of a CSV file.
            frame.isetitem(position, frame.iloc[:, position].to_numpy().astype(str).astype(float))
    frame.index += 1
    shape = f"{counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}"
    table = Table.from_frame(frame)
    categories = frozenset(
        name
        for name, field in zip(table.cells, stored.schema, strict=True)
        if field.name in declared or pa.types.is_dictionary(field.type)
    )
    notes = (f"Read {shape} from {path.name} (Parquet).",)
    return replace(table, notes=notes, categories=categories)
