"""Scores and intervals. Arrays in, arrays out."""
