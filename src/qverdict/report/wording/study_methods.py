"""The methods of a study: what ran, on which data, and how the verdicts were reached."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from qverdict.metrics import METRICS
from qverdict.records.study import Cell, StudySummary
from qverdict.report.wording.account import circuit_methods, data_methods
from qverdict.report.wording.phrases import and_list

_FACTORS = {"preprocessing": "preprocessing", "backend": "back end", "seed": "seed"}


def study_methods(summary: StudySummary) -> Iterator[str]:
    """Yield the sentences of the methods paragraph."""
    cells = summary.cells
    finished = [m.name for cell in cells for m in cell.models if m.score is not None]
    if names := dict.fromkeys([*finished, *(row.model for row in summary.drift)]):
        yield f"We ran {and_list(names)}."
    yield from _where_they_apply(cells, _failures)
    yield from _where_they_apply(cells, lambda cell: map(circuit_methods, cell.circuits))
    yield from _where_they_apply(cells, lambda cell: data_methods(cell.account, cell.safeguards))
    yield from _preprocessing(cells)
    yield from _where_they_apply(cells, _protocol)
    yield from _where_they_apply(cells, lambda cell: cell.departures)
    if any(cell.difference for cell in cells):
        yield (
            "On each split, each side was represented by its best model or ensemble, as judged "
            "on inner folds."
        )
        yield from _backends(summary)
        if len(cells) > 1:
            yield (
                f"Each interval is at {summary.confidence:.2%}, by Bonferroni's correction for "
                f"{len(cells)} comparisons."
            )
    if any(each.difference for each in summary.overall):
        yield (
            "Across the data sets, each one counts once, by its mean lead over the seeds and over "
            "the tables that share its rows. The data sets are taken to be unrelated. The typical "
            "lead is the Hodges-Lehmann estimate, with the interval of Wilcoxon's signed-rank test."
        )
    if summary.drift_metric:
        where = f", with circuits on {summary.drift_backend}" if summary.drift_backend else ""
        yield (
            "For the drift, each model was tuned and fitted on the first table, and scored by "
            f"{METRICS[summary.drift_metric].title} on each later table{where}."
        )
    if summary.data_hashes:
        yield "Imputation, encoding, scaling and tuning were fitted on training rows alone."
        seeds = and_list(map(str, summary.seeds))
        yield f"The seeds were {seeds}." if summary.seeds[1:] else f"The seed was {seeds}."
    if summary.timing:
        yield "The run times are those of qverdict's simulator."


def _where_they_apply(
    cells: Sequence[Cell], sentences_of: Callable[[Cell], Iterable[str]]
) -> Iterator[str]:
    """Yield each different sentence once, with the comparisons that it is about unless all are."""
    about: dict[str, list[Cell]] = {}
    for cell in cells:
        for sentence in dict.fromkeys(sentences_of(cell)):
            about.setdefault(sentence, []).append(cell)
    for sentence, some in about.items():
        yield sentence if len(some) == len(cells) else f"{_places(some, cells)}: {sentence}"


def _places(some: Sequence[Cell], cells: Sequence[Cell]) -> str:
    """Name `some` of the comparisons by data set, and by whatever else sets them apart."""
    details = {}
    for data in dict.fromkeys(cell.data for cell in some):
        here, every = ([cell for cell in each if cell.data == data] for each in (some, cells))
        details[data] = ", ".join(
            f"{label} {and_list(map(str, values))}"
            for key, label in _FACTORS.items()
            for values in [dict.fromkeys(getattr(cell, key) for cell in here)]
            if len(values) < len({getattr(cell, key) for cell in every})
        )
    first, *others = set(details.values())
    if first and not others and details.keys() == {cell.data for cell in cells}:
        return f"With {first}"
    return "On " + and_list(f"{data} with {how}" if how else data for data, how in details.items())


def _failures(cell: Cell) -> list[str]:
    return [
        f"The model {m.name} failed, and has no result." for m in cell.models if m.score is None
    ]


def _protocol(cell: Cell) -> Iterator[str]:
    yield f"Models were scored by {METRICS[cell.metric].title}, using {cell.split.method}."
    if cell.difference:
        yield f"The interval of a lead is from {cell.split.interval}."


def _preprocessing(cells: Sequence[Cell]) -> Iterator[str]:
    choices = dict.fromkeys(cell.preprocessing for cell in cells)
    if set(choices) <= {"none"}:
        return
    if len(choices) > 1:
        yield f"Each data set was run once with each preprocessing: {and_list(choices)}."
    else:
        yield f"Each data set had the preprocessing {and_list(choices)}."
    # The other steps are among a comparison's departures.
    if any("randomise" in choice.lower() for choice in choices):
        yield (
            "The step randomise maps each number x to 1 + (a x + b) mod m for both sides alike, "
            "so that near values are no longer near."
        )


def _backends(summary: StudySummary) -> Iterator[str]:
    backends = dict.fromkeys(cell.backend for cell in summary.cells)
    if len(backends) > 1:
        yield (
            f"Each comparison ran once on each of the back ends {and_list(backends)}. Every "
            "verdict comes from one back end alone, which is named beside it."
        )
    elif any(m.backend == cell.backend for cell in summary.cells for m in cell.models):
        yield f"The verdicts come from the back end {and_list(backends)}."
    yield from _where_they_apply(summary.cells, _own_backends)


def _own_backends(cell: Cell) -> list[str]:
    return [
        f"The model {m.name} ran on its own back end, {m.backend}."
        for m in cell.models
        if m.backend not in (None, cell.backend)
    ]
