"""The data folder, JSON output, atomic writes and file hashes."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from qverdict.errors import InputError


def data_folder() -> Path:
    """Return the folder for downloads: ``QVERDICT_DATA``, or the platform's user data folder."""
    return Path(os.environ.get("QVERDICT_DATA") or user_data_path("qverdict")).expanduser()


def as_json(document: Any, one_line: bool = False) -> str:
    """Return JSON text. NumPy values become lists and numbers, and other objects their `str`."""

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    layout: dict[str, Any] = {"separators": (",", ":")} if one_line else {"indent": 2}
    return json.dumps(document, default=plain, allow_nan=one_line, **layout)


def file_name(name: str) -> str:
    """Return a form of a user's name for a model that is safe as a file's name, and as distinct."""
    safe = re.sub(r"[^A-Za-z0-9_@+-]", "_", name)[:80]
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return safe if safe == name else f"{safe}-{digest[:6]}"


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader sees the old content or the new, never a part."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: str | os.PathLike, content: bytes) -> None:
    """Write atomically to a path that a user gave, and raise `InputError` on failure."""
    try:
        write_atomically(Path(path).expanduser(), content)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "it is not a file's name")
        raise InputError(f"Cannot write {path}: {reason}. Choose another path.") from error


def file_hashes(paths: Iterable[Path]) -> dict[str, str]:
    """Return the SHA-256 of each file, by file name. Paths that are not files are skipped."""
    found = {}
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            found[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found
