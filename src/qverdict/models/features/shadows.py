"""What a classical model may see of quantum states: estimates from simulated measurements."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import comb
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from qverdict.engine.shadows import estimated_paulis, exact_paulis, strings_of
from qverdict.errors import TooLargeError, check_count, check_positive
from qverdict.estimators.open_settings import is_auto
from qverdict.estimators.protocol import FeatureExtractor
from qverdict.limits import MAX_COLUMNS, MAX_STATE_COPIES
from qverdict.models.features.states import StateTransformer
from qverdict.storable import storable
from qverdict.training.training_set import draw_seed

USUAL_COPIES = 10_000

_DECAYS = (0.25, 0.5, 1.0, 0.05)
_USUAL_STRINGS = 4**6
_REMEMBERED_BYTES = 2**28


@storable("pauli-expectations", "n_qubits_", "seed_")
@dataclass(eq=False, repr=False)
class PauliExpectations(FeatureExtractor, StateTransformer):
    """Pauli expectations of quantum states, estimated from simulated measurements.

    Each qubit of each copy is measured in X, Y or Z at random. A string's estimate is its mean over
    the copies that had its bases, or 0 if none had. A state's measurements follow from the state
    and the seed, so they are the same whichever rows it comes with.

    Parameters
    ----------
    copies : int or None, default 10000
        The copies of each state that are measured. None gives the exact expectations.
    locality : int or "auto", default 2
        The most qubits in a Pauli string. "auto" is all of up to 6 qubits, 4 of 7, and 3 of more.
    measurement_seed : "auto", int or None, default "auto"
        "auto" is 0, or a comparison's seed.
    n_qubits : int, optional
        The width that the states must have. By default it is that of the training states.

    Examples
    --------
    >>> from qverdict import PauliExpectations
    >>> bell = [[2**-0.5, 0, 0, 2**-0.5]]
    >>> paulis = PauliExpectations().fit(bell)
    >>> estimates = dict(zip(paulis.get_feature_names_out(), paulis.transform(bell)[0].tolist()))
    >>> estimates["XX"], estimates["YY"], estimates["ZZ"]
    (1.0, -1.0, 1.0)
    """

    copies: int | None = USUAL_COPIES
    locality: int | str = 2
    measurement_seed: int | str | None = "auto"
    n_qubits: int | None = None

    head_scalings: ClassVar[tuple[str | None, ...]] = ("standard", None)
    head_per_feature = True

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        if self.copies is not None:
            check_count("copies", self.copies)
        if not is_auto(self.locality):
            check_count("locality, unless 'auto',", self.locality)
        n_strings = _count_strings(self.n_qubits_, self._locality)
        if (self.copies or 0) > MAX_STATE_COPIES or n_strings > MAX_COLUMNS:
            raise TooLargeError(
                f"The limits are {MAX_STATE_COPIES:,} copies and {MAX_COLUMNS:,} Pauli strings, "
                f"and there are {n_strings:,} strings. Lower copies or locality."
            )
        self.seed_ = draw_seed(self.measurement_seed)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the estimates, of shape (n_states, n_strings)."""
        states, n = self._states(X), self.n_qubits_
        # The shortest strings come first, so one experiment serves every usual locality.
        run = _experiment(max(self._locality, _usual_locality(n)), self.copies, self.seed_)
        count = _count_strings(n, self._locality)
        return np.array([run.paulis(state)[:count] for state in states], float)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the Pauli strings as Qiskit writes them, with qubit 0 last."""
        check_is_fitted(self)
        names = []
        for support in strings_of(self.n_qubits_, self._locality).supports:
            for bases in np.ndindex(*[3] * len(support)):
                letters = dict(zip(support, ("XYZ"[basis] for basis in bases), strict=True))
                names.append("".join(letters.get(q, "I") for q in reversed(range(self.n_qubits_))))
        return np.array(names, object)

    @property
    def _locality(self) -> int:
        return _usual_locality(self.n_qubits_) if is_auto(self.locality) else int(self.locality)


@storable("shadow-features", "n_qubits_", "seed_")
@dataclass(eq=False, repr=False)
class ShadowFeatures(PauliExpectations):
    """Features on which an RBF kernel is a kernel on classical shadows.

    The shadow kernel of Huang and others (arXiv 2106.12627) is the exponential of a sum over Pauli
    strings, whose weights fall geometrically with the number of qubits in a string. These features
    are the terms of that sum up to `locality`. The RBF kernel on them is that kernel, normalised,
    and takes no sum over pairs of copies.

    Parameters
    ----------
    copies : int or None, default 10000
        As for `PauliExpectations`.
    locality : int or "auto", default "auto"
        As for `PauliExpectations`.
    measurement_seed : "auto", int or None, default "auto"
        As for `PauliExpectations`.
    n_qubits : int, optional
        As for `PauliExpectations`.
    decay : float or "auto", default "auto"
        Each further qubit in a string multiplies its feature by this. "auto" is 0.25, and a
        comparison also tries 0.5, 1 and 0.05.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from qverdict import ShadowFeatures
    >>> model = make_pipeline(ShadowFeatures(), SVC()).fit([[1, 0], [0, 1]], ["up", "down"])
    >>> model.predict([[0.96, 0.28j]]).tolist()
    ['up']
    """

    locality: int | str = "auto"
    decay: float | str = "auto"

    head_scalings = (None,)
    head_per_feature = False

    def variants(self) -> Sequence[dict[str, Any]]:
        return [{"decay": decay} for decay in _DECAYS] if is_auto(self.decay) else [{}]

    def transform(self, X: Any) -> np.ndarray:
        """Return the weighted estimates, of shape (n_states, n_strings)."""
        decay: Any = _DECAYS[0] if is_auto(self.decay) else self.decay
        check_positive("decay, unless 'auto',", decay)
        estimates = super().transform(X)
        return estimates * decay ** (strings_of(self.n_qubits_, self._locality).weights - 1)


def _count_strings(n_qubits: int, locality: int) -> int:
    return sum(comb(n_qubits, size) * 3**size for size in range(1, min(locality, n_qubits) + 1))


def _usual_locality(n_qubits: int) -> int:
    fitting = (k for k in range(n_qubits + 1) if _count_strings(n_qubits, k) <= _USUAL_STRINGS)
    return max(3, *fitting)


@dataclass(frozen=True)
class _Experiment:
    """Measures each state once. Every fold and every model would otherwise simulate it again."""

    locality: int
    copies: int | None
    seed: int
    _found: dict[bytes, np.ndarray] = field(default_factory=dict)

    def paulis(self, state: np.ndarray) -> np.ndarray:
        key = hashlib.sha256(state.tobytes()).digest()
        if (values := self._found.get(key)) is not None:
            return values
        if self.copies is None:
            values = exact_paulis(state, self.locality)
        else:
            rng = np.random.default_rng([self.seed, int.from_bytes(key)])
            values = estimated_paulis(state, self.locality, self.copies, rng).astype(np.float32)
        if len(self._found) * values.nbytes > _REMEMBERED_BYTES:
            self._found.clear()
        self._found[key] = values
        return values


_experiment = lru_cache(maxsize=2)(_Experiment)
