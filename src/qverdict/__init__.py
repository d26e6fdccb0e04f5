"""Does a quantum model beat a classical one on my data?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qverdict._version import __version__

if TYPE_CHECKING:
    from qverdict.comparison.contender import Contender as Contender
    from qverdict.comparison.result import Comparison as Comparison
    from qverdict.models.kernels import QuantumKernel as QuantumKernel
    from qverdict.models.svc import QuantumSVC as QuantumSVC
    from qverdict.study.compare import compare as compare

# Imported on first use, so that the command starts without loading Qiskit or scikit-learn.
_HOMES = {
    "Comparison": "comparison.result",
    "Contender": "comparison.contender",
    "QuantumKernel": "models.kernels",
    "QuantumSVC": "models.svc",
    "compare": "study.compare",
}
_SUBPACKAGES = ("backends", "datasets", "errors")

__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"qverdict.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"qverdict.{name}")
    raise AttributeError(f"module 'qverdict' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
