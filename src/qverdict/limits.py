"""The sizes past which input is refused. docs/limits.md gives the reasons."""

MAX_ROWS = 10_000
"""Rows in a comparison or a kernel model's training set; a Gram matrix grows with the square."""

MAX_COLUMNS = 2_000
"""Columns in a table."""

MAX_CLASSES = 50
"""Classes in a comparison; an SVM is fitted to every pair of them."""

MEMORY_BUDGET = 2**30
"""Bytes of working memory that the simulator takes by default, beside its result."""
