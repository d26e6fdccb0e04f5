"""Let a quantum kernel or a variational model start from states that are given as data."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from qiskit import QuantumCircuit
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.ansatzes import read_ansatz, trainable_circuit
from qverdict.circuits.names import INPUT_NAMES, stem
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import is_circuit
from qverdict.circuits.states import state_circuit
from qverdict.datasets.form import flat_rows
from qverdict.datasets.samples.states import check_qubits, checked, qubits_of
from qverdict.errors import InputError, check_count
from qverdict.models.kernel.base import QuantumKernelSVM
from qverdict.models.variational.base import VariationalModel
from qverdict.storable import storable

TAKE_STATES = QuantumKernelSVM | VariationalModel

_ONLY_WEIGHTS = (
    "A model on quantum states starts from those states, so it has no feature map and no inputs. "
    "Give it an ansatz whose parameters are all weights, with a name such as w or θ and not x."
)


class StateTransformer(TransformerMixin, BaseEstimator):
    """The base of transformers that take states, in any form that `compare` does."""

    n_qubits: int | None

    n_parameters_ = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_qubits_ = self.n_qubits or qubits_of(checked(X, None))
        return self

    def _states(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "n_qubits_")
        states = checked(X, None)
        if (found := qubits_of(states)) != self.n_qubits_:
            raise InputError(f"Give states of {self.n_qubits_} qubits; these have {found}.")
        return states.astype(complex, copy=False)


@storable("state-inputs", "n_qubits_")
@dataclass(eq=False, repr=False)
class StateInputs(StateTransformer):
    """Turns states into the inputs of `state_circuit`: real and imaginary parts in turn."""

    n_qubits: int | None = None

    def transform(self, X: Any) -> np.ndarray:
        return flat_rows(self._states(X))


def on_states(model: Any, n_qubits: int) -> Pipeline:
    """Return a quantum model that starts from given states, in place of its feature map.

    The states are never scaled, reduced or multiplied by a bandwidth. `compare` does this to the
    models that it is given for quantum states.

    Parameters
    ----------
    model : QuantumSVC, QuantumSVR, VariationalClassifier or VariationalRegressor
        Leave its feature map at the default. An ansatz may have more qubits than the states, which
        then take its lowest ones.
    n_qubits : int
        The qubits in each state.

    Returns
    -------
    Pipeline
        It takes rows of amplitudes, or a list of Qiskit statevectors or circuits. Its last step is
        called "model".

    Examples
    --------
    >>> from qverdict import QuantumSVC, on_states
    >>> model = on_states(QuantumSVC(C=10), 1).fit([[1, 0], [0, 1]], ["up", "down"])
    >>> model.predict([[0.96, 0.28j]]).tolist()
    ['up']
    """
    check_count("n_qubits", n_qubits)
    check_qubits(n_qubits)
    if not isinstance(model, TAKE_STATES):
        raise InputError(f"Give a quantum SVM or a variational model, not {model!r}.")
    if not _has_no_encoding(model):
        raise InputError(_ONLY_WEIGHTS)
    encoder = state_circuit(n_qubits)
    params = {"feature_map": encoder, "scaling": None, "bandwidth": 1.0}
    if isinstance(model, VariationalModel) and is_circuit(model.ansatz):
        params["ansatz"] = _after_states(read_ansatz(model.ansatz, n_qubits), encoder)
    model = clone(model).set_params(**params)
    return Pipeline([("states", StateInputs(n_qubits)), ("model", model)])


def _has_no_encoding(model: Any) -> bool:
    """Return True if the feature map is the default, or only loads amplitudes."""
    own = model.feature_map
    if isinstance(model, VariationalModel) and (
        model.input_layer or (isinstance(model.ansatz, str) and "reuploading" in model.ansatz)
    ):
        return False
    own = own.circuit if isinstance(own, ParametricCircuit) else own
    if isinstance(own, QuantumCircuit):
        return all(encodes_amplitudes(step.operation) for step in own.data)
    return isinstance(own, str) and own in (type(model)().feature_map, "amplitude")


def _after_states(
    ansatz: QuantumCircuit | ParametricCircuit, encoder: ParametricCircuit
) -> ParametricCircuit:
    """Join the two once, since that is checked against Qiskit's simulator."""
    if isinstance(ansatz, QuantumCircuit):
        if any(stem(parameter.name) in INPUT_NAMES for parameter in ansatz.parameters):
            raise InputError(_ONLY_WEIGHTS)
        return trainable_circuit(encoder, ansatz, 0, "auto").circuit
    if ansatz.inputs:
        raise InputError(_ONLY_WEIGHTS)
    whole = _after_states(ansatz.circuit, encoder)
    read = ansatz.measured, ansatz.observables
    return ParametricCircuit.verbatim(whole.circuit, whole.inputs, whole.weights, *read)
