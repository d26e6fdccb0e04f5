"""Tables as people save them: CSV, TSV, Excel, Parquet, ARFF and libsvm, also compressed.

A format's module turns a file into cells, `layout` finds the table among them, and `columns`
types it. `load_table` and `type_columns` stop there; `read_table` goes on to labels and features.
"""

from qverdict.datasets.tables.columns import type_columns
from qverdict.datasets.tables.files import load_table
from qverdict.datasets.tables.labelled import read_table
from qverdict.datasets.tables.screening import screen_features
from qverdict.datasets.tables.table import Table

__all__ = ["Table", "load_table", "read_table", "screen_features", "type_columns"]
