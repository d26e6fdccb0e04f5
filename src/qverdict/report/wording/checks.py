"""The checks of a comparison. Each is clear only for what it tested.

A check that measured nothing is "not run". One that found no difference, but cannot rule one out,
needs attention.
"""

from collections.abc import Collection, Iterator

from qverdict.errors import option
from qverdict.records.check import Check
from qverdict.records.comparison import ComparisonSummary
from qverdict.records.findings import ComparisonFindings, Entanglement, Noise, Surrogate
from qverdict.report.wording.phrases import and_list, format_interval, tally
from qverdict.stats.intervals import Interval

_SURROGATES = {
    "fourier": "on the winner's own Fourier frequencies",
    "closed form": "from the winner's closed form",
    "counterpart": "that is the winner without its circuit",
}
_SURROGATE_OUTCOMES = {
    "matches": "matches it, so the win needs no quantum computer",
    "cannot tell": "cannot be told apart from it, so the win may need no quantum computer",
    "behind": "does not match it",
}
_COPIES_OUTCOMES = {
    "matches": "matches it, so the win comes from the limit on copies",
    "cannot tell": "cannot be told apart from it, so the win may come from the limit on copies",
    "behind": "still does not match it",
}
_NO_CONTROL = {
    "no entanglement": "{model} has no entangling gate that takes effect: its states are product "
    "states, so entanglement has no part in its result.",
    "transpiled": "{model} has no control, because it was transpiled, and its two-qubit gates "
    "cannot be told apart from the gates that only route qubits on the device. Give the circuit as "
    "it was before transpiling.",
    "no unentangled form": "{model} has no unentangled form, so its result cannot be attributed to "
    "entanglement.",
    "inseparable encoding": "{model} has no control, because without its entangling gates some "
    "features would be lost or would not reach the read-out, as in an amplitude encoding. Its "
    "result cannot be attributed to entanglement.",
    "other library": "{model} has no control, because qverdict cannot take the entangling gates "
    "out of another library's model. Add a Contender with family='control'.",
    "control entangled": "The control of {model} still ran entangling gates, so it shows nothing "
    "about entanglement.",
    "control failed": "The unentangled control of {model} has no result: {failure}",
}


def beside_own(check: Check, found: ComparisonFindings, tested: Collection[str]) -> Check:
    """Return `check`, no longer clear if it passed over one of the user's quantum models."""
    missed = [m.name for m in found.own if m.side == "quantum" and m.name not in tested]
    if check.status != "clear" or not missed:
        return check
    sentence = f"This check did not test your own {and_list(missed)}."
    return Check(check.name, "attention", [*check.findings, sentence])


def baselines_check(found: ComparisonFindings) -> Check:
    if not found.members["classical"]:
        return Check("Baselines", "not run", ["No classical model has a result."])
    how = "chose among" if found.members["classical"][1:] else "had only"
    line_up = f"The classical side {how} {and_list(found.members['classical'])}."
    if found.missing_baselines:
        line_up += f" It lacked the built-in {and_list(found.missing_baselines)}."
    if len(found.at_chance) == 2:
        sides = "neither side is"
    elif found.at_chance:
        sides = f"the {found.at_chance[0]} side is not"
    else:
        sides = "both sides are" if found.members["quantum"] else "the classical side is"
    chance = f"Guessing scores {found.chance:.3g}, and {sides} significantly better than chance."
    doubtful = found.missing_baselines or found.at_chance
    return Check("Baselines", "attention" if doubtful else "clear", [line_up, chance])


def entanglement_sentences(found: Entanglement, n_splits: int, margin: float) -> list[str]:
    """Say what the lead over the controls shows, and why any selected model has no control."""
    sentences = []
    if lead := found.lead:
        opening = "This data cannot tell whether entanglement helped"
        if found.match(margin) == "matches" and lead.within(margin):
            opening = "Entanglement made no difference beyond the margin"
        elif lead.low > 0 or lead.high < 0:
            opening = "Entanglement helped" if lead.low > 0 else "Entanglement hurt"
        sentences.append(
            f"{opening}: the lead of {and_list(found.tested)} over the same "
            f"{'circuits' if len(found.tested) > 1 else 'circuit'} without entangling gates is "
            f"{format_interval(lead)}."
        )
    for each in found.without_control:
        model = each.model
        if each.splits < n_splits:
            model += f" (used on {each.splits} of {n_splits} splits)"
        sentences.append(_NO_CONTROL[each.reason].format(model=model, failure=each.failure))
    if lead and found.without_control:
        sentences[0] += " In that lead, a model without a control counts as no gain."
    return sentences


def entanglement_check(findings: ComparisonFindings, n_splits: int, margin: float) -> Check:
    name = "Entanglement"
    if not (found := findings.entanglement):
        advice = f"Add {findings.built_in_control} to see what entanglement adds."
        said = "No unentangled control ran on these splits."
        return Check(name, "not run", [f"{said} {advice}" if findings.built_in_control else said])
    sentences, match = entanglement_sentences(found, n_splits, margin), found.match(margin)
    if match is None:
        return Check(name, "not run", sentences)
    helped = match == "behind" and not found.without_control
    return Check(name, "clear" if helped else "attention", sentences)


def surrogate_clause(found: Surrogate | None, margin: float) -> str:
    if found is None or not (match := found.match(margin)):
        return "No classical surrogate was tested against the winner"
    if found.kinds == ["unlimited copies"]:
        return f"With unlimited copies of each state, the shadow kernel {_COPIES_OUTCOMES[match]}"
    kinds = " or ".join(_SURROGATES[kind] for kind in found.kinds)
    return f"A classical surrogate {kinds} {_SURROGATE_OUTCOMES[match]}"


def surrogate_check(found: Surrogate, margin: float) -> Check:
    name = "Classical surrogate"
    if found.failure:
        return Check(name, "not run", [f"The surrogate has no result: {found.failure}"])
    if found.lead is None:
        reason = (
            f"{tally(found.without_frequencies)} has no known Fourier frequencies or closed form"
        )
        return Check(name, "not run", [f"There is no surrogate: {reason}."])
    sentence = (
        f"{surrogate_clause(found, margin)}: the quantum lead over the surrogate is "
        f"{format_interval(found.lead)}."
    )
    if found.match(margin) != "behind":
        return Check(name, "attention", [sentence])
    return Check(name, "clear", [f"{sentence} Another classical model still may match it."])


def trainability_checks(summary: ComparisonSummary, found: ComparisonFindings) -> Iterator[Check]:
    """Yield the check if any quantum model is, or may be, trained by gradients."""
    variances = ", ".join(
        f"{model.gradient_variance:.2g} for {model.name}"
        for model in summary.models
        if model.gradient_variance is not None and model.name in found.members["quantum"]
    )
    sentences = []
    if variances:
        outcome = "That shows no barren plateau, although more qubits may give one."
        if found.barren:
            outcome = f"That is a barren plateau for {and_list(found.barren)}."
        sentences.append(f"At random weights the gradient's variance is {variances}. {outcome}")
    if unknown := found.gradient_not_measured:
        sentences.append(f"No gradient was measured for {and_list(unknown)}.")
    if variances:
        yield Check("Trainability", "attention" if found.barren or unknown else "clear", sentences)
    elif unknown:
        yield Check("Trainability", "not run", sentences)


def noise_check(found: Noise, margin: float, times: list[str]) -> Check:
    name, findings = "Noise and device time", []
    if found.backend not in (None, "exact", "exact:gpu"):
        findings.append(f"The verdict comes from the results on {found.backend}.")
    findings += [
        f"When {found.model} runs on {backend} instead of {found.backend}, its lead is "
        f"{format_interval(lead)}: {_noise_outcome(lead, margin)}."
        for backend, lead in found.leads.items()
    ]
    advice = f" Add {option('backend', 'exact,noisy:marrakesh:1024')} to see a device's noise."
    if not findings:
        sentence = f"qverdict added no noise or shots to {found.model}."
        return Check(name, "not run", [sentence + advice if found.backend else sentence, *times])
    if not found.device_noise:
        findings.append(f"Only the error of finite shots was simulated.{advice}")
    if found.without_shots:
        findings.append(
            "The device's noise was simulated with unlimited shots, so the error of sampling was "
            "not tested. Add the shots to the back end's name, as in noisy:marrakesh:1024."
        )
    is_whole = found.device_noise and not found.without_shots
    harmless = is_whole and all(lead.within(margin) for lead in found.leads.values())
    return Check(name, "clear" if harmless else "attention", [*findings, *times])


def _noise_outcome(lead: Interval, margin: float) -> str:
    if lead.within(margin):
        return "there is no difference beyond the margin"
    if lead.low > 0 or lead.high < 0:
        return f"it does {'better' if lead.low > 0 else 'worse'} there"
    return "this data cannot tell whether there is a difference"
