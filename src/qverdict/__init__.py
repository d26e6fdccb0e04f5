"""Does a quantum model beat a classical one on my data?"""

from importlib.util import find_spec

import lazy_loader

from qverdict._version import __version__ as __version__

# The names in __init__.pyi are imported on first use, so that the command starts without loading
# Qiskit or scikit-learn.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# Submodules are left out, because `from qverdict import *` must work without PyTorch.
__all__ = [name for name in _names if find_spec(f"{__name__}.{name}") is None]
