"""Track which files in a results folder qverdict wrote, so that it never replaces another."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from qverdict.errors import InputError, option
from qverdict.files import as_json, write_atomically, write_file

STORED = ("trials.jsonl", "summary.json")

_INDEX = ".written.json"
_INDEX_FORMAT = 1
_NAME = re.compile(r"(\w+/)?[\w@+-]+\.\w+")
_OUR_PAGE = b"""content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">"""

_SUBFOLDERS = ("tables", "circuits", "models", "earlier")


@dataclass(frozen=True)
class Job:
    """What a results folder must know about a run."""

    subject: str
    """An identifier that is equal for runs on the same data."""
    inputs: Collection[Path] = ()
    outputs: Collection[str] = ("report.html",)
    """The files that the run always writes."""


@dataclass(frozen=True)
class DefaultFolder(os.PathLike):
    """The folder qverdict-results/NAME, or NAME-2 and so on if that holds a run on other data."""

    name: str

    def __fspath__(self) -> str:
        return str(Path("qverdict-results", self.name))

    def for_subject(self, subject: str) -> Path:
        paths = (Path(f"{os.fspath(self)}-{k}" if k > 1 else self) for k in count(1))
        return next(p for p in paths if not holds_run(p) or Folder(p).subject == subject)


def holds_run(path: Path) -> bool:
    """Return whether a folder holds a run. Another program's summary.json does not count."""
    for name in (*STORED, _INDEX):
        with suppress(OSError), (path / name).open("rb") as file:
            if re.match(rb'{\s*"format": ?\d', file.read(30)):
                return True
    return False


def hashed(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Folder:
    """A results folder, whose index has the hash of each file made from the stored results."""

    def __init__(self, path: Path) -> None:
        self.path = path
        index = _document(path / _INDEX)
        self._made: dict[str, list[str]] = {}
        self._delivered: dict[str, str] = {}
        self.subject: str | None = None
        self._unindexed = False
        try:
            self._made = {name: [*h] for name, h in index["made"].items() if _NAME.fullmatch(name)}
            self._delivered, self.subject = dict(index["delivered"]), index["subject"]
        except (KeyError, TypeError, ValueError, AttributeError):
            self._adopt()

    def claim(self, job: Job) -> None:
        """Refuse, before any work starts, a job that would replace an input or a user's file."""
        known = [name for name in self._made if not name.startswith("models/")]
        for name in dict.fromkeys([*job.outputs, *known, *STORED]):
            path = self.path / name
            if any(_same_file(path, source) for source in job.inputs):
                raise InputError(
                    f"This run would replace its input {path}. Choose another folder "
                    f"({option('out')})."
                )
            if name not in STORED:
                self._refuse_foreign(name)
        if self.subject != job.subject or self._unindexed:
            self._keep_earlier_run(job.subject)
            self.subject = job.subject
            self._save_index()

    def write(self, files: Mapping[str, bytes], whole_report: bool = False) -> None:
        """Write all the files or none. `whole_report` also deletes the earlier report's others."""
        for name in files:
            self._refuse_foreign(name)
        if self._unindexed:
            self._keep_earlier_run(self.subject)
        # Both hashes are listed while a file is replaced, so it is recognised after a crash.
        self._made |= {n: [*self._made.get(n, ()), hashed(files[n])] for n in files}
        self._save_index()
        for name, content in files.items():
            self.put(name, content)
            self._made[name] = [hashed(content)]
        for name in [*self._made] if whole_report else ():
            if name not in files and not name.startswith("models/"):
                if self._is_ours(name):
                    (self.path / name).unlink()
                del self._made[name]
        self._save_index()

    def put(self, name: str, content: bytes) -> None:
        """Write a file without checking whose it is. The caller must have checked that."""
        path = self._path_of(name)
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, content)

    def keep_as_earlier(self, name: str) -> None:
        """Copy a file to earlier/RUN/, where RUN is a hash of the current summary.json."""
        if (content := self.read(name)) is not None:
            copy = self.path / "earlier" / hashed(self.read("summary.json") or content)[:8] / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(copy, content)

    def read(self, name: str) -> bytes | None:
        return path.read_bytes() if (path := self._path_of(name)).is_file() else None

    def deliver(self, path: Path, content: bytes) -> None:
        """Write a file that the user named. It may replace only a file written in this way."""
        name = path.relative_to(self.path).as_posix()
        known = (hashed(content), self._delivered.get(name))
        foreign = path.is_file() and hashed(path.read_bytes()) not in known
        if foreign or name in (*STORED, *self._made, _INDEX, ".lock"):
            raise InputError(
                f"{path} belongs to a results folder, and would be replaced. Choose another name."
            )
        write_file(path, content)
        self._delivered[name] = hashed(content)
        if self._unindexed:
            self._keep_earlier_run(self.subject)
        self._save_index()

    def _path_of(self, name: str) -> Path:
        # A name can come from a folder that someone else made.
        if not _NAME.fullmatch(name):
            raise InputError(f"The results in {self.path} are damaged: they name a file {name!r}.")
        return self.path / name

    def _is_ours(self, name: str) -> bool:
        content = self.read(name)
        return content is not None and hashed(content) in self._made.get(name, ())

    def _refuse_foreign(self, name: str) -> None:
        if (path := self._path_of(name)).exists() and not self._is_ours(name):
            fault = "has been changed" if name in self._made else "is not from qverdict"
            raise InputError(
                f"{path} {fault}, and would be replaced. Move it and run again, or choose another "
                f"folder ({option('out')}). Finished trials are stored."
            )

    def _save_index(self) -> None:
        index = {"subject": self.subject, "made": self._made, "delivered": self._delivered}
        write_atomically(self.path / _INDEX, as_json({"format": _INDEX_FORMAT, **index}).encode())
        self._unindexed = False

    def _keep_earlier_run(self, subject: str | None) -> None:
        """Copy to earlier/ the summary and report of other data, and files that were adopted."""
        names = [n for n in self._made if self._unindexed and not n.startswith("models/")]
        if subject != self.subject:
            names += ["summary.json", *filter(self._is_ours, ["report.html"])]
        for name in names if self.read("summary.json") else ():
            self.keep_as_earlier(name)

    def _adopt(self) -> None:
        """Index a folder of format 1, recognising qverdict's files by their names and content."""
        summary = _document(self.path / "summary.json")
        self.subject, self._unindexed = summary.get("data_hash"), True
        self._made = {
            name: [hashed(content)]
            for name in self._likely_ours(summary.get("kind"))
            if _NAME.fullmatch(name) and (content := self.read(name)) is not None
        }

    def _likely_ours(self, kind: str | None) -> Iterator[str]:
        if kind is None:
            return
        if _OUR_PAGE in (self.read("report.html") or b""):
            yield "report.html"
        for path in self.path.glob("tables/*.tex"):
            if path.with_suffix(".csv").exists() and b"\\toprule" in path.read_bytes()[:2_000]:
                yield from (f"tables/{path.stem}{suffix}" for suffix in (".csv", ".tex"))
        if self.read("forecast.csv") == (self.read("tables/forecast.csv") or b""):
            yield from ("forecast.csv", "forecast.png")
        if kind == "reproduction":
            yield from (f"models/{path.name}" for path in self.path.glob("models/*.qv"))


def write_output(path: Path, content: bytes, inputs: Collection[str | Path] = ()) -> None:
    """Write a file that the user named, unless that would replace an input or a stored result."""
    path = path.expanduser()
    if any(_same_file(path, Path(source).expanduser()) for source in inputs):
        raise InputError(f"That would overwrite the input {path}. Choose another name.")
    if path.suffix.lower() == ".qv" and path.exists():
        raise InputError(f"That would overwrite the model {path}. Choose another name.")
    whole = path.parent.resolve() / path.name
    for folder in whole.parents:
        inner = whole.relative_to(folder).parts
        if (len(inner) == 1 or inner[0] in _SUBFOLDERS) and holds_run(folder):
            try:
                return Folder(folder).deliver(whole, content)
            except OSError as error:
                raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    return write_file(path, content)


def _same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def _document(path: Path) -> dict:
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads(path.read_bytes()), dict):
            return found
    return {}
