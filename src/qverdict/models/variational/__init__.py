"""Circuits with trained weights."""
