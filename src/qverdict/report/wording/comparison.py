"""The sentence, notes, checks and departures of a comparison."""

from collections.abc import Iterator
from dataclasses import replace

from qverdict.errors import option
from qverdict.metrics import METRICS
from qverdict.records.check import Check
from qverdict.records.comparison import ComparisonSummary, DeviceTime
from qverdict.records.cost import format_duration
from qverdict.records.findings import ComparisonFindings, Entanglement, Noise, Surrogate
from qverdict.report.wording.leakage import leakage_check
from qverdict.report.wording.phrases import and_list, format_interval, tally
from qverdict.report.wording.remarks import sentences_of
from qverdict.report.wording.verdict import selection_notes, verdict_sentence

_NO_CONTROL = {
    "no entanglement": "{model} has no entangling gate that takes effect: its states are product "
    "states, so entanglement has no part in its result.",
    "transpiled": "{model} has no control, because it was transpiled, and its two-qubit gates "
    "cannot be told from routing. Give the circuit as it was before transpiling.",
    "no unentangled form": "{model} has no unentangled form, so its result cannot be attributed to "
    "entanglement.",
    "inseparable encoding": "{model} has no control, because without its entangling gates some "
    "features would be lost or would not reach the read-out, as with amplitudes. Its result cannot "
    "be attributed to entanglement.",
    "other library": "{model} has no control, because qverdict cannot take the entangling gates "
    "out of another library's model. Add a Contender with family='control'.",
    "control entangled": "The control of {model} still ran entangling gates, so it shows nothing "
    "about entanglement.",
    "control failed": "The unentangled control of {model} has no result: {failure}",
}


def worded_comparison(summary: ComparisonSummary) -> ComparisonSummary:
    """Return `summary` with the sentences that its findings call for."""
    found = summary.findings
    assert found is not None
    basis = "training rows alone"
    if (n_splits := summary.folds * summary.repeats) > 1:
        basis += ", fold by fold"
    checks = [leakage_check(found.leakage), _baselines(found)]
    notes = sentences_of(found.leakage.safeguards)
    notes += selection_notes(summary, found, basis, f"guessing, which scores {found.chance:.3g}")
    if found.members["quantum"]:
        checks.append(entanglement := _entanglement(found, n_splits))
        if found.entanglement:
            notes += entanglement.findings
    if found.surrogate:
        checks.append(surrogate := _surrogate(found.surrogate, summary.margin))
        notes += surrogate.findings
    if summary.rows_needed:
        rows = "test rows" if summary.split.kind == "holdout" else "rows"
        notes.append(
            f"About {summary.rows_needed:,} {rows} would probably settle the verdict, if the true "
            "difference is the one estimated."
        )
    checks += _trainability(summary, found)
    times = [_device_time(summary.device_time)] if summary.device_time else []
    if found.noise:
        checks.append(_noise(found.noise, times))
    return replace(
        summary,
        sentence=verdict_sentence(summary, found, METRICS[summary.metric].difference, "chance"),
        notes=[*notes, *sentences_of(found.remarks), *times],
        checks=checks,
        departures=[*_requested_departures(summary), *sentences_of(found.departures)],
    )


def _requested_departures(summary: ComparisonSummary) -> Iterator[str]:
    if summary.near_boundary:
        yield (
            f"Each training fold was cut to the {summary.near_boundary:.0%} of its rows nearest a "
            "linear boundary."
        )
    if summary.train_rows:
        yield f"Each training fold was cut to a stratified sample of {summary.train_rows:,} rows."
    if summary.components:
        yield f"Every model was given at most {summary.components} principal components (PCA)."


def _baselines(found: ComparisonFindings) -> Check:
    if not found.members["classical"]:
        return Check("Baselines", "not run", ["No classical model has a result."])
    line_up = f"The classical side chose among {and_list(found.members['classical'])}."
    if found.missing_baselines:
        line_up += f" It lacked {and_list(found.missing_baselines)}."
    if len(found.at_chance) == 2:
        sides = "neither side is"
    elif found.at_chance:
        sides = f"the {found.at_chance[0]} side is not"
    else:
        sides = "both sides are" if found.members["quantum"] else "the classical side is"
    chance = f"Guessing scores {found.chance:.3g}, and {sides} significantly better than chance."
    doubtful = found.missing_baselines or found.at_chance
    return Check("Baselines", "attention" if doubtful else "clear", [line_up, chance])


def entanglement_sentences(found: Entanglement, n_splits: int) -> list[str]:
    """Say what the lead over the controls shows, and why any selected model has no control."""
    sentences = []
    if lead := found.lead:
        opening = "This data cannot tell whether entanglement helped"
        if lead.low > 0 or lead.high < 0:
            opening = "Entanglement helped" if lead.low > 0 else "Entanglement hurt"
        sentences.append(
            f"{opening}: the lead of {and_list(found.tested)} over the same "
            f"{'circuits' if len(found.tested) > 1 else 'circuit'} without entangling gates is "
            f"{format_interval(lead)}."
        )
    for each in found.without_control:
        model = each.model
        if each.splits < n_splits:
            model += f" (selected on {each.splits} of {n_splits} splits)"
        sentences.append(_NO_CONTROL[each.reason].format(model=model, failure=each.failure))
    if lead and found.without_control:
        sentences[0] += " The other splits, which have no control, count as no gain."
    return sentences


def _entanglement(findings: ComparisonFindings, n_splits: int) -> Check:
    if not (found := findings.entanglement):
        advice = f"Add {findings.built_in_control} to see what entanglement adds."
        return Check("Entanglement", "not run", [f"No control ran on these splits. {advice}"])
    helped = found.lead is not None and found.lead.low > 0
    return Check(
        "Entanglement", "clear" if helped else "attention", entanglement_sentences(found, n_splits)
    )


def _surrogate(found: Surrogate, margin: float) -> Check:
    name, lead = "Classical surrogate", found.lead
    if found.failure:
        return Check(name, "not run", [f"The Fourier surrogate has no result: {found.failure}"])
    if lead is None:
        reason = f"{tally(found.without_frequencies)} has no known frequencies"
        return Check(name, "not run", [f"There is no Fourier surrogate: {reason}."])
    if lead.high <= margin:
        outcome = "matches it, so the win needs the encoding and no quantum computer"
    else:
        outcome = "does not match it" if lead.low > 0 else "cannot be told apart from it"
    sentence = (
        f"A classical surrogate on the winner's own Fourier frequencies {outcome}: the quantum "
        f"lead over the surrogate is {format_interval(lead)}."
    )
    return Check(name, "clear" if lead.low > 0 else "attention", [sentence])


def _trainability(summary: ComparisonSummary, found: ComparisonFindings) -> Iterator[Check]:
    variances = ", ".join(
        f"{model.gradient_variance:.2g} for {model.name}"
        for model in summary.models
        if model.gradient_variance is not None and model.name in found.members["quantum"]
    )
    if variances:
        outcome = "There is no barren plateau."
        if found.barren:
            outcome = f"That is a barren plateau for {and_list(found.barren)}."
        sentence = f"At random weights the gradient's variance is {variances}. {outcome}"
        yield Check("Trainability", "attention" if found.barren else "clear", [sentence])


def _noise(found: Noise, times: list[str]) -> Check:
    name, findings = "Noise and device time", []
    if found.backend not in (None, "exact"):
        findings.append(f"The verdict comes from the results on {found.backend}.")
    findings += [
        f"On {backend}, the lead of {found.model} over itself on {found.backend} is "
        f"{format_interval(lead)}."
        for backend, lead in found.leads.items()
    ]
    if findings:
        hurt = any(lead.high < 0 for lead in found.leads.values())
        return Check(name, "attention" if hurt else "clear", [*findings, *times])
    sentence = f"qverdict added no noise or shots to {found.model}."
    if found.backend:
        sentence += f" Add {option('backend', 'exact,noisy:marrakesh')} to see a device's noise."
    return Check(name, "not run", [sentence, *times])


def _device_time(time: DeviceTime) -> str:
    row = format_duration(time.predict.qpu_seconds) if time.predict.circuits else "none"
    return (
        f"On {time.device}, {time.model} would take about {format_duration(time.fit.qpu_seconds)} "
        f"of QPU time to fit and {row} to predict one row. In this estimate a job takes "
        f"{time.job_seconds:g} s, and each circuit runs {time.shots:,} times. One run takes the "
        f"circuit's duration plus a delay of {1e6 * time.repetition_delay:,.0f} µs."
    )
