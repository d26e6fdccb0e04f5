"""Tables for spreadsheets and for papers. A user's words stay text in both."""

import re
from typing import Any

import pandas as pd

from qverdict.report.parts import shown

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?|[+-]")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
    "α": r"$\alpha$",
}


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = table.rename(columns=_as_text)
    for k, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufM":
            safe.isetitem(k, table.iloc[:, k].astype(object).map(_as_text))
    return safe.to_csv(index=False, lineterminator="\n")


def to_latex(table: pd.DataFrame, digits: int) -> str:
    def row(cells: Any) -> str:
        texts = (shown(cell, digits) for cell in cells)
        return " & ".join("".join(_LATEX.get(c, c) for c in text) for text in texts) + r" \\"

    alignment = "".join("r" if dtype.kind in "iuf" else "l" for dtype in table.dtypes)
    head = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", row(table.columns), r"\midrule"]
    body = [row(cells) for cells in table.astype(object).itertuples(index=False)]
    return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])


def _as_text(cell: Any) -> Any:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
