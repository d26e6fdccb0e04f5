"""A quantum reservoir: a few qubits that evolve under a fixed Hamiltonian, driven by a series."""

from dataclasses import KW_ONLY, dataclass
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from sklearn.utils.validation import check_is_fitted

from qverdict.backends import Backend, resolve
from qverdict.backends.protocol import Limits
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import is_function, read_circuit, widest_circuit
from qverdict.engine.observables import Observables
from qverdict.errors import check_choice, check_count
from qverdict.estimators.open_settings import is_auto
from qverdict.models.encoding import bounds_of
from qverdict.models.features.circuit_features import FITTED, CircuitFeatures
from qverdict.models.features.windows import Windows, scale_variants
from qverdict.storable import storable

_QUBITS = 5
_COUPLING, _FIELD, _FADING = 0.6, 0.8, 0.8
_FURTHEST_PAIR = 4


@storable("quantum-reservoir", *FITTED, "windows_")
@dataclass(eq=False, repr=False)
class QuantumReservoir(CircuitFeatures):
    """Turns each series into the expectations of a spin chain that the series drives.

    The chain starts in the state ``|+...+>`` and takes one Trotter step of a random Ising
    Hamiltonian, ``sum J ZZ + sum h X + x sum g Z``, for each value x in a window of the series.
    A value counts 0.8 times as much as the next, so the memory fades and no reset gate is needed.
    X, Y and Z of each qubit are then read, and XX, YY and ZZ of each pair up to four qubits apart.

    The windows that end at the last five steps each give features. A series of more than 12 steps
    is also read all along, at three resolutions, and those read-outs are pooled. Several channels
    are read one by one and in random mixtures. Each channel is standardised, after a square root
    if it is skewed and never negative. Nothing is trained, so a linear model must follow.

    `X` has the shape (n_samples, n_steps) or (n_samples, n_channels, n_steps), oldest step first.

    Parameters
    ----------
    feature_map : circuit, file, QNode or function, optional
        Your own circuit in place of the spin chain. Its inputs take consecutive values of the
        series, the oldest first. Any weights are drawn at random.
    n_qubits : "auto" or int, default "auto"
        The length of the chain. "auto" is 5, or fewer if the back end allows no more.
    window : int, default 8
        The values that drive one run of the chain, or the width that a function is asked for.
    input_scale : "auto" or float, default "auto"
        The standard deviation of the circuit's inputs. "auto" is 0.4; a comparison tunes it.
    entanglement : "auto" or "none", default "auto"
        "none" takes the entangling gates out.
    backend : Backend or str, optional
        Where the circuits run. By default they are simulated exactly.
    random_state : "auto", int or None, default "auto"
        Seeds the Hamiltonian and any shots. "auto" is 0, or the seed of a comparison.

    Attributes
    ----------
    circuit_ : ParametricCircuit
        The circuit that runs on each window.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.pipeline import make_pipeline
    >>> from qverdict import QuantumReservoir
    >>> rows = np.lib.stride_tricks.sliding_window_view(np.sin(np.arange(200) / 3) ** 3, 11)
    >>> past, following = rows[:, :-1], rows[:, -1]
    >>> model = make_pipeline(QuantumReservoir(), Ridge(1e-6)).fit(past[:150], following[:150])
    >>> round(model.score(past[150:], following[150:]), 2)
    1.0
    """

    feature_map: Any = None
    _: KW_ONLY
    n_qubits: int | str = "auto"
    window: int = 8
    input_scale: float | str = "auto"
    entanglement: str = "auto"
    backend: Backend | str | None = None
    random_state: int | str | None = "auto"

    def transform(self, X: Any) -> np.ndarray:
        """Return the features, of shape (n_samples, n_features)."""
        check_is_fitted(self, "circuit_")
        return self.windows_.features(X, self.expectations)

    def variants(self) -> list[dict[str, Any]]:
        return scale_variants(self.input_scale)

    def resolved_params(
        self, n_features: int | None, limits: Limits | None = None
    ) -> dict[str, Any]:
        if self.feature_map is None and limits is not None and is_auto(self.n_qubits):
            return {"n_qubits": limits.cap(_QUBITS)}
        return super().resolved_params(n_features, limits)

    def _fit_circuit(self, X: Any, rng: np.random.Generator) -> ParametricCircuit:
        check_count("window", self.window)
        check_choice("entanglement", self.entanglement, ("auto", "none"))
        if self.feature_map is None:
            auto = is_auto(self.n_qubits)
            n_qubits = resolve(self.backend).limits.cap(_QUBITS) if auto else self.n_qubits
            check_count("n_qubits, unless 'auto',", n_qubits)
            circuit = _spin_chain(int(n_qubits), self.window, self.seed_)
        else:
            read = widest_circuit if is_function(self.feature_map) else read_circuit
            circuit = read(self.feature_map, self.window)
        self.windows_ = Windows.fitted(X, len(circuit.inputs), self.input_scale, rng)
        return circuit

    def _pieces(self, X: Any) -> np.ndarray:
        return self.windows_.cut(X).clip(*bounds_of(self.circuit_) or (-np.inf, np.inf))

    def _observables(self) -> Observables:
        return _read_outs(self.circuit_.program.n_qubits)


@lru_cache(maxsize=64)
def _spin_chain(n_qubits: int, n_steps: int, seed: int) -> ParametricCircuit:
    rng = np.random.default_rng(seed)
    couplings, fields, gains = rng.uniform(0.5, 1.5, (3, n_qubits)) * [[_COUPLING], [_FIELD], [1]]
    gains *= rng.choice([-1, 1], n_qubits)
    circuit, inputs = QuantumCircuit(n_qubits), ParameterVector("x", n_steps)
    circuit.h(circuit.qubits)
    for step, value in enumerate(inputs):
        for qubit, gain in enumerate(gains * _FADING ** (n_steps - 1 - step)):
            circuit.rz(gain * value, qubit)
        for qubit in [*range(0, n_qubits - 1, 2), *range(1, n_qubits - 1, 2)]:
            circuit.rzz(couplings[qubit], qubit, qubit + 1)
        for qubit, field in enumerate(fields):
            circuit.rx(field, qubit)
    return ParametricCircuit.verbatim(circuit, list(inputs))


@cache
def _read_outs(n_qubits: int) -> Observables:
    """Return the one- and two-qubit Pauli strings of one letter, which take three bases to read."""
    pairs = [(a, b) for a, b in combinations(range(n_qubits), 2) if b - a <= _FURTHEST_PAIR]
    places = [*((qubit,) for qubit in range(n_qubits)), *pairs]
    strings = [(letter * len(qubits), qubits) for letter in "XYZ" for qubits in places]
    return Observables(len(strings), tuple((k, 1.0, *each) for k, each in enumerate(strings)))
