"""Circuits in OpenQASM 3 and QPY files. Reading one runs no code from it."""

import io
import os
import re
from pathlib import Path

from qiskit import QuantumCircuit, qasm3, qpy

from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_CIRCUIT_BYTES, MAX_QUBITS

SUFFIXES = (".qasm", ".qasm3", ".qpy")
SAFE_QPY = 13
"""Older versions hold parameter expressions as text for a computer algebra system to evaluate."""


def is_circuit_file(source: object) -> bool:
    named = isinstance(source, str) and source.strip().lower().endswith(SUFFIXES)
    return named or isinstance(source, os.PathLike)


def read_circuit_file(path: str | os.PathLike) -> QuantumCircuit:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MAX_CIRCUIT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name.") from error
    if len(content) > MAX_CIRCUIT_BYTES:
        raise TooLargeError(f"{path} is past the limit of {MAX_CIRCUIT_BYTES >> 20} MiB.")
    circuit = (read_qpy if content.startswith(b"QISKIT") else _read_qasm)(content, str(path))
    if not circuit.parameters:
        raise InputError(
            f"The circuit in {path} has no parameters, so no feature can enter it. Save it before "
            "binding them. In OpenQASM 3 each is a line such as 'input float x0;'; version 2 has "
            "none."
        )
    return circuit


def read_qpy(content: bytes, name: str) -> QuantumCircuit:
    try:
        safe = qpy.get_qpy_version(file := io.BytesIO(content)) >= SAFE_QPY
        circuits = qpy.load(file) if safe else []
    except Exception as error:
        raise InputError(f"{name} is damaged, or from a newer Qiskit ({error}).") from error
    if not safe:
        raise InputError(
            f"{name} is in a version of QPY that can run code when it is read. Save it again with "
            "Qiskit 2."
        )
    if len(circuits) != 1:
        raise InputError(f"{name} holds {len(circuits)} circuits. Save one on its own.")
    return circuits[0]


def _read_qasm(content: bytes, name: str) -> QuantumCircuit:
    text = content.decode("utf-8-sig", errors="replace")
    sizes = re.findall(r"(?:bit\s*|reg\s+\w+\s*)\[\s*(\d+)|\$(\d+)", text)
    if max((float(a or b) for a, b in sizes), default=0) > MAX_QUBITS:
        raise TooLargeError(f"{name} has more qubits or bits than the limit of {MAX_QUBITS:,}.")
    try:
        return qasm3.loads(text)
    except Exception as error:
        raise InputError(
            f"{name} is not OpenQASM 3 that Qiskit can read: {_fault(error)}. Correct it, or save "
            "the circuit with qiskit.qpy.dump."
        ) from error


def _fault(error: BaseException) -> str:
    """Say where the parser failed. Its own error has no message, but its cause has the line."""
    cause = error.__cause__.args[0] if error.__cause__ and error.__cause__.args else None
    if token := getattr(cause, "offendingToken", None):
        return f"line {token.line} has an unexpected {token.text[:30]!r}"
    return str(error).strip("'\".")[:300] or type(error).__name__
