"""Lists and counts in notes and messages, kept short however wide the table is."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 6) -> str:
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
