"""The sections on what tuning chose: settings, the ranking of encodings, and circuits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from qverdict.files import file_name
from qverdict.metrics import Metric
from qverdict.records.comparison import FinalMember, FinalModel
from qverdict.records.summary import Row
from qverdict.records.trial import AS_GIVEN, CIRCUIT_PARAMS, Candidate, Outcome, circuit_of
from qverdict.report.parts import Section, Table

SCALINGS = {
    "standard": "standardised",
    "log": "logarithms",
    "unit": "rows of unit length",
    "periodic": "phases",
    None: "unscaled",
    AS_GIVEN: "as given",
}
_SHOWN_ENCODINGS = 8
_ENCODINGS = (
    "The search judged every circuit by its evidence: how much likelier its kernel makes the "
    "training labels than noise does, as a logarithm for each row. The finalists were then scored "
    "on inner folds. Circuits are ranked by the splits that they won, and then by their mean "
    "evidence. The search has flattered both figures, so quote only the model's held-out score."
)


def saved_models(finals: Mapping[str, FinalModel]) -> list[FinalModel | FinalMember]:
    """Return each single model that was saved, alone or in an ensemble, once."""
    found: dict[str, FinalModel | FinalMember] = {}
    for final in finals.values():
        singles: Sequence[FinalModel | FinalMember] = final.members or [final]
        for each in singles:
            found.setdefault(each.model, each)
    return list(found.values())


def settings_section(
    finals: Mapping[str, FinalModel], trials: Mapping[str, Sequence[Outcome]], metric: Metric
) -> Section:
    saved = [{"name": each.model} | _described(each.chosen) for each in saved_models(finals)]
    by_split = [
        {"name": name, "repeat": o.repeat, "fold": o.fold}
        | _described(o.chosen)
        | {"inner_score": metric.sign * o.chosen.score}
        for name, outcomes in trials.items()
        for o in outcomes
    ]
    tables = [
        Table("saved-settings", saved, "The saved models"),
        Table("settings", by_split, "Each model's settings on each split", folded=True, keys=3),
    ]
    text = "Settings were chosen on training rows alone, so they may differ from split to split."
    return Section("Chosen settings", [text] if by_split else [], [t for t in tables if t.rows])


def circuit_sections(finals: Mapping[str, FinalModel]) -> Iterator[Section]:
    for each in saved_models(finals):
        if drawn := each.circuit:
            title, text = f"The circuit of {each.model}", [drawn.caption] if drawn.caption else []
            circuits = {file_name(each.model): drawn} if drawn.gates else {}
            yield Section(title, text, listing=drawn.text, circuits=circuits)


def encoding_sections(
    searches: Sequence[tuple[Row, Sequence[Outcome], Metric]],
) -> Iterator[Section]:
    """Rank the circuits of each search. A search comes with the columns that name it."""
    rankings = [[at | row for row in _ranking(found, metric)] for at, found, metric in searches]
    if rows := [row for ranking in rankings for row in ranking]:
        most = max(_SHOWN_ENCODINGS // len(rankings), 1)
        leading = [row for ranking in rankings for row in ranking[:most]]
        keys = len(searches[0][0]) + 1
        tables = [
            Table("best-encodings", leading, "The leading circuits", keys=keys),
            Table("encodings", rows, "Every circuit that was tried", folded=True, keys=keys),
        ]
        yield Section("Encoding search", [_ENCODINGS], tables)


def _ranking(outcomes: Sequence[Outcome], metric: Metric) -> Iterator[Row]:
    wins = Counter(circuit_of(outcome.chosen.params) for outcome in outcomes)
    evidence, inner = defaultdict(list), defaultdict(list)
    kernels: dict[tuple, Counter] = defaultdict(Counter)
    for outcome in outcomes:
        screened = sorted(outcome.screened, key=lambda each: each.evidence)
        for circuit, best in {each.circuit: each for each in screened}.items():
            evidence[circuit].append(best.evidence)
            kernels[circuit][best.params["kernel"]] += 1
        raced = sorted(outcome.search, key=lambda c: (c.confirmed, c.score))
        for circuit, candidate in {circuit_of(c.params): c for c in raced}.items():
            inner[circuit].append(metric.sign * candidate.score)
            # The kernel that was scored on folds counts for more than any that was only screened.
            weight = len(outcomes) ** (2 if candidate is outcome.chosen else 1)
            kernels[circuit][candidate.params["kernel"]] += weight + 1
    means = {circuit: float(np.mean(values)) for circuit, values in evidence.items()}
    ranked = sorted(kernels, key=lambda circuit: (-wins[circuit], -means.get(circuit, -np.inf)))
    for rank, circuit in enumerate(ranked, start=1):
        row: Row = {"rank": rank, **dict(zip(CIRCUIT_PARAMS, circuit, strict=True))}
        yield row | {
            "feature_map": row["feature_map"] or "your circuit",
            "kernel": kernels[circuit].most_common(1)[0][0],
            "splits_won": wins[circuit],
            "evidence": means.get(circuit),
            "inner_score": float(np.mean(inner[circuit])) if inner[circuit] else None,
        }


def _described(chosen: Candidate) -> Row:
    inputs = inputs_of(chosen)
    given = (f"{name}={_short(v)}" for name, v in chosen.params.items() if name != "paulis" or v)
    return {"inputs": inputs, "settings": ", ".join(given)}


def _short(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{name}: {_short(each)}' for name, each in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_short, value))}]"
    return str(float(f"{value:.4g}") if isinstance(value, float) else value)


def inputs_of(setting: Candidate) -> str:
    return SCALINGS[setting.scaling] + (", weighted" if setting.per_feature else "")
