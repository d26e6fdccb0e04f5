"""Linear algebra on bit masks, where adding is XOR."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import xor


class Span:
    """The masks that are sums of some given masks."""

    def __init__(self, masks: Iterable[int] = ()) -> None:
        self.by_pivot: dict[int, int] = {}
        """A basis. The key of each mask is its highest bit, which no other mask has."""
        for mask in masks:
            self.add(mask)

    def add(self, mask: int) -> bool:
        """Add `mask`, and return True if the span grew."""
        for pivot, known in self.by_pivot.items():
            if mask & pivot:
                mask ^= known
        if not mask:
            return False
        new = 1 << mask.bit_length() - 1
        self.by_pivot = {p: m ^ mask if m & new else m for p, m in self.by_pivot.items()}
        self.by_pivot[new] = mask
        return True

    def copy(self) -> "Span":
        other = Span()
        other.by_pivot = self.by_pivot
        return other

    def __len__(self) -> int:
        return len(self.by_pivot)


def parities(mask: int, others: Sequence[int]) -> int:
    """Return the number whose bit k is the parity of `mask & others[k]`."""
    return sum(((mask & other).bit_count() & 1) << k for k, other in enumerate(others))


def strides(basis: Iterable[int], length: int) -> list[int]:
    """Return what counting through the sums of `basis` adds at a count that carries 0, 1, ... bits.

    The list is padded with zeros to `length`.
    """
    found = list(accumulate(basis, xor))
    return found + [0] * (length - len(found))
