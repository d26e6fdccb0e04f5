"""What qverdict's own estimators declare. `inspection` works out the same for all others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from qiskit import QuantumCircuit

from qverdict.backends.protocol import Limits
from qverdict.engine.demand import Demand
from qverdict.engine.observables import Observables
from qverdict.estimators.decisions import respond_by_methods
from qverdict.metrics import Predictions, Response
from qverdict.records.comparison import Drawing


@dataclass(frozen=True)
class Tags:
    """Facts about an estimator that hold before it is fitted."""

    family: str = "classical"
    caveat: str = ""
    """Why a win of this model would not be a quantum win."""
    quadratic: bool = False
    """The estimator's cost grows with the square of the rows, and it has no low-rank form."""
    has_quantum_kernel: bool = False
    trains_circuit: bool = False
    """The estimator needs the simulator's gradients."""
    variational: bool = False
    """The estimator predicts by a circuit whose weights it trains on its loss."""
    is_rule: bool = False
    """The estimator is small enough to be exported as a page."""
    counterpart: str = ""
    """The name of the built-in classical model that is this model without its circuit."""
    is_baseline: bool = False
    """The estimator is meant to give every row the same answer."""


@dataclass(frozen=True)
class Runnable:
    """All that a fitted estimator does between its scaling and its measurements, for an export."""

    circuits: Callable[[np.ndarray], Sequence[QuantumCircuit]]
    """Builds the circuits from an array of Qiskit parameters, one for each scaled feature."""
    n_inputs: int = 0
    values: Callable[[np.ndarray], np.ndarray] | None = None
    """What the estimator itself measures for some rows, on the exact simulator."""
    observables: Observables | None = None
    """What is measured on each circuit. None stands for the overlaps of pairs of rows."""
    scaler: Any = None
    """Turns those rows into the scaled features."""


@dataclass(frozen=True)
class Description:
    """Facts about a fitted estimator, for reports, diagnostics and exports."""

    backend: str | None = None
    """The name of the back end on which the estimator's qubit circuits ran."""
    circuits: Sequence[QuantumCircuit] = ()
    """The estimator's qubit circuits, with trained weights bound."""
    draw: Callable[[], Drawing] | None = None
    """Makes the estimator's drawing, where that is not simply the last of `circuits`."""
    kernel: Any = None
    """The estimator's `QuantumKernel`."""
    inputs: Callable[[Any], np.ndarray] = np.asarray
    """Turns rows of the table into the inputs of the circuit."""
    angles: Callable[[np.ndarray], np.ndarray] | None = None
    """Turns those inputs into the angle of each gate that a feature enters."""
    observables: Observables | None = None
    """What the estimator would read of its circuit without entanglement, if not every qubit."""
    runnable: Runnable | None = None
    """None if the circuits have no inputs."""
    gradient_variance: float | None = None
    losses: Sequence[float] = ()
    """The training loss after each iteration."""
    layer_sizes: Sequence[int] = ()
    """The widths of a classical network, from its inputs to its outputs."""


class NativeModel:
    """The base of qverdict's own estimators. Once fitted, each has an `n_parameters_`."""

    model_tags: ClassVar[Tags] = Tags()

    def describe(self) -> Description:
        return Description()

    def respond(self, X: Any, response: Response) -> Predictions:
        """Return the labels for `X` and, if `response` asks, its scores or probabilities too."""
        return respond_by_methods(self, X, response)


class FeatureExtractor(NativeModel):
    """The base of transformers that turn an image, a series or a state into features.

    In a pipeline, the last step is tuned once for each of the `variants`.
    """

    head_scalings: ClassVar[tuple[str | None, ...]] = ("standard",)
    """The scalings of the features that the last step is tried on."""
    head_per_feature: ClassVar[bool] = False
    """A kernel in the last step is also offered a width for each feature."""

    def variants(self) -> Sequence[dict[str, Any]]:
        """Return the values to try for the parameters that are "auto", the likeliest first."""
        return [{}]


class EncodingModel(NativeModel):
    """The base of estimators that encode rows by a circuit, and have an `entanglement`."""

    _resolved: dict[str, Any] = {}  # noqa: RUF012
    """The `resolved_params` of the last fit."""

    def resolved_params(
        self, n_features: int | None, limits: Limits | None = None
    ) -> dict[str, Any]:
        """Return the parameters that hold the user's circuits, read for `n_features` columns.

        If the width is not known, only files are read, so that a trial's key covers their content.
        With `limits`, an open `max_qubits` is given too, as what fits within them.
        """
        return {}

    def stored_params(self) -> dict[str, Any]:
        """Return what a model file keeps in place of a user's functions and files."""
        return self._resolved or self.resolved_params(None)

    def check_fits(self, n_features: int) -> None:
        """Raise `TooLargeError` if a resolved circuit of the user's is too wide to run."""

    def demand(self, n_rows: int, n_features: int) -> Demand:
        """Estimate the simulation in tuning and fitting the resolved model on a table."""
        return Demand()
