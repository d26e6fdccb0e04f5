"""Recognise a barren plateau: gradients that vanish for nearly all weights (arXiv 1803.11173)."""

import numpy as np

from qverdict.backends import Exact, metered
from qverdict.backends.measurement import Measurement
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.observables import Observables

BARREN = 1 / 1024
"""Below this variance, a typical derivative is lost in the noise of the usual 1,024 shots."""

_DRAWS = 8
_ROWS = 16


def gradient_variance(
    circuit: ParametricCircuit,
    observables: Observables | np.ndarray,
    X: np.ndarray,
    backend: Exact,
    rng: np.random.Generator,
) -> float:
    """Return the mean square of one row's derivative by one weight, summed over the observables.

    Weights are uniform in a whole turn, and those that reach no observable are left out. Random
    signs on the rows and observables give all those squares from one gradient.
    """
    rows, squares = X[rng.permutation(len(X))[:_ROWS]], np.zeros(len(circuit.weights))
    with metered(alone=True):
        readout = Measurement(backend, circuit, observables).readout(rows)
        for _ in range(_DRAWS):
            values, pullback = readout.linearise(rng.uniform(-np.pi, np.pi, len(squares)))
            squares += pullback(rng.choice([-1.0, 1.0], values.shape)) ** 2
    reaching = squares[squares > 1e-24] / (_DRAWS * len(rows))
    return float(reaching.mean()) if len(reaching) else 0.0


def describe_plateau(n_qubits: int) -> str:
    return (
        f"The model's {n_qubits}-qubit circuit is on a barren plateau: at random weights the "
        "gradient's variance is below 0.001, so 1,024 shots could not show which direction lowers "
        "the loss. Use fewer layers or qubits, or observables on single qubits."
    )
