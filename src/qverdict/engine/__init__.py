"""Exact simulation of one parameterised circuit for many rows at once. Arrays in, arrays out.

Qubit ``q`` is bit ``q`` of a basis state's index, as in Qiskit.
"""
