"""Parquet files."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from qverdict.datasets.tables.phrases import counted
from qverdict.datasets.tables.size import check_bytes, check_size
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError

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
        # Without pandas' metadata a saved index is a column, as it is in a CSV file.
        frame = stored.replace_schema_metadata().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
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
    return replace(Table.from_frame(frame), notes=(f"Read {shape} from {path.name} (Parquet).",))
