"""Each gate's exact matrix, cropped to the kept photon numbers, with its derivatives.

Exponentiating a cropped generator instead would keep the norm at 1, and so hide the truncation.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import roots_hermite

from qverdict.engine.parallel import compiled


class Operator(NamedTuple):
    """Square blocks on the index of one mode, or on the joint index of two."""

    blocks: np.ndarray
    """Shape (n_blocks, cutoff, cutoff). A smaller block is padded with zeros."""
    slopes: tuple[np.ndarray, ...]
    """The derivative of `blocks` by each parameter."""
    places: tuple[tuple[slice, int], ...]
    """For each block, the slice of indices that it acts on, and its size."""

    def then(self, later: "Operator") -> "Operator":
        """Return this operator on one mode, followed by another."""
        own = (later.blocks @ slope for slope in self.slopes)
        theirs = (slope @ self.blocks for slope in later.slopes)
        return Operator(later.blocks @ self.blocks, (*own, *theirs), self.places)


def displacement(cutoff: int, r: float, phi: float) -> Operator:
    """Return exp(α a† - α* a), with α = r e^{iφ}."""
    exact, lower = _overlaps(cutoff + 1, 1.0, np.sqrt(2) * r), _annihilator(cutoff + 1)
    return _phased(cutoff, exact, (lower.T - lower) @ exact, phi, 1.0)


def squeezing(cutoff: int, r: float, phi: float) -> Operator:
    """Return exp((z* a² - z a†²) / 2), with z = r e^{iφ}."""
    exact, lower = _overlaps(cutoff + 2, np.exp(r), 0.0), _annihilator(cutoff + 2)
    twice = lower @ lower
    return _phased(cutoff, exact, (twice - twice.T) / 2 @ exact, phi, 0.5)


def rotation(cutoff: int, phi: float) -> Operator:
    """Return exp(iφ n)."""
    return _diagonal(np.arange(cutoff), phi)


def kerr(cutoff: int, kappa: float) -> Operator:
    """Return exp(iκ n²)."""
    return _diagonal(np.arange(cutoff) ** 2, kappa)


def beamsplitter(cutoff: int, theta: float, phi: float) -> Operator:
    """Return exp(θ (e^{iφ} a b† - e^{-iφ} a† b)), with a block for each conserved photon total."""
    vectors, values, places = _beamsplitter_spectra(cutoff)
    turned, back = vectors * np.exp(1j * theta * values), vectors.conj().swapaxes(1, 2)
    moved = -_photons_gained(cutoff)
    phases = np.exp(1j * phi * moved)
    blocks = turned @ back * phases
    return Operator(blocks, ((turned * (1j * values)) @ back * phases, 1j * moved * blocks), places)


class Kind(NamedTuple):
    make: Callable[..., Operator]
    parameters: tuple[str, ...]
    n_modes: int = 1


GATES = {
    "displacement": Kind(displacement, ("r", "phi")),
    "squeezing": Kind(squeezing, ("r", "phi")),
    "rotation": Kind(rotation, ("phi",)),
    "kerr": Kind(kerr, ("kappa",)),
    "beamsplitter": Kind(beamsplitter, ("theta", "phi"), 2),
}


def _diagonal(generator: np.ndarray, angle: float) -> Operator:
    block, size = np.diag(np.exp(1j * angle * generator))[None], len(generator)
    return Operator(block, (1j * generator * block,), ((slice(size), size),))


def _phased(cutoff: int, exact: np.ndarray, slope: np.ndarray, phi: float, rate: float) -> Operator:
    """Return the gate at `phi` from its matrix at φ = 0. An added photon gives a phase `rate` φ."""
    turns = rate * _photons_gained(cutoff)
    phases = np.exp(1j * phi * turns)[None]
    block, slope = exact[:cutoff, :cutoff] * phases, slope[:cutoff, :cutoff] * phases
    return Operator(block, (slope, 1j * turns * block), ((slice(cutoff), cutoff),))


def _overlaps(size: int, stretch: float, shift: float) -> np.ndarray:
    """Return ∫ ψ_m(x) √s ψ_n(s x - shift) dx between oscillator states, for s = `stretch`.

    The integrand is a polynomial times a Gaussian, so Gauss-Hermite quadrature is exact. The
    usual recurrences lose digits at large photon numbers, and this does not.
    """
    nodes, weights = _quadrature(size)
    width = np.sqrt(2 / (1 + stretch**2))
    x = stretch * shift / (1 + stretch**2) + width * nodes
    weighted = _wavefunctions(size, x) * (weights * width * np.sqrt(stretch))
    return weighted @ _wavefunctions(size, stretch * x - shift).T


@compiled
def _wavefunctions(size: int, x: np.ndarray) -> np.ndarray:
    values = np.zeros((size, len(x)))
    for k in range(len(x)):
        before, value = 0.0, np.exp(-(x[k] ** 2) / 2) / np.pi**0.25
        for n in range(size):
            values[n, k] = value
            before, value = value, (np.sqrt(2.0) * x[k] * value - np.sqrt(n) * before)
            value /= np.sqrt(n + 1)
    return values


@lru_cache(maxsize=32)
def _quadrature(size: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = roots_hermite(size)
    return nodes, weights * np.exp(nodes**2)


@lru_cache(maxsize=32)
def _annihilator(size: int) -> np.ndarray:
    return np.diag(np.sqrt(np.arange(1, size)), 1)


@lru_cache(maxsize=32)
def _photons_gained(cutoff: int) -> np.ndarray:
    return np.subtract.outer(np.arange(cutoff), np.arange(cutoff))


@lru_cache(maxsize=4)
def _beamsplitter_spectra(cutoff: int) -> tuple[np.ndarray, np.ndarray, tuple]:
    """Return the generator's cropped eigenvectors, eigenvalues and places, by photon total."""
    totals = 2 * cutoff - 1
    vectors = np.zeros((totals, cutoff, totals), dtype=complex)
    values, places = np.zeros((totals, 1, totals)), []
    for total in range(totals):
        first = np.arange(1, total + 1)
        hop = np.diag(np.sqrt(first * (total + 1 - first)), 1)
        values[total, 0, : total + 1], basis = np.linalg.eigh(-1j * (hop - hop.T))
        low, high = max(0, total - cutoff + 1), min(total, cutoff - 1)
        vectors[total, : high - low + 1, : total + 1] = basis[low : high + 1]
        # With n photons in the first mode, the joint index is total + n (cutoff - 1).
        step = cutoff - 1
        indices = slice(total + low * step, total + high * step + 1, step or 1)
        places.append((indices, high - low + 1))
    return vectors, values, tuple(places)
