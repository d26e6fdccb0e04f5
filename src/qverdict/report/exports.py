"""Tables for spreadsheets and for papers. A user's words stay text in both."""

import re
from typing import Any

import pandas as pd

from qverdict.metrics import METRICS
from qverdict.records.study import StudySummary
from qverdict.records.summary import JudgedSummary, Summary
from qverdict.report.latex import to_latex
from qverdict.report.parts import Page, Table

__all__ = ["caption_of", "to_csv", "to_latex"]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?|[+-]")
_IN_THE_METRIC = {"score", "estimate", "lowest"}
"""The columns whose numbers are in the run's metric."""


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    safe = table.rename(columns=_as_text)
    for k, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufM":
            safe.isetitem(k, table.iloc[:, k].astype(object).map(_as_text))
    return safe.to_csv(index=False, lineterminator="\n")


def caption_of(table: Table, page: Page, summary: Summary) -> str:
    """Return a caption that says what the table holds and in which metric, away from its page."""
    section = next(part for part in page.sections if any(each is table for each in part.tables))
    sentences = [(table.title or section.title).rstrip(".:") + "."]
    columns = set(table.rows[0] if table.rows else ())
    if isinstance(summary, StudySummary):
        names = summary.metrics
    else:
        names = [summary.metric] if isinstance(summary, JudgedSummary) else []
    metrics = [METRICS[name] for name in names if name in METRICS]
    if "inner_score" in columns:
        metrics = [metric.selected_by or metric for metric in metrics]
    elif not (columns & _IN_THE_METRIC or table.name == "folds"):
        metrics = []
    titles = [metric.title for metric in metrics]
    if summary.kind == "forecast" and table.name != "forecast":
        titles = ["MASE"]
    if titles and not any(title in sentences[0] for title in titles):
        sentences.append(f"The metric is {' or '.join(titles)}.")
    if "estimate" in columns:
        sentences.append("A positive lead favours the quantum model.")
    return " ".join(sentences)


def _as_text(cell: Any) -> Any:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
