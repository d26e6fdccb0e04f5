"""Electron transport through a disordered cube, and its finite-size scaling. Arrays in, arrays out.

`qverdict.phase_diagram` runs these over a grid of energies and disorders.
"""

from qverdict.anderson.ensemble import sample_transmissions
from qverdict.anderson.scaling import scaling_slope
from qverdict.anderson.transport import transmission

__all__ = ["sample_transmissions", "scaling_slope", "transmission"]
