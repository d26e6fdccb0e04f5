"""What a model can do. qverdict's own declare it; `foreign` declares it for everyone else's."""

from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit

from qverdict.engine.spectrum import gate_angles
from qverdict.metrics import Predictions, Response
from qverdict.preprocessing.scaling import SCALINGS
from qverdict.records.comparison import Drawing

if TYPE_CHECKING:
    from qverdict.backends.protocol import Limits
    from qverdict.models.kernel.fidelity import QuantumKernel
    from qverdict.models.search import Search

_MOST_GATES = 200
_LINE_WIDTH = 110


class Capabilities:
    """An estimator inherits this, and overrides what applies to it."""

    family = "classical"
    caveat = ""
    """Why a win of its own would be no quantum win."""
    quadratic = False
    """Its cost grows with the square of the rows, and `for_rows` cannot help that."""
    centred = False
    """A regressor that is to see its target standardised."""
    has_quantum_kernel = False
    trains_circuit = False
    """It needs the simulator's gradients."""
    is_rule = False
    """It is small enough to be exported as a page."""
    is_baseline = False
    """It is meant to give every row the same answer."""

    def scalings(self) -> tuple[str | None, ...] | None:
        """Those to try on the encoded table; None to be given the DataFrame itself."""
        return SCALINGS

    def search(self) -> "Search | None":
        """How a comparison tunes it."""
        return None

    @property
    def model(self) -> Any:
        """The estimator that is described."""
        return self

    def for_scaled_inputs(self) -> Any:
        """It, without any scaling of its own that was left open. It may be changed in place."""
        return self.model

    def for_rows(self, n_rows: int, n_classes: int) -> Any:
        """The form in which it can train on so many rows. It may be changed in place."""
        return self.model

    def for_features(self, n_features: int | None) -> Any:
        """It, with its circuit read and checked. It may be changed in place.

        Without `n_features` only files are read, so that a trial's key covers their content.
        """
        return self.model

    def within(self, limits: "Limits") -> Any:
        """It, on no more qubits than that if they were left open. It may be changed in place."""
        return self.model

    def unentangled(self) -> Any:
        """A copy without entangling gates; itself if it has none; None if there is no such form."""
        return None

    # The rest is asked of a fitted model.

    def respond(self, X: Any, response: Response) -> Predictions:
        """Its labels; and unless only those are wanted, its scores or probabilities."""
        return respond_by_methods(self, X, response)

    def quantum_kernel(self, X: Any) -> "tuple[QuantumKernel, np.ndarray]":
        """If it `has_quantum_kernel`: that, and the rows of `X` as they reach it."""
        raise NotImplementedError

    def encoding_angles(self, X: Any) -> np.ndarray | None:
        """For each row, the angle of each gate that features enter; None if that is not known."""
        if not self.has_quantum_kernel:
            return None
        kernel, inputs = self.quantum_kernel(X)
        return gate_angles(kernel.circuit(inputs.shape[1]).program, inputs * kernel.bandwidth)

    def gradient_variance(self) -> float | None:
        return None

    def stored_settings(self) -> dict[str, Any]:
        """Those that a model file keeps in another form."""
        return {}

    def circuits(self) -> list[QuantumCircuit]:
        """Its qubit circuits, with trained weights bound."""
        return []

    def drawing(self) -> Drawing | None:
        return drawn(circuits[-1]) if (circuits := self.circuits()) else None

    def backend_name(self) -> str | None:
        """Where its qubit circuits ran."""
        return None

    def loss_curve(self) -> list[float]:
        return []


def respond_by_methods(estimator: Any, X: Any, response: Response) -> Predictions:
    """By scikit-learn's protocol, in which a method is there only if it can be used."""
    labels, scores, probabilities = np.ravel(estimator.predict(X)), None, None
    if response == "labels":
        return Predictions(labels)
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), dtype=float)
    if hasattr(estimator, "predict_proba") and (scores is None or response == "probabilities"):
        probabilities = np.asarray(estimator.predict_proba(X), dtype=float)
    return Predictions(labels, scores, probabilities)


def drawn(circuit: QuantumCircuit, caption: str = "") -> Drawing:
    if circuit.size() > _MOST_GATES:
        gates = ", ".join(f"{count} {name}" for name, count in circuit.count_ops().items())
        return Drawing(f"Too long to draw: {circuit.num_qubits} qubits.", gates)
    return Drawing(caption, circuit.draw("text", fold=_LINE_WIDTH).single_string())
