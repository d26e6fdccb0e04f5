"""Peterson's least-squares QSVM: the circuit's counts, and the rule on three data sets."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline

from qverdict.backends import Exact, Noisy, Shots
from qverdict.circuits.least_squares import four_qubit_solver
from qverdict.datasets.bb84 import bb84
from qverdict.datasets.digits import digits
from qverdict.datasets.tables.matching import columns_of
from qverdict.errors import InputError
from qverdict.execution.runner import Runner
from qverdict.metrics.labels import confusion
from qverdict.models.least_squares import two_means
from qverdict.models.least_squares.classifier import LeastSquaresQSVM
from qverdict.models.predictor import TablePredictor
from qverdict.persistence.model_file import to_bytes
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.report.parts import Chart, Image, Layer, Line, Points, Section, Table
from qverdict.reproduce import recorded
from qverdict.reproduce.findings import Findings
from qverdict.stats.counts import jensen_shannon, wilson_interval

_SHOTS = 8_192
_DIGIT_SPLITS = 200
_RESAMPLES = 2_000


def run(runner: Runner, fair: bool) -> Findings:
    found = Findings(
        "Peterson's least-squares QSVM",
        "Rules use the published orientation and (c, d), with α from the recorded counts. "
        f"{recorded.CREDIT} Intervals are 95%: Wilson's for shares, {_RESAMPLES:,} multinomial "
        f"resamples for the counts, and the central range of {_DIGIT_SPLITS} random splits for "
        "MNIST (100 digits a class to fit, 500 to test). All seeds are 0, or as published.",
    )
    iris, exchanges = _iris(), _bb84()
    cases = [iris, exchanges]
    _add_accuracies(found, iris, {"rule": 96.7, "logistic": 100.0, "changed": 0}, fair)
    _add_accuracies(found, exchanges, {"changed": 4, "gain": -0.8}, fair)
    with found.optional("MNIST"):
        cases.append(_mnist(found, fair))
    _add_circuit_figures(found)
    for case in cases:
        runner.store.write({f"models/{case.name.lower()}.qv": to_bytes(case.predictor())})

    found.sentence = (
        f"With α from the recorded counts, the six-number rule gets {iris.count('rule')} of "
        f"{len(iris.y_test)} Iris flowers right, and differs from the exact solution on "
        f"{exchanges.count('changed')} of {len(exchanges.y_test)} BB84 exchanges."
    )
    found.notes = [
        "The circuit's answer is fixed in advance: for two unit vectors with opposite labels, α is "
        "along (1, -1). No data enters it, its signs are assumed, and a device only adds noise.",
        recorded.CREDIT,
        "The rules are saved in models/. 'qverdict export' turns one into a page.",
    ]
    rows = found.rows("row", "published", "reproduced", "low", "high", "cause")
    narrow = found.rows("row", "published", "reproduced")
    found.glance = Table("glance", narrow, "Accuracies are in per cent.", 4)
    drawing = str(four_qubit_solver().draw(fold=110))
    found.sections = [
        Section("Published and reproduced", [], [Table("cells", rows, digits=4)]),
        Section("The rules, on held-out rows", charts=[case.boundary() for case in cases]),
        Section("The circuit", charts=[_counts_chart()], listing=drawing),
    ]
    return found


@dataclass(frozen=True)
class _Case:
    """One data set, split into training and test rows. Class 1 is the published positive class."""

    name: str
    target: str
    classes: list[Any]
    c_d: tuple[float, float]
    X: pd.DataFrame
    X_test: pd.DataFrame
    y: np.ndarray
    y_test: np.ndarray

    def rule(self, **settings: Any) -> LeastSquaresQSVM:
        return LeastSquaresQSVM(c_d=self.c_d, positive_class=1, **settings)

    @cached_property
    def predictions(self) -> dict[str, np.ndarray]:
        models = {
            "rule": self.rule(counts=recorded.RAW),
            "exact": self.rule(solver="exact"),
            "logistic": LogisticRegression(),
            "chosen": LeastSquaresQSVM(counts=recorded.RAW),
        }
        return {name: m.fit(self.X, self.y).predict(self.X_test) for name, m in models.items()}

    def count(self, what: str) -> int:
        if what == "changed":
            return int(np.sum(self.predictions["rule"] != self.predictions["exact"]))
        if what == "gain":
            return self.count("rule") - self.count("exact")
        return int(np.sum(self.predictions[what] == self.y_test))

    def figure(self, what: str) -> float:
        return self.count(what) * (1 if what == "changed" else 100 / len(self.y_test))

    def predictor(self) -> TablePredictor:
        steps = [("table", TableEncoder()), ("scale", Scaler(None))]
        model = Pipeline([*steps, ("model", self.rule(counts=recorded.RAW))]).fit(self.X, self.y)
        tables = {
            name: confusion(self.y_test, self.predictions[key]).tolist()
            for name, key in (("ls-qsvm", "rule"), ("logistic", "logistic"))
        }
        card = {
            "data": self.name,
            "credit": recorded.CREDIT,
            "held_out": tables,
            "logistic": Pipeline([*steps, ("model", LogisticRegression())]).fit(self.X, self.y),
            "held_out_by": "Rows that were set aside, and had no part in fitting.",
        }
        return TablePredictor("ls-qsvm", model, columns_of(self.X), self.target, self.classes, card)

    def boundary(self) -> Chart:
        axes = [np.linspace(column.min(), column.max(), 120) for _, column in self.X_test.items()]
        model = self.rule(counts=recorded.RAW).fit(self.X.to_numpy(), self.y)
        regions = model.predict(np.reshape(np.meshgrid(*axes), (2, -1)).T).reshape(120, -1)
        layers: list[Layer] = [Image(regions, axes=axes, classes=2)]
        for code, label in enumerate(self.classes):
            x, y = self.X_test[self.y_test == code].to_numpy().T
            layers.append(Points(x, y, str(label), colour=code, size=6))
        return Chart(self.name.lower(), self.name, layers, *self.X.columns)


def _row_titles(name: str, n: int, fair: bool) -> dict[str, str]:
    titles = {
        "rule": f"{name}: accuracy of the rule",
        "exact": f"{name}: accuracy with the exact α",
        "logistic": f"{name}: accuracy of logistic regression",
        "chosen": f"{name}: accuracy with the map chosen on training rows",
        "changed": f"{name}: predictions changed, of {n:,}",
        "gain": f"{name}: accuracy gained by the recorded α",
    }
    if not fair:
        del titles["chosen"]
    return titles


def _add_accuracies(found: Findings, case: _Case, published: dict[str, float], fair: bool) -> None:
    n = len(case.y_test)
    for what, row in _row_titles(case.name, n, fair).items():
        bounds = {}
        if what != "gain":
            interval, scale = wilson_interval(case.count(what), n), n if what == "changed" else 100
            bounds = {"low": scale * interval.low, "high": scale * interval.high}
        found.add(case.name, row, published.get(what), case.figure(what), **bounds)


def _iris() -> _Case:
    X = load_iris(as_frame=True).data.iloc[:100, 1:3]
    setosa = np.repeat([1, 0], 50)
    parts = train_test_split(X, setosa, test_size=0.3, random_state=0, stratify=setosa)
    return _Case("Iris", "species", ["versicolor", "setosa"], (0.95, -0.42), *parts)


def _bb84() -> _Case:
    (X, y), (X_test, y_test) = bb84(), bb84(500, 43)
    codes = [(labels == "eavesdropped").to_numpy(int) for labels in (y, y_test)]
    return _Case("BB84", "channel", ["clean", "eavesdropped"], (2.0, 0.1), X, X_test, *codes)


def _mnist(found: Findings, fair: bool) -> _Case:
    """Add the MNIST cells, and return the first split on which the published (c, d) is valid."""
    X, labels = digits()
    y, rng, cases = (labels == 6).to_numpy(int), np.random.default_rng(0), []
    for _ in range(_DIGIT_SPLITS):
        drawn = np.array([rng.permutation(np.flatnonzero(y == code))[:600] for code in (0, 1)])
        train, test = drawn[:, :100].ravel(), drawn[:, 100:].ravel()
        parts = X.iloc[train], X.iloc[test], y[train], y[test]
        case = _Case("MNIST", "digit", [9, 6], (0.5, -0.3), *parts)
        with suppress(InputError):
            if case.predictions:  # fitting raises if the published (c, d) gives no valid map
                cases.append(case)
    published = {"rule": 89.1, "logistic": 91.6, "changed": 15, "gain": 1.5}
    found.methods += (
        f" Peterson's digits are not known, so the MNIST figures are means over "
        f"{len(cases)} splits."
    )
    if invalid := _DIGIT_SPLITS - len(cases):
        found.methods += f" On {invalid} more, the published (c, d) gives no valid map."
    for what, row in _row_titles("MNIST", 1_000, fair).items():
        values = [case.figure(what) for case in cases]
        low, high = np.percentile(values, [2.5, 97.5]).tolist()
        spread = {"low": low, "high": high, "deviation": float(np.std(values, ddof=1))}
        why = _cause(published[what], low, high, "splits") if what in published else None
        found.add("MNIST", row, published.get(what), float(np.mean(values)), **spread, cause=why)
    return cases[0]


def _cause(published: float, low: float, high: float, of: str) -> str:
    spread = f"95% of {of} give {low:.3g} to {high:.3g}"
    return f"Chance: {spread}." if low <= published <= high else f"Unknown; {spread}."


def _add_circuit_figures(found: Findings) -> None:
    ideal = two_means.distribution(two_means.measure_counts(Exact(), None))

    def divergence(counts: dict[str, Any], base: float = 2) -> float:
        return jensen_shannon(ideal, two_means.distribution(counts), base)

    def ratio(counts: dict[str, Any]) -> float:
        return float(np.divide(*two_means.alpha_from_counts(counts)))

    def tilt(counts: dict[str, Any]) -> float:
        return two_means.tilt(two_means.alpha_from_counts(counts))

    for row, published, measure, counts in (
        ("Divergence of the raw counts, bits", 0.0127, divergence, recorded.RAW),
        ("Divergence of the raw counts, nats", 0.0088, lambda c: divergence(c, np.e), recorded.RAW),
        ("Divergence with error suppression, bits", 0.0211, divergence, recorded.SUPPRESSED),
        ("Alpha ratio", -1.0327, ratio, recorded.RAW),
        ("Boundary tilt, degrees", 1.58, tilt, recorded.RAW),
    ):
        shares = two_means.distribution(counts)
        draws = np.random.default_rng(0).multinomial(_SHOTS, shares, _RESAMPLES)
        resampled = [measure(dict(zip(two_means.OUTCOMES, draw, strict=True))) for draw in draws]
        low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
        found.add("Recorded counts", row, published, measure(counts), low=low, high=high)

    sampled = two_means.alpha_from_counts(two_means.measure_counts(Shots(_SHOTS), 0))
    for k, published in enumerate((0.51, -0.49)):
        row = f"Alpha {k + 1} from {_SHOTS:,} noiseless shots"
        # Each |α| is the root of a share of 1/4, and so has that share's standard error.
        exact, margin = two_means.EXACT_ALPHA[k], 1.96 * np.sqrt(3 / 16 / _SHOTS)
        low, high = round(exact - margin, 2), round(exact + margin, 2)
        cause = _cause(published, low, high, "runs, to two decimals,")
        found.add("Simulated", row, published, float(sampled[k]), cause=cause)
    with found.optional("the noise models"):
        unknown = "Unknown; the published figure is from the real {}."
        kernel = two_means.measure_kernel(Noisy("yorktown", _SHOTS), 0)[0, 1] / 2
        row = "Normalised kernel entry, yorktown noise model"
        found.add("Simulated", row, 0.240, float(kernel), cause=unknown.format("IBMQX2 in 2019"))
        for device, published, real in (
            ("yorktown", 0.130, "IBMQX2 in 2019"),
            ("marrakesh", 0.0127, "ibm_marrakesh in 2026"),
        ):
            value = divergence(two_means.measure_counts(Noisy(device, _SHOTS), 0))
            row = f"Divergence under the {device} noise model, bits"
            found.add("Simulated", row, published, value, cause=unknown.format(real))


def _counts_chart() -> Chart:
    runs: dict[str, Any] = {
        "ideal": two_means.measure_counts(Exact(), None),
        "recorded, raw": recorded.RAW,
        "recorded, suppressed": recorded.SUPPRESSED,
    }
    layers = [
        Line(list(range(16)), two_means.distribution(counts), name, marked=True)
        for name, counts in runs.items()
    ]
    return Chart("counts", "Outcomes of the circuit", layers, "outcome, as a number", "share")
