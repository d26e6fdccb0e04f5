"""Whether a reproduced figure agrees with the published one, and how many of a paper's do."""

from collections import Counter
from collections.abc import Sequence

from qverdict.records.summary import Row
from qverdict.report.wording.phrases import and_list

SAME_DIGITS, WITHIN_ERROR, DIFFERS = "same digits", "within sampling error", "differs"
_MOST_NAMED = 6


def agreement(
    published: float, ours: float, decimals: int, low: float | None, high: float | None
) -> str:
    """Judge our figure, given its 95% sampling interval and the decimals that the paper prints."""
    rounding = 0.51 * 10.0**-decimals
    if abs(ours - published) < rounding:
        return SAME_DIGITS
    if low is not None and high is not None and low - rounding <= published <= high + rounding:
        return WITHIN_ERROR
    return DIFFERS


def agreement_sentences(cells: Sequence[Row]) -> str:
    """Say how many published figures agree with ours, and which do not."""
    counts = Counter(cell["agreement"] for cell in cells if cell["agreement"])
    if not counts:
        return ""
    sentence = (
        f"Of {counts.total()} published figures, {counts[SAME_DIGITS] + counts[WITHIN_ERROR]} "
        f"agree with ours: {counts[SAME_DIGITS]} to the printed digit, and "
        f"{counts[WITHIN_ERROR]} more within our 95% sampling error."
    )
    differing = [cell for cell in cells if cell["agreement"] == DIFFERS]
    if not differing:
        return sentence
    if len(differing) <= _MOST_NAMED:
        names = and_list(f'"{cell["row"]}"' for cell in differing)
        return f"{sentence} We get a different figure for {names}."
    places = Counter(cell["table"] for cell in differing)
    where = and_list(f"{count} in {table}" for table, count in places.items())
    return f"{sentence} The other {len(differing)} differ, and the report lists them: {where}."
