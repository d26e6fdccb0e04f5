"""The sentence for each kind of `Safeguard`, and the Leakage check."""

import re

from qverdict.errors import option
from qverdict.phrases import counted, listed
from qverdict.records.check import Check
from qverdict.records.leakage import Leak, Leakage, Safeguard, SafeguardKind
from qverdict.report.wording.phrases import and_list, cell_at

_LEAKS: dict[Leak, str] = {
    "copies": "copies of rows",
    "near-copies": "near-copies",
    "interpolation": "rows interpolated from others",
    "target": "columns that restate the target",
    "formula": "a target that is a sum or threshold of columns",
    "identifiers": "repeated identifiers",
    "dates": "dependence along dates",
    "order": "dependence between neighbouring rows",
}
_ALIKE = "Neighbouring rows of the table are alike in both features and target"
_WINDOWS = "The series are overlapping windows of longer recordings"
_UNRESOLVED: set[SafeguardKind] = {
    "formula",
    "row order in own split",
    "windows in own split",
    "interpolated",
}
"""The findings that are not acted on, or perhaps only in part, so that the user must judge them."""
_TEMPLATES: dict[SafeguardKind, str] = {
    "copies": "The features of {rows} of {total:,} are copies of an earlier row's. Copies stay on "
    "one side of every split ({option} overrides).",
    "target leakage": "Left out as target leakage, for restating the target ({option} overrides): "
    "{quoted}.",
    "repeated identifier": "{text}",
    "time order": "Rows depend on their neighbours in {quoted}, so models are tested on later rows "
    "than they were trained on ({option} overrides).",
    "sorted by target": "The table is sorted by its target along {quoted}, so that column would "
    "give the target away, and is left out ({option} overrides).",
    "near-copies": "Found near-copies of an earlier row in {rows} of {total:,}. Near-copies stay "
    "on one side of every split ({option} overrides).",
    "interpolated": "Left out {rows} of {total:,} for lying on a line between two other rows, as "
    "rows made by SMOTE do. No model is trained or tested on them ({option} overrides). Other "
    "made-up rows may remain, so compare on the table as it was before oversampling if you can.",
    "row order": _ALIKE + ", so models are tested on contiguous blocks of rows ({option} "
    "overrides).",
    "row order in own split": _ALIKE + ". Settings are chosen on contiguous blocks, but your split "
    "is used as given, so the scores are too high if it puts neighbours on both sides ({option} "
    "overrides).",
    "windows": _WINDOWS + ", so models are tested on contiguous stretches of those recordings "
    "({option} overrides).",
    "windows in own split": _WINDOWS + ". Settings are chosen on contiguous stretches, but your "
    "split is used as given, so the scores are too high if it puts many overlapping windows on "
    "both sides ({option} overrides).",
    "formula": "The target is {rule} {quoted}. That may be meant, so nothing was left out. Drop "
    "what gives the target away, or confirm it with {option}.",
}
_METHODS: dict[SafeguardKind, str] = {
    "copies": "{rows} had the same features as an earlier row.",
    "near-copies": "{rows} nearly repeated an earlier row, and counted as copies.",
    "target leakage": "We left out {quoted} for restating the target.",
    "time order": "Rows depended on their neighbours in {quoted}, which gave each row's time.",
    "sorted by target": "We left out {quoted}, along which the table was sorted by its target.",
    "interpolated": "We left out {rows} that had been interpolated from others, as by SMOTE.",
    "row order": "Neighbouring rows were alike in both features and target.",
    "row order in own split": "Neighbouring rows were alike in both features and target.",
    "repeated identifier": "{text}",
    "wild cells": "We moved {cells} that lay far from the rest of the column to its edge.",
}
_OVERRIDES: dict[SafeguardKind, tuple] = {
    "copies": ("split_copies", True),
    "target leakage": ("keep",),
    "time order": ("time", False),
    "sorted by target": ("keep",),
    "near-copies": ("split_copies", True),
    "interpolated": ("split_copies", True),
    "row order": ("time", False),
    "row order in own split": ("time", False),
    "windows": ("time", False),
    "windows in own split": ("time", False),
    "formula": ("keep",),
}


def safeguard_sentence(found: Safeguard) -> str:
    if found.kind == "wild cells":
        return _wild_cells(found)
    override = _OVERRIDES.get(found.kind)
    return _TEMPLATES[found.kind].format(
        quoted=listed(found.names),
        rows=counted(found.count, "row"),
        total=found.total,
        text=found.text,
        rule=_rule(found),
        option=option(*override) if override else "",
    )


def safeguard_methods(found: Safeguard) -> str:
    """Return the finding as a methods section would state it, or "" if nothing was changed."""
    sentence = _METHODS.get(found.kind, "").format(
        quoted=listed(found.names),
        rows=counted(found.count, "row"),
        cells=counted(found.count, "cell"),
        text=re.sub(r" \([^()]* overrides\)", "", found.text),
    )
    return f"In all, {sentence}" if sentence[:1].isdigit() else sentence


def _rule(found: Safeguard) -> str:
    """Name a formula. `found.count` is the number of classes."""
    if len(found.names) == 1:
        return "given exactly by a threshold of" if found.count else "a linear function of"
    if found.count:
        return 'given exactly by a rule such as "any", "all" or a threshold of a weighted sum, on'
    return "a sum or weighted sum of"


def _wild_cells(found: Safeguard) -> str:
    places = "; ".join(
        cell_at(value, name, row)
        for name, row, value in zip(found.names, found.rows, found.values, strict=True)
    )
    if rest := found.count - len(found.rows):
        places += f"; and {rest:,} more"
    what = "One cell lies far from the rest of its column, and may be a mistake"
    if found.count > 1:
        what = f"{found.count:,} cells lie far from the rest of their columns, and may be mistakes"
    return (
        f"{what}: {places}. Every model saw such a cell as just beyond the column's other values "
        f"({option('keep')} overrides)."
    )


def leakage_check(found: Leakage) -> Check:
    """Return the check. It is clear if no search was switched off and every leak was closed."""
    leaks = [each for each in found.safeguards if each.kind != "wild cells"]
    outcome = "" if leaks else ", and found none"
    findings = [
        f"Looked for {and_list(_LEAKS[leak] for leak in found.looked_for)}{outcome}.",
        *map(safeguard_sentence, leaks),
    ]
    if found.groups_given:
        findings.append("The given groups stayed on one side of every split.")
    if found.split_by_time:
        findings.append("Every model was tested on later rows than it was trained on.")
    needless = {"identifiers"} if found.groups_given else set()
    needless |= {"dates", "order"} if found.split_by_time else set()
    if others := [_LEAKS[leak] for leak in _LEAKS if leak not in {*found.looked_for, *needless}]:
        findings.append(f"Did not look for {and_list(others)}.")
    findings.append(
        "No search can find loosely similar rows of one subject that are scattered through the "
        "table, or a column that would not be known at the time of a prediction."
    )
    doubtful = found.switched_off or any(each.kind in _UNRESOLVED for each in leaks)
    return Check("Leakage", "attention" if doubtful else "clear", findings)
