"""One model's forecast from one origin. It is handed no value from after that origin."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qverdict.estimators.inspection import describe
from qverdict.estimators.sides import watched
from qverdict.forecasting.baselines import Baseline
from qverdict.forecasting.features import Changes, filled
from qverdict.forecasting.lineup import reads_window
from qverdict.metrics import Scorer
from qverdict.metrics.regression import R2
from qverdict.models.contender import Contender
from qverdict.records.summary import as_document
from qverdict.records.trial import Candidate
from qverdict.resampling.rows import forward_folds
from qverdict.silence import Held, silenced
from qverdict.stats.series import is_cumulative
from qverdict.tuning.folds import InnerFolds
from qverdict.tuning.pipelines import make_tuner
from qverdict.tuning.search import Grid

_FEWEST_ROWS = 8


@dataclass(frozen=True)
class Origin:
    history: np.ndarray
    model: Contender | Baseline
    features: Changes
    seed: int
    group: str
    is_last: bool = False
    """The history is the whole series. The task also finds out the model's side and back end."""
    setting: Candidate | None = None
    """The setting that an earlier origin chose. Without one, the model is tuned here."""

    def run(self) -> dict[str, Any]:
        start, values, features = time.perf_counter(), filled(self.history).copy(), self.features
        own, facts = values[:, 0], dict[str, Any](family=None)
        if isinstance(self.model, Baseline):
            path = self.model.extend(own, features.horizon, features.season)
        else:
            with watched() if self.is_last and self.model.watched else nullcontext() as watch:
                path, fitted, setting, caught = self._regress(self.model, values)
            facts["setting"] = as_document(setting)
            if self.is_last and fitted is not None:
                facts["family"] = watch.family(fitted) if watch else None
                facts["backend"] = describe(fitted).backend
                facts["notes"] = sorted({str(warning) for _, warning in caught if warning})
        if not np.isfinite(path).all():
            raise ValueError("its forecast is not finite")
        return {
            "model": self.model.name,
            "origin": len(own) - 1,
            "forecast": plausible(path, own),
            "seconds": time.perf_counter() - start,
            **facts,
        }

    def _regress(
        self, contender: Contender, values: np.ndarray
    ) -> tuple[np.ndarray, Any, Candidate | None, Held]:
        """Return the forecast, and the fitted model with its setting and warnings, if any."""
        features = self.features
        table, y = features.training_table(values)
        if len(y) < _FEWEST_ROWS:  # the series has hardly moved yet
            return np.full(features.horizon, values[-1, 0]), None, None, []
        recipe, rows = contender.recipe, np.arange(len(y))
        # scikit-learn takes far longer to check a DataFrame than to predict one row.
        X = table if recipe.scalings is None else table.to_numpy()
        is_named = X is table and not reads_window(contender)
        tuner = make_tuner(contender.estimator, recipe, Scorer(R2), X, y, self.seed)
        chosen = self.setting or Candidate((recipe.scalings or [None])[0], {}, 0.0)
        if self.setting is None and (recipe.search != Grid() or recipe.last_step):
            folds = tuple(forward_folds(rows, 2))
            chosen = tuner.search(InnerFolds(rows, folds, folds)).winner[0]
        model, caught = tuner.fit(chosen, rows)
        path, bounds = values[-features.lookback :], features.bounds(values)
        with silenced():
            for _ in range(features.horizon):
                row = features.row(path)[None]
                answer = model.predict(
                    pd.DataFrame(row, columns=table.columns) if is_named else row
                )
                change = np.ravel(answer)[0] * features.unit(path)
                path = np.vstack([path, [np.clip(path[-1, 0] + change, *bounds), *path[-1, 1:]]])
        return path[-features.horizon :, 0], model, chosen, caught


def plausible(path: np.ndarray, past: np.ndarray) -> np.ndarray:
    """Clip a forecast, so that a running total does not fall nor a count become negative."""
    if is_cumulative(past):
        return np.maximum.accumulate(path.clip(past[-1]))
    return path.clip(0) if past.min() >= 0 else path
