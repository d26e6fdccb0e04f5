"""Small linear systems by HHL, with real phase estimation and measured signs."""

from qverdict.hhl.solver import Solution, solve

__all__ = ["Solution", "solve"]
