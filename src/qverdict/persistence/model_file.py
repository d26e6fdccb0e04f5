"""The .qv file: a zip archive of manifest.json, model.skops and circuits/N.qpy."""

import io
import json
import os
import zipfile
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from typing import Any

import skops.io

from qverdict.errors import InputError, TooLargeError
from qverdict.files import write_file
from qverdict.limits import MAX_MODEL_BYTES
from qverdict.persistence.swaps import visit, with_circuits, without_circuits
from qverdict.persistence.trust import check_trees, is_trusted

FORMAT = 1


def save(model: Any, path: str | os.PathLike) -> None:
    """Write an estimator, or a pipeline with one, to a file. Nothing is pickled.

    A reader sees the old file or the new, never a part. A callback is left out, and an `IBM` back
    end is kept by name alone, with no budget.
    """
    write_file(path, to_bytes(model))


def load(path: str | os.PathLike, trusted: Collection[str] = ()) -> Any:
    """Open a file that `save` or a comparison wrote.

    Parameters
    ----------
    trusted : list of str
        Types to allow beside qverdict's and scikit-learn's, such as "my_package.MyModel".
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            return read_model(file, str(path), trusted or ())
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name.") from error


def to_bytes(model: Any) -> bytes:
    if isinstance(model, type) or not hasattr(model, "get_params"):
        raise InputError(f"Give an estimator to save, and then the path; not {model!r}.")
    plain, circuits = without_circuits(model)
    libraries = {name: version(name) for name in ("qverdict", "scikit-learn", "qiskit", "skops")}
    manifest = {
        "format": FORMAT,
        "kind": "qverdict model",
        "model": type(model).__name__,
        "circuits": len(circuits),
        "versions": libraries,
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
        archive.writestr("model.skops", skops.io.dumps(plain))
        for number, circuit in enumerate(circuits):
            archive.writestr(f"circuits/{number}.qpy", circuit)
    return content.getvalue()


def read_model(file: Any, name: str, trusted: Collection[str] | None) -> Any:
    """With None for `trusted`, any type is allowed."""
    try:
        with _opened(file, name) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{name} has format {manifest['format']}, from a newer qverdict; this one "
                    f"reads up to {FORMAT}. Upgrade."
                )
            content = archive.read("model.skops")
            circuits = [archive.read(f"circuits/{k}.qpy") for k in range(manifest["circuits"])]
        _opened(io.BytesIO(content), name).close()
        named = skops.io.get_untrusted_types(data=content)
        allowed = named if trusted is None else trusted
        if unknown := [kind for kind in named if kind not in allowed and not is_trusted(kind)]:
            raise InputError(
                f"{name} holds types that could run code: {unknown}. If you know them to be "
                "yours, pass them in Python as trusted=[...]."
            )
        model = with_circuits(skops.io.loads(content, trusted=named), circuits)
        visit(model, check_trees)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} is damaged, or is not a qverdict model ({type(error).__name__}). Save it "
            "again, or copy it anew."
        ) from error
    return model


def _opened(file: Any, name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
        raise TooLargeError(f"{name} unpacks to over {MAX_MODEL_BYTES >> 20:,} MiB, the limit.")
    return archive
