"""Tell spellings of one category (Yes, yes, YES) from categories that differ in case (AA, Aa)."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Literal

from qverdict.datasets.tables.cells import Cell, fold, spell

_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1[ ;/]?)+")
_ABBREVIATIONS = frozenset({"y", "n", "m", "f", "t", "no", "ok", "na", "on", "up", "ja", "si"})
_COMMON_ROWS, _COMMON_SHARE = 3, 0.1
_MOST_GRADES = 5


Spellings = Literal["judge", "merge", "keep"]


def categories_of(counts: Mapping[Cell, int], spellings: Spellings = "judge") -> dict[Cell, str]:
    """Return the category of each cell, which is the commonest of that category's spellings.

    "merge" always ignores letter case, "judge" ignores it unless the cells show that it matters,
    and "keep" makes every spelling a category.
    """
    if spellings == "keep":
        return {cell: spell(cell) for cell in counts}
    by_word: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in counts.items():
        by_word[fold(cell)][_keeping_case(cell)] += count
    key_of = _keeping_case if spellings == "judge" and _case_matters(by_word) else fold
    usual: dict[str, str] = {}
    categories = {}
    for cell, _ in Counter(counts).most_common():
        key = key_of(cell)
        categories[cell] = usual.setdefault(key, key if key.isdecimal() else spell(cell))
    return categories


def _keeping_case(cell: Cell) -> str:
    text = spell(cell)
    return fold(cell) if text.upper() == text.lower() else text.rstrip(".")


def _case_matters(by_word: Mapping[str, Counter[str]]) -> bool:
    """Return True if a column's spellings show that letter case tells its categories apart.

    Careless typing gives lower case, capitals or a capital first letter, and gives them to words
    throughout the column. Only the column itself is asked, and never the target, so that test
    labels have no say in the features.
    """
    varied = {word: forms for word, forms in by_word.items() if len(forms) > 1}
    common = {word: _common(forms) for word, forms in varied.items()}
    for word, forms in varied.items():
        # Aa is a genotype with two different alleles, and BB and bb alone might be one grade.
        if _GENOTYPE.fullmatch(word) and any(not (f.islower() or f.isupper()) for f in forms):
            return True
        # One such spelling may be a name, like PhD. Two, like AaBb and aaBB, are codes.
        if sum(not _is_typed_case(form) for form in common[word]) > 1:
            return True
    # A word in two cases shows careless typing. A code, like CO beside Co, has at most two letters.
    codes = [w for w in varied if sum(map(str.isalpha, w)) <= 2 and len(common[w]) > 1]
    if not codes or any(sum(map(str.isalpha, word)) > 2 for word in varied):
        return False
    if sum(len(word) == 1 for word in codes) > _MOST_GRADES:
        return True  # an alphabet
    lettered = [word for word in by_word if word.upper() != word]
    steady = [w for w in lettered if w not in varied and by_word[w].total() >= _COMMON_ROWS]
    return not _ABBREVIATIONS.issuperset(codes) and (
        len(steady) >= len(varied) or len(by_word) == 1
    )


def _common(forms: Counter[str]) -> list[str]:
    least = max(_COMMON_ROWS, _COMMON_SHARE * forms.total())
    return [form for form, count in forms.items() if count >= least]


def _is_typed_case(form: str) -> bool:
    return form in (form.lower(), form.upper(), form.title(), form.capitalize())
