"""`qverdict compare`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from qverdict.cli import options
from qverdict.cli.console import note, show, trial_progress
from qverdict.cli.options import flag
from qverdict.comparison.compare import OPTIONS
from qverdict.errors import InputError
from qverdict.options import READING

_own = partial(flag, panel="Your own circuit")
_elsewhere = partial(flag, panel="Results from elsewhere")

_ROLES = {
    "quantum": "best quantum model",
    "classical": "best classical model",
    "quantum-ensemble": "quantum side's ensemble",
    "classical-ensemble": "classical side's ensemble",
}


@options.with_flags(reading=READING, chosen=OPTIONS)
def compare(
    data: options.Data,
    target: Annotated[str | None, flag("The column to predict.", "COL")] = None,
    models: options.Models = None,
    circuit: Annotated[
        list[Path] | None,
        _own("Add your circuit, in OpenQASM 3 or QPY, to the models. Repeatable.", "FILE"),
    ] = None,
    circuit_as: Annotated[
        str | None,
        _own(
            "kernel, projected or variational; by default the last if it has weights. Images have "
            "quanvolution too, and series have reservoir, as their defaults.",
            "KIND",
        ),
    ] = None,
    observable: Annotated[
        list[str] | None, _own("What a variational model reads, such as IZZ. Repeatable.", "PAULI")
    ] = None,
    kernel: Annotated[
        list[Path] | None, _elsewhere("A kernel matrix between all the rows. Repeatable.", "FILE")
    ] = None,
    features: Annotated[
        list[Path] | None, _elsewhere("Measured features of all the rows. Repeatable.", "FILE")
    ] = None,
    predictions: Annotated[
        list[Path] | None,
        _elsewhere("Held-out predictions. Also give their --split or --test. Repeatable.", "FILE"),
    ] = None,
    backend: Annotated[
        str,
        flag(
            "exact, exact:gpu, shots:1024, noisy:melbourne or ibm:DEVICE. Several, with commas "
            "between, are shown side by side.",
            "SPEC",
        ),
    ] = "exact",
    budget: Annotated[
        str, flag("The most to spend on a device: QPU time, such as 10min, or shots.", "TIME|SHOTS")
    ] = "0",
    *,
    reading: dict[str, Any],
    chosen: dict[str, Any],
    out: options.Out = None,
    json: options.Json = False,
    settings: options.Set = None,
) -> None:
    """Compare quantum and classical models on a table, and give a verdict."""
    from qverdict.execution.early import start_early

    start_early(chosen.get("n_jobs"), "qverdict.comparison.run")
    from qverdict.backends import IBM
    from qverdict.comparison.compare import compare
    from qverdict.comparison.run import resolve_all
    from qverdict.datasets.sources import load_source
    from qverdict.models.circuit_model import CircuitModel
    from qverdict.models.precomputed import Precomputed
    from qverdict.report.wording.remarks import sentences_of

    if (circuit_as or observable) and not circuit:
        raise InputError("--circuit-as and --observable describe a circuit. Add --circuit FILE.")
    own: list[Any] = [
        CircuitModel(path, circuit_as and circuit_as.lower(), observable) for path in circuit or ()
    ]
    files = {"kernel": kernel, "features": features, "predictions": predictions}
    for kind, paths in files.items():
        for path in paths or ():
            given: dict[str, Any] = {kind: path}
            own.append(Precomputed(options.stem(path.name), **given))
    named = [name for name in ("default" if models is None else models).split(",") if name.strip()]

    backends = [
        replace(b, budget=budget) if isinstance(b, IBM) else b for b in resolve_all(backend)
    ]
    dataset = load_source(data, target, reading, options.builtin_options(settings))
    for sentence in dataset.notes:
        note(sentence)
    folder = options.results_folder(out, options.stem(dataset.name))
    with trial_progress() as progress:
        result = compare(
            dataset,
            models=[*named, *own],
            backend=backends,
            out=folder,
            progress=progress,
            **chosen,
        )
    found = result.summary.findings
    assert found is not None
    # The printed report has the safeguards among its notes.
    unsaid = found.leakage.safeguards if json else []
    for sentence in sentences_of([*found.guesses, *unsaid]):
        note(sentence)
    show(result, json)
    for role, name in sorted(result.summary.saved.items()):
        note(f"The {_ROLES.get(role, f'winner of {role}')} is {Path(result.folder or '', name)}")
