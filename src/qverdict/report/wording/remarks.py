"""The sentence for each kind of `Remark`."""

from collections import defaultdict
from collections.abc import Iterable

from qverdict.errors import option
from qverdict.limits import EXACT_KERNEL_ROWS, LANDMARKS
from qverdict.phrases import counted, listed
from qverdict.records.findings import Remark, RemarkKind
from qverdict.records.leakage import Safeguard
from qverdict.report.wording.leakage import safeguard_sentence
from qverdict.report.wording.phrases import and_list

TEMPLATES: dict[RemarkKind, str] = {
    "guessed regression": "The target {quoted} has {count:,} different numbers, so this is a "
    "regression ({option} overrides).",
    "guessed rarer class": "Took {quoted}, the rarer class, as positive ({option} overrides).",
    "guessed second class": "Took {quoted}, the second class, as positive ({option} overrides).",
    "guessed anomalies": "Took the rows of class {quoted} as the anomalies ({option} overrides).",
    "tuning sample": "Settings were searched on a stratified sample of {count:,} training rows, "
    "and the best were scored again on larger inner folds.",
    "purged rows": "Rows that were copies of a test row, or in the same group as one, were removed "
    "from that split's training set: up to {rows} in one split.",
    "landmarks": f"With over {EXACT_KERNEL_ROWS:,} training rows, kernel models of both sides "
    f"train on all of them through {LANDMARKS:,} landmark rows (Nyström's method).",
    "training sample": "{names} cannot use landmarks, and trained on one stratified sample of "
    "{count:,} of each fold's {total:,} training rows.",
    "device": "Models were tuned on a simulator ({0}). Only the quantum model that was chosen "
    "for each fold was then fitted and tested on {1}, and those results alone give the verdict. A "
    "saved model was fitted on the simulator.",
    "computed elsewhere": "The {text} of {0} came from elsewhere, so qverdict could not check that "
    "no test label went into that work, and it saves no model for {0}.",
    "another order": "The {text} of {0} may have the rows in another order than the table: they "
    "agree with its rows no better than shuffled ones do. Check the order before you quote this.",
    "shrunk images": "For {names}, blocks of pixels were averaged until no side of an image was "
    "longer than {count}.",
    "reduced by pca": "For {names}, the features were reduced to {count:,} principal components "
    "(PCA).",
    "reduced by weighted pca": "For {names}, each feature was divided by a length scale that a "
    "classical Gaussian process had fitted to the training targets. The features were then reduced "
    "to {count:,} principal components (PCA).",
    "reduced by pls": "For {names}, the features were reduced by partial least squares.",
    "measured copies": "The classical side never saw a state's amplitudes. It saw simulated "
    "measurements of {copies} of each state, each qubit in a random Pauli basis "
    "({option} overrides). Those measurements had no device noise. The quantum side had the "
    "states themselves. A back end with shots uses one copy for each shot, and the exact "
    "simulator in effect has unlimited copies.",
    "normal rows only": "Every model was trained on the rows of class {quoted} alone. The labelled "
    "anomalies among the training rows were used to choose settings, models and ensemble weights, "
    "on both sides alike. A single model's threshold aims to flag 5% of normal rows.",
    "unseen classes": "Some test rows are of a class that their training rows lack: {quoted}.",
    "failed": "{0} is left out of the verdict: {text}",
    "failed on data": "{0} is left out on {1}: {text}",
    "selected despite caveat": "{0} was the selected quantum model, but {text}.",
    "excluded by caveat": "{0} is excluded from the verdict, because {text}.",
    "constant predictions": "{0} gave every row the same answer on {count} of {total} folds, so "
    "its predictions on those folds show no learning.",
    "model note": "{0}: {text}",
    "not saved": "The {0} model was not saved: {text}",
    "not diagnosed": "There is no diagnosis: {text}",
    "not timed": "{0} was not timed at {count} qubits: {text}",
    "encoding search": "For {0}, {count:,} circuits were screened on each split by the marginal "
    "likelihood of their fidelity and projected kernels on training rows, and the best few were "
    "then tuned on the inner folds.",
    "searched encoding": "{0} chose {text} most often, on {count} of {total} splits.",
    "own code": "The saved {0} holds your own code. To open it, call load with trusted={text}.",
}
_OVERRIDES: dict[RemarkKind, tuple] = {
    "guessed regression": ("task",),
    "guessed rarer class": ("positive",),
    "guessed second class": ("positive",),
    "guessed anomalies": ("positive",),
    "measured copies": ("state_copies",),
}


def copies(count: int) -> str:
    return "1 copy" if count == 1 else f"{count:,} copies"


def sentence_of(remark: Remark) -> str:
    override = _OVERRIDES.get(remark.kind)
    return TEMPLATES[remark.kind].format(
        *remark.names,
        names=and_list(map(str, remark.names)) if remark.names else "",
        quoted=listed(remark.names),
        count=remark.count,
        copies=copies(remark.count),
        rows=counted(remark.count, "row"),
        total=remark.total,
        text=remark.text,
        option=option(*override) if override else "",
    )


def sentences_of(remarks: Iterable[Remark | Safeguard]) -> list[str]:
    """Word each remark. A note that several models share is said once, after the rest."""
    sentences, models_by_note = [], defaultdict(list)
    for remark in remarks:
        if isinstance(remark, Safeguard):
            sentences.append(safeguard_sentence(remark))
            continue
        if remark.kind != "model note":
            sentences.append(sentence_of(remark))
            continue
        where = f" (on {remark.count} of {remark.total} folds)"
        name = remark.names[0]
        models_by_note[remark.text].append(name + where if remark.count < remark.total else name)
    return sentences + [
        sentence_of(Remark("model note", [", ".join(names)], text=note))
        for note, names in models_by_note.items()
    ]
