"""Where circuits run. Pass one to a model as ``backend=``."""

from qverdict.backends.exact import Exact
from qverdict.backends.protocol import Backend
from qverdict.backends.spec import resolve

__all__ = ["Backend", "Exact", "resolve"]
