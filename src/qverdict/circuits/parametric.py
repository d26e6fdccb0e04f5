"""A Qiskit circuit together with the roles of its parameters."""

from collections.abc import Sequence

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter

from qverdict.circuits.lowering import lower, natural_order


class ParametricCircuit:
    """A copy of `circuit`, lowered once.

    Parameters
    ----------
    circuit : QuantumCircuit
        Any unitary circuit. Final measurements are passed over.
    inputs : sequence of Parameter, optional
        The parameters that take a row's features, in column order. By default, all that are not
        weights, sorted by name with x2 before x10.
    weights : sequence of Parameter
        The trainable parameters.
    """

    def __init__(
        self,
        circuit: QuantumCircuit,
        inputs: Sequence[Parameter] | None = None,
        weights: Sequence[Parameter] = (),
    ) -> None:
        if inputs is None:
            inputs = natural_order(set(circuit.parameters) - set(weights))
        self.circuit = circuit.copy()
        self.inputs = tuple(inputs)
        self.weights = tuple(weights)
        self.program = lower(circuit, self.inputs, self.weights)

    def __deepcopy__(self, memo: dict) -> "ParametricCircuit":
        """It never changes, so clones of a model share it, and whatever is cached about it."""
        return self

    def __repr__(self) -> str:
        return f"<{self.program.n_qubits}-qubit circuit {self.program.digest[:16]}>"
