"""Gather the typed findings of a comparison: leaks, baselines, noise, departures and remarks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from qverdict.backends import Shots
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.comparison.ensembles import mean_weights, sent_ensembles
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.verdict import SIDES, USUAL_MARGIN, own_models, standing
from qverdict.estimators.open_settings import parts_of
from qverdict.metrics.regression import R2
from qverdict.models.variational.plateau import BARREN
from qverdict.records.account import OwnCircuit
from qverdict.records.findings import ComparisonFindings, Noise, Remark, RemarkKind, WildValue
from qverdict.records.trial import CIRCUIT_PARAMS, Reduction


def findings_of(board: Scoreboard, **follow_ups: Any) -> ComparisonFindings:
    """Return what `board` shows, with the findings of the follow-ups under their fields' names."""
    problem, offered = board.problem, [m for m in board.problem.offered if not m.on_request]
    singles = {s: [e for e in board.members(s) if not e.contender.is_ensemble] for s in SIDES}
    # Predictions from elsewhere stand for a side only if it has no other model.
    singles = {
        s: [e for e in each if e.contender.is_trained] or each for s, each in singles.items()
    }
    built_in = {
        entry.name for entry in board.entries if entry.outcomes and entry.contender.built_in
    }
    default = {model.name for model in offered if model.family != "control"}
    baselines = [m.name for m in offered if m.family == "classical" and not m.tags.is_baseline]
    contenders = [entry.contender for entry in board.entries]
    finished = [entry.name for entry in board.entries if entry.outcomes]
    usual = [name for name, _ in board.selections("classical").most_common(1)]
    wild, of_kind = problem.wild_targets, [*problem.kind.departures(contenders)]
    if problem.one_class:
        of_kind.append(Remark("normal rows only", [problem.classes[1 - problem.positive]]))
    sent = {side: sent_ensembles(board, side) for side in SIDES}
    return ComparisonFindings(
        members={side: [entry.name for entry in singles[side]] for side in SIDES},
        hand_picked=not default <= built_in,
        at_chance=board.judgement().at_chance,
        own=own_models(contenders, board.judgement, finished),
        guesser=next((n for n in usual if board.entry(n).contender.tags.is_baseline), None),
        wild=[
            WildValue(int(row), float(problem.y[row]), "" if problem.files else str(label))
            for row, label in zip(wild, problem.X.index[wild], strict=True)
        ],
        ensembles={side: mean_weights(sent[side]) for side in SIDES if sent[side]},
        in_ensembles=dict(Counter(n for each in sent.values() for o in each for n in o.members)),
        remarks=[*_unseen_classes(board), *of_kind, *board.departures, *_model_remarks(board)],
        chance=board.chance,
        guesses=list(problem.guesses),
        leakage=problem.leakage,
        departures=[*of_kind, *_departures(board)],
        missing_baselines=[name for name in baselines if name not in built_in],
        barren=[
            entry.name
            for entry in board.members("quantum")
            if entry.gradient_variance is not None and entry.gradient_variance < BARREN
        ],
        gradient_not_measured=[e.name for e in singles["quantum"] if _may_hide_a_plateau(e)],
        margin_narrowed=board.settings.metric is R2
        and board.settings.margin is None
        and board.margin < USUAL_MARGIN,
        noise=_noise(board, singles["quantum"]) if singles["quantum"] else None,
        built_in_control=next((m.name for m in offered if m.family == "control"), ""),
        account=problem.account,
        circuits=[each for entry in board.entries for each in _own_circuits(entry)],
        **follow_ups,
    )


def _departures(board: Scoreboard) -> Iterator[Remark]:
    if board.tuning_rows:
        yield Remark("tuning sample", count=board.tuning_rows)
    yield from board.departures
    for entry in board.entries:
        if entry.outcomes and (tried := {each.circuit for each in entry.outcomes[0].screened}):
            yield Remark("encoding search", [entry.name], len(tried))
    reduced: dict[Reduction, list[str]] = defaultdict(list)
    for entry in board.entries:
        for reduction in dict.fromkeys(r for o in entry.outcomes for r in o.reductions):
            reduced[reduction].append(entry.name)
    for how, names in reduced.items():
        yield Remark(cast(RemarkKind, f"reduced by {how.method}"), names, how.n_components)


def _own_circuits(entry: Entry) -> Iterator[OwnCircuit]:
    model = entry.contender
    parts = () if model.variant_of or model.is_ensemble else parts_of(model.estimator).values()
    for part in parts:
        if not isinstance(part, ParametricCircuit):
            continue
        sizes = len(part.inputs), len(part.weights), part.circuit.size()
        if part.program.loaded_qubits:  # The gate that stands for a given state is not the user's.
            sizes = 0, len(part.weights), part.circuit.size() - 1
        if any(sizes):
            yield OwnCircuit(entry.name, part.program.n_qubits, *sizes, part.program.digest[:16])


def _may_hide_a_plateau(entry: Entry) -> bool:
    """Return True for a circuit of unknown gradient that is trained, or that ran elsewhere."""
    first = entry.outcomes[0]
    unknown = entry.contender.family == "quantum" and entry.gradient_variance is None
    return unknown and (bool(first.losses) or first.backend is None)


def _noise(board: Scoreboard, models: list[Entry]) -> Noise:
    selections = board.selections("quantum")
    model = max(models, key=lambda entry: (selections[entry.name], entry.inner_score))
    variants = [e for e in board.entries if e.contender.variant_of == model.name and e.outcomes]
    leads = {
        str(entry.outcomes[0].backend): lead
        for entry in variants
        if (lead := board.lead(entry.outcomes, model.outcomes))
    }
    backends = [backend for entry in (model, *variants) if (backend := entry.backend)]
    noisy = [each for each in backends if not (each.is_exact or isinstance(each, Shots))]
    without_shots = bool(noisy) and not any(backend.shots for backend in noisy)
    return Noise(model.name, model.outcomes[0].backend, leads, bool(noisy), without_shots)


def _unseen_classes(board: Scoreboard) -> Iterator[Remark]:
    y, classes = board.problem.y, board.problem.classes
    folds = board.resampling.outer if classes else ()
    if unseen := sorted({c for train, test in folds for c in np.setdiff1d(y[test], y[train])}):
        yield Remark("unseen classes", [classes[code] for code in unseen])


def _model_remarks(board: Scoreboard) -> Iterator[Remark]:
    n_splits, selected = len(board.resampling.outer), board.selections("quantum")
    for entry in board.entries:
        yield from standing(entry.contender, entry.failure, selected)
        if entry.contender.remark:
            yield Remark("model note", [entry.name], text=entry.contender.remark)
        if entry.outcomes and entry.outcomes[0].screened:
            chosen = Counter(_encoding(outcome.chosen.params) for outcome in entry.outcomes)
            ((text, count),) = chosen.most_common(1)
            yield Remark("searched encoding", [entry.name], count, n_splits, text)
        if not entry.contender.tags.is_baseline and (count := board.constant_folds(entry)):
            yield Remark("constant predictions", [entry.name], count, n_splits)
        for note, count in Counter(n for o in entry.outcomes for n in o.notes).items():
            yield Remark("model note", [entry.name], count, n_splits, note)


def _encoding(params: dict[str, Any]) -> str:
    """Spell a circuit and its kernel as the arguments that would give them."""
    names = [name for name in (*CIRCUIT_PARAMS, "kernel") if params.get(name)]
    return ", ".join(f"{name}={params[name]!r}" for name in names)
