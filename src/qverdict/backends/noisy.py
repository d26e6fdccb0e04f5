"""A device's noise, simulated."""

from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any

from qverdict.backends.mitigation import chosen_mitigations
from qverdict.backends.noise import Noise, check_usable, snapshot
from qverdict.backends.noisy_run import NoisyRun
from qverdict.backends.protocol import Backend, Limits, check_max_qubits
from qverdict.backends.timing import USUAL_CLOCK, Clock
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError, check_count, require
from qverdict.storable import storable


@storable("noisy")
@dataclass(frozen=True)
class Noisy(Backend):
    """Transpiles to a device and simulates its gate, relaxation and readout errors.

    Parameters
    ----------
    device : str or qiskit_aer.noise.NoiseModel, default "melbourne"
        Any device of which Qiskit holds a calibration, such as "yorktown" or "marrakesh". With a
        noise model of your own, every pair of qubits is taken to be coupled.
    shots : int, optional
        Runs of each circuit. By default there is no sampling error.
    mitigation : "readout", "depolarising", or a list of both
        Depolarising mitigation applies to fidelity kernels only.
    max_qubits : "auto", int or None, default "auto"
        A cap on the qubits that a model chooses by itself. "auto" is the device's longest good line
        for projected kernels and variational models along a line, and 4 for all others.

    Examples
    --------
    >>> from qverdict import QuantumKernel
    >>> from qverdict.backends import Noisy
    >>> noisy = QuantumKernel(backend=Noisy("melbourne"))
    >>> bool(noisy([[0.1, 0.2]], [[0.1, 0.2], [3, 1]])[0, 0] < 0.95)  # exactly, it is 1
    True
    """

    device: Any = "melbourne"
    shots: int | None = None
    _: KW_ONLY
    mitigation: str | tuple[str, ...] = ()
    max_qubits: int | str | None = "auto"

    def __post_init__(self) -> None:
        if self.shots is not None:
            check_count("shots", self.shots)
        check_max_qubits(self.max_qubits)
        object.__setattr__(self, "mitigation", chosen_mitigations(self.mitigation))
        if isinstance(self.device, Noise):
            return
        aer = require("qiskit_aer.noise", "noise")
        if isinstance(self.device, str):
            object.__setattr__(self, "device", snapshot(self.device).name.removeprefix("fake_"))
        elif isinstance(self.device, aer.NoiseModel):
            object.__setattr__(self, "device", Noise.of(self.device))
        else:
            raise InputError(f"device must be a name or an Aer NoiseModel, not {self.device!r}.")

    @property
    def name(self) -> str:
        device = self.device if isinstance(self.device, str) else f"custom-{self.device.digest[:6]}"
        shots = f":{self.shots}" if self.shots else ""
        return "+".join([f"noisy:{device}{shots}", *self.mitigation])

    @property
    def has_adjoint(self) -> bool:  # type: ignore[override]
        return self.shots is None

    @property
    def limits(self) -> Limits:
        return Limits.of_device(self.max_qubits, lambda: self.clock.target or ())

    @property
    def clock(self) -> Clock:
        return _device_clock(self.device) if isinstance(self.device, str) else USUAL_CLOCK

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> NoisyRun:
        if isinstance(self.device, str):
            check_usable(self.device, circuit.program.n_qubits)
        return NoisyRun(self, circuit, random_state, self.device, tuple(self.mitigation))

    def __deepcopy__(self, memo: dict) -> "Noisy":
        """Let the clones of a model share this back end, and so its transpiled circuits."""
        return self


@cache
def _device_clock(device: str) -> Clock:
    return Clock.of(snapshot(device))
