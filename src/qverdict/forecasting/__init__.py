"""Backtests from rolling origins, and the verdict on them."""
