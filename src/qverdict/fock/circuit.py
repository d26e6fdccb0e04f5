"""A sequence of gates on a batch of kets, forwards and backwards.

Kets have shape (cutoff, ..., cutoff, n_rows). A gate's matrix does not depend on the row, so it
is built once, and applied to the whole batch by matrix products.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qverdict.errors import TooLargeError
from qverdict.fock.gates import GATES, Operator
from qverdict.limits import MAX_CUTOFF, MEMORY_BUDGET

# A batch of this many amplitudes stays in the processor's cache from one gate to the next.
_BATCH_AMPLITUDES = 32_768


class Step(NamedTuple):
    gate: str
    modes: tuple[int, ...]


@dataclass(frozen=True)
class Circuit:
    """The gates `steps` with their matrices. `of` takes all their parameters as one flat array.

    Successive gates on one mode are multiplied into one step.
    """

    n_modes: int
    cutoff: int
    steps: tuple[Step, ...]
    operators: tuple[Operator, ...]
    order: list[int]
    """The number of the parameter that each of the operators' slopes belongs to."""

    @classmethod
    def of(
        cls, n_modes: int, cutoff: int, steps: tuple[Step, ...], parameters: np.ndarray
    ) -> "Circuit":
        check_size(n_modes, cutoff, steps)
        merged: list[tuple[Step, Operator, list[int]]] = []
        latest: dict[int, int] = {}
        count = 0
        for step in steps:
            numbers = list(range(count, count := count + len(GATES[step.gate].parameters)))
            operator = GATES[step.gate].make(cutoff, *(parameters[k] for k in numbers))
            at = latest.get(step.modes[0])
            if len(step.modes) == 1 and at is not None and merged[at][0].modes == step.modes:
                merged[at] = step, merged[at][1].then(operator), merged[at][2] + numbers
            else:
                latest.update(dict.fromkeys(step.modes, len(merged)))
                merged.append((step, operator, numbers))
        kept, operators = tuple(m[0] for m in merged), tuple(m[1] for m in merged)
        return cls(n_modes, cutoff, kept, operators, [k for m in merged for k in m[2]])

    def batches(self, n_rows: int) -> Iterator[slice]:
        size = max(1, _BATCH_AMPLITUDES // self.cutoff**self.n_modes)
        return (slice(start, start + size) for start in range(0, n_rows, size))

    def run(self, kets: np.ndarray) -> np.ndarray:
        for step, operator in zip(self.steps, self.operators, strict=True):
            kets = _apply(operator.blocks, operator.places, step.modes, kets)
        return kets

    def linearise(self, kets: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """Return the final kets, and the map from ∂loss/∂<final| to the parameters' gradient."""
        # A cropped gate cannot be undone, so the kets before each are kept.
        history = [kets]
        for step, operator in zip(self.steps, self.operators, strict=True):
            history.append(_apply(operator.blocks, operator.places, step.modes, history[-1]))

        def pullback(cotangent: np.ndarray) -> np.ndarray:
            gradient: list[float] = []
            # Carried as a bra, which saves conjugating it at every gate.
            bras = cotangent.conj()
            for k in reversed(range(len(self.steps))):
                modes, (blocks, slopes, places) = self.steps[k].modes, self.operators[k]
                after, before = _unfold(modes, bras), _unfold(modes, history[k]).swapaxes(1, 2)
                products = np.zeros_like(blocks)
                for product, (at, size) in zip(products, places, strict=True):
                    product[:size, :size] = (after[:, at] @ before[:, :, at]).sum(axis=0)
                gradient[:0] = [2 * (products.ravel() @ slope.ravel()).real for slope in slopes]
                bras = _apply(blocks.swapaxes(1, 2), places, modes, bras)
            return np.array(gradient)[np.argsort(self.order)]

        return history[-1], pullback


def coherent_kets(amplitudes: np.ndarray, cutoff: int) -> np.ndarray:
    """Return the vacuum displaced by real `amplitudes` of shape (n_rows, n_modes)."""
    factors = np.ones((amplitudes.shape[1], cutoff, len(amplitudes)))
    factors[:, 1:] = amplitudes.T[:, None] / np.sqrt(np.arange(1, cutoff))[:, None]
    kets = np.exp(-(amplitudes**2).sum(axis=1) / 2)
    for mode in factors.cumprod(axis=1):
        kets = kets[..., None, :] * mode
    return kets.astype(complex)


def times_x(kets: np.ndarray) -> np.ndarray:
    """Return the kets after x = a + a† acts on mode 0."""
    roots = np.sqrt(np.arange(1, len(kets)))
    position = np.diag(roots, 1) + np.diag(roots, -1)
    flat = np.ascontiguousarray(kets).reshape(len(kets), -1).view(float)
    return (position @ flat).view(complex).reshape(kets.shape)


def real_overlaps(bras: np.ndarray, kets: np.ndarray) -> np.ndarray:
    """Return Re <bra|ket> for each row."""
    left, right = (np.ascontiguousarray(a).reshape(-1, a.shape[-1]) for a in (bras, kets))
    return np.einsum("ij,ij->j", left.view(float), right.view(float)).reshape(-1, 2).sum(axis=1)


def fits(n_modes: int, cutoff: int, steps: tuple[Step, ...]) -> bool:
    """Return True if one row's kets at every step, and all gate matrices, fit in the budget."""
    if cutoff > MAX_CUTOFF or n_modes > 30:
        return False
    splitters = sum(len(step.modes) == 2 for step in steps)
    matrices = 3 * len(steps) * cutoff**2
    if splitters:
        matrices += (6 * splitters + 16) * cutoff**3
    return 16 * ((len(steps) + 4) * cutoff**n_modes + matrices) <= MEMORY_BUDGET


def check_size(n_modes: int, cutoff: int, steps: tuple[Step, ...]) -> None:
    if not fits(n_modes, cutoff, steps):
        raise TooLargeError(
            f"{n_modes} modes at cutoff {cutoff} have {cutoff}^{n_modes} amplitudes. With "
            f"{len(steps)} gates that is past the memory budget of {MEMORY_BUDGET >> 20:,} MiB, or "
            f"the largest cutoff, {MAX_CUTOFF}. Use fewer modes, a lower cutoff or weaker gates."
        )


def raised(cutoff: int) -> int:
    """Return the next higher cutoff to try."""
    return cutoff + max(2, cutoff // 3)


def _unfold(modes: tuple[int, ...], kets: np.ndarray) -> np.ndarray:
    """Reshape kets to (modes before, joint index of `modes`, modes after and rows)."""
    first = min(modes)
    if not _consecutive(modes):
        kets = np.moveaxis(kets, modes, (first, first + 1))
    return kets.reshape(len(kets) ** first, len(kets) ** len(modes), -1)


def _apply(
    blocks: np.ndarray, places: tuple, modes: tuple[int, ...], kets: np.ndarray
) -> np.ndarray:
    source = _unfold(modes, kets)
    out = np.empty(source.shape, dtype=complex)
    for block, (at, size) in zip(blocks, places, strict=True):
        np.matmul(block[:size, :size], source[:, at], out=out[:, at])
    out, first = out.reshape(kets.shape), min(modes)
    return out if _consecutive(modes) else np.moveaxis(out, (first, first + 1), modes)


def _consecutive(modes: tuple[int, ...]) -> bool:
    return modes[-1] - modes[0] == len(modes) - 1
