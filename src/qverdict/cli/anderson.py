"""`qverdict anderson`."""

import math
from typing import Annotated

from qverdict.cli import options
from qverdict.cli.console import show, trial_progress
from qverdict.cli.options import flag
from qverdict.errors import InputError

_Values = Annotated[str, flag("A list, or FIRST:LAST:STEP.", "VALUES")]
_MOST_VALUES = 10_000


def anderson(
    energies: _Values = "-10:10:0.25",
    disorders: _Values = "0:40:1",
    sizes: _Values = "6,10,14",
    realisations: Annotated[int, flag("Cubes for each point.", "N")] = 100,
    leads: Annotated[str, flag("clean or disordered.", "KIND")] = "clean",
    closed: Annotated[
        str, flag("Cubes with closed leads: skip, or count as zero.", "HOW")
    ] = "skip",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Compute the metal-insulator phase diagram of a disordered cube."""
    from qverdict.study.phase_diagram import phase_diagram

    with trial_progress() as progress:
        result = phase_diagram(
            _numbers(energies),
            _numbers(disorders),
            _numbers(sizes),
            realisations,
            leads=leads,
            closed=closed,
            random_state=seed,
            n_jobs=jobs,
            scheduler=scheduler,
            out=options.results_folder(out, "phase-diagram"),
            progress=progress,
        )
    show(result, json)


def _numbers(text: str) -> list:
    try:
        if ":" not in text:
            return [float(part) for part in text.split(",")]
        first, last, step = map(float, text.split(":"))
        count = math.floor((last - first) / step + 1e-9) + 1
    except (ValueError, ArithmeticError):
        count = 0
    if not 0 < count <= _MOST_VALUES:
        raise InputError(
            f"Write {text!r} as 1,2,3 or as 1:3:0.5, for up to {_MOST_VALUES:,} values."
        )
    return [round(first + k * step, 12) for k in range(count)]
