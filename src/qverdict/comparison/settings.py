"""The choices that define a comparison's protocol."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from qverdict.errors import InputError, check_choice, check_count, option
from qverdict.metrics import METRICS, Metric
from qverdict.tuning.preprocess import steps_of

_FEWEST_TRAINING_ROWS = 6
_TASK_NAMES = {
    "classification": "a classification",
    "regression": "a regression",
    "anomaly": "anomaly detection",
}


@dataclass(frozen=True)
class Settings:
    metric: Metric = METRICS["balanced_accuracy"]
    folds: int = 5
    repeats: int | None = None
    margin: float | None = None
    seed: int = 0
    components: int | None = None
    """Every model gets at most this many principal components."""
    train_rows: int | None = None
    """Each training fold is cut to a stratified sample of this size."""
    near_boundary: float | None = None
    """Each training fold is cut to this share of its rows, those nearest a linear boundary."""
    preprocess: tuple[Any, ...] = ()
    """The transformers and samplers that every model's rows go through."""
    sizes: tuple[int, ...] = ()
    """The training sizes at which the sides are also compared."""
    positive_control: bool = False

    @classmethod
    def of(cls, task: str, seed: int, options: Mapping[str, Any]) -> "Settings":
        """Build the settings from the entries of `options` that have a field of their name."""
        if not (isinstance(seed, Integral) and 0 <= int(seed) <= 2**63):
            raise InputError(f"seed must be a whole number and not negative; it is {seed!r}.")
        given = {f.name: options[f.name] for f in fields(cls) if f.name in options}
        given |= {
            "metric": metric_for(task, options["metric"]),
            "preprocess": steps_of(options.get("preprocess"), options.get("select"), task),
            "sizes": _sizes(options.get("sizes")),
        }
        return cls(**given | {"seed": int(seed)})

    def __post_init__(self) -> None:
        margin, top = self.margin, self.metric.bounds[1]
        if margin is not None and not (isinstance(margin, Real) and 0 <= margin < top):
            raise InputError(
                f"margin is a difference in {self.metric.title}, from 0 to {top:g}; it is {margin}."
            )


def _sizes(given: Any) -> tuple[int, ...]:
    """Read training sizes from numbers, or from text such as "20,50"."""
    if isinstance(given, str):
        given = [
            int(word) if word.isdecimal() else word for word in given.replace(",", " ").split()
        ]
    sizes = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    for size in sizes:
        check_count(f"Each of {option('sizes')}", size, least=_FEWEST_TRAINING_ROWS)
    return tuple(sorted(set(map(int, sizes))))


def named_metric(name: str) -> Metric:
    key = name.strip().lower().replace("-", "_") if isinstance(name, str) else name
    check_choice("metric", key, METRICS)
    return METRICS[key]


def metric_for(task: str, name: str | None) -> Metric:
    suited = [metric for metric in METRICS.values() if metric.task == task]
    if task == "anomaly":
        suited = [metric for metric in METRICS.values() if metric.response == "scores"]
    if name is not None and named_metric(name) not in suited:
        raise InputError(
            f"metric cannot be {name!r} in {_TASK_NAMES[task]}. Choose from "
            f"{', '.join(metric.name for metric in suited)}, or change {option('task')}."
        )
    return suited[0] if name is None else named_metric(name)
