"""A fitted model for use outside Python: as JSON, as a page, or as OpenQASM 3."""

from qverdict.export.formats import exported

__all__ = ["exported"]
