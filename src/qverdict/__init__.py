"""Does a quantum model beat a classical one on my data?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qverdict._version import __version__

if TYPE_CHECKING:
    from qverdict.circuits.parametric import ParametricCircuit as ParametricCircuit
    from qverdict.comparison.contender import Contender as Contender
    from qverdict.comparison.diagnostics import diagnose as diagnose
    from qverdict.comparison.search import Grid as Grid
    from qverdict.models.cvqnn import CVQNNRegressor as CVQNNRegressor
    from qverdict.models.kernels import QuantumKernel as QuantumKernel
    from qverdict.models.least_squares import LeastSquaresQSVM as LeastSquaresQSVM
    from qverdict.models.projected import ProjectedKernel as ProjectedKernel
    from qverdict.models.qbmlp import QBMLPRegressor as QBMLPRegressor
    from qverdict.models.steps import ModularRandomiser as ModularRandomiser
    from qverdict.models.steps import NearBoundary as NearBoundary
    from qverdict.models.svc import QuantumSVC as QuantumSVC
    from qverdict.models.svr import QuantumSVR as QuantumSVR
    from qverdict.models.variational import VariationalClassifier as VariationalClassifier
    from qverdict.persistence.model_file import load as load
    from qverdict.persistence.model_file import save as save
    from qverdict.study.anderson import phase_diagram as phase_diagram
    from qverdict.study.compare import compare as compare
    from qverdict.study.forecast import forecast as forecast
    from qverdict.study.results import Comparison as Comparison
    from qverdict.study.results import Forecast as Forecast
    from qverdict.study.results import Result as Result
    from qverdict.study.results import load_results as load_results
    from qverdict.study.run import run_study as run_study

# Imported on first use, so that the command starts without loading Qiskit or scikit-learn.
_HOMES = {
    "Comparison": "study.results",
    "Forecast": "study.results",
    "Grid": "comparison.search",
    "ModularRandomiser": "models.steps",
    "NearBoundary": "models.steps",
    "Result": "study.results",
    "Contender": "comparison.contender",
    "CVQNNRegressor": "models.cvqnn",
    "LeastSquaresQSVM": "models.least_squares",
    "ParametricCircuit": "circuits.parametric",
    "ProjectedKernel": "models.projected",
    "QBMLPRegressor": "models.qbmlp",
    "QuantumKernel": "models.kernels",
    "QuantumSVC": "models.svc",
    "QuantumSVR": "models.svr",
    "VariationalClassifier": "models.variational",
    "compare": "study.compare",
    "diagnose": "comparison.diagnostics",
    "forecast": "study.forecast",
    "load": "persistence.model_file",
    "load_results": "study.results",
    "phase_diagram": "study.anderson",
    "run_study": "study.run",
    "save": "persistence.model_file",
}
_SUBPACKAGES = ("anderson", "backends", "datasets", "errors", "export", "fock", "hhl", "reproduce")

__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"qverdict.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"qverdict.{name}")
    raise AttributeError(f"module 'qverdict' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
