"""Random cubes, each seeded by its disorder, its size and its number in the ensemble."""

from collections.abc import Iterable, Sequence

import numpy as np

from qverdict.anderson.leads import Lead, clean_lead
from qverdict.anderson.transport import check_cross_section, transmit
from qverdict.errors import check_choice

LEADS = ("clean", "disordered")


def sample_transmissions(
    energies: Sequence[float],
    disorder: float,
    size: int,
    realisations: Iterable[int],
    leads: str = "clean",
    seed: int = 0,
) -> np.ndarray:
    """Return transmissions through cubes of side `size`, of shape (n_energies, n_realisations).

    On-site energies are uniform in ±disorder/2. Disordered leads repeat one cross-section, drawn
    in the same way for each cube. A cube depends on (seed, disorder, size, realisation) alone, so
    every energy sees the same cubes, however a run is divided.

    Parameters
    ----------
    energies : sequence of float
        The Fermi energies, in units of the hopping.
    disorder : float
        The width of the distribution of on-site energies.
    size : int
        The number of sites along each side of a cube.
    realisations : iterable of int
        The cubes' numbers.
    leads : "clean" or "disordered", default "clean"
        Whether the leads have on-site disorder too.
    seed : int, default 0
        Seeds the cubes.

    Examples
    --------
    >>> from qverdict.anderson import sample_transmissions
    >>> sample_transmissions([0.25, 1.0], disorder=5, size=3, realisations=range(4)).shape
    (2, 4)
    """
    check_choice("leads", leads, LEADS)
    check_cross_section(size, size)
    columns = []
    for realisation in realisations:
        place = (int(np.float64(disorder).view(np.uint64)), size, realisation)
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=place))
        sites = disorder * (rng.random((size + 1, size, size)) - 0.5)
        lead = clean_lead(size, size) if leads == "clean" else Lead.of(sites[-1])
        columns.append([transmit(sites[:-1], energy, lead) for energy in energies])
    return np.array(columns).T
