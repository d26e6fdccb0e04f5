"""The sentence for each kind of `Safeguard`, and the Leakage check."""

from qverdict.datasets.tables.phrases import counted, listed
from qverdict.errors import option
from qverdict.records.check import Check
from qverdict.records.leakage import Leakage, Safeguard, SafeguardKind
from qverdict.report.wording.phrases import and_list

_LEAKS = {
    "copies": "copies of rows",
    "target": "columns that restate the target",
    "identifiers": "repeated identifiers",
    "dates": "dependence along dates",
}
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
}
_OVERRIDES: dict[SafeguardKind, tuple] = {
    "copies": ("split_copies", True),
    "target leakage": ("keep",),
    "time order": ("time", False),
    "sorted by target": ("keep",),
}


def safeguard_sentence(found: Safeguard) -> str:
    override = _OVERRIDES.get(found.kind)
    return _TEMPLATES[found.kind].format(
        quoted=listed(found.names),
        rows=counted(found.count, "row"),
        total=found.total,
        text=found.text,
        option=option(*override) if override else "",
    )


def leakage_check(found: Leakage) -> Check:
    leaks = and_list(_LEAKS[leak] for leak in found.looked_for)
    outcome = "" if found.safeguards else ", and none of them needed handling"
    findings = [f"Looked for {leaks}{outcome}.", *map(safeguard_sentence, found.safeguards)]
    if found.groups_given:
        findings.append("The given groups stayed on one side of every split.")
    if found.split_by_time:
        findings.append("Every model was tested on later rows than it was trained on.")
    findings.append("Near-copies, and subjects that no column names, cannot be found.")
    return Check("Leakage", "clear" if "copies" in found.looked_for else "attention", findings)
