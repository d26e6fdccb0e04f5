"""McRae and Hilke's data and settings, as published.

Several are poor practice: test rows are standardised on their own, and the reduction has seen
their labels. They are here to match the tables, and nothing else in qverdict uses them.
"""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler, minmax_scale, scale
from sklearn.svm import SVC

from qverdict.datasets import load_builtin
from qverdict.datasets.grids import PATTERNS
from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.preprocessing.steps import ModularRandomiser, hinge_hyperplane, near_boundary
from qverdict.silence import silenced

THRESHOLDS = {10: 5, 11: 3, 12: 1}
SUBJECTS = {
    3: "breast cancer, 60 rows",
    4: "wine",
    **{number: f"the {pattern} grid" for number, pattern in enumerate(PATTERNS, start=5)},
    9: "Anderson",
    **{number: f"counties, threshold {most}" for number, most in THRESHOLDS.items()},
}

_HARD_MARGIN = 1_000.0
_LIBSVM_MAX_ITER = 100_000_000


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    """Class codes, where 0 is the class that the paper names first."""

    def split(self, test_size: float = 0.33, seed: int = 42) -> tuple["Rows", "Rows"]:
        """Return the training and the test rows, splitting each class separately."""
        parts = [
            train_test_split(np.flatnonzero(self.y == code), test_size=test_size, random_state=seed)
            for code in np.unique(self.y)
        ]
        train, test = (np.concatenate(rows) for rows in zip(*parts, strict=True))
        return Rows(self.X[train], self.y[train]), Rows(self.X[test], self.y[test])


def rows_of(table: int, data: str) -> Rows:
    """Return the data set that the paper's Table `table` calls `data` in its first column."""
    if table == 3:
        return cancer()
    if table == 4:
        return _aqua_sample(datasets.load_wine(return_X_y=True), int(data[0]), 4, 7, (12, 4))
    if table <= 8:
        rows, (a, m) = _built_in(f"grid-{PATTERNS[table - 5]}", "A"), (5_059, 16_141)
    elif table == 9:
        rows, (a, m) = _built_in("anderson", "insulator"), (6_679, 13_093)
        if "Reduced" in data:
            kept = near_boundary(*rows, distance=2.1)
            rows = Rows(rows.X[kept, ::-1], 1 - rows.y[kept])
    else:
        rows, (a, m) = counties(THRESHOLDS[table]), (35_001_913, 70_062_749)
        if "Reduced" in data:
            kept = near_boundary(*rows, distance=2_000)
            rows = Rows(rows.X[kept], rows.y[kept])
    if "Randomized" in data:
        return Rows(ModularRandomiser(a, 5, m).fit_transform(rows.X), rows.y)
    return rows


def cancer(per_class: int = 20) -> Rows:
    data = datasets.load_breast_cancer(return_X_y=True)
    return _aqua_sample(data, 2, 0.3, 12, (per_class, per_class // 2))


def counties(threshold: float, date: str = "2020-05-08") -> Rows:
    return _built_in("covid-counties", "safe", date=date, threshold=threshold, whole_new_york=False)


def _built_in(name: str, first: str, **options: Any) -> Rows:
    data = load_builtin(name, **options)
    return Rows(data.X.to_numpy(float), (data.y != first).to_numpy(int))


def _aqua_sample(data: tuple, n: int, test_size: float, seed: int, taken: tuple[int, int]) -> Rows:
    """Return `n` principal components as Qiskit Aqua made them, training and test rows pooled."""
    X, X_test, y, y_test = train_test_split(*data, test_size=test_size, random_state=seed)
    standard = StandardScaler().fit(X).transform(np.vstack([X, X_test]))
    scores = PCA(n, svd_solver="full").fit(standard[: len(X)]).transform(standard)
    # Until version 1.5, scikit-learn made each component's largest score positive.
    scores *= np.sign(scores[abs(scores[: len(X)]).argmax(axis=0), np.arange(n)])
    order = [
        offset + np.flatnonzero(labels == code)[:count]
        for code in np.unique(y)
        for offset, labels, count in ((0, y, taken[0]), (len(X), y_test, taken[1]))
    ]
    kept = np.concatenate(order)
    return Rows(minmax_scale(scores, (-1, 1))[kept], np.concatenate([y, y_test])[kept])


@dataclass(frozen=True)
class Published:
    """A task that fits and scores one algorithm under the paper's settings."""

    algorithm: str
    backend: str
    train: Rows
    test: Rows
    seed: int = 0

    @cached_property
    def group(self) -> str:
        return content_key(self, implementation())

    def run(self) -> dict[str, Any]:
        start, (X, y), X_test = time.perf_counter(), self.train, self.test.X
        with silenced():
            if self.algorithm.endswith("scaled"):
                X, X_test = scale(X), scale(X_test)
            if self.algorithm == "hyperplane":
                slopes, offset = hinge_hyperplane(X, y)
                predictions, converged = (X_test @ slopes + offset > 0).astype(int), True
            else:
                model = self._model().fit(X, y)
                predictions = model.predict(X_test)
                if self.algorithm == "QSVM":
                    converged = model.solution_.converged
                else:
                    converged = not getattr(model, "fit_status_", 0)
        return {
            "accuracy": 100 * float(np.mean(predictions == self.test.y)),
            "one_class": len(set(predictions)) == 1,
            "converged": bool(converged),
            "seconds": time.perf_counter() - start,
        }

    def _model(self) -> Any:
        as_given: dict[str, Any] = {"scaling": None, "bandwidth": 1.0, "random_state": self.seed}
        as_given["backend"] = self.backend
        if self.algorithm == "QSVM":
            return QuantumSVC(C=_HARD_MARGIN, **as_given)
        if self.algorithm == "VQC":
            spsa: dict[str, Any] = {"optimizer": "spsa", "learning_rate": 4, "max_iter": 100}
            return VariationalClassifier(
                "zz", "ry_rz", depth=3, readout="parity", **spsa, **as_given
            )
        kernel = self.algorithm.partition(",")[0].lower()
        return SVC(kernel=kernel, gamma="auto", max_iter=_LIBSVM_MAX_ITER)
