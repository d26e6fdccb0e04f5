"""Charts, drawn with Matplotlib. No global figure or back end is touched."""

import io
import re
import textwrap
import threading
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, ListedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from qverdict.report.parts import Chart, Image, Line, Points, Ranges, Ranks
from qverdict.silence import silenced

_DRAWING = threading.Lock()
"""Matplotlib's style and fonts belong to the whole process."""

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_CYCLE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a4c93", "#8c6d31"]
_NAMED = {
    "quantum": _CYCLE[0],
    "quantum-inspired": _CYCLE[5],
    "classical": _CYCLE[1],
    "control": "#777777",
    "ink": "#222222",
}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "text.usetex": False,
    "text.parse_math": True,
    "svg.fonttype": "none",
}
_MANY_POINTS = 600


def draw(chart: Chart) -> Figure:
    rows = sum(len(layer.rows) for layer in chart.layers if isinstance(layer, Ranges))
    rows += sum(len(layer.names) for layer in chart.layers if isinstance(layer, Ranks))
    size = (5.8 if chart.wide else 4.4, 1.1 + 0.24 * rows if rows else 3.3)
    with _DRAWING, mpl.rc_context(_STYLE):
        figure = Figure(size, layout="constrained")
        axes = figure.add_subplot()
        legend: dict[str, Any] = {}
        for number, layer in enumerate(chart.layers):
            if isinstance(layer, Ranges):
                _ranges(axes, layer)
            elif isinstance(layer, Ranks):
                _ranks(axes, layer)
            elif isinstance(layer, Image):
                _image(axes, layer)
            else:
                handle = _series(axes, layer, number, chart.dates)
                legend |= {_text(layer.label, 30): handle} if layer.label else {}
        _finish(axes, chart)
        if 0 < len(legend) <= 12:
            columns = 2 if max(map(len, legend)) > 14 else 3
            place: dict[str, Any] = {
                "loc": "outside lower center",
                "ncols": columns,
                "frameon": False,
            }
            figure.legend(list(legend.values()), list(legend), **place)
    return figure


def as_image(chart: Chart, format: str) -> bytes:
    figure, content = draw(chart), io.BytesIO()
    blank = dict.fromkeys(["Date", "Creator", "Format", "Type"]) if format == "svg" else None
    # The salt keeps the ids of one page's charts apart, and the same from run to run.
    # Matplotlib warns of missing glyphs, which a browser has.
    with _DRAWING, mpl.rc_context({**_STYLE, "svg.hashsalt": chart.name}), silenced():
        figure.savefig(content, format=format, dpi=150, metadata=blank)
    return content.getvalue()


def _finish(axes: Axes, chart: Chart) -> None:
    title = textwrap.fill(chart.title, 68 if chart.wide else 50)
    axes.figure.suptitle(_text(title, 200), x=0.02, ha="left", size=10)
    axes.set(xlabel=_text(chart.x, 60), ylabel=_text(chart.y, 40))
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if getattr(chart, f"log_{name}"):
            axes.set(**{f"{name}scale": "log"})
            low, high = axis.get_view_interval()
            axis.set_major_formatter(FuncFormatter(_number))
            axis.set_minor_formatter(NullFormatter())
            if high < 200 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    if chart.dates:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(maxticks=8))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if abs(np.array(axes.get_ylim())).max() >= 1e5:
        axes.yaxis.set_major_formatter(FuncFormatter(_number))
    if chart.equal:
        axes.set_aspect(chart.equal)


def _series(axes: Axes, layer: Line | Points, number: int, dates: bool) -> Any:
    x, colour = layer.x, _colour(number if layer.colour is None else layer.colour)
    if dates:
        x = np.array(x, dtype="datetime64[s]")
    elif len(x) and isinstance(x[0], str):
        x = [_text(label, 200) for label in x]
    if isinstance(layer, Points):
        many = len(x) > _MANY_POINTS
        return axes.scatter(x, layer.y, layer.size, lw=0.2, rasterized=many, color=colour)
    if layer.low is not None:
        axes.fill_between(x, layer.low, layer.high, color=colour, alpha=0.2, lw=0)
    style: dict[str, Any] = {"ls": "--" if layer.dashed else "-", "marker": "o" * layer.marked}
    return axes.plot(x, np.array(layer.y, float), color=colour, lw=1.4, ms=3, **style)[0]


def _ranges(axes: Axes, layer: Ranges) -> None:
    rows = layer.rows
    for k, row in enumerate(rows):
        colour, dots = _colour(row.colour), np.array(row.dots, float)
        heights = k + np.linspace(-0.25, 0.25, len(dots))
        axes.plot(dots, heights, ".", color=colour, alpha=0.4, ms=6, mew=0)
        axes.plot([row.low, row.high], [k, k], color=colour, lw=2)
        axes.plot(row.estimate, k, "o", color=colour, ms=5)
    axes.set_yticks(range(len(rows)), [_text(row.label, 34) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=5)
    if layer.margin is not None:
        axes.axvspan(-layer.margin, layer.margin, color="#000000", alpha=0.07, lw=0)
        axes.axvline(0, color="#777777", lw=0.8)


def _ranks(axes: Axes, layer: Ranks) -> None:
    ranks, reach = np.array(layer.ranks), -1
    for k, (rank, colour) in enumerate(zip(ranks, layer.colours, strict=True)):
        axes.plot(rank, k, "o", color=_colour(colour))
        last = int(np.searchsorted(ranks, rank + layer.critical_difference, "right")) - 1
        if last > max(reach, k):
            axes.plot([rank, ranks[last]], [k + 0.4] * 2, color=_colour("ink"), lw=2.5)
        reach = last
    axes.set_yticks(range(len(ranks)), [_text(name, 34) for name in layer.names])
    axes.set(xlim=(0.8, len(ranks) + 0.2), ylim=(len(ranks) - 0.4, -0.6))


def _image(axes: Axes, layer: Image) -> None:
    values, style = np.array(layer.values, dtype=float), dict[str, Any]()
    if n := layer.classes:
        palette = ListedColormap([_colour(k) for k in range(n)])
        style = {"cmap": palette, "vmin": -0.5, "vmax": n - 0.5, "alpha": 0.22}
    elif layer.signed:
        style = {"cmap": "RdBu_r", "norm": CenteredNorm()}
    if layer.axes is not None:
        drawn: Any = axes.pcolormesh(*layer.axes, values, rasterized=True, **style)
    elif layer.labels is not None:
        shares = values / values.sum(axis=1, keepdims=True).clip(1)
        drawn = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        labels = [_text(str(label), 16) for label in layer.labels]
        if len(labels) <= 12:
            axes.set_xticks(range(len(labels)), labels, rotation=45 * (len(labels) > 3))
            axes.set_yticks(range(len(labels)), labels)
            for (i, j), count in np.ndenumerate(values):
                ink = "white" if shares[i, j] > 0.5 else "black"
                axes.text(j, i, f"{count:,.0f}", ha="center", va="center", color=ink, size=8)
    else:
        drawn = axes.imshow(values, interpolation="none", **style)
        axes.set(xticks=[], yticks=[])
    if layer.scale is not None:
        axes.figure.colorbar(drawn, label=_text(layer.scale, 40))


def _colour(which: int | str) -> str:
    return _NAMED[which] if isinstance(which, str) else _CYCLE[which % len(_CYCLE)]


def _number(value: float, _: Any = None) -> str:
    if 1e6 <= abs(value) < 1e12:
        return f"{value / 1e6:,.7g}M"
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e6 else f"{value:.4g}"


def _text(words: str, most: int) -> str:
    """Shortened, and with nothing that Matplotlib would read as mathematics."""
    words = re.sub(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]", " ", words)
    return (words if len(words) <= most else words[: most - 1] + "…").replace("$", r"\$")
