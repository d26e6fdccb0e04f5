"""Why a quantum kernel works on a data set, or why it does not."""

import math
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_array

from qverdict.arrays import from_one_hot
from qverdict.backends import metered
from qverdict.comparison.target import read_target
from qverdict.errors import InputError
from qverdict.metrics.labels import balanced_accuracy
from qverdict.metrics.regression import r2
from qverdict.models.classical.svm import RBFSearch
from qverdict.models.foreign import capabilities
from qverdict.models.kernel.base import FOLDS, QuantumKernelSVM
from qverdict.models.kernel.concentration import concentration, describe_concentration
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.projected import ProjectedKernel
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.models.search import TuningSet
from qverdict.preprocessing.scaling import Scaler
from qverdict.records.comparison import KernelMeasures
from qverdict.report.wording.comparison import entanglement_sentence
from qverdict.silence import filters_restored, silenced
from qverdict.solvers.svm import PENALTIES, held_out_predictions
from qverdict.stats import kernels
from qverdict.stats.intervals import corrected_interval
from qverdict.stats.sampling import quantile_strata, stratified_folds, stratified_sample

ROWS = 400

_WORSE = 0.03
_SCRAMBLED = 0.5
# For any labels, the classical kernel needs at most g² times as many rows: here, about ten.
_ROOM = 3.0


@dataclass(frozen=True, repr=False, kw_only=True)
class Diagnosis(KernelMeasures):
    """Measures of a kernel on a sample of rows. Print it for the sentences.

    Attributes
    ----------
    sentences : list of str
    entanglement : str
        The one of `sentences` that is about entanglement.
    concentration : {"identity", "constant", None}
    locality : float
        1 if each row's nearest neighbour looks identical to it, 0 if it looks like any other row.
    alignment, rbf_alignment : float
        Centred, with the targets.
    effective_rank, geometric_difference, rbf_similarity : float
    ridge : float
        At which the geometric difference was taken.
    shots : int
        For each entry, to bring its error down to a tenth of the entries' spread.
    score, rbf_score, retuned_score, unentangled_score : float
        Cross-validated balanced accuracy or R² on the sample, each at its best settings. They
        explain, and are too hopeful for a verdict.
    gram, rbf_gram : ndarray
        With the rows in order of their targets.
    """

    entanglement: str
    gram: np.ndarray = field(compare=False)
    rbf_gram: np.ndarray = field(compare=False)

    def __repr__(self) -> str:
        return "\n".join(self.sentences)


class _Tuned(NamedTuple):
    scores: np.ndarray
    settings: dict[str, Any]
    gram: np.ndarray

    @property
    def score(self) -> float:
        return float(self.scores.mean())


@filters_restored()
def diagnose(
    X: ArrayLike,
    y: ArrayLike,
    model: QuantumKernel | QuantumKernelSVM | None = None,
    *,
    task: str | None = None,
    random_state: int = 0,
) -> Diagnosis:
    """Explain a quantum kernel on up to 400 rows, with exact values.

    Parameters
    ----------
    X : array of shape (n_rows, n_features)
    y : array of shape (n_rows,)
    model : QuantumKernel, QuantumSVC or QuantumSVR, optional
        A kernel takes `X` as given. An estimator brings its own scaling, and is fitted to the
        sample unless it already is. By default, a `QuantumSVC` or `QuantumSVR`.
    task : {"classification", "regression"}, optional
    random_state : int, default 0
        Seeds the sample and the tuning.

    Returns
    -------
    Diagnosis
        The measures, and `sentences` that explain them. It prints as those.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import diagnose
    >>> X, y = load_iris(return_X_y=True)
    >>> found = diagnose(X, y)
    >>> bool(found.alignment > 0.5), found.sentences[0][:13]
    (True, 'Its alignment')
    """
    rows, y = check_array(X, dtype=float, input_name="X"), from_one_hot(y)
    if np.shape(y) != (len(rows),) or len(rows) < 2 * FOLDS:
        raise InputError(f"Give at least {2 * FOLDS} rows, and a target for each.")
    targets, classes, _ = read_target(pd.Series(np.asarray(y), name="y"), task)
    rng = np.random.default_rng(random_state)
    strata = targets if classes else quantile_strata(targets)
    sample = stratified_sample(strata, ROWS, rng, fewest=FOLDS)
    sample = sample[np.argsort(targets[sample], kind="stable")]
    rows, targets = rows[sample], targets[sample]
    if not classes:
        targets = (targets - targets.mean()) / (targets.std() or 1.0)
    with metered(alone=True):
        kernel, inputs = _kernel_and_inputs(model, rows, targets, bool(classes))
        folds = stratified_folds(strata[sample], FOLDS, rng)
        return _measure(kernel, inputs, TuningSet(rows, targets, folds, True), bool(classes))


def _kernel_and_inputs(
    model: Any, X: np.ndarray, y: np.ndarray, classes: bool
) -> tuple[QuantumKernel, np.ndarray]:
    if model is None:
        model = QuantumSVC() if classes else QuantumSVR()
    if not capabilities(model).has_quantum_kernel:
        raise InputError(f"Give a QuantumKernel, or a model that has one, not {model!r}.")
    try:
        kernel, inputs = capabilities(model).quantum_kernel(X)
    except NotFittedError:
        exact = [name for name in model.get_params() if name.split("__")[-1] == "backend"]
        model = _quietly_fitted(clone(model).set_params(**dict.fromkeys(exact)), X, y)
        kernel, inputs = capabilities(model).quantum_kernel(X)
    return copy(kernel).set_params(backend=None), inputs


def _quietly_fitted(model: Any, X: np.ndarray, y: np.ndarray) -> Any:
    with silenced():  # the diagnosis says it better
        return model.fit(X, y)


def _measure(
    kernel: QuantumKernel, inputs: np.ndarray, data: TuningSet, classes: bool
) -> Diagnosis:
    def tuned(grams: Iterable[tuple[dict[str, Any], np.ndarray]]) -> _Tuned:
        return max(_cross_validated(grams, data, classes), key=lambda found: found.score)

    gram, standard = kernel(inputs), Scaler().fit_transform(inputs)
    own = tuned([({}, gram)])
    rbf = tuned(RBFSearch().grams(None, TuningSet(standard, data.y, data.folds, True)))
    circuit = kernel.circuit(inputs.shape[1])
    rescaled = QuantumSVC(circuit).prepared(inputs)[1].transform(inputs)
    separable = copy(kernel).set_params(entanglement="none").circuit(inputs.shape[1])
    kind = "projected" if isinstance(kernel, ProjectedKernel) else "fidelity"
    retuned, plain = (
        tuned(QuantumSVC(each, kernel=kind).grams(rescaled)) for each in (circuit, separable)
    )
    rbf = rbf._replace(gram=rbf_kernel(standard, gamma=rbf.settings["gamma"]))
    others, ideal = kernels.off_diagonal(gram), kernels.ideal_gram(data.y, classes)
    ridge = kernels.largest_ridge(rbf.gram, gram)
    variance = kernel.shot_variance(others).mean()
    measures: dict[str, Any] = {
        "n_rows": len(gram),
        "concentration": concentration(gram),
        "locality": _locality(others, inputs),
        "alignment": kernels.centred_alignment(gram, ideal),
        "rbf_alignment": kernels.centred_alignment(rbf.gram, ideal),
        "effective_rank": kernels.effective_rank(gram),
        "geometric_difference": kernels.geometric_difference(rbf.gram, gram, ridge),
        "ridge": ridge,
        "rbf_similarity": kernels.centred_alignment(gram, rbf.gram),
        "shots": max(1, math.ceil(100 * variance / max(others.var(), 1e-30))),
        "score": own.score,
        "rbf_score": rbf.score,
        "retuned_score": retuned.score,
        "unentangled_score": plain.score,
    }
    strongest = max(own, retuned, key=lambda found: found.score)
    lead = corrected_interval(strongest.scores - plain.scores, FOLDS, len(gram))
    entanglement = entanglement_sentence(lead)
    faults = _faults(measures, kernel, retuned.settings["bandwidth"])
    sentences = [*faults, *_descriptions(measures), entanglement]
    return Diagnosis(
        sentences=sentences, **measures, entanglement=entanglement, gram=gram, rbf_gram=rbf.gram
    )


def _cross_validated(
    grams: Iterable[tuple[dict[str, Any], np.ndarray]], data: TuningSet, classes: bool
) -> Iterator[_Tuned]:
    weights = compute_sample_weight("balanced" if classes else None, data.y)
    score, epsilon = (balanced_accuracy, None) if classes else (r2, 0.1)
    for settings, gram in grams:
        for found in held_out_predictions(gram, data.y, weights, data.folds, PENALTIES, epsilon):
            scores = [score(data.y[test], found[test]) for _, test in data.folds]
            yield _Tuned(np.array(scores), settings, gram)


def _locality(others: np.ndarray, inputs: np.ndarray) -> float:
    distances = kernels.off_diagonal(euclidean_distances(inputs - inputs.mean(axis=0)))
    nearest = others[np.arange(len(others)), distances.argmin(axis=1)]
    return float((nearest.mean() - others.mean()) / max(1 - others.mean(), 1e-12))


def _faults(m: dict[str, Any], kernel: QuantumKernel, better: float) -> Iterator[str]:
    behind = m["score"] < max(m["rbf_score"], m["retuned_score"]) - _WORSE
    if m["concentration"]:
        yield describe_concentration(m["concentration"], kernel.bandwidth)
    elif behind and m["locality"] < _SCRAMBLED:
        yield (
            f"At bandwidth {np.asarray(kernel.bandwidth).mean():.3g} the encoding scrambles the "
            "data: its angles wrap round between neighbouring rows, so a row looks little more "
            f"like its nearest neighbour than like any other (locality {m['locality']:.2f})."
        )
    if m["score"] < m["retuned_score"] - _WORSE:
        yield (
            f"The encoding holds this kernel back. It scores {m['score']:.2f}; on standardised "
            f"inputs at bandwidth {better:.2g} the same feature map scores "
            f"{m['retuned_score']:.2f}, and a tuned RBF kernel {m['rbf_score']:.2f}."
        )


def _descriptions(m: dict[str, Any]) -> Iterator[str]:
    yield (
        f"Its alignment with the target is {m['alignment']:.2f} (tuned RBF: "
        f"{m['rbf_alignment']:.2f}), and its effective rank {m['effective_rank']:.1f} of "
        f"{m['n_rows']}."
    )
    similarity = m["rbf_similarity"]
    likeness = "nearly" if similarity > 0.95 else "partly like" if similarity > 0.5 else "unlike"
    room, root = m["geometric_difference"], math.sqrt(m["n_rows"])
    yield (
        f"It is {likeness} the tuned RBF kernel (similarity "
        f"{similarity:.2f}). Their geometric difference is {room:.1f} against √N = {root:.0f}, "
        + (
            "so some labels could favour it, though not necessarily these."
            if room > _ROOM
            else "which leaves little room for an advantage."
        )
    )
    rounded = float(format(m["shots"], ".1g"))
    yield f"A device would need about {rounded:,.0f} shots a circuit to resolve its spread."
