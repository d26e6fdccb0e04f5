"""A fitted model for use outside Python: as JSON, as a page, or as OpenQASM 3."""

from qverdict.export.formats import exported
from qverdict.export.qasm import scaled_inputs

__all__ = ["exported", "scaled_inputs"]
