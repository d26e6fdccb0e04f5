"""Each published accuracy: what reproduces it, and why the two differ."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from qverdict.reproduce.classifiers.recipe import Published, Rows, counties, rows_of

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
_ROUNDING = 0.0051  # the paper prints two decimals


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
    def tasks(self) -> list[Published]:
        """Return the fit that gives the reproduced figure, then fits that show its spread by seed.

        A hard margin on a sampled kernel fits the shot noise, and what comes out depends on the
        solver. So a QSVM's figure is that of the unsampled kernel.
        """
        _, sampled, unsampled = _BACKENDS[self.backend]
        libsvm_stalls = (self.table, self.algorithm) == (2, "linear")
        algorithm = "hyperplane" if libsvm_stalls else self.algorithm
        seeds = range(_SEEDS.get(algorithm, 1))
        tasks = [Published(algorithm, sampled, *self.parts, seed) for seed in seeds]
        if algorithm != "QSVM":
            return tasks
        first = Published(algorithm, unsampled, *self.parts)
        return [first] if sampled == unsampled else [first, *tasks]

    def result(self, records: Mapping[str, Any]) -> dict[str, Any]:
        first, *others = (records[task.group] for task in self.tasks)
        seeded = [*others, first] if self.algorithm == "VQC" else others
        sampled = [record["accuracy"] for record in seeded]
        return {
            "table": f"Table {self.table}",
            "row": f"{self.data}: {self.name}",
            "published": self.published,
            "reproduced": first["accuracy"],
            "data": self.data,
            "algorithm": self.name,
            "backend": self.tasks[0].backend if self.backend else None,
            "one_class": first["one_class"],
            "published_one_class": self.published_one_class,
            "over_seeds": [min(sampled), max(sampled)] if sampled else None,
            "seconds": first["seconds"],
            "cause": self._cause(first, sampled),
        }

    def _cause(self, first: Mapping[str, Any], sampled: list[float]) -> str | None:
        """Return why our figure differs, as far as the fits show it, or None if the two agree."""
        if abs(first["accuracy"] - self.published) < _ROUNDING:
            return None
        clues = [] if first["converged"] else ["our fit did not converge"]
        if sampled:
            spread = f"seeds give {min(sampled):.1f} to {max(sampled):.1f}"
            if min(sampled) - _ROUNDING <= self.published <= max(sampled) + _ROUNDING:
                return f"Chance: {spread}."
            clues.append(spread)
        return f"Unknown; {', and '.join(clues)}." if clues else "Unknown."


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
