"""Pick the cheaper exact route for a circuit, and keep it within a memory budget."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, ClassVar, Protocol

import numpy as np

from qverdict.engine.chain import Chain
from qverdict.engine.demand import Demand
from qverdict.engine.derivatives import AngleMap, Linearise
from qverdict.engine.expectations import Expectations, check_fits
from qverdict.engine.mps import MAX_BOND, MPS
from qverdict.engine.observables import Diagonal, Observables
from qverdict.engine.program import Program
from qverdict.engine.statevector import Statevectors
from qverdict.engine.sweep import Sweep, sweep_of
from qverdict.errors import TooLargeError
from qverdict.memory import simulator_memory


class Route(Protocol):
    """One way to simulate a program. `embed` returns the rows' states in the route's own form."""

    @property
    def single(self) -> bool: ...

    def cost(self, n_rows: int, n_pairs: int) -> float: ...

    def embed(self, inputs: np.ndarray) -> Any: ...

    def fidelities(self, left: Any, right: Any) -> np.ndarray: ...

    def bloch_vectors(self, inputs: np.ndarray) -> np.ndarray: ...


# Up to this many qubits, statevectors always beat an MPS, so its cost is not worked out.
_ALWAYS_STATEVECTORS = 7
# So many amplitudes, of all rows together, take less time to compute than a sweep takes to plan.
_FEW_AMPLITUDES = 2**17
# BLAS is at full speed on tiles of this side.
_TILE = 2048
_BYTES_PER_OVERLAP = 16 + 8


@dataclass(frozen=True)
class Simulator:
    """Simulates `program` exactly, in at most `memory` bytes beside the arguments and result."""

    program: Program
    memory: int
    single: bool = False
    """Whether a route that offers single precision may use it."""

    speed: ClassVar[float] = 1
    """How many times as fast as on the CPU statevectors are."""

    @cached_property
    def statevectors(self) -> Any:
        return Statevectors(self.program, self.memory, self.single)

    @cached_property
    def routes(self) -> list[Route]:
        """Return the routes that fit the memory budget. Raise `TooLargeError` if none does."""
        states, mps = self.statevectors, MPS(self.program)
        routes: list[Route] = [states] if self._capacity(states) >= 2 else []
        if self.program.loaded_qubits:
            if not routes:
                raise TooLargeError("{}. Use {}.".format(*self._reach()))
            return routes
        chain = Chain(self.program, self.single)
        if chain.fits and self._capacity(chain) >= 2:
            return [*routes, chain]
        if routes and self.program.n_qubits <= _ALWAYS_STATEVECTORS:
            return routes
        if mps.bond <= MAX_BOND and self._capacity(mps) >= 2:
            routes.append(mps)
        if not routes:
            raise TooLargeError(self._too_wide_message(mps))
        return routes

    def route(self, n_rows: int, n_pairs: int = 0) -> Route:
        """Return the quickest route for the states of `n_rows` rows and `n_pairs` overlaps."""
        return min(self.routes, key=lambda route: route.cost(n_rows, n_pairs))

    def gram(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        """Return the fidelities |<x|y>|² between the rows of `X` and of `Y` (by default, `X`)."""
        if Y is None:
            return self.gram_by(self.route(len(X), len(X) ** 2 // 2), X)
        return self.gram_by(self.route(len(X) + len(Y), len(X) * len(Y)), X, Y)

    def gram_by(self, route: Route, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        """Return the same matrix as `gram`, computed by the given route."""
        capacity, tile = self._capacity(route), self._tile
        if Y is None and 0 < len(X) <= min(tile, capacity):
            return _self_fidelities(route, route.embed(X))
        if Y is not None and len(Y) < len(X) > capacity // 2:
            return self.gram_by(route, Y, X).T
        # Rows are held while the others stream past them. If there are too many to hold at once,
        # the others are simulated again for every held block, so that block gets most of the room.
        columns, streamed = X if Y is None else Y, min(tile, max(1, capacity // 4))
        n_held = capacity if Y is None and len(X) <= capacity else capacity - streamed
        out = np.empty((len(X), len(columns)), np.float32 if route.single else float)
        for start in range(0, len(X), n_held):
            stop = min(start + n_held, len(X))
            held = [(rows, route.embed(X[rows])) for rows in _slices(start, stop, tile)]
            others = _slices(stop if Y is None else 0, len(columns), streamed)
            for k, (rows, block) in enumerate(held if Y is None else []):
                out[rows, rows] = _self_fidelities(route, block)
                _fill(out, route, held[:k], rows, block, mirror=True)
            for rows in others:
                _fill(out, route, held, rows, route.embed(columns[rows]), mirror=Y is None)
            held = block = []  # The next block needs their memory.
        return out

    def check_fits(self, overlaps: bool) -> None:
        """Raise `TooLargeError` if overlaps do not fit, or without `overlaps`, Bloch vectors."""
        if overlaps or not self.sweep(Observables.each("XYZ", range(self.program.n_qubits))):
            self.route(1)

    def demand_of_overlaps(self, n_rows: int) -> Demand:
        """Estimate the Gram matrix of `n_rows` rows."""
        n_pairs = n_rows**2 // 2
        route: Any = self.route(n_rows, n_pairs)
        n_blocks = math.ceil(n_rows / self._capacity(route))
        cost = route.cost(n_rows * (n_blocks + 1) // 2, n_pairs)
        on_host = isinstance(route, Statevectors)
        return Demand(cost, n_rows * route.bytes_per_row if on_host else 0)

    def demand_of_expectations(self, n_rows: int, gradient: bool) -> Demand:
        """Estimate an expectation on each qubit of `n_rows` rows and, if asked, their gradient."""
        n, passes = self.program.n_qubits, 5 if gradient else 1.5
        if sweep := self.sweep(Observables.each("Z", range(n))):
            return Demand(passes * n_rows * sweep.cost / 2)
        if gradient:
            self.check_outcomes_fit()
        route = self.statevectors if gradient else self.route(n_rows)
        on_host = isinstance(route, Statevectors)
        return Demand(passes * route.cost(n_rows, 0), 4 * 16 << n if on_host else 0)

    def sweep(self, observables: Observables) -> Sweep | None:
        """Return a `Sweep` for `observables` if it fits and beats statevectors, or else None."""
        if self.program.loaded_qubits:
            return None
        found, n = sweep_of(self.program, observables), min(self.program.n_qubits, 100)
        cheaper = found and self.speed * found.cost <= 1.5 * 2**n * len(self.program.gates)
        return found if found and cheaper and found.fits(self.memory) else None

    def bloch_vectors(self, X: np.ndarray) -> np.ndarray:
        """Return <X>, <Y> and <Z> of every qubit, of shape (n_rows, n_qubits, 3)."""
        n = self.program.n_qubits
        wide = n > _ALWAYS_STATEVECTORS and len(X) << n > _FEW_AMPLITUDES
        wide = wide and not Chain(self.program).fits
        if wide and (sweep := self.sweep(Observables.each("XYZ", range(n)))):
            return sweep.at_rows(X).reshape(len(X), n, 3)
        route = self.route(len(X))
        return np.concatenate([route.bloch_vectors(block) for block in self._blocks(route, X)])

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """Return outcome probabilities, of shape (n_rows, 2^n_qubits), in Qiskit's order."""
        route = self.statevectors
        if (
            self.routes[0] is not self.statevectors
            or len(X) * 8 << self.program.n_qubits > self.memory
        ):
            raise TooLargeError(
                f"The outcomes of {self.program.n_qubits} qubits for {len(X):,} rows do not fit "
                f"the memory budget of {self.memory / 2**20:,.0f} MiB. Use fewer of either."
            )
        return np.concatenate([route.probabilities(block) for block in self._blocks(route, X)])

    def check_outcomes_fit(self) -> None:
        """Raise `TooLargeError` if the gradients of statevectors do not fit."""
        check_fits(self.program.n_qubits, self.memory)

    def expectations(
        self, X: np.ndarray, observables: Diagonal, by_inputs: bool = False
    ) -> Linearise:
        """Return the function from weights to the values of `observables` and their pullback."""
        if isinstance(observables, Observables) and (sweep := self.sweep(observables)):
            angles = AngleMap(self.program.angles, X, self.program.n_weights, by_inputs)
            return partial(angles.linearised, run=sweep.linearise)
        self.check_outcomes_fit()
        return self._from_statevectors(X, observables, by_inputs)

    def _from_statevectors(
        self, X: np.ndarray, observables: Diagonal, by_inputs: bool
    ) -> Linearise:
        return Expectations(self.program, self.memory, X, observables, by_inputs).linearise

    def _blocks(self, route: Route, X: np.ndarray) -> list[np.ndarray]:
        size = max(1, min(_TILE, self._capacity(route) // 4))
        return [X[rows] for rows in _slices(0, len(X), size)]

    @property
    def _tile(self) -> int:
        return max(1, min(_TILE, math.isqrt(self.memory // 8 // _BYTES_PER_OVERLAP)))

    def _capacity(self, route: Any) -> int:
        """Return how many rows fit at once, beside the workspace and one tile of overlaps."""
        spare = self.memory - _BYTES_PER_OVERLAP * self._tile**2
        return (spare - route.workspace) // route.bytes_per_row

    def _too_wide_message(self, mps: MPS) -> str:
        reach, remedy = self._reach()
        as_mps = (
            f"it needs bond dimension 2^{math.log2(mps.bond):.0f}, and the limit is {MAX_BOND}"
            if mps.bond > MAX_BOND
            else "it does not fit either"
        )
        return (
            f"This {self.program.n_qubits}-qubit circuit is too wide to simulate exactly. "
            f"{reach}; as a matrix product state {as_mps}. Each two-qubit gate doubles the bonds "
            "that it spans, so use entanglement='linear' and at most 5 repetitions, or fewer "
            f"qubits (max_qubits), or {remedy}."
        )

    def _reach(self) -> tuple[str, str]:
        """Return a clause on how far statevectors reach, and what would take them further."""
        spare = self.memory - _BYTES_PER_OVERLAP * self._tile**2
        return (
            f"Statevectors reach {max(0, (spare // 33).bit_length() - 1)} qubits in the memory "
            f"budget of {self.memory / 2**20:,.0f} MiB",
            "a larger budget (backend=Exact(memory=...))",
        )


def _slices(start: int, stop: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def _fill(
    out: np.ndarray, route: Route, held: list, columns: slice, right: Any, mirror: bool
) -> None:
    """Write the fidelities between each held block and the states `right`."""
    for rows, left in held:
        out[rows, columns] = route.fidelities(left, right)
        if mirror:
            out[columns, rows] = out[rows, columns].T


def _self_fidelities(route: Route, block: np.ndarray) -> np.ndarray:
    fidelities = route.fidelities(block, block)
    np.fill_diagonal(fidelities, 1.0)
    return fidelities


def simulator(program: Program, memory: int | None = None, single: bool = False) -> Simulator:
    """Return a cached `Simulator`, so that a circuit is analysed only once."""
    return _cached(program, int(memory or simulator_memory()), single)


_cached = lru_cache(maxsize=64)(Simulator)
