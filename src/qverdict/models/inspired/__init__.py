"""Quantum-inspired models, which run no circuit."""
