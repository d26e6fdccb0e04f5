"""What a referee asks of a comparison, each with its finding; and where it left the usual path."""

import re
from collections import Counter
from collections.abc import Iterator

from qverdict.comparison.controls import Finding
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.verdict import format_interval, spelt_out
from qverdict.errors import option
from qverdict.models.registry import BY_TASK
from qverdict.models.variational.plateau import BARREN
from qverdict.records.check import Check

NOISE = "Noise and device time"

_REDUCTION = re.compile(r"reduced to [\d,]+ principal components|reduced by partial least squares")


def checks(board: Scoreboard, entanglement: Finding, surrogate: Finding) -> list[Check]:
    found = [_leakage(board), _baselines(board)]
    if not board.members("quantum"):
        return found
    found.append(_entanglement(board, entanglement))
    if surrogate.notes:
        status = (
            "not run" if not surrogate.lead else "clear" if surrogate.lead.low > 0 else "attention"
        )
        found.append(Check("Classical surrogate", status, list(surrogate.notes)))  # type: ignore[arg-type]
    return [*found, *_trainability(board), _noise(board)]


def departures(board: Scoreboard) -> Iterator[str]:
    settings = board.settings
    if settings.near_boundary:
        yield (
            f"Each training fold was cut to the {settings.near_boundary:.0%} of its rows nearest a "
            "linear boundary."
        )
    if settings.train_rows:
        yield f"Each training fold was cut to a stratified sample of {settings.train_rows:,} rows."
    if settings.components:
        yield f"Every model was given at most {settings.components} principal components (PCA)."
    if board.tuning_rows:
        yield (
            f"Settings were searched on a stratified sample of {board.tuning_rows:,} training "
            "rows, and the best were scored again on all of them."
        )
    yield from board.remarks
    reduced: dict[str, dict[str, None]] = {}
    for entry in board.entries:
        for note in (note for outcome in entry.outcomes for note in outcome.notes):
            if words := _REDUCTION.search(note):
                reduced.setdefault(words[0], {})[entry.name] = None
    for how, names in reduced.items():
        short = " (PCA)" * ("principal" in how)
        yield f"For {spelt_out(list(names))}, the features were {how}{short}."


def _leakage(board: Scoreboard) -> Check:
    problem = board.problem
    none = "" if problem.safeguards else ", and none of them needed handling"
    findings = [f"Looked for {spelt_out(problem.looked_for)}{none}.", *problem.safeguards]
    if problem.groups_given:
        findings.append("The given groups stayed on one side of every split.")
    if problem.time is not None:
        findings.append("Every model was tested on later rows than it was trained on.")
    findings.append("Near-copies, and subjects that no column names, cannot be found.")
    return Check(
        "Leakage", "clear" if "copies of rows" in problem.looked_for else "attention", findings
    )


def _baselines(board: Scoreboard) -> Check:
    rivals = [entry.name for entry in board.members("classical")]
    if not rivals:
        return Check("Baselines", "not run", ["No classical model has a result."])
    usual = [m.name for m in BY_TASK[board.problem.task] if m.family == "classical"]
    absent = [name for name in usual[1:] if name not in rivals]  # after guessing
    sides = [side for side in ("quantum", "classical") if board.members(side)]
    weak = [side for side in sides if not board.beats_chance(board.side(side))]
    findings = [
        f"The classical side chose among {spelt_out(rivals)}."
        + (f" It lacked {spelt_out(absent)}." if absent else ""),
        f"Guessing scores {board.chance:.3g}, and "
        + (
            f"the {' and the '.join(weak)} side {'are' if weak[1:] else 'is'} not surely better."
            if weak
            else f"{'both sides are' if sides[1:] else 'it is'} surely better."
        ),
    ]
    return Check("Baselines", "attention" if absent or weak else "clear", findings)


def _entanglement(board: Scoreboard, finding: Finding) -> Check:
    if not finding.notes:
        control = next(m.name for m in BY_TASK[board.problem.task] if m.family == "control")
        advice = f"No control ran on these splits. Add {control} to see what entanglement adds."
        return Check("Entanglement", "not run", [advice])
    helped = finding.lead is not None and finding.lead.low > 0
    return Check("Entanglement", "clear" if helped else "attention", list(finding.notes))


def _trainability(board: Scoreboard) -> Iterator[Check]:
    variances = {
        e.name: e.gradient_variance
        for e in board.members("quantum")
        if e.gradient_variance is not None
    }
    if variances:
        barren = [name for name, variance in variances.items() if variance < BARREN]
        values = ", ".join(f"{variance:.2g} for {name}" for name, variance in variances.items())
        finding = (
            f"That is a barren plateau for {spelt_out(barren)}."
            if barren
            else "There is no barren plateau."
        )
        sentence = f"At random weights the gradient's variance is {values}. {finding}"
        yield Check("Trainability", "attention" if barren else "clear", [sentence])


def _noise(board: Scoreboard) -> Check:
    name = Counter(entry.name for entry in board.champions("quantum")).most_common(1)[0][0]
    own = next(entry for entry in board.entries if entry.name == name)
    findings, hurt, backend = [], False, own.outcomes[0].backend
    if backend not in (None, "exact"):
        findings.append(f"The verdict is that on {backend}.")
    for other in (e for e in board.entries if e.outcomes and e.name.startswith(f"{name}@")):
        change = board.lead(other.outcomes, own.outcomes)
        assert change is not None
        hurt |= change.high < 0
        findings.append(
            f"On {other.outcomes[0].backend}, the lead of {name} over itself on {backend} is "
            f"{format_interval(change)}."
        )
    if findings:
        return Check(NOISE, "attention" if hurt else "clear", findings)
    advice = f" Add {option('backend', 'exact,noisy:marrakesh')} to see a device's." * bool(backend)
    return Check(NOISE, "not run", [f"qverdict added no noise or shots to {name}.{advice}"])
