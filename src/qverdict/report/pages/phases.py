"""The page of an Anderson phase diagram."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from qverdict.report.pages.shared import Document, software
from qverdict.report.parts import Page, Part, chart, image, points, section, table


def phases_page(summary: Document, records: Document) -> Page:
    slopes = summary["slopes"]
    methods = (
        f"Landauer transmission through {summary['realisations']} cubes of each side in "
        f"{summary['sizes']}, with {summary['leads']} leads and seed {summary['seed']}. A point's "
        "slope is the least-squares slope of the geometric-mean conductance against the side. "
        f"Cubes whose leads have no open channel: '{summary['closed']}'. {software(summary)}"
    )
    sections = [
        section("Methods", [methods]),
        section("Slopes", [], [table("slopes", slopes, "", 4)]),
    ]
    lead = list(phase_charts(slopes))
    return Page(
        "qverdict: phase diagram", summary["sentence"], sections, summary["notes"], lead=lead
    )


def phase_charts(slopes: Sequence[Document]) -> Iterator[Part]:
    rows = pd.DataFrame(slopes).astype({"slope": float})
    grid = rows.pivot(index="disorder", columns="energy", values="slope")
    if min(grid.shape) > 1:
        sizes = np.sign(grid) * np.log10(1 + abs(grid) / 1e-6)
        layer = image(
            [[None if np.isnan(v) else round(v, 2) for v in row] for row in sizes.to_numpy()],
            axes=[grid.columns.tolist(), grid.index.tolist()],
            signed=True,
            scale="decades above 1e-6, signed",
        )
        yield chart("slopes", "Slope of conductance against size", [layer], "energy", "disorder")
    layers = [
        points(part["energy"].tolist(), part["disorder"].tolist(), phase, size=5)
        for phase in ("insulator", "conductor")
        for part in [rows[rows["phase"] == phase]]
    ]
    yield chart("phases", "Phases; a flat or unknown slope has none", layers, "energy", "disorder")
