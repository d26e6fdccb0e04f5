"""The sentence, notes and departures of a comparison."""

from collections.abc import Iterator
from dataclasses import replace

from qverdict.errors import option
from qverdict.metrics import METRICS
from qverdict.phrases import counted, joined
from qverdict.records.comparison import ComparisonSummary, DeviceTime
from qverdict.records.cost import format_duration
from qverdict.records.findings import ComparisonFindings
from qverdict.report.wording.checks import (
    baselines_check,
    beside_own,
    entanglement_check,
    noise_check,
    surrogate_check,
    surrogate_clause,
    trainability_checks,
)
from qverdict.report.wording.experiments import experiment_methods, experiment_notes
from qverdict.report.wording.leakage import leakage_check
from qverdict.report.wording.phrases import and_list, cell_at
from qverdict.report.wording.remarks import copies, sentences_of
from qverdict.report.wording.same_size import same_size_methods, same_size_sentence
from qverdict.report.wording.verdict import selection_notes, verdict_sentence

_CONTROL_OUTCOMES = {
    "matches": "Its control, the same circuit without entangling gates, matches it.",
    "cannot tell": "It cannot be told apart from its control, which has no entangling gates.",
}


def worded_comparison(summary: ComparisonSummary) -> ComparisonSummary:
    """Return `summary` with the sentences that its findings call for."""
    found, metric, margin = summary.findings, METRICS[summary.metric], summary.margin
    assert found is not None
    basis, selected = "training rows alone", {*summary.champions["quantum"], *found.in_ensembles}
    if (n_splits := summary.folds * summary.repeats) > 1:
        basis += ", fold by fold"
    checks = [leakage_check(found.leakage), baselines_check(found)]
    wild = list(_wild_targets(summary, found))
    notes = [*sentences_of(found.leakage.safeguards), *wild]
    notes += selection_notes(summary, found, basis)
    if len(found.at_chance) == 2:
        notes.append(
            f"Neither side is significantly better than guessing, which scores {found.chance:.3g}."
        )
    if found.members["quantum"]:
        entanglement = entanglement_check(found, n_splits, margin)
        checks.append(entanglement := beside_own(entanglement, found, selected))
        if found.entanglement:
            notes += entanglement.findings
    if found.surrogate:
        checks.append(
            surrogate := beside_own(surrogate_check(found.surrogate, margin), found, selected)
        )
        notes += surrogate.findings
    notes += _open_verdict(summary, found)
    notes += experiment_notes(summary.by_size, summary.positive_control)
    notes += [same_size_sentence(each) for each in summary.same_size]
    checks += trainability_checks(summary, found)
    times = [_device_time(summary.device_time)] if summary.device_time else []
    if found.noise:
        checks.append(
            beside_own(noise_check(found.noise, margin, times), found, [found.noise.model])
        )
    verdict = verdict_sentence(summary, found, metric.title, metric.difference)
    return replace(
        summary,
        sentence=" ".join([verdict, *_behind_the_win(summary, found), *_one_sided(summary, found)]),
        notes=[*notes, *sentences_of(found.remarks), *times],
        checks=checks,
        departures=[
            *_requested_departures(summary),
            *wild,
            *sentences_of(found.departures),
            *experiment_methods(summary.by_size, summary.positive_control),
            *same_size_methods(summary.same_size),
        ],
    )


def data_size(summary: ComparisonSummary, between: str = " and ") -> str:
    """Return a phrase such as "150 rows and 4 features" or "400 images of 8 x 8 pixels"."""
    shape, n = summary.sample_shape, f"{summary.n_rows:,}"
    if summary.data_kind == "images":
        colour = "colour " if shape[2:] > [1] else ""
        return f"{n} {colour}images of {shape[0]} x {shape[1]} pixels"
    if summary.data_kind == "series":
        channels = f" in {shape[0]} channels" if shape[:-1] > [1] else ""
        return f"{n} series of {shape[-1]:,} steps{channels}"
    if summary.data_kind == "states":
        return f"{n} states of {counted(shape[0].bit_length() - 1, 'qubit')}"
    return f"{n} rows{between}{counted(summary.n_features, 'feature')}"


def _behind_the_win(summary: ComparisonSummary, found: ComparisonFindings) -> Iterator[str]:
    """Say whether something without a quantum computer, or without entanglement, wins too."""
    won = summary.verdict == "quantum_better"
    for remark in (each for each in found.remarks if each.kind == "measured copies"):
        yield f"The classical side measured {copies(remark.count)} of each state."
    if won and not any(remark.kind == "selected despite caveat" for remark in found.remarks):
        yield f"{surrogate_clause(found.surrogate, summary.margin)}."
        if (control := found.entanglement) and (match := control.match(summary.margin)):
            if control.lead is None:
                yield "The winning circuit has no entanglement."
            elif match in _CONTROL_OUTCOMES:
                yield _CONTROL_OUTCOMES[match]
    if untested := [
        model.name
        for model in found.own
        if model.judgement
        and model.judgement.verdict == "quantum_better"
        and not (model.aside or model.learns_classically)
        and not (won and model.name in {*summary.champions["quantum"], *found.in_ensembles})
    ]:
        yield f"No classical surrogate was tested against {and_list(untested)}."


def _one_sided(summary: ComparisonSummary, found: ComparisonFindings) -> Iterator[str]:
    elsewhere = [r for r in found.remarks if r.kind == "computed elsewhere"]
    names = [remark.names[0] for remark in elsewhere if remark.text == "predictions"]
    if names and (summary.preprocess or summary.components):
        yield (
            f"The other models got preprocessed columns, so this is fair only if {and_list(names)} "
            "got the same."
        )


def _open_verdict(summary: ComparisonSummary, found: ComparisonFindings) -> Iterator[str]:
    if summary.difference and found.margin_narrowed:
        yield (
            f"The errors are small, so the margin of a tie in R² is {summary.margin:.2g}. Beyond "
            f"that, one side's RMSE could be 10% larger ({option('margin')} overrides)."
        )
    if summary.rows_needed_range:
        rows = "test rows" if summary.split.kind == "holdout" else "rows"
        fewest, most = summary.rows_needed_range
        if fewest == most:
            yield f"About {most:,} {rows} would probably settle the verdict."
        else:
            yield (
                f"Between {fewest:,} and {most:,} {rows} would probably settle the verdict: the "
                "fewest if the true difference is at the far end of its interval, and the most if "
                "it is half the margin."
            )


def _wild_targets(summary: ComparisonSummary, found: ComparisonFindings) -> Iterator[str]:
    if found.wild:
        values = joined(cell_at(each.value, summary.target, each.label) for each in found.wild)
        yield (
            "A wild target, far from all the others, would swamp every error. No model trains on "
            f"such a row, and no score counts it: {values}."
        )


def _requested_departures(summary: ComparisonSummary) -> Iterator[str]:
    if summary.near_boundary:
        yield (
            f"Each training fold was cut to the {summary.near_boundary:.0%} of its rows nearest a "
            "linear boundary."
        )
    if summary.train_rows:
        yield f"Each training fold was cut to a stratified sample of {summary.train_rows:,} rows."
    if summary.preprocess:
        yield (
            f"Every model's rows first went through {', then '.join(summary.preprocess)}, fitted "
            "anew on the training rows of each outer and inner fold."
        )
    if selected_by := METRICS[summary.metric].selected_by:
        yield (
            f"A constant answer would win {METRICS[summary.metric].title}, so settings and models "
            f"were chosen by {selected_by.title}. A lead in it may come with more false positives."
        )
    if summary.components:
        yield f"Every model was given at most {summary.components} principal components (PCA)."


def _device_time(time: DeviceTime) -> str:
    row = format_duration(time.predict.qpu_seconds) if time.predict.circuits else "none"
    return (
        f"On {time.device}, {time.model} would take about {format_duration(time.fit.qpu_seconds)} "
        f"of QPU time to fit and {row} to predict one row. In this estimate a job takes "
        f"{time.job_seconds:g} s, and each circuit runs {time.shots:,} times. One run takes the "
        f"circuit's duration plus a delay of {1e6 * time.repetition_delay:,.0f} µs."
    )
