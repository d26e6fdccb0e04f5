"""Light modes in a truncated Fock space, with ħ = 2. Arrays in, arrays out."""

from qverdict.fock.simulation import FockState, simulate

__all__ = ["FockState", "simulate"]
