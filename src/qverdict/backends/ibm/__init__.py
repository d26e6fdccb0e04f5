"""IBM's devices, or any Sampler V2. Tested on fake devices and a mock service, never a real one."""

from qverdict.backends.ibm.backend import IBM

__all__ = ["IBM"]
