"""The statevector route on an NVIDIA GPU. Only `card` and `plan` import without CuPy."""
