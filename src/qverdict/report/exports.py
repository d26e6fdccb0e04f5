"""Tables for spreadsheets and for papers. A user's words stay text in both."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd

from qverdict.report.cells import PROSE, cell, heading, is_numeric
from qverdict.report.parts import Table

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
    "\r": " ",
    '"': r"\texttt{\char34}",
    **{
        character: f"${command}$"
        for character, command in zip(
            "−≤≥≈√∞⟨⟩\N{PRIME}",
            [r"-", r"\leq", r"\geq", r"\approx", r"\surd", r"\infty", r"\langle", r"\rangle", r"'"],
            strict=True,
        )
    },
    **{
        character: rf"$\{name.capitalize() if character.isupper() else name}$"
        for character in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        for name in [unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")]
    },
    **{character: f"$_{digit}$" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = table.rename(columns=_as_text)
    for k, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufM":
            safe.isetitem(k, table.iloc[:, k].astype(object).map(_as_text))
    return safe.to_csv(index=False, lineterminator="\n")


def to_latex(table: Table) -> str:
    """Return the table as LaTeX for the booktabs package. Columns of long text wrap."""

    def row(texts: Iterable[str]) -> str:
        return " & ".join("".join(map(_escaped, text)) for text in texts) + r" \\"

    names = list(table.rows[0]) if table.rows else []
    texts = [[cell(table, name, each[name]) for name in names] for each in table.rows]
    long = [max(len(each[k]) for each in texts) > 2 * PROSE for k in range(len(names))]
    wrapping = rf"p{{{0.45 / max(sum(long), 1):.2f}\linewidth}}"
    alignment = "".join(
        "r" if is_numeric(table, name) else wrapping if wraps else "l"
        for name, wraps in zip(names, long, strict=True)
    )
    head = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    body = [row(heading(table, name) for name in names), r"\midrule", *map(row, texts)]
    return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])


def _escaped(character: str) -> str:
    return _LATEX.get(character, character if character.isprintable() else " ")


def _as_text(cell: Any) -> Any:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
