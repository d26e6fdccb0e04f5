"""Estimators that declare nothing themselves. This is the one place that looks inside them."""

from qverdict.models.foreign.adapters import capabilities

__all__ = ["capabilities"]
