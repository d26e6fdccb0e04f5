"""The methods paragraph of a forecast."""

from collections import Counter
from collections.abc import Iterator

from qverdict.phrases import counted
from qverdict.records.forecast import ForecastSummary, StoredSeries
from qverdict.records.summary import parse
from qverdict.report.pages.shared import (
    Records,
    paragraph,
    provenance,
    software,
    where_circuits_ran,
)
from qverdict.report.wording.phrases import and_list


def subject(summary: ForecastSummary) -> str:
    chosen = ", ".join(f"{column} = {value}" for column, value in summary.where.items())
    what = f"{len(summary.by_series):,} series" if summary.by_series else summary.target
    return f"{what} in {summary.data} ({chosen})" if chosen else f"{what} in {summary.data}"


def scored_on(summary: ForecastSummary) -> str:
    origins = counted(summary.scored_origins or summary.origins, "origin")
    return f"{origins} in all" if summary.by_series else origins


def methods(summary: ForecastSummary, records: Records) -> list[str]:
    finished = [model for model in summary.models if not model.failure]
    backends = [model.backend for model in finished if model.backend]
    others = [m.name for m in finished if m.family == "quantum" and not m.backend]
    if summary.by_series:
        extent = f"{summary.n_rows:,} values and {summary.origins:,} rolling origins in all"
    else:
        times = parse(StoredSeries, records[summary.series]).dates
        span = f"dates from {times[0]} to {times[-1]}" if summary.dated else "values without dates"
        extent = f"{summary.n_rows:,} {span}, from {summary.origins} rolling origins"
    return [
        paragraph(
            f"We backtested {', '.join(model.name for model in finished) or 'no model'} on "
            f"{subject(summary)}, {extent}, {counted(summary.horizon, 'step')} ahead, with seed "
            f"{summary.seed}. At each origin, every model was fitted on earlier values alone.",
            *_inputs(summary),
            *(_verdict(summary) if summary.difference else ()),
            where_circuits_ran(backends),
            f"qverdict ran {', '.join(others)} on no quantum device." if others else "",
            software(summary),
        ),
        provenance(summary, "series"),
    ]


def _inputs(summary: ForecastSummary) -> Iterator[str]:
    regressors = [m for m in summary.models if m.uses_features and not m.failure]
    if not regressors:
        yield "No model that ran uses covariates." if summary.covariates else ""
        return
    names = ", ".join(summary.covariates)
    covariates = f", and from the past of {names}" if names else ""
    who = ", ".join(model.name for model in regressors)
    windows = [model.name for model in regressors if model.reads_window]
    kinds = Counter(each.summary.inputs for each in summary.by_series) or {summary.inputs: 1}
    for inputs, count in kinds.items():
        what = {
            "summary": "recent changes, all divided by their recent size",
            "changes": f"the last {inputs.n_steps} changes, divided by their recent size",
            "levels": f"the last {inputs.n_steps} values, standardised",
        }[inputs.kind]
        yield (
            f"{f'On {count} series, ' if len(kinds) > 1 else ''}{who} predicted the next change "
            f"from {what}{covariates}, with tuning and training on at most the last "
            f"{inputs.training_rows:,} values."
        )
        if inputs.kind == "summary" and 0 < len(windows) < len(regressors):
            yield (
                f"{and_list(windows)} read the last {inputs.n_steps} changes one by one, and the "
                "other regressors read a summary of those changes."
            )
        who = "they"
    if any(inputs.kind == "levels" for inputs in kinds):
        yield "Values were chosen over changes for all models, on data before the first origin."
    if (every := summary.inputs.origins_per_tuning) > 1:
        yield (
            f"Models were refitted at every origin, and tuned again after {every} origins or once "
            "the history had grown by a third."
        )


def _verdict(summary: ForecastSummary) -> Iterator[str]:
    yield (
        "Each side was represented by its model with the lowest error at the origins already "
        "resolved. The difference in mean absolute scaled error has a 95% interval from the test "
        "of Diebold and Mariano (1995), as corrected by Harvey, Leybourne and Newbold (1997)."
    )
    if summary.scored_origins:
        yield f"Scores and differences are from the {scored_on(summary)} that had such a choice."
    if summary.by_series:
        yield (
            "Each series' errors were divided by the mean error of its two sides, and the test was "
            "applied to the mean over the series at each time. The interval was widened for series "
            "that are related at a lag, and copies counted once."
        )
    if summary.findings:
        yield "A win or a tie also needed a significant lead over the naive forecast."
    own = [each.summary for each in summary.by_series] or [summary]
    if n_wild := sum(len(each.findings.wild) for each in own if each.findings):
        yield f"We treated {counted(n_wild, 'wild value')} as missing."
