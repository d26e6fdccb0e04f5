"""The three exported forms of a model."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader

from qverdict.datasets.digits import RATIOS
from qverdict.errors import InputError, check_choice
from qverdict.estimators.ensemble import Ensemble
from qverdict.export.evaluation import figures
from qverdict.export.qasm import qasm_program
from qverdict.export.rule import rule_document
from qverdict.files import as_json
from qverdict.report.colours import colour_of
from qverdict.report.wording.phrases import and_list

FORMATS = ("json", "html", "qasm")


def exported(model: Any, format: str, held_out: tuple[Any, Any] | None = None) -> str:
    """A `LeastSquaresQSVM` as "json" or as an "html" page; any qubit model's circuits as "qasm".

    Parameters
    ----------
    model : estimator
        Fitted; or a comparison's saved model.
    format : {"json", "html", "qasm"}
    held_out : (X, y), optional
        Rows to evaluate the rule on. Training rows among them are recognised. Only counts are
        written.

    Returns
    -------
    str

    Examples
    --------
    >>> from qverdict import LeastSquaresQSVM
    >>> from qverdict.export import exported
    >>> model = LeastSquaresQSVM().fit([[1, 2], [2, 1], [7, 9], [9, 8]], list("aabb"))
    >>> exported(model, "html").startswith("<!doctype html>")
    True
    """
    check_choice("format", format, FORMATS)
    if isinstance(inner := getattr(model, "model", None), Ensemble):
        names = and_list(member.name for member in inner.members)
        raise InputError(
            f"This model is an ensemble of {names}, and only a single model can be exported. The "
            "side's best single model is saved beside it; in Python, it is "
            "result.best(side, ensemble=False)."
        )
    if format == "qasm":
        return qasm_program(model)
    text = as_json(rule_document(model, held_out))
    if format == "json":
        return text + "\n"
    rule = json.loads(text)
    digits = [entry["column"] for entry in rule["inputs"]] == RATIOS
    templates = Environment(loader=PackageLoader("qverdict.export"), autoescape=True)
    return templates.get_template("page.html").render(
        rule=rule,
        digits=digits,
        figures=figures,
        colours=[*map(colour_of, range(len(rule["classes"])))],
    )
