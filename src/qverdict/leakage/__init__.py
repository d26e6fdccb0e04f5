"""Detect data leakage before splitting: duplicates, subjects, target leaks and time dependence."""
