"""The .qv file: a zip archive of manifest.json, model.json, arrays and circuits."""

import io
import json
import os
import zipfile
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from qverdict.errors import InputError, TooLargeError
from qverdict.files import write_file
from qverdict.limits import MAX_MODEL_BYTES
from qverdict.persistence.reader import Reader
from qverdict.persistence.trust import Trust

FORMAT = 3


class UntrustedError(InputError):
    """A model holds types that only the user can vouch for."""

    def __init__(self, message: str, names: Collection[str] = ()) -> None:
        super().__init__(message)
        self.names = list(names)


def save(model: Any, path: str | os.PathLike, trusted: Collection[str] = ()) -> None:
    """Write an estimator, or a pipeline with one, to a file. Nothing is pickled.

    The file is read back first, and its predictions are compared with the model's. What `load`
    would refuse, or what would predict differently, is refused here, while you still have the
    model. A reader sees the old file or the new, never a part. A callback is left out, and an
    `IBM` back end is kept by name alone, with no budget.

    Parameters
    ----------
    model : estimator
        A fitted model or pipeline.
    path : path-like
        The file to write, whose name should end in .qv.
    trusted : list of str
        Your own types in the model, such as "my_package.MyModel". `load` needs the same list.

    Examples
    --------
    >>> from qverdict import QuantumSVC, load, save
    >>> save(QuantumSVC().fit([[0], [1], [8], [9]], list("aabb")), "model.qv")
    >>> load("model.qv").predict([[8.5]]).tolist()
    ['b']
    """
    content = to_bytes(model)
    try:
        read_model(io.BytesIO(content), f"This {type(model).__name__}", trusted or ())
    except UntrustedError as error:
        raise InputError(
            "Nothing was saved, because the model holds types that could run code, which load "
            f"would refuse: {error.names}. If they are yours, pass trusted={error.names} to both "
            "save and load."
        ) from None
    write_file(path, content)


def load(path: str | os.PathLike, trusted: Collection[str] = ()) -> Any:
    """Open a file that `save` or a comparison wrote, in this release or an earlier one.

    Parameters
    ----------
    path : path-like
        The model file, whose name ends in .qv.
    trusted : list of str
        Types to allow beside qverdict's and scikit-learn's, such as "my_package.MyModel".

    Returns
    -------
    estimator

    Examples
    --------
    >>> from qverdict import QuantumSVC, load, save
    >>> save(QuantumSVC().fit([[0], [1], [8], [9]], ["a", "a", "b", "b"]), "model.qv")
    >>> load("model.qv").predict([[8.5]]).tolist()
    ['b']
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            return read_model(file, str(path), trusted or ())
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name.") from error


def to_bytes(model: Any, rows: Any = None) -> bytes:
    """Return the content of a model file that was read back, and answered as `model` does.

    The answers are compared on the DataFrame `rows`, or else on probes. If trees answer otherwise
    as plain arrays, scikit-learn's own are kept, which the user must trust.
    """
    from qverdict.persistence.verification import difference
    from qverdict.persistence.writer import Writer

    if isinstance(model, type) or not hasattr(model, "get_params"):
        raise InputError(
            f"save takes an estimator first and a path second, but its first argument is {model!r}."
        )
    name = f"This {type(model).__name__}"
    for writer in (Writer(), Writer(convert_trees=False)):
        content = _archive(model, writer)
        try:
            loaded = read_model(io.BytesIO(content), name, None, writer.definitions)
        except InputError as error:
            if error.__cause__ is None:
                raise
            found: str | None = f"one of its parts cannot be built again ({error.__cause__})"
            continue
        if (found := difference(model, loaded, rows)) is None:
            return content
    raise InputError(
        f"{name} cannot be kept in a model file: after loading, {found}. Keep it with joblib, or "
        "leave that part out."
    )


def _archive(model: Any, writer: Any) -> bytes:
    try:
        document = writer.write(model)
    except RecursionError:
        raise InputError("A model that refers to itself cannot be kept in a model file.") from None
    manifest = {
        "format": FORMAT,
        "kind": "qverdict model",
        "model": type(model).__name__,
        "versions": {name: version(name) for name in ("qverdict", "scikit-learn", "qiskit")},
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
        archive.writestr("model.json", json.dumps(document))
        for name, member in writer.members.items():
            archive.writestr(name, member)
    return content.getvalue()


def read_model(
    file: IO[bytes],
    name: str,
    trusted: Collection[str] | None,
    definitions: Mapping[str, Any] | None = None,
) -> Any:
    """Read a model from an open file. `trusted` and `definitions` are as for `Trust`."""
    trust, model = Trust(trusted, definitions), None
    try:
        with _opened(file, name) as archive:
            model = _reader(archive, name, trust).model()
    except InputError:
        raise
    except Exception as error:
        if not trust.refused:
            raise InputError(
                f"{name} is damaged, or is not a qverdict model ({type(error).__name__}). Save the "
                "model again, or get a new copy of the file."
            ) from error
    if names := list(trust.refused):
        raise UntrustedError(
            f"{name} holds types that could run code: {names}. If you trust them, load the model "
            "in Python with qverdict.load(path, trusted=[...]).",
            names,
        )
    return model


def names_to_trust(content: bytes) -> list[str]:
    """Return what `load` must be told to trust. Raises `InputError` if it cannot open at all."""
    try:
        read_model(io.BytesIO(content), "The model", ())
    except UntrustedError as error:
        return error.names
    return []


def _reader(archive: zipfile.ZipFile, name: str, trust: Trust) -> Any:
    number = json.loads(archive.read("manifest.json"))["format"]
    if number > FORMAT:
        raise InputError(
            f"{name} has format {number}, from a newer qverdict; this one reads up to {FORMAT}. "
            "Upgrade."
        )
    if number == 1:
        from qverdict.persistence.format_1 import Format1Reader

        return Format1Reader(archive, _opened(io.BytesIO(archive.read("model.skops")), name), trust)
    return Reader(archive, trust)


def _opened(file: IO[bytes], name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
        raise TooLargeError(f"{name} unpacks to over {MAX_MODEL_BYTES >> 20:,} MiB, the limit.")
    return archive
