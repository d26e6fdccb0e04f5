"""The fields that every summary has, and the conversion between records and JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from qverdict.records.findings import Findings, Judgement, Verdict
from qverdict.stats.intervals import CONFIDENCE, Interval

T = TypeVar("T")
Row = dict[str, Any]
"""A row of a table whose columns vary."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`qverdict.report.wording` fills in the sentence and the notes from the typed fields."""

    kind: str
    sentence: str
    notes: list[str]
    versions: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class JudgedSummary(Summary):
    """The summary of a run on one data set that ends in a verdict."""

    verdict: Verdict
    difference: Interval | None
    """The quantum side's lead over the classical side."""
    metric: str
    margin: float
    seed: int
    data: str
    target: str
    n_rows: int
    n_features: int
    data_hash: str
    file_hashes: dict[str, str] = field(default_factory=dict)
    """Each input file's SHA-256, by name. `data_hash` covers the table as it was read."""
    data_notes: list[str]
    champions: dict[str, dict[str, int]]
    """For each side, how often each of its models was selected."""
    trials: dict[str, list[str]]
    """For each finished model, the keys of its trials."""

    def judgement(self, found: Findings) -> Judgement:
        return Judgement(self.verdict, self.difference, CONFIDENCE, found.at_chance)


def parse(kind: type[T], document: Mapping[str, Any]) -> T:
    """Build a record, skipping unknown fields. A misfit raises pydantic's `ValidationError`."""
    return _adapter(kind).validate_python(document)  # type: ignore[arg-type]


def as_document(record: Any) -> Any:
    """Convert a record as `dataclasses.asdict` does, without copying long lists of numbers."""
    if is_dataclass(record):
        return {field.name: as_document(getattr(record, field.name)) for field in fields(record)}
    if isinstance(record, dict):
        return {key: as_document(value) for key, value in record.items()}
    if isinstance(record, list | tuple) and record and is_dataclass(record[0]):
        return [as_document(item) for item in record]
    return record


@cache
def _adapter(kind: type) -> TypeAdapter:
    return TypeAdapter(kind)
