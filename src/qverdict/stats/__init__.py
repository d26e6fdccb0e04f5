"""Confidence intervals, tests, sampling and kernel statistics, on NumPy arrays."""
