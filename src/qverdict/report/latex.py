"""A table as LaTeX that needs the booktabs package alone, and fits the text of an A4 article.

Lengths are in ems of the table's own font, so a table fits at 10, 11 and 12 points alike.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from qverdict.report.cells import cell, grouped_columns, heading, is_numeric
from qverdict.report.parts import Table

_PAGE_WIDTH = 38.0
_PAGE_LINES = 40
_GAP = 0.8
"""The space between two columns."""
_WIDEST = 15.0
"""The width past which a cell's text wraps."""
_LETTER_WIDTHS = {
    **dict.fromkeys("ijl.,:;!' ", 0.34),
    **dict.fromkeys("frst()-", 0.41),
    **dict.fromkeys("0123456789acegovxyz", 0.52),
    **dict.fromkeys("bdhknpqu_", 0.56),
    **dict.fromkeys("MW—…", 1.1),
}
"""Upper bounds in Computer Modern. Any other character counts as 0.85."""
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


@dataclass(frozen=True)
class _Column:
    heading: str
    texts: Sequence[str]
    numeric: bool
    widest: float

    @cached_property
    def width(self) -> float:
        natural = max(map(_width, [*self.heading.split(), *self.texts]))
        return round((natural if self.numeric else min(natural, self.widest)) + 0.1, 1)

    def typeset(self, text: str) -> str:
        """Return a heading or a cell, in a box with ragged lines if it is wider than the column."""
        if _width(text) <= self.width:
            return _escaped(text)
        words = (
            r"\allowbreak{}".join(map(_escaped, word))
            if _width(word) > self.width
            else _escaped(word)
            for word in text.split()
        )
        ragged = r"\raggedleft" if self.numeric else r"\raggedright"
        return rf"\parbox[t]{{{self.width}em}}{{{ragged} {' '.join(words)}\strut}}"

    def lines(self, row: int) -> int:
        """Return an upper estimate of the lines that a cell takes."""
        share = _width(self.texts[row]) / self.width
        return 1 if share <= 1 else math.ceil(1.4 * share)


def to_latex(table: Table, caption: str = "") -> str:
    """Return the table under its caption. A table that is too wide or long comes in pieces."""
    caption = caption or table.title
    if not (table.rows and table.rows[0]):
        return _block(f"{caption} The table is empty, because no model has a result.".strip(), [])
    columns, n_keys = _columns(table, list(table.rows[0]), table.keys), table.keys
    subheadings = [""] * len(table.rows)
    if sum(column.width + _GAP for column in columns.values()) > _PAGE_WIDTH:
        # To save width, empty columns go, and all key columns but one become subheadings.
        keys, others = list(columns)[:n_keys], list(columns)[n_keys:]
        kept = [name for name in keys if len(set(columns[name].texts)) > 1][-1:] or keys[:1]
        subheadings = [
            ", ".join(
                f"{columns[k].heading}: {columns[k].texts[row]}" for k in keys if k not in kept
            )
            for row in range(len(table.rows))
        ]
        filled = [name for name in others if any(columns[name].texts)]
        if "metric" in filled and len(set(columns["metric"].texts)) == 1:
            filled.remove("metric")  # The caption names it.
        columns, n_keys = _columns(table, [*kept, *filled], len(kept)), len(kept)
    widths = {name: column.width + _GAP for name, column in columns.items()}
    pieces = [
        lines
        for names in grouped_columns(widths, n_keys, _PAGE_WIDTH)
        for lines in _tabulars([columns[name] for name in names], subheadings)
    ]
    if len(pieces) == 1:
        return _block(caption, pieces[0])
    return "\n".join(
        _block(f"{caption} Part {number} of {len(pieces)}.".strip(), lines)
        for number, lines in enumerate(pieces, start=1)
    )


def _columns(table: Table, names: Sequence[str], n_keys: int) -> dict[str, _Column]:
    """Return the named columns. A column of long texts gets the width that the keys leave."""
    columns: dict[str, _Column] = {}
    for name in names:
        keys = list(columns.values())[:n_keys]
        left = _PAGE_WIDTH - sum(key.width + _GAP for key in keys) - 2 * _GAP
        texts = [cell(table, name, row[name]) for row in table.rows]
        is_prose = len(columns) >= n_keys and max(map(_width, texts)) > 4 * _WIDEST
        widest = max(left, _WIDEST) if is_prose else _WIDEST
        columns[name] = _Column(heading(table, name), texts, is_numeric(table, name), widest)
    return columns


def _tabulars(columns: Sequence[_Column], subheadings: Sequence[str]) -> Iterator[list[str]]:
    """Yield the lines of a tabular environment for each page's worth of rows."""
    room = max(sum(column.width + _GAP for column in columns) - _GAP, 2 * _WIDEST)
    across = _Column("", subheadings, False, room - 0.2)
    pages, used = [list[str]()], 0
    for row, subheading in enumerate(subheadings):
        lines = max(column.lines(row) for column in columns)
        if used and used + lines > _PAGE_LINES:
            pages, used = [*pages, []], 0
        if subheading and not (used and subheading == subheadings[row - 1]):
            text = across.typeset(subheading)
            pages[-1].append(rf"\multicolumn{{{len(columns)}}}{{l}}{{\slshape {text}}} \\")
            used += across.lines(row)
        pages[-1].append(" & ".join(c.typeset(c.texts[row]) for c in columns) + r" \\")
        used += lines
    alignment = "".join("r" if column.numeric else "l" for column in columns)
    headings = " & ".join(column.typeset(column.heading) for column in columns) + r" \\"
    for rows in pages:
        head = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", headings, r"\midrule"]
        yield [*head, *rows, r"\bottomrule", r"\end{tabular}"]


def _block(caption: str, tabular: Sequence[str]) -> str:
    """Keep a caption with its table. The block may stand in running text or in a float."""
    lines = [
        r"\par\noindent\begin{minipage}{\linewidth}",
        rf"\footnotesize\raggedright\setlength{{\tabcolsep}}{{{_GAP / 2}em}}",
        *([_escaped(caption) + r"\par\smallskip"] if caption else []),
        *tabular,
        r"\end{minipage}\par\bigskip",
    ]
    return "\n".join(lines) + "\n"


def _width(text: str) -> float:
    return sum(_LETTER_WIDTHS.get(character, 0.85) for character in text)


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(c, c if c.isprintable() else " ") for c in text)
