"""Does a quantum model beat a classical one on my data?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qverdict._version import __version__

if TYPE_CHECKING:
    from qverdict.circuits.parametric import ParametricCircuit as ParametricCircuit
    from qverdict.comparison.compare import compare as compare
    from qverdict.comparison.diagnostics import diagnose as diagnose
    from qverdict.forecasting.forecast import forecast as forecast
    from qverdict.models.contender import Contender as Contender
    from qverdict.models.inspired.qbmlp import QBMLPRegressor as QBMLPRegressor
    from qverdict.models.kernel.fidelity import QuantumKernel as QuantumKernel
    from qverdict.models.kernel.projected import ProjectedKernel as ProjectedKernel
    from qverdict.models.kernel.svc import QuantumSVC as QuantumSVC
    from qverdict.models.kernel.svr import QuantumSVR as QuantumSVR
    from qverdict.models.least_squares.classifier import LeastSquaresQSVM as LeastSquaresQSVM
    from qverdict.models.photonic.cvqnn import CVQNNRegressor as CVQNNRegressor
    from qverdict.models.search import Grid as Grid
    from qverdict.models.variational.classifier import (
        VariationalClassifier as VariationalClassifier,
    )
    from qverdict.models.variational.kitchen_sinks import QuantumKitchenSinks as QuantumKitchenSinks
    from qverdict.models.variational.regressor import VariationalRegressor as VariationalRegressor
    from qverdict.persistence.model_file import load as load
    from qverdict.persistence.model_file import save as save
    from qverdict.preprocessing.steps import ModularRandomiser as ModularRandomiser
    from qverdict.preprocessing.steps import NearBoundary as NearBoundary
    from qverdict.results.result import Comparison as Comparison
    from qverdict.results.result import Forecast as Forecast
    from qverdict.results.result import Result as Result
    from qverdict.results.result import load_results as load_results
    from qverdict.study.phase_diagram import phase_diagram as phase_diagram
    from qverdict.study.run import run_study as run_study

# Imported on first use, so that the command starts without loading Qiskit or scikit-learn.
_HOMES = {
    "Comparison": "results.result",
    "Forecast": "results.result",
    "Grid": "models.search",
    "ModularRandomiser": "preprocessing.steps",
    "NearBoundary": "preprocessing.steps",
    "Result": "results.result",
    "Contender": "models.contender",
    "CVQNNRegressor": "models.photonic.cvqnn",
    "LeastSquaresQSVM": "models.least_squares.classifier",
    "ParametricCircuit": "circuits.parametric",
    "ProjectedKernel": "models.kernel.projected",
    "QBMLPRegressor": "models.inspired.qbmlp",
    "QuantumKernel": "models.kernel.fidelity",
    "QuantumSVC": "models.kernel.svc",
    "QuantumSVR": "models.kernel.svr",
    "VariationalClassifier": "models.variational.classifier",
    "VariationalRegressor": "models.variational.regressor",
    "QuantumKitchenSinks": "models.variational.kitchen_sinks",
    "compare": "comparison.compare",
    "diagnose": "comparison.diagnostics",
    "forecast": "forecasting.forecast",
    "load": "persistence.model_file",
    "load_results": "results.result",
    "phase_diagram": "study.phase_diagram",
    "run_study": "study.run",
    "save": "persistence.model_file",
}
_SUBPACKAGES = (
    "anderson",
    "backends",
    "datasets",
    "errors",
    "export",
    "fock",
    "hhl",
    "reproduce",
    "torch",
)

__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"qverdict.{_HOMES[name]}"), name)
    if name in _SUBPACKAGES:
        return import_module(f"qverdict.{name}")
    raise AttributeError(f"module 'qverdict' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
