"""Circuits in OpenQASM 3 and QPY files. Reading one runs no code from it."""

import io
import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from qiskit import QuantumCircuit, qpy

from qverdict.circuits.expansion import expand
from qverdict.circuits.qasm import read_qasm
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_CIRCUIT_BYTES, MAX_FILE_GATES, MAX_QASM_BYTES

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
    if content.startswith(b"QISKIT"):
        if len(content) > MAX_CIRCUIT_BYTES:
            raise TooLargeError(f"{path} is past the limit of {MAX_CIRCUIT_BYTES >> 20} MiB.")
        circuit = read_qpy(content, str(path))
    elif len(content) > MAX_QASM_BYTES:
        raise TooLargeError(
            f"{path} is past the limit of {MAX_QASM_BYTES >> 20} MiB for OpenQASM, which is slow "
            "to parse. Save the circuit with qiskit.qpy.dump."
        )
    else:
        encoding = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
        circuit = read_qasm(content.decode(encoding, errors="replace"), str(path))
    if not circuit.parameters:
        raise InputError(
            f"The circuit in {path} has no parameters, so no feature can enter it. Save the "
            "circuit before you bind its parameters, with qiskit.qasm3.dump or qiskit.qpy.dump. "
            "OpenQASM 2 cannot store parameters: in such a file, add 'input float x0;' and so on "
            "for each feature after the include line, and write those names in place of the angles."
        )
    expand(circuit, MAX_FILE_GATES)  # This counts what powers and library gates stand for.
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
