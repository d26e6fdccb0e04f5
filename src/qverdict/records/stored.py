"""From summary.json, in any released format, to its record."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from qverdict.errors import InputError
from qverdict.records.comparison import ComparisonSummary
from qverdict.records.forecast import ForecastSummary
from qverdict.records.others import PhaseDiagramSummary, ReproductionSummary
from qverdict.records.splits import SplitDescription
from qverdict.records.study import StudySummary
from qverdict.records.summary import Summary, parse

_KINDS: dict[str, type[Summary]] = {
    kind.kind: kind
    for kind in (
        ComparisonSummary,
        ForecastSummary,
        StudySummary,
        ReproductionSummary,
        PhaseDiagramSummary,
    )
}


def read_summary(document: Mapping[str, Any]) -> Summary:
    if document["kind"] not in _KINDS:
        raise InputError(f"This qverdict knows no results of kind {document['kind']!r}. Upgrade.")
    if document["format"] == 1 and document["kind"] in ("comparison", "study"):
        document = _from_format_1(document)
    return parse(_KINDS[document["kind"]], document)


def _from_format_1(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """It knew one kind of split, and one margin for a whole study."""
    folds, repeats = document["folds"], document["repeats"]
    grouped = " grouped" * document.get("grouped", False)
    split = SplitDescription(
        "kfold",
        f"{repeats} x {folds} folds",
        f"{repeats} x {folds}-fold stratified{grouped} cross-validation",
        "Student's t with the correction of Nadeau and Bengio (2003)",
        folds,
        repeats,
        document.get("n_rows", 0),
    )
    added = {"split": asdict(split), "margin": document["margin"]}
    return {**document, **added, "cells": [cell | added for cell in document.get("cells", ())]}
