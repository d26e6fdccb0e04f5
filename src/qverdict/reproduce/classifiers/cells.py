"""Each published accuracy, the fits that reproduce it, and whether the two agree."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from qverdict.reproduce.agreement import DIFFERS, agreement
from qverdict.reproduce.classifiers.recipe import Published, Rows, counties, rows_of
from qverdict.stats.counts import wilson_interval

DRIFT_DATES = ("2020-05-09", "2020-05-18", "2020-05-28", "2020-06-08")

_TABLE_1 = {
    (0.33, 42): {"shots": 75.0, "melbourne": 75.0},
    (0.3, 42): {"shots": 72.22, "melbourne": 85.0},
    (0.33, 12): {"shots": 75.0, "melbourne": 66.67},
    (0.3, 12): {"shots": 66.67, "melbourne": 72.22},
}
_TABLE_2 = {"linear": (91.55, 91.07, 90.20, 88.34), "RBF": (81.01, 82.61, 81.84, 82.72)}

# For each of the paper's back ends: its label, and qverdict's equivalent with and without sampling.
_BACKENDS = {
    "": ("", "exact", "exact"),
    "exact": ("statevector", "exact", "exact"),
    "shots": ("simulator", "shots:1024", "exact"),
    "melbourne": ("Melbourne noise model", "noisy:melbourne:1024", "noisy:melbourne"),
}
_SEEDS = {"QSVM": 2, "VQC": 5}
_DECIMALS = 2


@dataclass(frozen=True)
class Cell:
    table: int
    data: str
    algorithm: str
    backend: str
    published: float
    parts: tuple[Rows, Rows]
    published_one_class: bool | None = None

    @property
    def name(self) -> str:
        if self.backend:
            return f"{self.algorithm}, {_BACKENDS[self.backend][0]}"
        kernel, comma, scaled = self.algorithm.partition(", ")
        return f"SVM, {kernel[0].upper()}{kernel[1:]} Kernel{comma}{scaled}"

    @cached_property
    def seeded(self) -> list[Published]:
        """The fits under the paper's settings. The first, from seed 0, gives our figure."""
        _, sampled, unsampled = _BACKENDS[self.backend]
        libsvm_stalls = (self.table, self.algorithm) == (2, "linear")
        algorithm = "hyperplane" if libsvm_stalls else self.algorithm
        is_random = algorithm == "VQC" or sampled != unsampled
        seeds = range(_SEEDS[algorithm] if is_random else 1)
        return [Published(algorithm, sampled, *self.parts, seed) for seed in seeds]

    @cached_property
    def without_shots(self) -> Published | None:
        """For a QSVM on shots, the same fit on the unsampled kernel. It is not the paper's."""
        _, sampled, unsampled = _BACKENDS[self.backend]
        if self.algorithm == "QSVM" and sampled != unsampled:
            return Published("QSVM", unsampled, *self.parts)
        return None

    @property
    def tasks(self) -> list[Published]:
        return [*self.seeded, *filter(None, [self.without_shots])]

    def result(self, records: Mapping[str, Any]) -> dict[str, Any]:
        first, n_rows = records[self.seeded[0].group], len(self.parts[1].y)
        accuracies = [records[task.group]["accuracy"] for task in self.seeded]
        unsampled = records[self.without_shots.group]["accuracy"] if self.without_shots else None
        low, high = _interval(first["accuracy"], n_rows)
        found = agreement(self.published, first["accuracy"], _DECIMALS, low, high)
        clues = self._clues(first["converged"], accuracies, unsampled)
        return {
            "table": f"Table {self.table}",
            "row": f"{self.data}: {self.name}",
            "published": self.published,
            "reproduced": first["accuracy"],
            "low": low,
            "high": high,
            "test_rows": n_rows,
            "agreement": found,
            "data": self.data,
            "algorithm": self.name,
            "backend": self.seeded[0].backend if self.backend else None,
            "one_class": first["one_class"],
            "published_one_class": self.published_one_class,
            "over_seeds": [min(accuracies), max(accuracies)] if accuracies[1:] else None,
            "without_shots": unsampled,
            "agrees_without_shots": None if unsampled is None else self._agrees(unsampled),
            "seconds": first["seconds"],
            "cause": (" ".join(clues) or "The cause is unknown.") if found == DIFFERS else None,
        }

    def _agrees(self, accuracy: float) -> bool:
        interval = _interval(accuracy, len(self.parts[1].y))
        return agreement(self.published, accuracy, _DECIMALS, *interval) != DIFFERS

    def _clues(
        self, converged: bool, accuracies: list[float], unsampled: float | None
    ) -> Iterator[str]:
        """Yield what our own fits show about a figure that differs."""
        if not converged:
            yield "Our fit did not converge."
        if accuracies[1:]:
            yield (
                f"Our {len(accuracies)} seeds give {min(accuracies):.1f} to {max(accuracies):.1f}, "
                f"and {sum(map(self._agrees, accuracies)) or 'none'} of them would agree."
            )
        if unsampled is not None:
            outcome = "would agree" if self._agrees(unsampled) else "also differs"
            yield f"Without shot noise we get {unsampled:.1f}, which {outcome}."


def _interval(accuracy: float, n_rows: int) -> tuple[float, float]:
    """Return the 95% interval, in per cent, of an accuracy that was measured on `n_rows`."""
    interval = wilson_interval(round(accuracy * n_rows / 100), n_rows)
    return 100 * interval.low, 100 * interval.high


def cells_of(table: int) -> Iterator[Cell]:
    if table == 1:
        for (share, seed), figures in _TABLE_1.items():
            parts, data = rows_of(3, "").split(share, seed), f"{share:.0%} held out, seed {seed}"
            yield from (Cell(1, data, "QSVM", on, figure, parts) for on, figure in figures.items())
    if table == 2:
        for algorithm, accuracies in _TABLE_2.items():
            for date, figure in zip(DRIFT_DATES, accuracies, strict=True):
                yield Cell(2, date, algorithm, "", figure, (counties(5), counties(5, date)))
    splits: dict[str, tuple[Rows, Rows]] = {}
    for row in published_rows():
        if int(row["table"]) == table:
            data = row["data"]
            splits[data] = splits.get(data) or rows_of(table, data).split()
            figure, flag = float(row["accuracy"]), row["one_class"] == "True"
            yield Cell(table, data, row["algorithm"], row["backend"], figure, splits[data], flag)


@cache
def published_rows() -> list[dict[str, str]]:
    """Return the published accuracies of Tables 3 to 12, one dict for each."""
    text = files(__package__).joinpath("published.csv").read_text()
    return list(csv.DictReader(text.splitlines()))
