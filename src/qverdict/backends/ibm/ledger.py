"""What was sent to a device, and what came back, on disk.

REQUEST/A-B.json     the job for circuits A up to B: its tag, written before it is sent, and its id
REQUEST/A-B.npz      its measured bits
REQUEST/sender.json  the account that last sent jobs for the request
spent/ACCOUNT.json   the shots and seconds spent under one budget; among them, those that are held
                     for jobs whose usage is pending; and the accounts whose work it resumed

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
        return sum(entry.get("shots", 0) for entry in self.accounts().values())

    @property
    def spent_seconds(self) -> float:
        return sum(entry.get("seconds", 0.0) for entry in self.accounts().values())

    def accounts(self) -> dict[str, dict[str, Any]]:
        """Return the entries of this account and of those whose work it resumed."""
        names = [self.account, *self.read(f"spent/{self.account}").get("resumed", [])]
        return {name: self.read(f"spent/{name}") for name in names}

    def resume(self, request: str) -> None:
        """Count against this budget what the run that left `request` unfinished has spent."""
        sender = self.read(f"{request}/sender").get("account", self.account)
        names = {*self.accounts(), *Ledger(self.folder, sender).accounts()}
        self._update(self.account, resumed=sorted(names - {self.account}))

    def spend(self, shots: int, seconds: float) -> None:
        self._update(self.account, shots, seconds)

    @property
    def held(self) -> dict[str, dict[str, Any]]:
        """For the tag of each job whose usage is pending: its `shots`, `seconds` and `id`."""
        entries = self.accounts().values()
        return {tag: hold for entry in entries for tag, hold in entry.get("held", {}).items()}

    def hold(self, tag: str, shots: int, seconds: float, job_id: str | None = None) -> None:
        """Spend the most that a job can cost. A second call only adds the job's id."""
        held = self.read(f"spent/{self.account}").get("held", {})
        cost = (0, 0.0) if tag in held else (shots, seconds)
        held[tag] = {"shots": shots, "seconds": seconds, "id": job_id}
        self._update(self.account, *cost, held=held)

    def settle(self, tag: str, billed: float, was_sent: bool = True) -> None:
        """Replace the time that is held for a job by what was billed."""
        for name, entry in self.accounts().items():
            if hold := entry.get("held", {}).pop(tag, None):
                refund = 0 if was_sent else hold["shots"]
                self._update(name, -refund, billed - hold["seconds"], held=entry["held"])

    def _update(self, account: str, shots: int = 0, seconds: float = 0.0, **fields: Any) -> None:
        entry = self.read(f"spent/{account}") | fields
        entry["shots"] = entry.get("shots", 0) + shots
        entry["seconds"] = entry.get("seconds", 0.0) + seconds
        self.write(f"spent/{account}", **entry | {"format": FORMAT})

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
