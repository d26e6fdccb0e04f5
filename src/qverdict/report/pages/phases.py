"""The page of an Anderson phase diagram."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from qverdict.records.others import PhaseDiagramSummary
from qverdict.records.summary import Row
from qverdict.report.pages.shared import Records, software
from qverdict.report.parts import Chart, Image, Page, Points, Section, Table


def phases_page(summary: PhaseDiagramSummary, records: Records) -> Page:
    slopes = summary.slopes
    methods = (
        f"Landauer transmission through {summary.realisations} cubes of each side in "
        f"{summary.sizes}, with {summary.leads} leads and seed {summary.seed}. A point's "
        "slope is the least-squares slope of the geometric-mean conductance against the side. "
        f"Cubes whose leads have no open channel: '{summary.closed}'. {software(summary)}"
    )
    sections = [
        Section("Methods", [methods]),
        Section("Slopes", [], [Table("slopes", slopes, "", 4)]),
    ]
    return Page(
        "qverdict: phase diagram",
        summary.sentence,
        sections,
        summary.notes,
        lead=list(phase_charts(slopes)),
        headline="The Anderson transition",
    )


def phase_charts(slopes: Sequence[Row]) -> Iterator[Chart]:
    rows = pd.DataFrame(slopes).astype({"slope": float})
    grid = rows.pivot(index="disorder", columns="energy", values="slope")
    if min(grid.shape) > 1:
        sizes = np.sign(grid) * np.log10(1 + abs(grid) / 1e-6)
        layer = Image(
            [[None if np.isnan(v) else round(v, 2) for v in row] for row in sizes.to_numpy()],
            axes=[grid.columns.tolist(), grid.index.tolist()],
            signed=True,
            scale="decades above 1e-6, signed",
        )
        yield Chart("slopes", "Slope of conductance against size", [layer], "energy", "disorder")
    layers = [
        Points(part["energy"].tolist(), part["disorder"].tolist(), phase, size=5)
        for phase in ("insulator", "conductor")
        for part in [rows[rows["phase"] == phase]]
    ]
    yield Chart("phases", "Phases; a flat or unknown slope has none", layers, "energy", "disorder")
