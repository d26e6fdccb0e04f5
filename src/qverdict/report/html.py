"""A report as one self-contained page, or as a fragment for a notebook."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from qverdict.report.parts import Chart, Page, is_numeric, shown


def render(page: Page) -> str:
    return templates().get_template("report.html").render(page=page)


def render_fragment(page: Page) -> str:
    return templates().get_template("fragment.html").render(page=page)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("qverdict.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(shown=shown, is_numeric=is_numeric, svg=_svg)
    return environment


def _svg(chart: Chart) -> Markup:
    """Matplotlib escapes the text that it writes."""
    from qverdict.report.drawing import as_image

    document = as_image(chart, "svg").decode()
    return Markup(document[document.index("<svg") :])
