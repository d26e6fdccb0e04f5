"""A results folder: trials.jsonl, which is only ever appended to, and the files made from it."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from qverdict.errors import InputError, option
from qverdict.execution.folder import DefaultFolder, Folder, Job, hashed
from qverdict.execution.tasks import Record
from qverdict.files import as_json

FORMAT = 3

_LINE_START = b'{"format":'


class Store:
    """The finished tasks by key. Without a folder, they are held in memory only."""

    def __init__(self, folder: Path | None = None, job: Job | None = None) -> None:
        self.folder = folder
        self.records: dict[str, Record] = {}
        self.summary: Record | None = None
        self._in_memory: dict[str, bytes] = {}
        self._files: Folder | None = None
        if folder is not None:
            self.records = dict(_read_trials(folder / "trials.jsonl"))
            self.summary = _read_summary(folder / "summary.json")
            self._files = Folder(folder)
            if job is not None:
                self._files.claim(job)

    def add(self, key: str, record: Record) -> None:
        """Write a record to disk. Its "files" are written beside it, and it keeps their hashes."""
        files = {
            self._free_name(n, content): content for n, content in record.get("files", {}).items()
        }
        data = record.get("data_hash")
        alike = (r for r in self.records.values() if r.get("data_hash") == data)
        outdated = _file_hashes(alike) if files else set()
        if files:
            record = {**record, "files": {name: hashed(files[name]) for name in files}}
        # Read back, so that a fresh record is just what a resumed one would be.
        record = json.loads(as_json({"format": FORMAT, "key": key, **record}, one_line=True))
        self.records[key] = record = {**record, "checksum": _checksum(record)}
        if self._files is None:
            self._in_memory |= files
            return
        with _writing(self._files.path):
            _append(self._files.path / "trials.jsonl", as_json(record, one_line=True).encode())
            for name, content in files.items():
                if (old := self.read(name)) is not None and hashed(old) not in outdated:
                    self._files.keep_as_earlier(name)
                self._files.put(name, content)

    def has(self, key: str) -> bool:
        """Return whether a task is done, and its record and files have not changed since."""
        record = self.records.get(key, {})
        return record.get("checksum") == _checksum(record) and self.has_files(key)

    def has_files(self, key: str) -> bool:
        return all(
            (content := self.read(name)) is not None and hashed(content) == expected
            for name, expected in self.records[key].get("files", {}).items()
        )

    def write(self, files: Mapping[str, bytes], whole_report: bool = False) -> None:
        """Write files that can be made again from the records. See `Folder.write`."""
        if self._files is None:
            self._in_memory |= files
            return
        with _writing(self._files.path):
            self._files.write(files, whole_report)

    def read(self, name: str) -> bytes | None:
        return self._in_memory.get(name) if self._files is None else self._files.read(name)

    def set_summary(self, summary: Mapping[str, Any]) -> None:
        self.summary = json.loads(as_json({"format": FORMAT, **summary}))

    def write_summary(self) -> None:
        if self._files is not None:
            with _writing(self._files.path):
                self._files.put("summary.json", as_json(self.summary).encode() + b"\n")

    def _free_name(self, name: str, content: bytes) -> str:
        """Return `name`, or a numbered form of it if a file that no task wrote has that name."""
        ours = {hashed(content), *_file_hashes(self.records.values())}
        stem, _, suffix = name.rpartition(".")
        names = (f"{stem}-{k}.{suffix}" if k > 1 else name for k in count(1))
        return next(n for n in names if (old := self.read(n)) is None or hashed(old) in ours)


def _file_hashes(records: Iterable[Record]) -> set[str]:
    listed = (record.get("files") for record in records)
    return {str(value) for files in listed if isinstance(files, dict) for value in files.values()}


def _checksum(record: Record) -> str:
    rest = {name: value for name, value in record.items() if name != "checksum"}
    return hashed(as_json(rest, one_line=True).encode())[:16]


def _append(path: Path, line: bytes) -> None:
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            # After a crash the last line may be torn; it must not swallow this one.
            line = line if file.read(1) == b"\n" else b"\n" + line
        file.write(line + b"\n")
        file.flush()
        os.fsync(file.fileno())


def folder_for(out: str | os.PathLike, job: Job | None) -> Path:
    if isinstance(out, DefaultFolder) and job is not None:
        return out.for_subject(job.subject)
    return Path(out).expanduser()


@contextmanager
def open_store(out: str | os.PathLike | None, job: Job | None = None) -> Iterator[Store]:
    """Open the folder's store, locked against a second writer."""
    if out is None:
        yield Store()
        return
    folder = folder_for(out, job)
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
            store = Store(folder, job)
        yield store
    finally:
        lock.release()


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot keep results in {folder}: {error.strerror}. Trials already stored are safe. "
            f"Fix the cause and run again, or choose another folder ({option('out')})."
        ) from error


def _read_trials(path: Path) -> Iterator[tuple[str, Record]]:
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines):
            record = _parsed(line)
            ours = number > 0 or _LINE_START.startswith(line.strip()[: len(_LINE_START)])
            if record is None and ours:
                continue  # A crash or a full disk cut the line short. Its task runs again.
            yield _checked(record, "key", path)["key"], record


def _read_summary(path: Path) -> Record | None:
    return _checked(_parsed(path.read_bytes()), "kind", path) if path.exists() else None


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        return None


def _checked(record: Any, field: str, path: Path) -> Record:
    """Return the record, unless another program or a newer qverdict wrote its file."""
    version = record.get("format") if isinstance(record, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has format {version}, from a newer qverdict; this one reads up to "
            f"{FORMAT}. Upgrade, or choose another folder ({option('out')})."
        )
    if not (isinstance(version, int) and isinstance(record.get(field), str)):
        raise InputError(
            f"{path} is damaged, or was not written by qverdict. Move it, or choose another folder "
            f"({option('out')})."
        )
    return record
