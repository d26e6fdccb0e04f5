"""Read summary.json, in any released format, into its record."""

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
    if document["kind"] in ("comparison", "forecast") and "findings" not in document:
        document = {**document, "models": [_with_traits(model) for model in document["models"]]}
    return parse(_KINDS[document["kind"]], document)


def _from_format_1(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """Add what format 1 lacked. It had one kind of split, and one margin for a whole study."""
    folds, repeats = document["folds"], document["repeats"]
    grouped = " grouped" if document.get("grouped") else ""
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


def _with_traits(model: Mapping[str, Any]) -> dict[str, Any]:
    """Add the fields that summaries without typed findings left implicit in a model's names."""
    name = model["name"]
    backend, _, shots = str(model.get("backend")).partition(":")
    return {
        **model,
        "variant_of": name.rpartition("@")[0] or None,
        "is_baseline": name in ("majority", "mean"),
        "shots_per_circuit": int(shots) if backend == "shots" else None,
        "uses_features": name not in ("naive", "drift", "ets"),
    }
