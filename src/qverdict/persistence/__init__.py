"""Models in files. Opening one never runs code from it."""
