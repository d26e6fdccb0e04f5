"""The page of an Anderson phase diagram."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from qverdict.records.others import PhaseDiagramSummary
from qverdict.records.summary import Row
from qverdict.records.transitions import STANDARD_ERRORS, featured_energy, transitions_of
from qverdict.report.pages.shared import Records, paragraph, software
from qverdict.report.parts import Chart, Image, Line, Page, Points, Range, Ranges, Section, Table
from qverdict.report.wording.phases import phase_headline, phase_methods

_MOST_ERROR_BARS = 16


def phases_page(summary: PhaseDiagramSummary, records: Records) -> Page:
    slopes = summary.slopes
    title = "The slope of conductance against the cube's side, with its standard error"
    sections = [Section("Slopes", [], [Table("slopes", slopes, title, 4, keys=2)])]
    rows = [
        {name.replace("_", " "): value for name, value in asdict(each).items()}
        for each in transitions_of(slopes)
    ]
    if rows:
        title = "The disorders between which the phase changes, at each energy"
        sections.append(Section("Transitions", [], [Table("transitions", rows, title, 4)]))
    return Page(
        "qverdict: the Anderson phase diagram",
        summary.sentence,
        [*sections, Section("Methods", [paragraph(phase_methods(summary), software(summary))])],
        summary.notes,
        lead=[*_slopes_with_errors(summary), *phase_charts(slopes)],
        headline=phase_headline(summary),
    )


def _slopes_with_errors(summary: PhaseDiagramSummary) -> Iterator[Chart]:
    """Draw the slopes along one line of the grid, and closer up where their sign changes."""
    energy = featured_energy(summary.slopes)
    along, fixed, value = "disorder", "energy", energy
    if len(summary.disorders) == 1 < len(summary.energies):
        along, fixed, value = "energy", "disorder", summary.disorders[0]
    points = [p for p in summary.slopes if p[fixed] == value and p["slope"] is not None]
    if not points:
        return
    x, y, errors = np.array([[p[along], p["slope"], p["error"] or 0] for p in points]).T
    low, high = y - STANDARD_ERRORS * errors, y + STANDARD_ERRORS * errors
    axis, where = "slope of conductance against side", f"at {fixed} {value:g}"
    if len(points) > 1:
        zero = Line(x[[0, -1]], [0, 0], colour="control", dashed=True)
        layers = [zero, Line(x, y, colour=0, marked=True, low=low, high=high)]
        title = f"Slopes {where}. The band is two standard errors."
        yield Chart("slope-curve", title, layers, along, axis)
    # Far from the transition the slopes are so steep that they hide the errors near it.
    shown = np.arange(len(x))
    if found := [each for each in transitions_of(summary.slopes) if each.energy == energy]:
        first, last = np.searchsorted(x, [found[-1].lower_disorder, found[-1].upper_disorder])
        shown = shown[max(first - 1, 0) : last + 2]
    if len(shown) <= _MOST_ERROR_BARS:
        bars = [Range(f"{along} {x[k]:g}", y[k], low[k], high[k]) for k in shown]
        near = " near the transition" if found else ""
        title = f"Slopes {where}{near}, with two standard errors"
        yield Chart("slope-errors", title, [Ranges(bars, margin=0)], axis)


def phase_charts(slopes: Sequence[Row]) -> Iterator[Chart]:
    rows = pd.DataFrame(slopes).astype({"slope": float})
    grid = rows.pivot(index="disorder", columns="energy", values="slope")
    if min(grid.shape) > 1:
        sizes = np.sign(grid) * np.log10(1 + abs(grid) / 1e-6)
        layer = Image(
            [[None if np.isnan(v) else round(v, 2) for v in row] for row in sizes.to_numpy()],
            axes=[grid.columns.tolist(), grid.index.tolist()],
            signed=True,
            scale="powers of ten above 1e-6, with the slope's sign",
        )
        yield Chart("slopes", "Slope of conductance against size", [layer], "energy", "disorder")
    layers = [
        Points(part["energy"].tolist(), part["disorder"].tolist(), phase, size=5)
        for phase in ("insulator", "conductor")
        for part in [rows[rows["phase"] == phase]]
    ]
    title = "Phases. A point with a flat or unknown slope is left out."
    yield Chart("phases", title, layers, "energy", "disorder")
