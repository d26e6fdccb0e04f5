"""A results folder: trials.jsonl, which is only ever appended to, and the files made from it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qverdict.errors import InputError, option
from qverdict.execution.tasks import Record
from qverdict.files import as_json, write_atomically

FORMAT = 2

_LINE_START = b'{"format":'
_OUTPUTS = ("report.html", "forecast.csv", "forecast.png", "models/*.qv", "tables/*")


class Store:
    """The finished tasks by key. Without a folder they are held in memory only."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.records: dict[str, Record] = {}
        self.summary: Record | None = None
        self._files: dict[str, bytes] = {}
        if folder is not None:
            self.records = dict(_read_trials(folder / "trials.jsonl"))
            self.summary = _read_summary(folder / "summary.json")

    def add(self, key: str, record: Record) -> None:
        """Returns once the record is on disk. Its "files" go beside it; it keeps their hashes."""
        if files := record.get("files"):
            record = {**record, "files": {name: _hashed(files[name]) for name in files}}
        line = as_json({"format": FORMAT, "key": key, **record}, one_line=True).encode() + b"\n"
        # Read back, so that a fresh record is just what a resumed one would be.
        self.records[key] = json.loads(line)
        if self.folder is not None:
            self._append(self.folder, line)
        for name, content in (files or {}).items():
            self.write(name, content)

    def has(self, key: str) -> bool:
        """Whether a task is done, and no other run has since replaced its files."""
        files = self.records.get(key, {}).get("files", {})
        return key in self.records and all(_hashed(self.read(n)) == h for n, h in files.items())

    @staticmethod
    def _append(folder: Path, line: bytes) -> None:
        with _writing(folder), (folder / "trials.jsonl").open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                # After a crash the last line may be torn; it must not swallow this one.
                line = line if file.read(1) == b"\n" else b"\n" + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())

    def write(self, name: str, content: bytes) -> None:
        """Put a whole file into the folder."""
        # A table's name can come from a folder that someone else made.
        if not re.fullmatch(r"(\w+/)?[\w@+-]+\.\w+", name):
            raise InputError(
                f"The results in {self.folder} are damaged: they name a file {name!r}."
            )
        if self.folder is None:
            self._files[name] = content
            return
        with _writing(self.folder):
            (self.folder / name).parent.mkdir(exist_ok=True)
            write_atomically(self.folder / name, content)

    def read(self, name: str) -> bytes | None:
        if self.folder is None:
            return self._files.get(name)
        return path.read_bytes() if (path := self.folder / name).is_file() else None

    def write_summary(self, summary: Mapping[str, Any]) -> None:
        text = as_json({"format": FORMAT, **summary})
        self.summary = json.loads(text)
        self.write("summary.json", text.encode() + b"\n")


def _hashed(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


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
                f"Another run is writing to {folder}. Wait for it, or choose another folder "
                f"({option('out')})."
            ) from None
    try:
        with _writing(folder):
            store = Store(folder)
        _refuse_foreign_files(store, folder)
        yield store
    finally:
        lock.release()


def _refuse_foreign_files(store: Store, folder: Path) -> None:
    """A file that this run could replace must be one that an earlier run wrote."""
    if not (store.records or store.summary):
        for path in (path for pattern in _OUTPUTS for path in folder.glob(pattern)):
            raise InputError(
                f"{path} is not from qverdict. Choose another folder ({option('out')})."
            )


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot keep results in {folder}: {error.strerror}. Trials already stored are safe. "
            f"Put that right and run again, or choose another folder ({option('out')})."
        ) from error


def _read_trials(path: Path) -> Iterator[tuple[str, Record]]:
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines):
            record = _parsed(line)
            ours = number > 0 or _LINE_START.startswith(line.strip()[: len(_LINE_START)])
            if record is None and ours:
                continue  # torn by a crash or a full disk; its task runs again
            yield _checked(record, "key", path)["key"], record


def _read_summary(path: Path) -> Record | None:
    return _checked(_parsed(path.read_bytes()), "kind", path) if path.exists() else None


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        return None


def _checked(record: Any, field: str, path: Path) -> Record:
    """Never touch a file of the same name that another program wrote, or a newer qverdict."""
    version = record.get("format") if isinstance(record, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has format {version}, from a newer qverdict; this one reads up to "
            f"{FORMAT}. Upgrade, or choose another folder ({option('out')})."
        )
    if not (isinstance(version, int) and isinstance(record.get(field), str)):
        raise InputError(
            f"{path} is damaged, or not qverdict's. Move it, or choose another folder "
            f"({option('out')})."
        )
    return record
