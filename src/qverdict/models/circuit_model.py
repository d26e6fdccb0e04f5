"""The model that a user's bare circuit stands for in a comparison."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qiskit import QuantumCircuit

from qverdict.circuits.files import is_circuit_file
from qverdict.circuits.roles import describe_roles, with_roles
from qverdict.circuits.sources import is_function, widest_circuit
from qverdict.errors import InputError, check_choice
from qverdict.models.contender import Contender
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.models.variational.regressor import VariationalRegressor
from qverdict.models.width import example_of

KINDS = ("kernel", "projected", "variational")


@dataclass(frozen=True)
class CircuitModel:
    source: Any
    kind: str | None = None
    """By default variational if it has weights or observables, and otherwise a kernel."""
    observables: Any = None
    name: str | None = None

    def contender(self, regression: bool, n_features: int) -> Contender:
        check_choice("The circuit's kind", self.kind or KINDS[0], KINDS)
        source = self.source
        if is_function(source):
            circuit = example_of(source) or widest_circuit(source, n_features)
        else:
            named = with_roles(source, n_features) if isinstance(source, QuantumCircuit) else source
            source = circuit = widest_circuit(named, n_features)
        trainable = circuit.weights or self.observables is not None
        kind = self.kind or ("variational" if trainable else "kernel")
        if kind == "variational":
            model = (VariationalRegressor if regression else VariationalClassifier)(source)
            # Without weights of its own, the circuit is followed by a named ansatz.
            estimator = model.set_params(observables=self.observables)
        elif self.observables is not None:
            raise InputError("Observables are for a variational model. A kernel reads the state.")
        else:
            kernel = "fidelity" if kind == "kernel" else kind
            estimator = (QuantumSVR if regression else QuantumSVC)(source, kernel=kernel)
        how = {"variational": "a variational model", "projected": "a projected kernel"}
        aligned = ", trained by alignment" * (bool(circuit.weights) and kind != "variational")
        roles = "" if is_function(source) else f" has {describe_roles(circuit)}, and"
        remark = f"Its circuit{roles} ran as {how.get(kind, 'a kernel')}{aligned}."
        return Contender(self.name or self._own_name, estimator, remark=remark)

    @property
    def _own_name(self) -> str:
        if is_circuit_file(self.source):
            return Path(os.fspath(self.source)).stem
        name = getattr(self.source, "__name__", "")
        return name if name.isidentifier() else "circuit"
