"""Layers of a continuous-variable network, which reads ⟨x⟩ of mode 0 from coherent inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qverdict.fock.circuit import Circuit, Step, coherent_kets, raised, real_overlaps, times_x
from qverdict.fock.gates import GATES
from qverdict.storable import storable

LAYERS = ("standard", "light")

RowLoss = Callable[[slice, np.ndarray, np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""Maps (rows, their ⟨x⟩, their traces) to the loss and its derivatives by ⟨x⟩ and by trace."""

_MAX_TRACE_LOSS = 1e-6


@storable("photonic-network")
@dataclass(frozen=True)
class Network:
    """The gates of `n_layers` layers of one kind, "standard" or "light".

    The standard layer is Killoran and others' (arXiv 1806.06871): an interferometer, squeezing,
    an interferometer, displacement and Kerr gates.

    The light layer is qverdict's own. It keeps one sweep of beamsplitters towards mode 0, then
    displacement and Kerr gates, and it leaves out the gates that cannot reach the output.
    """

    n_modes: int
    n_layers: int = 1
    layer: str = "standard"

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        modes = range(self.n_modes)

        def each(gate: str) -> list[Step]:
            return [Step(gate, (mode,)) for mode in modes]

        if self.layer == "standard":
            pairs = [(k, k + 1) for column in modes for k in modes[column % 2 : -1 : 2]]
            mesh = [Step("beamsplitter", pair) for pair in pairs] + each("rotation")
            layer = mesh + each("squeezing") + mesh + each("displacement") + each("kerr")
            return tuple(layer * self.n_layers)
        sweep = [Step("beamsplitter", (k, k + 1)) for k in reversed(modes[:-1])]
        ending = each("rotation") + each("displacement") + each("kerr")
        last = sweep + [step for step in ending if step.modes == (0,)]
        return tuple((sweep + ending) * (self.n_layers - 1) + last)

    def initial_weights(self, rng: np.random.Generator) -> np.ndarray:
        """Draw weights with widely spread phases, and weak displacement, squeezing and Kerr."""
        spreads = {"r": 0.05, "kappa": 0.3, "theta": 1.0, "phi": 1.0}
        return rng.normal(0, [spreads[name] for _, name in self._parameters])

    def strain(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a steep penalty on gates that add many photons, and the penalty's gradient.

        A penalty on lost trace is not enough: each higher cutoff would let the gates grow again.
        """
        relative = weights / self._weight_limits
        return 0.01 * float((relative**8).sum()), 0.08 * relative**7 / self._weight_limits

    @cached_property
    def _weight_limits(self) -> np.ndarray:
        sizes = {("squeezing", "r"): 0.3 / self.n_layers, ("displacement", "r"): 1 / self.n_layers}
        return np.array([sizes.get(parameter, np.inf) for parameter in self._parameters])

    @property
    def _parameters(self) -> list[tuple[str, str]]:
        """Return (gate, parameter name) for each weight."""
        return [(step.gate, name) for step in self.steps for name in GATES[step.gate].parameters]

    def run(self, amplitudes: np.ndarray, weights: np.ndarray, cutoff: int) -> np.ndarray:
        """Return ⟨x⟩ and the trace of each row, as an array of shape (2, n_rows)."""
        circuit = Circuit.of(self.n_modes, cutoff, self.steps, weights)
        out = np.empty((2, len(amplitudes)))
        for rows in circuit.batches(len(amplitudes)):
            kets = circuit.run(coherent_kets(amplitudes[rows], cutoff))
            out[:, rows] = real_overlaps(kets, times_x(kets)), real_overlaps(kets, kets)
        return out

    def converged(self, amplitudes: np.ndarray, weights: np.ndarray, cutoff: int) -> np.ndarray:
        """Return `run`'s result, raising a row's cutoff until it loses under 1e-6 of trace."""
        out = self.run(amplitudes, weights, cutoff)
        while len(leaking := np.flatnonzero(1 - out[1] > _MAX_TRACE_LOSS)):
            cutoff = raised(cutoff)
            out[:, leaking] = self.run(amplitudes[leaking], weights, cutoff)
        return out

    def loss_and_gradient(
        self, amplitudes: np.ndarray, weights: np.ndarray, cutoff: int, loss: RowLoss
    ) -> tuple[float, np.ndarray]:
        circuit = Circuit.of(self.n_modes, cutoff, self.steps, weights)
        total, gradient = 0.0, np.zeros(len(weights))
        for rows in circuit.batches(len(amplitudes)):
            kets, pullback = circuit.linearise(coherent_kets(amplitudes[rows], cutoff))
            moved = times_x(kets)
            mean_x, trace = real_overlaps(kets, moved), real_overlaps(kets, kets)
            value, by_x, by_trace = loss(rows, mean_x, trace)
            total += value
            gradient += pullback(moved * by_x + kets * by_trace)
        return total, gradient
