import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Statevector, random_unitary

from qverdict.datasets import downloads
from qverdict.files import data_folder

GATES = [
    gate
    for name, gate in sorted(get_standard_gate_name_mapping().items())
    if name not in ("measure", "reset", "delay")
]
FUSED = [gate for gate in GATES if gate.name in ("h", "x", "cx", "p", "rz", "rzz", "cz", "swap")]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def random_circuit():
    """Makes circuits from every standard gate, with angles that are expressions in `parameters`.

    Odd seeds draw only from the gates that the engine fuses, so that long runs of them occur.
    """

    def make(seed, n_qubits, n_gates, parameters):
        rng = np.random.default_rng(seed)

        def angle():
            a, b = (parameters[k] for k in rng.integers(len(parameters), size=2))
            forms = [
                a,
                rng.normal(),
                2 * (np.pi - a) * (np.pi - b),
                a.sin() - b / 3,
                a**2 * b.cos(),
            ]
            return forms[rng.integers(len(forms))]

        pool = [gate for gate in (FUSED if seed % 2 else GATES) if gate.num_qubits <= n_qubits]
        circuit = QuantumCircuit(n_qubits, global_phase=angle())
        for _ in range(n_gates):
            gate = pool[rng.integers(len(pool))]
            qubits = rng.permutation(n_qubits)[: gate.num_qubits].tolist()
            if gate.params:
                gate = gate.base_class(*(angle() for _ in gate.params))
            elif seed % 2 == 0 and rng.random() < 0.1:
                gate = random_unitary(2**gate.num_qubits, seed=rng)
            circuit.append(gate, qubits)
        return circuit

    return make


@pytest.fixture
def qiskit_states():
    """Qiskit's statevector for each row of values."""

    def states(circuit, rows, parameters=None):
        parameters = list(circuit.parameters if parameters is None else parameters)
        bindings = (dict(zip(parameters, row, strict=True)) for row in rows)
        return np.array([Statevector(circuit.assign_parameters(b, strict=False)) for b in bindings])

    return states


@pytest.fixture
def x():
    return ParameterVector("x", 3)


def pytest_runtest_setup(item):
    """Tests never download: those that need other people's data run only where it is at hand."""
    sources = (
        downloads.COUNTY_CASES,
        downloads.COUNTY_PLACES,
        downloads.COUNTRIES,
        downloads.MNIST,
    )
    absent = [source.file for source in sources if not (data_folder() / source.file).exists()]
    if absent and item.get_closest_marker("needs_data"):
        pytest.skip(f"needs {', '.join(absent)} in the folder QVERDICT_DATA")


@pytest.fixture
def open_page():
    """Opens a file in Chromium. The test fails if the page raises an error or makes a request."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    faults = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=quiet) as browser,
    ):

        def open_page(path, width=1000, **settings):
            page = browser.new_page(
                viewport={"width": width, "height": 900}, offline=True, **settings
            )
            page.on("pageerror", lambda error: faults.append(error))
            page.on(
                "console", lambda message: message.type == "error" and faults.append(message.text)
            )
            page.on(
                "request",
                lambda r: r.url == path.as_uri() or r.url[:5] == "data:" or faults.append(r.url),
            )
            page.goto(path.as_uri())
            return page

        yield open_page
    assert not faults
