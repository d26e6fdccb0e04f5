# The public names. Type checkers read this file, and so does __init__.py at run time.

from . import anderson as anderson
from . import backends as backends
from . import datasets as datasets
from . import errors as errors
from . import export as export
from . import fock as fock
from . import hhl as hhl
from . import reproduce as reproduce
from . import torch as torch
from ._version import __version__ as __version__
from .circuits.parametric import ParametricCircuit as ParametricCircuit
from .comparison.compare import compare as compare
from .comparison.diagnose import diagnose as diagnose
from .forecasting.forecast import forecast as forecast
from .models.contender import Contender as Contender
from .models.features.echo_state import EchoStateNetwork as EchoStateNetwork
from .models.features.filters import RandomFilters as RandomFilters
from .models.features.quanvolution import Quanvolution as Quanvolution
from .models.features.reservoir import QuantumReservoir as QuantumReservoir
from .models.features.rocket import RandomConvolutions as RandomConvolutions
from .models.features.shadows import PauliExpectations as PauliExpectations
from .models.features.shadows import ShadowFeatures as ShadowFeatures
from .models.features.states import on_states as on_states
from .models.inspired.qbmlp import QBMLPRegressor as QBMLPRegressor
from .models.kernel.encoding_search import EncodingSearch as EncodingSearch
from .models.kernel.fidelity import QuantumKernel as QuantumKernel
from .models.kernel.projected import ProjectedKernel as ProjectedKernel
from .models.kernel.svc import QuantumSVC as QuantumSVC
from .models.kernel.svr import QuantumSVR as QuantumSVR
from .models.least_squares.classifier import LeastSquaresQSVM as LeastSquaresQSVM
from .models.photonic.cvqnn import CVQNNRegressor as CVQNNRegressor
from .models.precomputed import Precomputed as Precomputed
from .models.variational.classifier import (
    VariationalClassifier as VariationalClassifier,
)
from .models.variational.kitchen_sinks import QuantumKitchenSinks as QuantumKitchenSinks
from .models.variational.regressor import VariationalRegressor as VariationalRegressor
from .persistence.model_file import load as load
from .persistence.model_file import save as save
from .preprocessing.steps import ModularRandomiser as ModularRandomiser
from .preprocessing.steps import NearBoundary as NearBoundary
from .results.result import Comparison as Comparison
from .results.result import Forecast as Forecast
from .results.result import Result as Result
from .results.result import load_results as load_results
from .study.phase_diagram import phase_diagram as phase_diagram
from .study.run import run_study as run_study
from .tuning.search import Grid as Grid
