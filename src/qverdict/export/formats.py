"""The three exported forms of a model."""

import json
from typing import Any

from qverdict.errors import InputError, check_choice
from qverdict.estimators.ensemble import Ensemble
from qverdict.export.page import rule_page
from qverdict.export.qasm import qasm_program
from qverdict.export.rule import rule_document
from qverdict.files import as_json
from qverdict.report.wording.phrases import and_list

FORMATS = ("json", "html", "qasm")


def exported(model: Any, format: str, held_out: tuple[Any, Any] | None = None) -> str:
    """Return a fitted model as the text of a JSON file, a web page or an OpenQASM 3 program.

    Parameters
    ----------
    model : estimator
        A fitted estimator, or a model that a comparison saved.
    format : "json", "html" or "qasm"
        "json" writes the rule of a `LeastSquaresQSVM`, and "html" writes a page that applies that
        rule to typed values. "qasm" writes the circuits of any model that runs on qubits.
    held_out : tuple of (X, y), optional
        Labelled rows on which to score the rule, for "json" and "html". Training rows among them
        are left out, unless there are no others. The export holds only the counts of right and
        wrong answers. By default, a comparison's model brings the scores of that comparison.

    Returns
    -------
    str
        The text of the file.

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
            f"This model is an ensemble of {names}, and only a single model can be exported. "
            "Export the best single model, which is saved in the same folder. In Python, "
            "result.best(side, ensemble=False) returns that model."
        )
    if format == "qasm":
        return qasm_program(model)
    text = as_json(rule_document(model, held_out))
    return text + "\n" if format == "json" else rule_page(json.loads(text))
