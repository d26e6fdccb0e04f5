"""The sentences about a variational model and the classical network of its size."""

from collections.abc import Iterator, Sequence

from qverdict.phrases import counted
from qverdict.records.findings import SameSize, leader
from qverdict.report.wording.phrases import format_interval

_OUTCOMES = {
    "quantum_better": "{model} predicts better than {network}",
    "classical_better": "{model} predicts worse than {network}",
    "equivalent": "{model} differs by no more than the margin from {network}",
    "inconclusive": "This data cannot tell {model} from {network}",
    "at chance": "{model} has no verdict against {network}, since the one that leads is not "
    "significantly better than guessing",
}


def layers(found: SameSize) -> str:
    """Return the network's widths, as in "30 x 6 x 1"."""
    return " x ".join(map(str, found.layer_sizes))


def same_size_sentence(found: SameSize) -> str:
    if found.n_parameters is None:
        return (
            f"No classical network of the same size was set beside {found.model}, because its "
            "number of trained parameters is not known. To get one, set n_parameters_ in the "
            "model's fit method."
        )
    if not (found.difference and found.verdict and found.confidence):
        return f"The classical network of the size of {found.model} has no result: {found.failure}"
    unproven = found.verdict == "inconclusive" and leader(found.difference)
    outcome = _OUTCOMES["at chance" if unproven else found.verdict].format(
        model=f"{found.model} ({counted(found.n_parameters, 'trained parameter')})",
        network=f"a classical network with {found.network_parameters:,} parameters",
    )
    sentence = f"{outcome}: its lead is {format_interval(found.difference, found.confidence)}."
    if found.too_large:
        sentence += (
            f" No network on {counted(found.layer_sizes[0], 'input')} can be as small as "
            f"{found.model}."
        )
    return sentence


def same_size_methods(same_size: Sequence[SameSize]) -> Iterator[str]:
    pairs = [
        f"{each.network_parameters:,} (in layers of {layers(each)}) against "
        f"{each.n_parameters:,} for {each.model}, whose lead was "
        f"{format_interval(each.difference, each.confidence)}"
        for each in same_size
        if each.difference and each.confidence
    ]
    if pairs:
        corrected = ", with Bonferroni's correction for their number" if pairs[1:] else ""
        yield (
            "Each variational model was also compared, on the same splits and outside the verdict, "
            "with a fully connected tanh network that was trained by L-BFGS with a tuned L2 "
            f"penalty{corrected}. The network had about as many trained "
            f"parameters as the model (medians over the splits): {'; '.join(pairs)}."
        )
