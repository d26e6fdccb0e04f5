"""The model that a user's bare circuit stands for in a comparison."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qverdict.backends.protocol import Limits
from qverdict.circuits.files import is_circuit_file
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.roles import describe_roles
from qverdict.errors import InputError, check_choice
from qverdict.models.contender import Contender
from qverdict.models.encoding import Encoder
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.models.variational.regressor import VariationalRegressor

KINDS = {
    "kernel": ("a kernel", "overlaps"),
    "projected": ("a projected kernel", "bloch_vectors"),
    "variational": ("a variational model", "outcomes"),
}
"""What each kind is called in a note, and how it reads its circuit."""


@dataclass(frozen=True)
class CircuitModel:
    source: Any
    kind: str | None = None
    """By default variational if it has weights or observables, and otherwise a kernel."""
    observables: Any = None
    name: str | None = None

    def contender(self, regression: bool, n_features: int, limits: Limits) -> Contender:
        """Read the circuit for a table of `n_features`, and put it in the model that it suits."""
        check_choice("The circuit's kind", self.kind or "kernel", KINDS)
        encoder = Encoder(self.source, 1, "auto", None, "auto", None, self._affordable)
        circuit = encoder.resolved_params(n_features, limits)["feature_map"]
        kind = self._kind(circuit)
        how = KINDS[kind][0]
        estimator: Any
        if kind == "variational":
            # Without weights of its own, the circuit is followed by a named ansatz.
            model = VariationalRegressor if regression else VariationalClassifier
            estimator = model(circuit, observables=self.observables)
        elif self.observables is not None:
            raise InputError("Observables are for a variational model. A kernel reads the state.")
        else:
            kernel = "fidelity" if kind == "kernel" else kind
            estimator = (QuantumSVR if regression else QuantumSVC)(circuit, kernel=kernel)
            how = f"{how}, trained by alignment" if circuit.weights else how
        remark = f"Its circuit has {describe_roles(circuit)}, and ran as {how}."
        return Contender(self.name or self._own_name, estimator, remark=remark)

    def placed(
        self, ways: Mapping[str, Callable[[Any], Any]], built_in: Sequence[Contender]
    ) -> Contender | None:
        """Return the circuit in one of the `ways` that a kind of data has, if one applies."""
        if (way := self.kind or next(iter(ways), "")) not in ways:
            return None
        estimator = ways[way](self.source)
        if way == "variational":
            estimator.set_params(observables=self.observables)
        elif self.observables is not None:
            raise InputError(f"Observables are for a variational model, not a {way}.")
        taken = self._own_name.lower() in {model.name for model in built_in}
        name = self.name or (f"{self._own_name}-circuit" if taken else self._own_name)
        how = KINDS[way][0] if way in KINDS else f"a {way}"
        return Contender(name, estimator, remark=f"Its circuit ran as {how}.")

    def _kind(self, circuit: ParametricCircuit) -> str:
        trainable = circuit.weights or self.observables is not None
        return self.kind or ("variational" if trainable else "kernel")

    def _affordable(self, circuit: ParametricCircuit, limits: Limits) -> int:
        reading: Any = KINDS[self._kind(circuit)][1]
        return limits.qubits_for(circuit, reading)

    @property
    def _own_name(self) -> str:
        if is_circuit_file(self.source):
            return Path(self.source).stem
        name = getattr(self.source, "__name__", "")
        return name if name.isidentifier() else "circuit"
