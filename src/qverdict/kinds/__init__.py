"""The kinds of data. Each has its own built-in models, preprocessing and search for leaks."""

from qverdict.datasets.form import Form
from qverdict.errors import InputError, option
from qverdict.kinds.images import Images
from qverdict.kinds.kind import Kind
from qverdict.kinds.series import Series
from qverdict.kinds.states import States

KINDS = {"table": Kind, "images": Images, "series": Series, "states": States}


def kind_for(form: Form | None, state_copies: int | None = None) -> Kind:
    name = form.kind if form else "table"
    if state_copies is None:
        return KINDS[name](form)
    if name != "states":
        raise InputError(f"{option('state_copies')} is for quantum states. Leave it out.")
    return States(form, state_copies)
