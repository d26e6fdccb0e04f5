"""Landauer transmission by a stabilised transfer matrix.

Start in the right lead with every outgoing wave at once, and step to the left with

    ψ[x-1] = (H[x] - E) ψ[x] - ψ[x+1]

which is a five-point stencil. The waves grow at different rates and would soon be parallel, so
every few slices they are recombined to make ψ[x] the identity. That one LU factorisation stands
for the inversion per slice of the recursive Green's function.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import zgesv

from qverdict.anderson.leads import Lead, clean_lead
from qverdict.engine.parallel import compiled
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_CROSS_SECTION

# A bound on the growth between recombinations. Times 1e-16, it bounds the relative error.
_MAX_LOG_GROWTH = np.log(1e8)


def transmission(
    potential: ArrayLike, energy: float, lead_potential: ArrayLike | None = None
) -> float:
    """Return the transmission through a block of cubic lattice, summed over channels, spinless.

    Hopping is -1, the walls in y and z are hard, and a lead continues the block each way in x.

    Parameters
    ----------
    potential : array of shape (nx, ny, nz)
        On-site energies.
    energy : float
        The Fermi energy, in units of the hopping.
    lead_potential : array of shape (ny, nz), optional
        On-site energies in every slice of both leads; 0 by default.

    Returns
    -------
    float
        Exactly 0 if the leads have no open channel at this energy.

    Examples
    --------
    >>> import numpy as np
    >>> from qverdict.anderson import transmission
    >>> round(transmission(np.zeros((5, 1, 1)), energy=0.5), 6)  # a clean wire has one open channel
    1.0
    """
    block = _finite(potential, "potential")
    if block.ndim != 3 or not block.size:
        raise InputError(f"potential must have shape (nx, ny, nz); it has {block.shape}.")
    if _finite(energy, "energy").ndim:
        raise InputError("energy must be one number.")
    check_cross_section(*block.shape[1:])
    if lead_potential is None:
        return transmit(block, float(energy), clean_lead(*block.shape[1:]))
    section = _finite(lead_potential, "lead_potential")
    if section.shape != block.shape[1:]:
        raise InputError(
            f"lead_potential must have the block's cross-section, {block.shape[1:]}; it has "
            f"{section.shape}."
        )
    return transmit(block, float(energy), Lead.of(section))


def check_cross_section(ny: int, nz: int) -> None:
    if ny * nz > MAX_CROSS_SECTION:
        raise TooLargeError(
            f"A cross-section of {ny} x {nz} sites is past the limit of {MAX_CROSS_SECTION:,}, "
            "because memory grows with the square of that number. Use a smaller block."
        )


def transmit(potential: np.ndarray, energy: float, lead: Lead) -> float:
    """Return the `transmission` of checked arguments, for a lead whose modes are known."""
    factors = lead.bloch_factors(energy)
    (channels,) = np.nonzero(factors.imag)
    if not len(channels):
        return 0.0
    n_sites, nz = len(factors), potential.shape[2]
    # A row for each site and a column for each wave. LAPACK sees the transposes, without a copy.
    here = lead.modes.astype(complex, order="C")
    beyond = np.multiply(lead.modes, factors, order="C")
    leaving = np.eye(n_sites, dtype=complex)[channels]
    growth = 0.0
    for offsets in (potential - energy).reshape(len(potential), -1)[::-1]:
        step = np.log(abs(offsets).max() + 5)
        if growth and growth + step > _MAX_LOG_GROWTH:
            solved = _right_divide(np.vstack([beyond, leaving]), here)
            here, beyond, leaving = np.eye(n_sites, dtype=complex), *np.split(solved, [n_sites])
            growth = 0.0
        _step(offsets, nz, here.view(float), beyond.view(float))
        here, beyond = beyond, here
        growth += step
    # In the left lead's modes, ψ[-1] - λ ψ[0] is (1 - λ²) times the incoming wave, and |1 - λ²|
    # is the velocity.
    incoming, first = ((lead.modes.T @ psi.view(float)).view(complex) for psi in (here, beyond))
    incoming -= factors[:, None] * first
    amplitudes = _right_divide(leaving, incoming)[:, channels]
    velocities = 2 * factors.imag[channels]
    return float(velocities @ abs(amplitudes) ** 2 @ velocities)


def _right_divide(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return rows @ inverse(matrix). Both arguments are overwritten."""
    *_, solved, singular = zgesv(matrix.T, rows.T, overwrite_a=True, overwrite_b=True)
    if singular:
        raise InputError("The energy is exactly that of a bound state. Shift it by 1e-12.")
    return solved.T


@compiled
def _step(offsets: np.ndarray, nz: int, here: np.ndarray, beyond: np.ndarray) -> None:
    """Overwrite `beyond`, the slice to the right of `here`, with the slice to its left."""
    n_sites, width = here.shape
    for site in range(n_sites):
        # A neighbour behind a wall gets weight 0, so that one loop serves every site.
        up, down = 1.0 * (site >= nz), 1.0 * (site + nz < n_sites)
        left, right = 1.0 * (site % nz > 0), 1.0 * (site % nz < nz - 1)
        a, b = here[max(site - nz, 0)], here[min(site + nz, n_sites - 1)]
        c, d = here[max(site - 1, 0)], here[min(site + 1, n_sites - 1)]
        own, out, offset = here[site], beyond[site], offsets[site]
        for k in range(width):
            hops = up * a[k] + down * b[k] + left * c[k] + right * d[k]
            out[k] = offset * own[k] - hops - out[k]


def _finite(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise InputError(f"{name} must be real and finite throughout.")
    return array.astype(float)
