"""What was sent to a device, and what came back, on disk.

REQUEST/A-B.json     the job for circuits A up to B: its tag, written before it is sent, and its id
REQUEST/A-B.npz      its measured bits
spent/ACCOUNT        the shots and seconds spent under one budget

Format 1 numbered the jobs instead, and REQUEST/plan.json gave their common size.
"""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from qverdict.errors import InputError
from qverdict.files import write_atomically

FORMAT = 2


@dataclass(frozen=True)
class Ledger:
    folder: Path
    account: str

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the folder, so that two processes cannot send one job or spend one budget twice."""
        try:
            (self.folder / "spent").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot keep job ids in {self.folder}: {error.strerror}. Give another folder."
            ) from error
        with FileLock(self.folder / ".lock"):
            yield

    @property
    def spent(self) -> int:
        return self.read(f"spent/{self.account}").get("shots", 0)

    @property
    def spent_seconds(self) -> float:
        return self.read(f"spent/{self.account}").get("seconds", 0.0)

    def spend(self, shots: int, seconds: float) -> None:
        total = {"shots": self.spent + shots, "seconds": self.spent_seconds + seconds}
        self.write(f"spent/{self.account}", **total)

    def parts(self, request: str, count: int) -> dict[str, range]:
        """Return the circuits of each job sent for a request of `count` circuits, by job name."""
        files = (self.folder / request).glob("[0-9]*")
        found = {}
        for name in {file.stem for file in files if file.suffix in (".json", ".npz")}:
            start, _, stop = name.partition("-")
            if stop:
                found[f"{request}/{name}"] = range(int(start), int(stop))
            else:
                size = self.read(f"{request}/plan")["size"]
                found[f"{request}/{name}"] = range(count)[int(name) * size :][:size]
        return found

    def read(self, name: str) -> dict[str, Any]:
        """Return the entry, which is empty if nothing is stored under `name`."""
        path = self.folder / f"{name}.json"
        entry = json.loads(path.read_bytes()) if path.exists() else {}
        if entry.get("format", FORMAT) > FORMAT:
            raise InputError(f"{path} is from a newer qverdict. Upgrade.")
        return entry

    def write(self, name: str, **entry: Any) -> None:
        path = self.folder / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, json.dumps({"format": FORMAT, **entry}).encode())

    def forget(self, name: str) -> None:
        (self.folder / f"{name}.json").unlink(missing_ok=True)

    def has_bits(self, name: str) -> bool:
        return (self.folder / f"{name}.npz").exists()

    def read_bits(self, name: str) -> list[np.ndarray]:
        with np.load(self.folder / f"{name}.npz", allow_pickle=False) as stored:
            return list(stored.values())

    def write_bits(self, name: str, bits: Sequence[np.ndarray]) -> None:
        content = io.BytesIO()
        np.savez_compressed(content, *bits)
        write_atomically(self.folder / f"{name}.npz", content.getvalue())
