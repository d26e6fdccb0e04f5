"""A report as one self-contained page, or as a fragment for a notebook."""

from dataclasses import replace
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from qverdict.records.comparison import Drawing
from qverdict.report import cells
from qverdict.report.circuit_diagram import laid_out
from qverdict.report.colours import colour_of
from qverdict.report.parts import Chart, Page

_LISTING_WIDTH = 112


def render(page: Page) -> str:
    return templates().get_template("report.html").render(page=_with_exports_named(page))


def render_fragment(page: Page) -> str:
    return templates().get_template("fragment.html").render(page=page)


def render_circuit(circuit: Drawing) -> Markup:
    """Return the circuit as an SVG document, which can also stand inside a page."""
    return Markup(templates().get_template("circuit.svg").render(diagram=laid_out(circuit)))


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("qverdict.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(cells=cells, colour_of=colour_of, svg=_svg, folded=_folded)
    environment.globals.update(circuit_svg=render_circuit)
    return environment


def _with_exports_named(page: Page) -> Page:
    """Say, above the page's first table, that every table also exists as CSV and as LaTeX."""
    sections = list(page.sections)
    for k, section in enumerate(sections):
        if section.tables:
            name = section.tables[0].name
            sentence = (
                "Each table on this page is also saved as CSV and as LaTeX in the results folder, "
                f"such as tables/{name}.csv and tables/{name}.tex. In Python, "
                f'result.to_latex("{name}") returns the same LaTeX, which needs only booktabs.'
            )
            sections[k] = replace(section, text=[*section.text, sentence])
            break
    return replace(page, sections=sections)


def _svg(chart: Chart) -> Markup:
    """Return the chart as inline SVG, which is safe because Matplotlib escapes its text."""
    from qverdict.report.drawing import as_image

    document = as_image(chart, "svg").decode()
    return Markup(document[document.index("<svg") :])


def _folded(listing: str) -> list[str]:
    """Cut a text drawing into pieces that each fit across a printed page."""
    lines = listing.split("\n")
    starts = range(0, max(map(len, lines)), _LISTING_WIDTH)
    return ["\n".join(line[start : start + _LISTING_WIDTH] for line in lines) for start in starts]
