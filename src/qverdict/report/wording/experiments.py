"""The sentences about the verdicts at each training size, and about the positive control."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from qverdict.records.findings import PositiveControl, SizeVerdict
from qverdict.report.wording.phrases import and_list, format_interval

_AT_A_SIZE = {
    "quantum_better": "the quantum side is better",
    "classical_better": "the classical side is better",
    "equivalent": "the sides are equivalent",
    "inconclusive": "the verdict is inconclusive",
    "missing": "one side has no model that can be trained again",
}


def sizes_sentence(by_size: Sequence[SizeVerdict]) -> str:
    sizes = defaultdict(list)
    for each in by_size:
        sizes[each.verdict if each.difference else "missing"].append(f"{each.n_rows:,}")
    parts = [f"with {and_list(rows)} training rows, {_AT_A_SIZE[v]}" for v, rows in sizes.items()]
    corrected = f", corrected for the {len(by_size)} sizes" if by_size[1:] else ""
    untested = ""
    if "quantum_better" in sizes:
        untested = " No surrogate or control was tested at these sizes."
    return f"By training size{corrected}: {'; '.join(parts)}.{untested}"


def positive_control_sentence(control: PositiveControl) -> str:
    start = f"Positive control: on labels that were planted to favour {control.model}"
    if control.difference is None:
        return f"{start}, one side had no result."
    lead = f"The quantum side's lead there was {format_interval(control.difference)}."
    if control.verdict == "quantum_better":
        return (
            f"{start}, the same protocol found the quantum win. {lead} So these rows can show a "
            "win of that size. The planted labels say nothing about the real target."
        )
    if control.difference.low > 0:
        lead += " That side was not significantly better than guessing, which a win needs."
    return (
        f"{start}, the same protocol found no quantum win. {lead} So it can miss a real advantage "
        "of this kernel on these rows, and the absence of a win would show little."
    )


def experiment_notes(by_size: Sequence[SizeVerdict], control: PositiveControl | None) -> list[str]:
    notes = [sizes_sentence(by_size)] if by_size else []
    return [*notes, positive_control_sentence(control)] if control else notes


def experiment_methods(
    by_size: Sequence[SizeVerdict], control: PositiveControl | None
) -> Iterator[str]:
    if by_size:
        sizes = and_list(f"{each.n_rows:,}" for each in by_size)
        yield (
            f"The comparison was repeated with stratified samples of {sizes} of each split's "
            "training rows and the same test rows, with Bonferroni's correction for the number of "
            "sizes."
        )
    if control:
        yield (
            f"As a positive control, the comparison was repeated on labels that were planted from "
            f"the features of all rows to favour the kernel of {control.model} over Gaussian "
            "kernels (Huang and others, 2021). That run had no part in the verdict."
        )
