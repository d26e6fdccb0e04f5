"""The choices that define a comparison's protocol."""

from dataclasses import dataclass
from numbers import Integral

from qverdict.errors import InputError, check_choice
from qverdict.stats.metrics import METRICS


@dataclass(frozen=True)
class Settings:
    metric: str = "balanced_accuracy"
    folds: int = 5
    repeats: int = 3
    margin: float = 0.02
    seed: int = 0
    components: int | None = None
    """Every model gets at most this many principal components."""
    train_rows: int | None = None
    """Each training fold is cut to a stratified sample of this size."""
    near_boundary: float | None = None
    """Each training fold is cut to this share of its rows, those nearest a linear boundary."""

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, METRICS)
        for name, least, most in (("folds", 2, 100), ("repeats", 1, 100), ("seed", 0, 2**63)):
            value = getattr(self, name)
            if not (isinstance(value, Integral) and least <= int(value) <= most):
                bounds = f"from {least} to {most}" if most == 100 else "and not negative"
                raise InputError(f"{name} must be a whole number {bounds}; it is {value!r}.")
            object.__setattr__(self, name, int(value))
        if not 0 <= self.margin < 1:
            raise InputError(f"margin is a difference in score, from 0 to 1; it is {self.margin}.")
