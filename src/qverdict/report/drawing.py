"""Charts, drawn with Matplotlib. No global figure or back end is touched."""

import io
import re
import threading
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from qverdict.report import layers
from qverdict.report.lettering import columns, fonts_for, labels_of, text_of
from qverdict.report.parts import Chart, Line, Points
from qverdict.silence import silenced

_DRAWING = threading.Lock()
"""Matplotlib's style and fonts belong to the whole process."""

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a8f98",
    "axes.labelcolor": "#33363b",
    "xtick.color": "#8a8f98",
    "ytick.color": "#8a8f98",
    "xtick.labelcolor": "#33363b",
    "ytick.labelcolor": "#33363b",
    "axes.formatter.useoffset": False,
    "text.usetex": False,
    "text.parse_math": True,
    "svg.fonttype": "none",
}
_LETTERS_AN_INCH = 13
_DRAWERS: dict[str, Any] = {
    "ranges": layers.ranges,
    "ranks": layers.ranks,
    "image": layers.image,
    "gallery": layers.gallery,
}


class NotebookFigure(Figure):
    """A figure that a notebook shows by itself, with no back end of pyplot's."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        content = io.BytesIO()
        with _DRAWING, silenced():
            self.savefig(content, format="png", dpi=200)
        return content.getvalue(), {"width": round(100 * self.get_figwidth())}


def draw(chart: Chart) -> Figure:
    with _DRAWING, mpl.rc_context(_style(chart)):
        figure = NotebookFigure((7.0 if chart.wide else 4.4, 3.3), layout="constrained")
        axes, legend = figure.add_subplot(), []
        for number, layer in enumerate(chart.layers):
            if isinstance(layer, Line | Points):
                handle = layers.series(axes, layer, number, chart.dates)
                if layer.label:
                    legend.append((handle, layer.label))
            else:
                _DRAWERS[layer.mark](axes, layer)
        _finish(axes, chart)
        if legend:
            _legend(figure, *zip(*legend, strict=True))
    return figure


def as_image(chart: Chart, format: str) -> bytes:
    figure, content = draw(chart), io.BytesIO()
    blank = dict.fromkeys(["Date", "Creator", "Format", "Type"]) if format == "svg" else None
    # The salt keeps the ids of one page's charts apart, and the same from run to run.
    # Matplotlib warns of missing glyphs, which a browser has.
    with _DRAWING, mpl.rc_context({**_style(chart), "svg.hashsalt": chart.name}), silenced():
        # A picture would show boxes for what no font here has. Code points at least say what it is.
        missing = _fonts(chart)[1] if format != "svg" else ()
        for text in figure.findobj(Text) if missing else ():
            spelt = (f" U+{ord(c):04X}" if c in missing else c for c in text.get_text())
            text.set_text(re.sub(r"(( U\+\w+){2})( U\+\w+)+", r"\1…", "".join(spelt)).strip())
        figure.savefig(content, format=format, dpi=150, metadata=blank)
    return content.getvalue()


def _fonts(chart: Chart) -> tuple[list[str], set[str]]:
    return fonts_for(frozenset("".join(chart.words)))


def _style(chart: Chart) -> dict[Any, Any]:
    return {**_STYLE, "font.family": [*_fonts(chart)[0], "sans-serif"]}


def _legend(figure: Figure, handles: tuple, names: tuple) -> None:
    """Put the legend below the chart, and make the figure as much taller as that takes."""
    room = int(figure.get_figwidth() * _LETTERS_AN_INCH)
    labels = labels_of(names, room - 8, 2)
    count = int(np.clip(room // (max(map(columns, labels)) + 6), 1, len(labels)))
    figure.legend(
        handles,
        labels,
        loc="outside lower center",
        ncols=count,
        frameon=False,
        columnspacing=1.2,
        markerscale=1.7,
    )
    lines = -(-len(labels) // count) * max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.19 * (lines - 1))


def _finish(axes: Axes, chart: Chart) -> None:
    figure: Any = axes.figure
    room = int(figure.get_figwidth() * _LETTERS_AN_INCH)
    title = text_of(chart.title, int(0.85 * room), 4)
    # Of a font that was added for the user's words, only the regular face is at hand.
    weight = "bold" if len(_fonts(chart)[0]) == 1 else "normal"
    figure.suptitle(title, x=0.02, ha="left", size=9.5, weight=weight, color="#1c1c1c")
    figure.set_figheight(figure.get_figheight() + 0.16 * title.count("\n"))
    axes.set(xlabel=text_of(chart.x, room - 14, 2), ylabel=text_of(chart.y, 34, 2))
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


def _number(value: float, _: Any = None) -> str:
    if 1e6 <= abs(value) < 1e12:
        return f"{value / 1e6:,.10g}M"
    return f"{value:,.10g}" if 1_000 <= abs(value) < 1e6 else f"{value:.4g}"
