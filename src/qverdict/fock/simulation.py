"""Run a list of gates on the vacuum."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from qverdict.errors import InputError, TruncationWarning, check_choice, check_count
from qverdict.fock.circuit import Circuit, Step, coherent_kets, raised
from qverdict.fock.gates import GATES
from qverdict.silence import warn

_FIRST_CUTOFF = 10
_LOSS_IF_CHOSEN = 1e-10
_LOSS_IF_GIVEN = 1e-4


@dataclass(frozen=True)
class FockState:
    """What `simulate` found. Expectations are not divided by the trace.

    Attributes
    ----------
    x, p, mean_photons : ndarray of shape (n_modes,)
    trace : float
        The squared norm. What is missing from 1 was lost beyond the cutoff.
    cutoff : int
    ket : ndarray
        The amplitudes, with an axis for each mode.

    Examples
    --------
    >>> from qverdict.fock import FockState, simulate
    >>> vacuum = simulate([], n_modes=1)
    >>> isinstance(vacuum, FockState), vacuum.trace
    (True, 1.0)
    """

    x: np.ndarray
    p: np.ndarray
    mean_photons: np.ndarray
    trace: float
    cutoff: int
    ket: np.ndarray


def simulate(
    gates: Iterable[Mapping[str, Any]], n_modes: int, cutoff: int | None = None
) -> FockState:
    """Return the state after `gates`, with x = a + a† and p = -i (a - a†).

    Parameters
    ----------
    gates : list of dict
        Such as ``{"name": "beamsplitter", "modes": [0, 1], "params": {"theta": 1, "phi": 0}}``.
        The others are displacement (r, phi), squeezing (r, phi), rotation (phi) and kerr (kappa).
    n_modes : int
        The number of light modes, which all start in the vacuum.
    cutoff : int, optional
        Each mode keeps photon numbers below this. By default it is raised until less than 1e-10
        of the trace is lost. A given cutoff that loses over 1e-4 causes a `TruncationWarning`.

    Returns
    -------
    FockState

    Examples
    --------
    >>> from qverdict.fock import simulate
    >>> shift = {"name": "displacement", "modes": [0], "params": {"r": 1.5, "phi": 0.0}}
    >>> simulate([shift], n_modes=1).x.round(6)
    array([3.])
    """
    check_count("n_modes", n_modes)
    if cutoff is not None:
        check_count("cutoff", cutoff)
    parsed = [_parse_gate(gate, n_modes) for gate in gates]
    steps = tuple(step for step, _ in parsed)
    parameters = np.array([value for _, values in parsed for value in values])

    def run(size: int) -> FockState:
        circuit = Circuit.of(int(n_modes), size, steps, parameters)
        return _measure(circuit.run(coherent_kets(np.zeros((1, n_modes)), size))[..., 0])

    state = run(int(cutoff or _FIRST_CUTOFF))
    while cutoff is None and 1 - state.trace > _LOSS_IF_CHOSEN:
        state = run(raised(state.cutoff))
    if 1 - state.trace > _LOSS_IF_GIVEN:
        warn_truncated(state.cutoff, state.trace)
    return state


def warn_truncated(cutoff: int, trace: float) -> None:
    message = (
        f"At cutoff {cutoff} the trace falls to {trace:.5f}, and expectations err by more than "
        "the part that is lost. Raise the cutoff, or let it be chosen."
    )
    warn(TruncationWarning(message), stacklevel=3)


def _measure(ket: np.ndarray) -> FockState:
    photons = np.arange(len(ket))
    by_mode = [np.moveaxis(ket, mode, 0).reshape(len(ket), -1) for mode in range(ket.ndim)]
    lowered = np.array([np.sqrt(photons[1:]) @ np.vecdot(k[:-1], k[1:]) for k in by_mode])
    means = np.array([photons @ np.vecdot(k, k).real for k in by_mode])
    trace = float(np.vdot(ket, ket).real)
    return FockState(2 * lowered.real, 2 * lowered.imag, means, trace, len(ket), ket)


def _parse_gate(gate: Mapping[str, Any], n_modes: int) -> tuple[Step, list[float]]:
    if not (isinstance(gate, Mapping) and {"name", "modes", "params"} <= gate.keys()):
        raise InputError(f"A gate is a dict with a name, modes and params, not {gate!r}.")
    name, modes, params = gate["name"], tuple(np.ravel(gate["modes"])), gate["params"]
    check_choice("A gate's name", name, GATES)
    kind = GATES[name]
    known = {mode for mode in modes if isinstance(mode, Integral) and 0 <= int(mode) < n_modes}
    if not len(known) == len(modes) == kind.n_modes:
        raise InputError(
            f"{name} acts on {kind.n_modes} of the modes 0 to {n_modes - 1}, not {gate['modes']}."
        )
    named = isinstance(params, Mapping) and set(params) == set(kind.parameters)
    if not (named and all(isinstance(v, Real) and np.isfinite(float(v)) for v in params.values())):
        raise InputError(f"{name} takes finite {' and '.join(kind.parameters)}, not {params!r}.")
    return Step(name, tuple(map(int, modes))), [float(params[key]) for key in kind.parameters]
