"""Transformers that turn images, series and quantum states into features for an existing head."""
