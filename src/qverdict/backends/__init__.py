"""Where circuits run. Pass one to a model as ``backend=``."""

from qverdict.backends.cost import metered
from qverdict.backends.exact import Exact
from qverdict.backends.ibm import IBM
from qverdict.backends.noisy import Noisy
from qverdict.backends.protocol import Backend
from qverdict.backends.shots import Shots
from qverdict.backends.spec import resolve
from qverdict.records.cost import Cost

__all__ = ["IBM", "Backend", "Cost", "Exact", "Noisy", "Shots", "metered", "resolve"]
