"""Back ends by name, as the command line gives them."""

from dataclasses import replace

from qverdict.backends.exact import Exact
from qverdict.backends.ibm import IBM
from qverdict.backends.noisy import Noisy
from qverdict.backends.protocol import Backend
from qverdict.backends.shots import Shots
from qverdict.engine.gpu.card import has_gpu
from qverdict.errors import InputError


def resolve(backend: Backend | str | None) -> Backend:
    """Return the back end that a ``backend=`` argument stands for.

    Parameters
    ----------
    backend : Backend, str or None
        A string is written as for ``--backend``. None means `Exact`.

    Returns
    -------
    Backend

    Examples
    --------
    >>> from qverdict.backends import resolve
    >>> resolve("shots:256").shots, resolve(None).name
    (256, 'exact')
    """
    if isinstance(backend, Backend):
        return backend
    spec, *rest = str("exact" if backend is None else backend).strip().lower().split("+")
    mitigation = tuple(rest)
    match spec.split(":"):
        case ["exact"] if not mitigation:
            return Exact()
        case ["exact", "gpu"] if not mitigation:
            return Exact(device="gpu")
        case ["shots"] if not mitigation:
            return Shots()
        case ["shots", shots] if shots.isdecimal() and not mitigation:
            return Shots(int(shots))
        case ["noisy", device]:
            return Noisy(device, mitigation=mitigation)
        case ["noisy", device, shots] if shots.isdecimal():
            return Noisy(device, int(shots), mitigation=mitigation)
        case ["ibm", device] if device:
            return IBM(device, mitigation=mitigation)
        case ["ibm", device, shots] if device and shots.isdecimal():
            return IBM(device, int(shots), mitigation=mitigation)
    raise InputError(
        f"backend cannot be {backend!r}. Write exact, exact:gpu, shots:1024, "
        "noisy:melbourne[:SHOTS] or ibm:DEVICE[:SHOTS]; the last two may end in +readout and "
        "+depolarising."
    )


def runnable_here(backend: Backend | str | None) -> Backend | str | None:
    """Return a saved model's back end, moved to the CPU if it asks for a GPU and there is none."""
    is_named = isinstance(backend, str) and backend.strip().lower() == "exact:gpu"
    found = resolve(backend) if is_named else backend
    if isinstance(found, Exact) and found.device == "gpu" and not has_gpu():
        return replace(found, device="cpu")
    return backend
