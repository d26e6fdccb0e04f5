"""A Qiskit circuit together with the roles of its parameters, and with what is read from it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector

from qverdict.circuits.expansion import expand
from qverdict.circuits.lowering import lower, natural_order
from qverdict.circuits.observables import read_observables
from qverdict.circuits.qubits import Numbering, compact
from qverdict.circuits.verification import verify
from qverdict.engine.observables import Observables
from qverdict.errors import InputError


class ParametricCircuit:
    """A circuit whose inputs, weights and observables are named. It is lowered once.

    A transpiled circuit is read through its layout, and idle qubits are left out. The result is
    checked against Qiskit's ``Statevector`` at random parameters, and refused if it differs.

    Parameters
    ----------
    circuit : QuantumCircuit
        Any unitary circuit. If it ends in measurements, a variational model reads those qubits.
    inputs : sequence of Parameter, optional
        The parameters that take a row's features, in column order. By default, all that are not
        weights, sorted by name with x2 before x10.
    weights : sequence of Parameter
        The trainable parameters.
    observables : str, SparsePauliOp or a list of them, optional
        What a variational model reads, in place of each qubit's Z. As in Qiskit, a label's last
        letter is for qubit 0.

    Attributes
    ----------
    circuit : QuantumCircuit
        A copy on the qubits in use, with its blocks and loops written out.
    inputs, weights : tuple of Parameter
    measured : tuple of int
        The qubits of `circuit` that are read, in the order of their classical bits.

    Examples
    --------
    >>> from qiskit.circuit.library import real_amplitudes, z_feature_map
    >>> from qverdict import ParametricCircuit
    >>> encoding, ansatz = z_feature_map(2), real_amplitudes(2, reps=1)
    >>> circuit = ParametricCircuit(encoding.compose(ansatz), weights=ansatz.parameters)
    >>> len(circuit.inputs), len(circuit.weights)
    (2, 4)
    """

    transpiled = False
    """The circuit was laid out for a device, so its gates are no longer the user's own."""
    traced = False
    """The circuit was read from a PennyLane function of a row."""

    def __init__(
        self,
        circuit: QuantumCircuit,
        inputs: Sequence[Parameter] | None = None,
        weights: Sequence[Parameter] = (),
        observables: Any = None,
    ) -> None:
        if not isinstance(circuit, QuantumCircuit):
            raise InputError(f"Give a Qiskit QuantumCircuit, not {circuit!r}.")
        small, measured, numberings = compact(expand(circuit))
        found = None if observables is None else read_observables(observables, numberings)
        self._hold(small, inputs, weights, measured, found, numberings)
        verify(circuit, self.program, [*self.inputs, *self.weights], numberings[1])
        self.transpiled = circuit.layout is not None

    @classmethod
    def verbatim(
        cls,
        circuit: QuantumCircuit,
        inputs: Sequence[Parameter] | None = None,
        weights: Sequence[Parameter] = (),
        measured: Sequence[int] | None = None,
        observables: Observables | None = None,
        numberings: tuple[Numbering, ...] = (),
    ) -> "ParametricCircuit":
        """Wrap a circuit that qverdict has built itself, with every qubit kept in its place."""
        built, qubits = cls.__new__(cls), tuple(range(circuit.num_qubits))
        read = qubits if measured is None else tuple(measured)
        built._hold(circuit.copy(), inputs, weights, read, observables, numberings or (qubits,))
        return built

    @classmethod
    def from_pennylane(
        cls,
        function: Any,
        n_inputs: int,
        weight_shapes: Mapping[str, int | Sequence[int]] | None = None,
    ) -> "ParametricCircuit":
        """Read a QNode or a quantum function. Its ``qml.expval`` results become the observables.

        Parameters
        ----------
        function : QNode or callable
            One argument takes a row of `n_inputs` features.
        n_inputs : int
            The length of a row. The circuit need not use every feature.
        weight_shapes : dict, optional
            The shape of each trainable argument, by name, as for PennyLane's ``TorchLayer``.
        """
        from qverdict.circuits.pennylane import traced

        built = cls.verbatim(*traced(function, n_inputs, weight_shapes or {}))
        built.traced = True
        return built

    def with_gates(
        self,
        circuit: QuantumCircuit,
        inputs: Sequence[Parameter] | None = None,
        weights: Sequence[Parameter] | None = None,
    ) -> "ParametricCircuit":
        """Return another circuit on the same qubits, which is measured in the same way."""
        inputs = self.inputs if inputs is None else inputs
        weights = self.weights if weights is None else weights
        return self.verbatim(
            circuit, inputs, weights, self.measured, self.observables, self.numberings
        )

    def bound(self, values: Iterable[float]) -> QuantumCircuit:
        """Return the Qiskit circuit with these values for its weights."""
        pairs = dict(zip(self.weights, values, strict=True))
        return self.circuit.assign_parameters(pairs, strict=False)

    def on_inputs(self, inputs: Iterable[Any], weights: Iterable[float] = ()) -> QuantumCircuit:
        """Return Qiskit's circuit with its weights bound, and other expressions as inputs."""
        own = [*self.inputs, *self.weights]
        between = ParameterVector("renamed", len(own))  # since the new names may be in use
        circuit = self.circuit.assign_parameters(dict(zip(own, between, strict=True)), strict=False)
        values = dict(zip(between, [*inputs, *weights], strict=True))
        return circuit.assign_parameters(values, strict=False)

    def _hold(
        self,
        circuit: QuantumCircuit,
        inputs: Sequence[Parameter] | None,
        weights: Sequence[Parameter],
        measured: tuple[int, ...],
        observables: Observables | None,
        numberings: tuple[Numbering, ...],
    ) -> None:
        if inputs is None:
            inputs = natural_order(set(circuit.parameters) - set(weights))
        self.circuit, self.inputs, self.weights = circuit, tuple(inputs), tuple(weights)
        if len({*self.inputs, *self.weights}) < len(self.inputs) + len(self.weights):
            raise InputError("A parameter is listed twice among the inputs and weights.")
        self.measured, self.observables, self.numberings = measured, observables, numberings
        self.program = lower(circuit, self.inputs, self.weights)

    def __deepcopy__(self, memo: dict) -> "ParametricCircuit":
        """Share the circuit between clones, with whatever is cached about it: it never changes."""
        return self

    def __repr__(self) -> str:
        return f"<{self.program.n_qubits}-qubit circuit {self.program.digest[:16]}>"
