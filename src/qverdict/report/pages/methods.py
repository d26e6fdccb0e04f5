"""A comparison's methods, written to be quoted in a paper. Every fact comes from the summary."""

from collections.abc import Iterator

from qverdict.metrics import METRICS
from qverdict.records.comparison import ComparisonSummary
from qverdict.records.trial import ensemble_name
from qverdict.report.pages.shared import paragraph, provenance, software, where_circuits_ran
from qverdict.report.wording.account import circuit_methods, data_methods
from qverdict.report.wording.comparison import data_size
from qverdict.report.wording.phrases import and_list


def methods(summary: ComparisonSummary) -> list[str]:
    """Return paragraphs on the data, the models, the verdict and the software."""
    parts = _data(summary), _models(summary), _verdict(summary)
    closing = software(summary), provenance(summary, "data")
    return [text for each in (*parts, closing) if (text := paragraph(*each))]


def _data(summary: ComparisonSummary) -> Iterator[str]:
    source = and_list(summary.file_hashes) if len(summary.file_hashes) > 1 else summary.data
    together = " together" if len(summary.file_hashes) > 1 else ""
    yield f"We predicted '{summary.target}' in {source} ({data_size(summary, ', ')}{together})."
    if found := summary.findings:
        yield from data_methods(found.account, found.leakage.safeguards)
    yield f"Models were tested by {summary.split.method}, with seed {summary.seed}."


def _models(summary: ComparisonSummary) -> Iterator[str]:
    finished = [model for model in summary.models if not model.failure]
    names = ", ".join(model.name for model in finished) or "no model"
    yield f"We {'compared' if finished[1:] else 'evaluated'} {names}."
    for model in (model for model in summary.models if model.failure):
        yield f"There was no result for {model.name}: {str(model.failure).rstrip('.')}."
    yield from map(circuit_methods, summary.findings.circuits if summary.findings else ())
    yield (
        f"Any imputation, encoding, scaling and tuning for {METRICS[summary.metric].title} was "
        "fitted on training rows alone, with inner folds."
    )
    yield from summary.departures
    yield where_circuits_ran(model.backend for model in finished if model.backend)
    if summary.findings and summary.findings.noise and summary.findings.noise.without_shots:
        yield "The device's noise was simulated with unlimited shots."
    counting = sorted({m.backend for m in finished if m.backend and not m.aside})
    if len({model.backend for model in finished if model.backend}) > len(counting) > 0:
        yield f"The verdict rests on the runs on {and_list(counting)} alone."
    if outside := [m.name for m in finished if m.family == "quantum" and not m.backend]:
        yield f"{and_list(outside)} ran on no qubit back end of qverdict's."


def _verdict(summary: ComparisonSummary) -> Iterator[str]:
    if summary.difference is None:
        return
    yield "On each split, each side was represented by its model with the best inner score."
    if any(model.name == ensemble_name(model.family) for model in summary.models):
        yield (
            "A weighted average of the side's models took that model's place where it was better "
            "on rows that had not chosen the weights. The weights were chosen greedily from inner "
            "out-of-fold predictions (Caruana and others, 2004)."
        )
    yield (
        f"The difference in held-out {METRICS[summary.metric].title} has a 95% interval from "
        f"{summary.split.interval}, and the sides count as equivalent if it lies within "
        f"±{summary.margin:.3g}."
    )
    if summary.findings:
        yield "A win or a tie also needed a significant lead over guessing."
    if sum(bool(model.difference) for model in summary.models) > 1:
        yield (
            "Each quantum model was also tested alone against the classical side, with "
            "Bonferroni's correction for their number."
        )
    yield "The result concerns prediction, and claims no computational speed-up."
