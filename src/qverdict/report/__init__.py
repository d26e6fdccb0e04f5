"""Presenting results. Nothing here fits a model."""
