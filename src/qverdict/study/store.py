"""A results folder: trials.jsonl, which is only ever appended to, and summary.json."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qverdict.comparison.trial import Candidate, Outcome
from qverdict.errors import InputError
from qverdict.files import write_atomically

FORMAT = 1


class Store:
    """The finished trials by key. Without a folder they are held in memory only."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.outcomes: dict[str, Outcome] = {}
        if folder is not None:
            self.outcomes = dict(_read_trials(folder / "trials.jsonl"))
            _check_summary(folder / "summary.json")

    def add(self, key: str, outcome: Outcome) -> None:
        """Returns once the trial is on disk."""
        self.outcomes[key] = outcome
        if self.folder is None:
            return
        record = {"format": FORMAT, "key": key, **asdict(outcome)}
        record["search"] = [candidate._asdict() for candidate in outcome.search]
        line = json.dumps(record, separators=(",", ":"), default=repr).encode() + b"\n"
        with _writing(self.folder), (self.folder / "trials.jsonl").open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                # After a crash the last line may be torn; it must not swallow this one.
                line = line if file.read(1) == b"\n" else b"\n" + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())

    def write_summary(self, summary: Mapping[str, Any]) -> None:
        if self.folder is not None:
            with _writing(self.folder):
                write_atomically(self.folder / "summary.json", as_json(summary).encode() + b"\n")


def as_json(summary: Mapping[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **summary}, indent=2, allow_nan=False, default=str)


@contextmanager
def open_store(folder: str | os.PathLike | None) -> Iterator[Store]:
    """The folder's store, locked against a second writer."""
    if folder is None:
        yield Store()
        return
    folder = Path(folder).expanduser()
    lock = FileLock(folder / ".lock", timeout=0)
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to {folder}. Wait for it, or choose another folder (--out)."
            ) from None
    try:
        yield Store(folder)
    finally:
        lock.release()


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write results to {folder}: {error.strerror}. Trials already stored are safe. "
            "Put that right and run again, or choose another folder (--out)."
        ) from error


def _read_trials(path: Path) -> Iterator[tuple[str, Outcome]]:
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line)
            except ValueError:
                continue  # torn by a crash or a full disk; its trial runs again
            _check_format(record, path)
            try:
                values = {field.name: record[field.name] for field in fields(Outcome)}
                values["search"] = [Candidate(**candidate) for candidate in record["search"]]
                yield record["key"], Outcome(**values)
            except (KeyError, TypeError):
                raise InputError(f"Line {number} of {path} is damaged. Delete that line.") from None


def _check_summary(path: Path) -> None:
    """Never replace a file of the same name that some other program wrote."""
    if path.exists():
        try:
            document = json.loads(path.read_bytes())
        except ValueError:
            document = None
        _check_format(document, path)


def _check_format(record: Any, path: Path) -> None:
    if not (isinstance(record, dict) and isinstance(record.get("format"), int)):
        raise InputError(f"{path} is not qverdict's. Move it, or choose another folder (--out).")
    if record["format"] > FORMAT:
        raise InputError(
            f"{path} has format {record['format']}, from a newer qverdict; this one reads up to "
            f"{FORMAT}. Upgrade, or choose another folder (--out)."
        )
