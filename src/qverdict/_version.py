import time

__version__ = "0.3.0"

IMPORTED_AT = time.time()
"""A source file that is younger may differ from the code that this process runs."""
