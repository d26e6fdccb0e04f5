"""The sentences that state a verdict, which comparisons, forecasts and studies share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from qverdict.phrases import counted, joined
from qverdict.records.comparison import ComparisonSummary
from qverdict.records.findings import Findings, Judgement, OwnModel, leader
from qverdict.records.forecast import ForecastSummary
from qverdict.report.wording.phrases import and_list, format_interval, tally

Judged = ComparisonSummary | ForecastSummary

_MOST_OWN_SENTENCES = 3
_IN_SHORT = {
    "quantum_better": "better",
    "classical_better": "worse",
    "equivalent": "a tie",
    "inconclusive": "inconclusive",
}


@dataclass(frozen=True)
class Terms:
    """What the sentences of one verdict refer to."""

    margin: float
    picked: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each side's models, if the line-up was picked by hand."""
    where: str = " on this data"
    evidence: str = "this data"
    guessing: str = "guessing"
    chance: str = "chance"
    """`guessing` and `chance` name what a side must beat, as an act and as a score."""
    guesser: str | None = None
    """The classical side's usual model, if that model only guesses."""

    @property
    def within(self) -> str:
        return f"to within {float(f'{self.margin:.2g}'):,g}"

    @property
    def rivals(self) -> str:
        names = self.picked.get("classical") or ["the classical side"]
        return f"the best of {and_list(names)}" if names[1:] else names[0]


def capitalised(clause: str) -> str:
    return clause[0].upper() + clause[1:]


def sides_clause(found: Judgement, terms: Terms) -> str:
    """Say how the quantum side fares against the classical side."""
    ahead, where = leader(found.difference), terms.where
    if found.verdict == "equivalent":
        names = " against ".join(map(and_list, terms.picked.values()))
        sides = f"the two sides, {names}," if names else "the two sides"
        edge = f", although the {ahead} side is reliably a little ahead" if ahead else ""
        return f"{sides} predict equally well{where}, {terms.within}{edge}"
    if ahead is None and len(found.at_chance) == 2:
        return (
            f"neither side beats {terms.guessing} significantly{where}, so there is no winner and "
            "no tie"
        )
    if ahead is None:
        return f"{terms.evidence} cannot tell the two sides apart"
    if found.verdict == "inconclusive" and ahead == "classical" and terms.guesser:
        return _behind_a_guess("the quantum side", terms)
    if found.verdict == "inconclusive":
        return (
            f"no side wins{where}, since the {ahead} side is ahead but not significantly better "
            f"than {terms.chance}{_nor_the_other(found)}"
        )
    beaten = terms.picked.get("classical" if ahead == "quantum" else "quantum")
    return f"the {ahead} side predicts better{f' than {and_list(beaten)}' if beaten else ''}{where}"


def model_clause(model: OwnModel, terms: Terms) -> str:
    """Say how one of the user's quantum models fares against the classical side."""
    found, rivals, where = model.judgement, terms.rivals, terms.where
    subject = f"your model {model.name}"
    if model.learns_classically:
        subject += ", which learns classically,"
    if found is None or found.difference is None:
        return f"{subject} has {'no result' if model.failed else 'too few results for a verdict'}"
    if model.aside:
        return f"{subject} is excluded from the verdict"
    ahead = leader(found.difference)
    if found.verdict == "equivalent":
        return f"{subject} and {rivals} predict equally well{where}, {terms.within}"
    if ahead is None and len(found.at_chance) == 2:
        return (
            f"neither {subject} nor the classical side beats {terms.guessing} significantly{where}"
        )
    if ahead is None:
        return f"{subject} cannot be told apart from {rivals}{where}"
    if found.verdict == "inconclusive" and ahead == "classical" and terms.guesser:
        return _behind_a_guess(subject, terms)
    if found.verdict == "inconclusive":
        place, who = ("ahead of", "it") if ahead == "quantum" else ("behind", "that side")
        return (
            f"{subject} is {place} {rivals}{where}, but {who} is not significantly better than "
            f"{terms.chance}{_nor_the_other(found)}"
        )
    return f"{subject} predicts {_IN_SHORT[found.verdict]} than {rivals}{where}"


def _behind_a_guess(subject: str, terms: Terms) -> str:
    return (
        f"{subject} does worse than {terms.guessing}{terms.where}, and no side wins, since the "
        f"best classical model, {terms.guesser}, is itself only {terms.guessing}"
    )


def _nor_the_other(found: Judgement) -> str:
    return ", nor is the other side" if len(found.at_chance) == 2 else ""


def own_sentences(own: Sequence[OwnModel], terms: Terms, lead: str) -> list[str]:
    """State the verdicts on the user's quantum models. `lead` has a {} for a model's name."""
    judged = [(model, model.judgement) for model in own if model.judgement]
    if len(judged) > _MOST_OWN_SENTENCES:
        names = defaultdict(list)
        for model, found in sorted(judged, key=lambda pair: [*_IN_SHORT].index(pair[1].verdict)):
            counts = found.difference and not model.aside
            names[_IN_SHORT[found.verdict] if counts else "missing"].append(model.name)
        parts = "; ".join(f"{words} for {joined(each)}" for words, each in names.items())
        return [
            f"Your {len(judged)} quantum models were each compared with {terms.rivals}"
            f"{terms.where}, and the result is {parts}."
        ]
    sentences = []
    for model, found in judged:
        sentence = capitalised(model_clause(model, terms))
        if found.difference and not model.aside:
            interval = format_interval(found.difference, found.confidence)
            sentence += f": {lead.format(model.name)} is {interval}"
        sentences.append(f"{sentence}.")
    return sentences


def is_whole_side(own: Sequence[OwnModel], members: Sequence[str]) -> bool:
    """Return True if the quantum side is the user's one quantum model, and so has its verdict."""
    names = [model.name for model in own if model.side == "quantum"]
    return len(names) == 1 and names == list(members)


def verdict_sentence(
    summary: Judged, found: Findings, metric: str, measured: str, **words: str
) -> str:
    """State the verdict, after that on the user's own models.

    `measured` names the difference, and `words` replace those of `Terms`.
    """
    if summary.difference is None:
        lacking = "classical" if found.members["quantum"] else "quantum"
        return f"There is no verdict, because no {lacking} model has a result."
    terms = Terms(summary.margin, found.picked, guesser=found.guesser, **words)
    sentences = own_sentences(found.own, terms, f"the lead of {{}} in {metric}")
    if not is_whole_side(found.own, found.members["quantum"]):
        clause = sides_clause(summary.judgement(found), terms)
        if summary.verdict == "quantum_better":
            winners = summary.champions["quantum"]
            how = "mostly with" if len(winners) > 1 else "with"
            if (winner := max(winners, key=winners.__getitem__)) not in found.members["quantum"]:
                winner = f"an ensemble of {and_list(found.ensembles['quantum'])}"
            clause += f", {how} {winner}"
        clause = f"Counting all models, {clause}" if sentences else capitalised(clause)
        sentences = sentences or _own_classical(summary, found)
        sentences.append(f"{clause}: {measured} is {format_interval(summary.difference)}.")
        if names := [r.names[0] for r in found.remarks if r.kind == "selected despite caveat"]:
            sentences.append(
                f"The quantum side here is {and_list(names)}, which learns classically."
            )
    return " ".join(sentences)


def _own_classical(summary: Judged, found: Findings) -> list[str]:
    """Say how often the user's classical models stood for their side."""
    names = [model.name for model in found.own if model.side == "classical"]
    if not names:
        return []
    chosen, several = summary.champions["classical"], len(names) > 1
    subject = f"Your model{'s' if several else ''} {and_list(names)}"
    if names == found.members["classical"]:
        return [f"{subject} {'are' if several else 'is'} the classical side."]
    if not set(names) & set(summary.trials):
        return [f"{subject} {'have' if several else 'has'} no result."]
    count = sum(chosen.get(name, 0) for name in names)
    unit = "origin" if isinstance(summary, ForecastSummary) else "split"
    averaged = max(found.in_ensembles.get(name, 0) for name in names)
    return [
        f"{subject} {'are' if several else 'is'} on the classical side, which chose "
        f"{'one of them' if several else 'it'} {'alone ' if averaged else ''}on {count} of "
        f"{counted(sum(chosen.values()), unit)}"
        f"{f', and as part of its ensemble on {averaged}' if averaged else ''}."
    ]


def selection_notes(summary: Judged, found: Findings, basis: str) -> list[str]:
    """Say which models stood for the two sides, and what the correction changes for the user's."""
    if summary.difference is None:
        return []
    quantum, classical = (tally(summary.champions[side]) for side in ("quantum", "classical"))
    notes = [f"Each side's model was chosen on {basis}: {quantum} against {classical}."]
    if any(len(chosen) > 1 for chosen in summary.champions.values()):
        notes[0] += " The brackets say how often each model was chosen."
    for side, weights in found.ensembles.items():
        shares = and_list(f"{name} ({weight:.0%})" for name, weight in weights.items())
        notes.append(f"The {side} ensemble averaged {shares}. These are their mean weights.")
    together = {model.name: model for model in summary.models}
    if changed := [
        model.name
        for model in found.own
        if model.judgement and model.judgement.verdict != together[model.name].verdict
    ]:
        notes.append(
            f"The table corrects for the number of all quantum models, and so gives "
            f"{and_list(changed)} a wider interval and another verdict. Quote the table's verdict "
            "if you picked the model after seeing the results."
        )
    return notes


def own_beside_side(found: Findings | None) -> list[OwnModel]:
    """Return the user's models, unless their one quantum model is the whole quantum side."""
    return found.own if found and not is_whole_side(found.own, found.members["quantum"]) else []
