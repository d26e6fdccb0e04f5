"""Quantum kernels, and the support vector machines on them."""
