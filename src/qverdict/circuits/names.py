"""The names by which users mark a circuit's inputs and weights, in any library."""

import re

INPUT_NAMES = ("x", "input", "inputs", "feature", "features", "data")
WEIGHT_NAMES = ("w", "weight", "weights", "θ", "theta", "thetas", "param", "params")


def names_a_row(argument: str) -> bool:
    """Return True if a function's argument has a usual name for a row of features."""
    return stem(argument) in (*INPUT_NAMES, "row")


def stem(name: str) -> str:
    """Return a parameter's name without its index: x for x[3], x3 and OpenQASM's _x_3_."""
    return re.sub(r"[\W\d_]+", "", name).lower()
