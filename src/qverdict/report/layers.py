"""Each kind of layer of a chart, on Matplotlib's axes. One with many labels enlarges its figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, ListedColormap
from matplotlib.patches import Rectangle

from qverdict.report.colours import colour_of
from qverdict.report.lettering import columns, labels_of, text_of
from qverdict.report.parts import Gallery, Image, Line, Points, Ranges, Ranks

_MANY_POINTS = 600
_MARKERS = "osD^v"
_MOST_COUNTED_CLASSES = 20
_PICTURES_ACROSS = 6


def series(axes: Axes, layer: Line | Points, number: int, dates: bool) -> Any:
    which = number if layer.colour is None else layer.colour
    x, colour = layer.x, colour_of(which)
    if dates:
        x = np.array(x, dtype="datetime64[s]")
    elif len(x) and isinstance(x[0], str):
        labels, x = labels_of(x, 22, 2), range(len(x))
        slanted = len(labels) * max(map(columns, labels)) > 44
        axes.set_xticks(x, labels, rotation=90 if slanted else 0)
    if isinstance(layer, Points):
        # Past the colours that are easy to tell apart, the shape helps.
        shape = _MARKERS[which // 6 % len(_MARKERS)] if isinstance(which, int) else "o"
        many = len(x) > _MANY_POINTS
        return axes.scatter(
            x, layer.y, layer.size, marker=shape, lw=0.2, rasterized=many, color=colour
        )
    if layer.low is not None:
        axes.fill_between(x, layer.low, layer.high, color=colour, alpha=0.2, lw=0)
    (line,) = axes.plot(x, np.array(layer.y, float), color=colour, lw=1.4, ms=3)
    line.set(linestyle="--" if layer.dashed else "-", marker="o" if layer.marked else "")
    return line


def _rows(axes: Axes, names: Sequence[str]) -> None:
    """Label a row for each name, from the top."""
    figure: Any = axes.figure
    labels = labels_of(names, int(6 * figure.get_figwidth()))
    lines = max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(1.0 + (0.09 + 0.14 * lines) * len(labels))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.hlines(range(len(labels)), 0, 1, "#eceef1", transform=axes.get_yaxis_transform(), zorder=0)


def ranges(axes: Axes, layer: Ranges) -> None:
    for k, row in enumerate(layer.rows):
        colour, dots = colour_of(row.colour), np.array(row.dots, float)
        if len(dots):
            heights = k + np.linspace(-0.25, 0.25, len(dots))
            axes.plot(dots, heights, ".", color=colour, alpha=0.35, ms=6, mew=0)
        ends = [row.low, row.estimate, row.high]
        axes.plot(ends, [k] * 3, "-o", color=colour, lw=2, ms=5, markevery=[1])
    if layer.margin is not None:
        axes.axvspan(-layer.margin, layer.margin, color="#000000", alpha=0.07, lw=0)
        axes.axvline(0, color="#777777", lw=0.8)
    _rows(axes, [row.label for row in layer.rows])
    axes.locator_params(axis="x", nbins=4)


def ranks(axes: Axes, layer: Ranks) -> None:
    means, reach = np.array(layer.ranks), -1
    for k, (rank, colour) in enumerate(zip(means, layer.colours, strict=True)):
        axes.plot(rank, k, "o", color=colour_of(colour), zorder=3)
        last = int(np.searchsorted(means, rank + layer.critical_difference, "right")) - 1
        if last > max(reach, k):
            axes.plot([rank, means[last]], [k, k], color="#9aa0a8", lw=4, solid_capstyle="butt")
            axes.plot([means[last]] * 2, [k, last], color="#9aa0a8", lw=0.8, ls=":")
        reach = last
    _rows(axes, layer.names)
    axes.set_xlim(0.8, len(means) + 0.2)


def image(axes: Axes, layer: Image) -> None:
    values, style = np.array(layer.values, dtype=float), dict[str, Any]()
    if layer.labels is not None:
        _confusion(axes, values, layer.labels)
        return
    if n := layer.classes:
        palette = ListedColormap([colour_of(k) for k in range(n)])
        style = {"cmap": palette, "vmin": -0.5, "vmax": n - 0.5, "alpha": 0.22}
        axes.add_collection(_borders(values, *map(np.array, layer.axes)), autolim=False)
    elif layer.signed:
        style = {"cmap": "RdBu_r", "norm": CenteredNorm()}
    elif layer.limits:
        style = dict(zip(("vmin", "vmax"), layer.limits, strict=True))
    if layer.axes is not None:
        drawn: Any = axes.pcolormesh(*layer.axes, values, rasterized=True, **style)
    else:
        drawn = axes.imshow(values, interpolation="none", **style)
        axes.set(xticks=[], yticks=[])
    if layer.scale is not None:
        axes.figure.colorbar(drawn, label=text_of(layer.scale, 34, 2))


def gallery(axes: Axes, layer: Gallery) -> None:
    figure: Any = axes.figure
    labels = ["\n".join(text_of(line, 15, 2) for line in name.split("\n")) for name in layer.names]
    for k, picture in enumerate(map(np.asarray, layer.pictures)):
        height, width = 0.44 * np.array(picture.shape[:2]) / max(picture.shape[:2])
        box = k - width, k + width, -height, height
        colours = np.broadcast_to(picture, (*picture.shape[:2], 3))
        axes.imshow(colours, extent=box, interpolation="none")
        axes.add_patch(Rectangle(box[::2], 2 * width, 2 * height, fill=False, lw=0.5, ec="#8a8f98"))
    axes.set(xlim=(-0.5, max(len(labels), _PICTURES_ACROSS) - 0.5), ylim=(-0.46, 0.46), yticks=[])
    axes.set_xticks(range(len(labels)), labels, size=8)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_anchor("N")
    figure.set_figheight(1.55 + 0.15 * max(label.count("\n") + 1 for label in labels))


def _borders(classes: np.ndarray, x: np.ndarray, y: np.ndarray) -> LineCollection:
    """Draw a line wherever two classes meet, however alike their colours are."""
    x, y = (np.concatenate([c[:1], (c[1:] + c[:-1]) / 2, c[-1:]]) for c in (x, y))
    upright = [[(x[j + 1], y[i]), (x[j + 1], y[i + 1])] for i, j in np.argwhere(np.diff(classes))]
    level = [
        [(x[j], y[i + 1]), (x[j + 1], y[i + 1])] for i, j in np.argwhere(np.diff(classes, axis=0))
    ]
    return LineCollection(upright + level, colors="#555555", linewidths=0.5, rasterized=True)


def _confusion(axes: Axes, counts: np.ndarray, names: Sequence[Any]) -> None:
    """Where names would not fit below, rows are numbered, and columns go by those numbers."""
    figure: Any = axes.figure
    n, shares = len(names), counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
    rows = across = labels_of(
        names, int(5.5 * figure.get_figwidth()), 3 if n <= 6 else 2 if n <= 20 else 1
    )
    if n * max(map(columns, rows)) > 7 * figure.get_figwidth() and max(map(columns, rows)) > 2:
        across = [str(k + 1) for k in range(n)]
        rows = [f"{label}  [{number}]" for label, number in zip(rows, across, strict=True)]
    size, lines = 9 if n <= 12 else 7.5 if n <= 25 else 6, max(row.count("\n") + 1 for row in rows)
    figure.set_figheight(max(2.8, 1 + n * size * (0.008 + 0.016 * lines)))
    axes.set_xticks(range(n), across, size=size, rotation=90 if n > 25 else 0)
    axes.set_yticks(range(n), rows, size=size)
    axes.tick_params(length=0)
    for (i, j), count in np.ndenumerate(counts if n <= _MOST_COUNTED_CLASSES else []):
        if count or n <= 6:
            ink, digits = "white" if shares[i, j] > 0.5 else "black", len(f"{count:.0f}")
            fitting = min(8, 60 * figure.get_figwidth() / (n * digits))
            axes.text(j, i, f"{count:.0f}", ha="center", va="center", color=ink, size=fitting)
