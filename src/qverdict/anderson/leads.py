"""A semi-infinite lead, in the eigenbasis of its cross-section."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np


@dataclass(frozen=True)
class Lead:
    """The energy levels and modes of one cross-section, which are the same at every energy."""

    levels: np.ndarray
    modes: np.ndarray
    """Shape (n_sites, n_sites), a mode in each column."""

    @classmethod
    def of(cls, potential: np.ndarray) -> "Lead":
        """Solve the lead with on-site energies of shape (ny, nz), hopping -1 and hard walls."""
        along_y, along_z = (-np.eye(n, k=1) - np.eye(n, k=-1) for n in potential.shape)
        hopping = np.kron(along_y, np.eye(len(along_z))) + np.kron(np.eye(len(along_y)), along_z)
        return cls(*np.linalg.eigh(hopping + np.diag(potential.ravel())))

    def bloch_factors(self, energy: float) -> np.ndarray:
        """Return each mode's λ, the factor on an outgoing wave from one slice to the next.

        λ + 1/λ = level - energy. An open channel has λ = exp(ik) and velocity 2 Im λ > 0; any
        other has a real λ below 1 in size.
        """
        cos = (self.levels - energy) / 2
        # A mode at its very edge carries no current. Rounding must not open it, nor make it
        # exactly flat, which would leave the matching equations singular.
        at_edge = abs(abs(cos) - 1) < 1e-14 * (1 + abs(self.levels).max())
        cos = np.where(at_edge, np.sign(cos) * np.nextafter(1, 2), cos)
        root = np.sqrt(abs((1 - cos) * (1 + cos)))
        return np.where(abs(cos) < 1, cos + 1j * root, np.sign(cos) / (abs(cos) + root))


@lru_cache(maxsize=8)
def clean_lead(ny: int, nz: int) -> Lead:
    return Lead.of(np.zeros((ny, nz)))
