"""The published least-squares QSVM: two class means, mapped onto two fixed unit vectors.

    v = (a f₁ + b, c f₂ + d)        w = α₁ x₁ + α₂ x₂        positive class if w · v > 0

For two unit vectors with opposite labels, α is along (1, -1) whatever the data. So the circuit's
answer is fixed in advance, and a device can only add noise to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from qverdict.backends import Backend
from qverdict.circuits.least_squares import four_qubit_solver, kernel_oracle
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError
from qverdict.storable import storable

_QUOTED = np.array([[0.987, 0.159], [0.345, 0.935]])
TARGETS = _QUOTED / np.linalg.norm(_QUOTED, axis=1, keepdims=True)
"""The unit vectors onto which the means of the positive and the negative class are mapped."""

ANGLES = np.arctan2(TARGETS[:, 1], TARGETS[:, 0])
EXACT_ALPHA = np.array([0.5, -0.5])
OUTCOMES = tuple(f"{index:04b}" for index in range(16))
"""The bit strings as Peterson writes them, first qubit first: the reverse of Qiskit's order."""


@storable("two-mean-rule")
@dataclass(frozen=True)
class TwoMeanRule:
    a: float
    b: float
    c: float
    d: float
    w1: float
    w2: float
    projection: np.ndarray | None = None
    """If given, both f₁ and f₂ are a row's product with this; otherwise they are its columns."""

    def scores(self, X: np.ndarray) -> np.ndarray:
        f1, f2 = X.T if self.projection is None else [X @ self.projection] * 2
        return self.w1 * (self.a * f1 + self.b) + self.w2 * (self.c * f2 + self.d)

    @property
    def n_parameters(self) -> int:
        return 6 + (0 if self.projection is None else len(self.projection))

    def shifted(self, threshold: float) -> "TwoMeanRule":
        return replace(self, b=self.b - threshold / self.w1)


def solve_rule(
    means: np.ndarray, c: float, d: float, alpha: np.ndarray, projection: np.ndarray | None = None
) -> TwoMeanRule:
    """Return the rule whose a and b map the two rows of `means`, positive first, to `TARGETS`."""
    second = c * means[:, 1] + d
    if (second <= 0).any() or means[0, 0] == means[1, 0]:
        raise InputError(
            f"With c_d=({c:g}, {d:g}) the two class means cannot be mapped to the rule's fixed "
            "vectors. The means must differ in the first feature, and c f₂ + d must be positive "
            "for the second feature f₂ of both. Leave c_d unset, so that fit chooses it."
        )
    first = second * TARGETS[:, 0] / TARGETS[:, 1]
    a = (first[0] - first[1]) / (means[0, 0] - means[1, 0])
    b, (w1, w2) = first[0] - a * means[0, 0], (alpha @ TARGETS).tolist()
    return TwoMeanRule(float(a), float(b), float(c), float(d), w1, w2, projection)


def exact_scores(
    means: np.ndarray, settings: np.ndarray, projection: np.ndarray | None, X: np.ndarray
) -> np.ndarray:
    """Return `solve_rule`'s scores under the exact α, with a row for each (c, d) in `settings`."""
    (c, d), (w1, w2) = settings.T[..., None], EXACT_ALPHA @ TARGETS
    f1, f2 = X.T if projection is None else [X @ projection] * 2
    first = (c * means[:, 1] + d) * TARGETS[:, 0] / TARGETS[:, 1]
    a = (first[:, :1] - first[:, 1:]) / (means[0, 0] - means[1, 0])
    return w1 * (a * (f1 - means[0, 0]) + first[:, :1]) + w2 * (c * f2 + d)


def measure_kernel(backend: Backend, seed: int | None) -> np.ndarray:
    """Return the 2 x 2 kernel of `TARGETS`, from how often each qubit of the oracle reads 1."""
    run = backend.prepare(ParametricCircuit.verbatim(kernel_oracle(ANGLES)), seed)
    joint = run.probabilities(np.empty((1, 0))).reshape(2, 2)
    points = np.sqrt([joint.sum(axis=0), joint.sum(axis=1)])
    return points @ points.T


def measure_counts(backend: Backend, seed: int | None) -> dict[str, float]:
    """Return the four-qubit circuit's counts, or its probabilities if the back end has no shots."""
    run = backend.prepare(ParametricCircuit.verbatim(four_qubit_solver()), seed)
    shares = run.probabilities(np.empty((1, 0)))[0]
    counts = np.round(shares * (backend.shots or 1), 9 if backend.shots else 15)
    return {key: float(counts[int(key[::-1], 2)]) for key in OUTCOMES}


def distribution(counts: Mapping[str, float]) -> np.ndarray:
    """Return each outcome's share of the shots, in the order of `OUTCOMES`."""
    numbers = all(isinstance(n, Real) and 0 <= float(n) < np.inf for n in counts.values())
    if not (numbers and set(counts) <= set(OUTCOMES) and any(counts.values())):
        raise InputError("counts must map four-bit outcomes, such as '0011', to numbers of shots.")
    shares = np.array([counts.get(key, 0) for key in OUTCOMES], dtype=float)
    return shares / shares.sum()


def alpha_from_counts(counts: Mapping[str, float]) -> np.ndarray:
    """Return α = (+√P(0001), -√P(0011)). The signs are assumed, since counts cannot show them."""
    sizes = np.sqrt(distribution(counts)[[0b0001, 0b0011]])
    if not sizes.all():
        raise InputError(
            "The counts lack 0001 or 0011, the outcomes from which the coefficients α are read. "
            "Use more shots, and check that the ancilla is the last bit: Qiskit prints outcomes in "
            "reverse."
        )
    return sizes * [1, -1]


def tilt(alpha: np.ndarray) -> float:
    """Return the angle in degrees between the boundaries of `alpha` and of the exact solution."""
    (x, y), (exact_x, exact_y) = alpha @ TARGETS, EXACT_ALPHA @ TARGETS
    return float(abs(np.degrees(np.arctan2(y, x) - np.arctan2(exact_y, exact_x))))
