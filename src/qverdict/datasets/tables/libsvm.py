"""The libsvm and svmlight format: a label, and then index:value for each feature that is not 0."""

import io
import re
from itertools import islice

import pandas as pd

from qverdict.datasets.tables.size import check_size
from qverdict.datasets.tables.table import Table
from qverdict.datasets.tables.text import Text
from qverdict.errors import InputError
from qverdict.phrases import counted

_LINE = re.compile(r"[-+]?\d[\d.,eE+-]*(\s+(qid|\d+):[^\s:]+)*")


def is_libsvm(text: Text) -> bool:
    first = list(islice(filter(None, map(_content, text.lines)), 5))
    return all(map(_LINE.fullmatch, first)) and ":" in "".join(first)


def read_libsvm(text: Text) -> Table:
    """Return the file as a table. Index 7 is the column x7, whether indices start at 0 or 1."""
    from sklearn.datasets import load_svmlight_file

    lines = {k: found for k, line in enumerate(text.lines, 1) if (found := _content(line))}
    check_size(text.name, rows=len(lines), cells=sum(line.count(":") for line in lines.values()))
    content = io.BytesIO("\n".join(lines.values()).encode())
    try:
        X, y, queries = load_svmlight_file(content, zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{text.name} is not valid libsvm ({error}). Each line needs one label, and then "
            "index:value with rising indices."
        ) from error
    first = int(0 not in X.indices)
    check_size(text.name, columns=X.shape[1] - first, cells=len(y) * (X.shape[1] - first))
    names = [f"x{index}" for index in range(first, X.shape[1])]
    frame = pd.DataFrame(X[:, first:].toarray(), list(lines), names)
    frame.insert(0, "label", y)
    if len(queries) == len(y):
        frame = frame.assign(query_id=queries.astype(float))
    shape = f"{counted(len(y), 'row')} and {counted(len(names), 'feature')}"
    return Table(frame, "line", notes=(f"Read {shape} from {text.name} (libsvm).",), sparse=True)


def _content(line: str) -> str:
    return line.partition("#")[0].strip()
