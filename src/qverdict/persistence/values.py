"""The containers and NumPy objects that a model file can hold, each made from a list of items."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def read_array(content: bytes) -> np.ndarray:
    return np.load(io.BytesIO(content), allow_pickle=False)


def read_sparse(content: bytes) -> Any:
    matrix = sparse.load_npz(io.BytesIO(content))
    if matrix.format in ("csr", "csc", "bsr"):
        matrix.check_format()  # compiled code follows its indices unchecked
    return matrix


def object_array(items: Sequence[Any], shape: Sequence[int]) -> np.ndarray:
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    bits = getattr(np.random, _BIT_GENERATORS[_BIT_GENERATORS.index(state["bit_generator"])])()
    bits.state = state
    return bits


CONTAINERS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "bunch": lambda pairs: Bunch(**dict(pairs)),
    "slice": lambda ends: slice(*ends),
    "range": lambda ends: range(*ends),
    "masked": lambda parts: np.ma.MaskedArray(*parts),
    "dtype": lambda arrays: arrays[0].dtype,
    "random-state": lambda states: np.random.RandomState(_bit_generator(states[0])),
    "generator": lambda states: np.random.Generator(_bit_generator(states[0])),
}
