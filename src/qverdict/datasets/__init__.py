"""Tables from files, and the built-in data sets."""

from qverdict.datasets.builtin import BUILT_IN, load_builtin
from qverdict.datasets.dataset import Dataset
from qverdict.datasets.tables import read_table

__all__ = ["BUILT_IN", "Dataset", "load_builtin", "read_table"]
