"""Enter an outlier detector in a comparison, with the search that suits it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import Pipeline
from sklearn.svm import OneClassSVM

from qverdict.errors import InputError
from qverdict.estimators.detector import Detector, check_detects
from qverdict.models.classical.neighbour_distance import NeighbourDistance
from qverdict.models.contender import Contender
from qverdict.models.kernel.model import KERNELS
from qverdict.models.kernel.scaled_kernel import ScaledKernel
from qverdict.preprocessing.scaling import SCALED
from qverdict.tuning.kernels import KernelFamily, RBFKernels
from qverdict.tuning.proposals import Params, Proposal, TuningSet
from qverdict.tuning.recipes import open_values
from qverdict.tuning.search import Grid, RacingGrid, grid_under, under
from qverdict.tuning.trees import TUNING_TREES

_SCALINGS = (*SCALED, None)
_NU = (0.5, 0.1)


def one_class_qsvm(feature_map: Any = "zz", **params: Any) -> Pipeline:
    kernel = ScaledKernel(feature_map, scaling=None, **params)
    return Pipeline([("kernel", kernel), ("svm", OneClassSVM(kernel="precomputed"))])


@dataclass(frozen=True, kw_only=True)
class _KernelGrid(RacingGrid):
    """Crosses the grid with the kernels that a classifier's search would try on these rows."""

    family: Callable[[Any, TuningSet], KernelFamily]
    path: str
    """The path of the part that has the kernel's parameters."""

    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal]:
        return self._crossed(estimator, data, self.points)

    def refine(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], most: int
    ) -> Iterable[Proposal]:
        usual = {name: leaders[0][name] for name in self.values}
        return self._crossed(estimator, data, [usual])

    def _crossed(self, estimator: Any, data: TuningSet, points: Sequence[Params]) -> list[Proposal]:
        kernels = self.family(estimator.get_params()[self.path], data).candidates(brief=False)
        return [
            self._proposed(estimator, under(self.path, kernel) | point, data)
            for kernel in kernels
            for point in points
        ]


def as_detector(model: Contender, anomaly: int) -> Contender:
    """Return the model as one that trains on the rows that are not of the class `anomaly`."""
    if not model.is_trained:
        return model
    check_detects(own := model.estimator, model.name)
    if model.search is None:
        search, scalings = _usual_search(own)
    elif isinstance(model.search, Grid):
        search = grid_under("estimator", model.search)
        scalings = _usual_search(own)[1]
    else:
        raise InputError(f"'{model.name}' is an outlier detector, and its search must be a Grid.")
    search = replace(search, shortcuts={**search.shortcuts, "held_out": False})
    scalings = scalings if isinstance(model.scalings, str) else model.scalings
    return replace(model, estimator=Detector(own, anomaly), search=search, scalings=scalings)


def _usual_search(model: Any) -> tuple[Grid, Any]:
    """Return the search and the scalings. Only a parameter that has its default is searched."""
    if isinstance(model, Pipeline) and isinstance(kernel := model[0], ScaledKernel):
        nu, family = {"estimator__svm__nu": _NU}, KERNELS[kernel.kernel][1]
        return _KernelGrid(nu, family=family, path="estimator__kernel"), _SCALINGS
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return RacingGrid(under(f"estimator__{name}", _values(last, after_steps=True))), None
    values = under("estimator", _values(model))
    if type(model) is OneClassSVM and model.kernel == "rbf" and model.gamma == "scale":
        return _KernelGrid(values, family=RBFKernels, path="estimator"), _SCALINGS
    if type(model) is IsolationForest:
        fewer_trees = {"estimator__n_estimators": min(model.n_estimators, TUNING_TREES)}
        return RacingGrid(values, fewer_trees), (None,)
    return RacingGrid(values), _SCALINGS


def _values(model: Any, after_steps: bool = False) -> dict[str, Sequence]:
    if type(model) is OneClassSVM:
        gammas = ("scale", 0.02, 0.1, 0.5, 2.5)
        widths = open_values(model, gamma=gammas) if after_steps and model.kernel == "rbf" else {}
        return open_values(model, nu=_NU) | widths
    if type(model) is IsolationForest:
        return open_values(model, max_samples=("auto", 1.0))
    if type(model) is LocalOutlierFactor:
        return open_values(model, n_neighbors=(20, 5, 60))
    return open_values(model, n_neighbors=(5, 1, 25)) if type(model) is NeighbourDistance else {}
