"""Lists and counts in notes and messages, kept short however wide the table is."""

from collections.abc import Iterable

import numpy as np


def listed(items: Iterable[object], most: int = 6) -> str:
    """List items as Python writes them, so that a name is in quotes and a row number is not."""
    return joined((repr(i.item() if isinstance(i, np.generic) else i) for i in items), most)


def joined(phrases: Iterable[str], most: int = 6) -> str:
    shown = list(phrases)
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rough_duration(seconds: float) -> str:
    """Return a time such as "roughly 40 minutes", to the precision of an estimate."""
    units = {"day": 86_400, "hour": 3_600, "minute": 60}
    unit = next((name for name, size in units.items() if seconds >= 2 * size), "second")
    count = seconds / units.get(unit, 1)
    return f"roughly {counted(max(1, round(float(f'{count:.1g}'))), unit)}"
