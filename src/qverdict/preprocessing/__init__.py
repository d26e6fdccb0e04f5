"""From a table to the numbers that a model takes."""
