"""What was sent to a device, and what came back, on disk.

REQUEST/plan.json    how the request is divided into jobs
REQUEST/N.json       job N's tag, written before it is sent, and then its id
REQUEST/N.npz        its measured bits
spent/ACCOUNT        the shots sent under one budget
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

FORMAT = 1


@dataclass(frozen=True)
class Ledger:
    folder: Path
    account: str

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two processes must not both find a job unsent, or both take the rest of a budget."""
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

    def spend(self, shots: int) -> None:
        self.write(f"spent/{self.account}", shots=self.spent + shots)

    def read(self, name: str) -> dict[str, Any]:
        """Empty if nothing is stored under `name`."""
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
