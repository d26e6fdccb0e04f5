"""Back ends by name, as the command line gives them."""

from qverdict.backends.exact import Exact
from qverdict.backends.protocol import Backend
from qverdict.errors import check_choice


def resolve(backend: Backend | str | None) -> Backend:
    """The back end that a ``backend=`` argument stands for."""
    if isinstance(backend, Backend):
        return backend
    check_choice("backend", backend, (None, "exact"), besides="an object from qverdict.backends")
    return Exact()
