"""Tables as people save them: text, workbooks, Parquet, ARFF, libsvm, JSON Lines and arrays.

A format's module turns a file into cells, and `layout` finds the table among them. `load_table`
stops there. `read_table` goes on to type the columns, and to choose labels and features.
"""

from qverdict.datasets.tables.files import load_table
from qverdict.datasets.tables.labelled import read_table
from qverdict.datasets.tables.screening import screen_features
from qverdict.datasets.tables.table import Table

__all__ = ["Table", "load_table", "read_table", "screen_features"]
