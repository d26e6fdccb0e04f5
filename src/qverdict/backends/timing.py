"""How long circuits keep a device busy, which is what IBM bills.

IBM's own formula allows about 2 s for each job. Each shot then takes the circuit's duration plus
the device's repetition delay.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from qiskit import QuantumCircuit
from qiskit.transpiler import Target

from qverdict.circuits.placement import gates_of

JOB_SECONDS = 2.0
MOST_EXECUTIONS = 10_000_000
"""The service's limit on circuits times shots in one job."""
USUAL_SHOTS = 1_024

# The medians of Qiskit's calibration of ibm_marrakesh.
_USUAL_DELAY = 250e-6
USUAL_GATE_SECONDS = {"rz": 0.0, "sx": 36e-9, "x": 36e-9, "cz": 68e-9, "measure": 2.584e-6}


class Size(NamedTuple):
    """The size of a circuit in a device's own gates."""

    depth: int
    two_qubit_gates: int
    seconds: float


@dataclass(frozen=True, eq=False)
class Clock:
    """A device's repetition delay and gate times."""

    name: str = "a device like ibm_marrakesh"
    delay: float = _USUAL_DELAY
    target: Target | None = None

    @classmethod
    def of(cls, device: Any) -> "Clock":
        """Read the times of a `BackendV2`. A device that states no delay gets the usual delay."""
        if device is None:
            return USUAL_CLOCK
        settings = device.configuration() if hasattr(device, "configuration") else None
        delay = getattr(settings, "default_rep_delay", None) or _USUAL_DELAY
        return cls(device.name.replace("fake_", "ibm_"), delay, device.target)

    def size(self, circuit: QuantumCircuit) -> Size:
        ends = dict.fromkeys(range(circuit.num_qubits), 0.0)
        n_pairs = 0
        for gate, qubits in gates_of(circuit):
            start = max((ends[qubit] for qubit in qubits), default=0)
            ends.update(dict.fromkeys(qubits, start + self._seconds(gate.name, qubits)))
            n_pairs += len(qubits) == 2 and gate.name != "barrier"
        return Size(circuit.depth(), n_pairs, max(ends.values()))

    def seconds(self, size: Size, executions: int, jobs: int) -> float:
        return JOB_SECONDS * jobs + executions * (self.delay + size.seconds)

    def _seconds(self, name: str, qubits: tuple[int, ...]) -> float:
        known = self.target[name].get(qubits) if self.target and name in self.target else None
        if (duration := getattr(known, "duration", None)) is not None:
            return duration
        return USUAL_GATE_SECONDS.get(name, USUAL_GATE_SECONDS["cz" if len(qubits) > 1 else "sx"])


USUAL_CLOCK = Clock()
