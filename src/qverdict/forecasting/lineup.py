"""The models that take part in a forecast."""

from collections.abc import Sequence
from dataclasses import replace

from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline

from qverdict.backends import Backend
from qverdict.backends.protocol import Limits
from qverdict.comparison.lineup import Models, choose, lineup, resolved
from qverdict.datasets.form import Form
from qverdict.estimators.protocol import FeatureExtractor
from qverdict.forecasting.baselines import BASELINES, Baseline
from qverdict.models.contender import Contender
from qverdict.models.features.echo_state import EchoStateNetwork
from qverdict.models.features.reservoir import QuantumReservoir
from qverdict.models.registry import REGRESSORS

Forecaster = Contender | Baseline

RESERVOIRS = (
    Contender("reservoir", Pipeline([("reservoir", QuantumReservoir()), ("ridge", Ridge())])),
    Contender("esn", Pipeline([("esn", EchoStateNetwork()), ("ridge", Ridge())])),
)

_ON_REQUEST = (
    *("projected-qsvr", "projected-qgpr", "searched-qsvr", "vqr", "unentangled-qsvr"),
    *("knn", "forest"),
)
_SLOW = ("cvqnn", "qbmlp", "mlp", "boosting")
"""These are only on request too if there are many series, or many rows to train on."""


def forecasters(
    models: Models, backends: Sequence[Backend], n_features: int, is_large: bool
) -> list[Forecaster]:
    """Return the chosen models, each on every back end. Only the first gives the verdict."""
    unusual = _ON_REQUEST + _SLOW if is_large else _ON_REQUEST
    regressors = [replace(m, on_request=m.name in unusual) for m in (*REGRESSORS, *RESERVOIRS)]
    limits = Limits.tightest([backend.limits for backend in backends])
    found: list[Forecaster] = []
    for model in choose(models, [*regressors, *BASELINES], n_features, limits):
        if isinstance(model, Baseline):
            found.append(model)
            continue
        model = resolved(model, n_features, limits)
        # The features share one unit already, so there are no scalings to choose between.
        if len(model.recipe.scalings or ()) > 1:
            model = replace(model, scalings=("standard",))
        found += lineup([model], regressors, backends, n_features, limits)
    return found


def reads_window(model: Forecaster) -> bool:
    """Return True for a pipeline with a transformer of series, such as a reservoir."""
    steps = getattr(getattr(model, "estimator", None), "steps", ())
    return any(isinstance(step, FeatureExtractor) for _, step in steps)


def only_one_side_reads_window(models: Sequence[Forecaster]) -> bool:
    """Return True if a side would see more of the past than the other side's regressors."""
    regressors = [m for m in models if isinstance(m, Contender) and not m.aside]
    sides = {m.family == "classical" for m in regressors}
    return set() < {m.family == "classical" for m in regressors if reads_window(m)} < sides


def with_window(model: Contender, n_channels: int, n_steps: int) -> Contender:
    """Return such a pipeline with a first step that turns flat rows back into windows."""
    form = Form("series", (n_channels, n_steps) if n_channels > 1 else (n_steps,))
    return replace(model, estimator=Pipeline([("qverdict-window", form), *model.estimator.steps]))
