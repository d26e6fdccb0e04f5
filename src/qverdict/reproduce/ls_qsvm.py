"""Peterson's least-squares QSVM: the circuit's counts, and the rule on three data sets."""

from collections.abc import Callable, Mapping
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

Counts = Mapping[str, Any]


def run(runner: Runner, fair: bool) -> Findings:
    found = Findings(
        "Peterson's least-squares QSVM",
        "Each rule uses the published positive class and constants (c, d), and takes its weights α "
        f"from the recorded counts. {recorded.CREDIT} A figure agrees if it has the printed "
        "digits, or if the published figure lies within the 95% interval of ours. That is Wilson's "
        f"interval for a share of test rows, and comes from {_RESAMPLES:,} resamples of the shots "
        "for a circuit's counts. Every seed is 0, unless the article gives one.",
    )
    if fair:
        found.methods += (
            " In the rows with 'the map chosen on training rows', qverdict chose the positive "
            "class and (c, d) itself."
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
        "The circuit's answer is known in advance. For any two unit vectors with opposite labels, "
        "α is a multiple of (1, -1). No data enters the circuit, the signs of α are assumed, and a "
        "device can only add noise.",
        recorded.CREDIT,
        "The fitted rules are in the folder models/. 'qverdict export' turns a rule into a page.",
    ]
    rows = found.rows("row", "published", "reproduced", "low", "high", "agreement")
    causes = [f'"{c["row"]}" differs. {c["cause"]}' for c in found.cells if c["cause"]]
    narrow = found.rows("row", "published", "reproduced")
    found.glance = Table("glance", narrow, "Accuracies are in per cent.", 4)
    title = "Published figures and ours. Accuracies are in per cent."
    drawing = str(four_qubit_solver().draw(fold=110))
    found.sections = [
        Section("Published and reproduced", causes, [Table("cells", rows, title, 4)]),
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
        low = high = None
        if what != "gain":
            interval, scale = wilson_interval(case.count(what), n), n if what == "changed" else 100
            low, high = scale * interval.low, scale * interval.high
        found.add(case.name, row, published.get(what), case.figure(what), 1, low, high)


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
        f" We do not know which digits Peterson used, so each MNIST figure is a mean over "
        f"{len(cases)} random splits, and its interval holds the central 95% of those splits. A "
        "split has 100 training digits and 500 test digits of each class."
    )
    if invalid := _DIGIT_SPLITS - len(cases):
        found.methods += f" On {invalid} more splits, the published (c, d) gives no valid map."
    for what, row in _row_titles("MNIST", 1_000, fair).items():
        values = [case.figure(what) for case in cases]
        low, high = np.percentile(values, [2.5, 97.5]).tolist()
        mean, deviation = float(np.mean(values)), float(np.std(values, ddof=1))
        cause = "The cause is unknown. Peterson's digits may be other ones than ours."
        found.add("MNIST", row, published.get(what), mean, 1, low, high, cause, deviation=deviation)
    return cases[0]


def _resampled(measure: Callable[[Counts], float], counts: Counts) -> tuple[float, float]:
    """Return the 95% interval of a measure of the counts, over resamples of their shots."""
    draws = np.random.default_rng(0).multinomial(_SHOTS, two_means.distribution(counts), _RESAMPLES)
    values = [measure(dict(zip(two_means.OUTCOMES, draw, strict=True))) for draw in draws]
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return low, high


def _add_circuit_figures(found: Findings) -> None:
    ideal = two_means.distribution(two_means.measure_counts(Exact(), None))

    def divergence(counts: Counts, base: float = 2) -> float:
        return jensen_shannon(ideal, two_means.distribution(counts), base)

    def ratio(counts: Counts) -> float:
        return float(np.divide(*two_means.alpha_from_counts(counts)))

    def tilt(counts: Counts) -> float:
        return two_means.tilt(two_means.alpha_from_counts(counts))

    def nats(counts: Counts) -> float:
        return divergence(counts, np.e)

    for row, published, decimals, measure, counts in (
        ("Divergence of the raw counts, bits", 0.0127, 4, divergence, recorded.RAW),
        ("Divergence of the raw counts, nats", 0.0088, 4, nats, recorded.RAW),
        ("Divergence with error suppression, bits", 0.0211, 4, divergence, recorded.SUPPRESSED),
        ("Alpha ratio", -1.0327, 4, ratio, recorded.RAW),
        ("Boundary tilt, degrees", 1.58, 2, tilt, recorded.RAW),
    ):
        interval = _resampled(measure, counts)
        found.add("Recorded counts", row, published, measure(counts), decimals, *interval)

    sampled = two_means.alpha_from_counts(two_means.measure_counts(Shots(_SHOTS), 0))
    # Each |α| is the root of a share of 1/4, and so has that share's standard error.
    margin = 1.96 * (3 / 16 / _SHOTS) ** 0.5
    for k, published in enumerate((0.51, -0.49)):
        row, alpha = f"Alpha {k + 1} from {_SHOTS:,} noiseless shots", float(sampled[k])
        found.add("Simulated", row, published, alpha, 2, alpha - margin, alpha + margin)
    with found.optional("the noise models"):
        real = "The published figure is from the real {}, and ours from a noise model."
        ibmqx2 = real.format("IBMQX2 in 2019")
        kernel = float(two_means.measure_kernel(Noisy("yorktown", _SHOTS), 0)[0, 1])
        # The entry is cos(a - b) for two measured angles, each with a variance of 1 / (4 shots).
        margin = 1.96 * ((1 - kernel**2) / (2 * _SHOTS)) ** 0.5
        entry, low, high = (value / 2 for value in (kernel, kernel - margin, kernel + margin))
        row = "Normalised kernel entry, yorktown noise model"
        found.add("Simulated", row, 0.240, entry, 3, low, high, ibmqx2)
        for device, published, decimals, cause in (
            ("yorktown", 0.130, 3, ibmqx2),
            ("marrakesh", 0.0127, 4, real.format("ibm_marrakesh in 2026")),
        ):
            noisy = two_means.measure_counts(Noisy(device, _SHOTS), 0)
            row = f"Divergence under the {device} noise model, bits"
            low, high = _resampled(divergence, noisy)
            found.add("Simulated", row, published, divergence(noisy), decimals, low, high, cause)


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
