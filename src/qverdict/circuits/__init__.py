"""Qiskit circuits: the named ones, and the lowering of any one to the engine's `Program`."""
