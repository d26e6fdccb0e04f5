"""Users' words in a chart: whole if they fit, always distinct, and in a font that has them."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

from matplotlib import font_manager

USUAL_FONT = "DejaVu Sans"


def text_of(words: str, width: int, most_lines: int = 3) -> str:
    """Wrap the words, and escape whatever Matplotlib would read as mathematics.

    What is still too long loses its middle, since like names differ at one end or the other.
    """
    words = re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", words)
    width = max(width * len(words) // max(columns(words), 1), 4)
    room = width * most_lines
    while len(lines := textwrap.wrap(_shortened(words, room), width)) > most_lines:
        room -= max(width // 4, 1)
    return "\n".join(lines).replace("$", r"\$")


def labels_of(names: Sequence[object], width: int, most_lines: int = 3) -> list[str]:
    """Return a label for each name. Different names never get the same label."""
    labels = [text_of(str(name), width, most_lines) for name in names]
    counts = Counter(labels)
    return [f"{label} ({k})" if counts[label] > 1 else label for k, label in enumerate(labels, 1)]


def columns(words: str) -> int:
    """Return the width of the longest line, in Latin letters."""
    widths = (
        sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)
        for line in words.split("\n")
    )
    return max(widths)


@lru_cache(maxsize=64)
def fonts_for(characters: frozenset[str]) -> tuple[list[str], set[str]]:
    """Return installed fonts that together cover the characters, and the characters left over."""
    usual = _characters(font_manager.findfont(USUAL_FONT))
    families = [USUAL_FONT]
    missing = {c for c in characters if ord(c) not in usual and not c.isspace()}
    # Matplotlib's own list is cached, and lacks any font that was installed after it.
    paths = sorted(font_manager.findSystemFonts(), key=_preference) if missing else []
    for path in paths:
        with suppress(RuntimeError, OSError, ValueError):  # a bitmap font, or a damaged one
            if found := {c for c in missing if ord(c) in _characters(path)}:
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
                missing -= found
    return families, missing


def _shortened(words: str, room: int) -> str:
    if len(words) <= room:
        return words
    return f"{words[: room // 2]}…{words[len(words) - (room - 1) // 2 :]}"


def _preference(path: str) -> tuple[bool, bool, str]:
    name = path.lower()
    return bool(re.search("bold|italic|light|thin|black", name)), "sans" not in name, name


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())
