"""The sentences of an Anderson phase diagram."""

from collections import Counter
from dataclasses import replace

from qverdict.phrases import counted
from qverdict.records.others import PhaseDiagramSummary
from qverdict.records.transitions import featured_energy, is_certain, transitions_of
from qverdict.report.wording.phrases import and_list

_CLOSED_LEADS = {
    "skip": "A cube whose leads have no open channel was left out.",
    "zero": "A cube whose leads have no open channel counted as a conductance of zero.",
}


def worded_phase_diagram(summary: PhaseDiagramSummary) -> PhaseDiagramSummary:
    """Return `summary` with its sentence and notes."""
    phases = Counter(point["phase"] for point in summary.slopes)
    counts = (
        f"Of {counted(len(summary.slopes), 'point')}, {phases['conductor']:,} are labelled "
        f"conductor and {phases['insulator']:,} insulator."
    )
    if phases[""]:
        counts += f" The slope is flat or unknown at the other {phases['']:,}."
    notes = []
    if doubtful := sum(bool(p["phase"]) and not is_certain(p) for p in summary.slopes):
        notes.append(
            f"At {counted(doubtful, 'labelled point')}, the slope is within two standard errors of "
            "zero. Such a label is uncertain, and is not used to place a transition."
        )
    if transitions_of(summary.slopes):
        notes.append(
            f"The transition is that of cubes with sides {and_list(map(str, summary.sizes))}. "
            "Larger cubes can move it."
        )
    return replace(summary, sentence=f"{_conclusion(summary)} {counts}", notes=notes)


def phase_headline(summary: PhaseDiagramSummary) -> str:
    energy = featured_energy(summary.slopes)
    found = [each for each in transitions_of(summary.slopes) if each.energy == energy]
    if not found:
        return "These points show no transition with disorder"
    if found[1:]:
        return f"At energy {energy:g}, the phase changes {len(found)} times as disorder grows"
    span = f"{found[0].lower_disorder:g} and {found[0].upper_disorder:g}"
    return f"At energy {energy:g}, the transition lies between disorders {span}"


def phase_methods(summary: PhaseDiagramSummary) -> str:
    return (
        f"At each point, we computed the Landauer transmission through {summary.realisations} "
        f"random cubes of each of the sides {and_list(map(str, summary.sizes))}, with "
        f"{summary.leads} leads and seed {summary.seed}. {_CLOSED_LEADS[summary.closed]} A point's "
        "slope is the least-squares slope of the geometric-mean conductance against the side. A "
        "positive slope marks a conductor, and a negative slope an insulator. A transition lies "
        "between two disorders whose slopes have opposite signs, and are each more than two "
        "standard errors from zero."
    )


def _conclusion(summary: PhaseDiagramSummary) -> str:
    energy, transitions = featured_energy(summary.slopes), transitions_of(summary.slopes)
    if not transitions:
        if len(summary.disorders) == 1:
            return "One disorder cannot show a transition. Give several disorders to find it."
        return (
            f"No transition was found between disorders {min(summary.disorders):g} and "
            f"{max(summary.disorders):g}, because no energy has both a certain conductor and a "
            "certain insulator. Try a wider range of disorders, or more realisations."
        )
    changes = and_list(
        f"from {each.phase_below} to {each.phase_above} between disorders "
        f"{each.lower_disorder:g} and {each.upper_disorder:g}"
        for each in transitions
        if each.energy == energy
    )
    sentence = f"At energy {energy:g}, the cube changes {changes}."
    if len(summary.energies) > 1:
        count = len({each.energy for each in transitions})
        sentence += f" A transition was found at {count} of the {len(summary.energies)} energies."
    return sentence
