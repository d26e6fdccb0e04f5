"""Keyed tasks: running them on workers or a cluster, and storing what they return."""
