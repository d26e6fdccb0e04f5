"""Everything that decides a comparison's result, as keyed trials."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from qverdict.comparison.problem import Problem
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import Split, make_split, make_splits, model_width
from qverdict.comparison.trial import GivenPredictions, Trial
from qverdict.errors import InputError, option
from qverdict.estimators.detector import needs_target
from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation
from qverdict.kinds import Kind
from qverdict.limits import LANDMARKS
from qverdict.models.contender import Contender
from qverdict.records.findings import Remark
from qverdict.records.summary import parse
from qverdict.records.trial import Outcome
from qverdict.report.wording.remarks import sentences_of
from qverdict.resampling import Request, Resampling, resampling_for
from qverdict.stats.sampling import Fold

_MOST_ROWS_FOR_THREE, _MOST_ROWS_FOR_TWO = 2_000, 5_000
"""For the repeats. The more rows there are, the less the choice of folds moves a score."""
_RARE_CLASS, _MOST_ROWS_WITH_RARE_CLASS = 100, 20_000
"""A balanced score rests on the rarest class, so with so few of its rows the folds still matter."""


@dataclass(frozen=True, eq=False)
class Plan:
    problem: Problem
    contenders: Sequence[Contender]
    settings: Settings
    cv: Any = None
    """The `cv` argument of `compare`."""
    sequential: bool = False
    """The last repeat is to run only if it could change the verdict of the others."""

    def __post_init__(self) -> None:
        s = self.settings
        reads_values = s.preprocess or s.components or s.near_boundary or s.positive_control
        if self.problem.kind.is_measured and reads_values:
            raise InputError(
                f"{option('preprocess')}, {option('select')}, {option('positive_control')} and a "
                "study's preprocessing work on a table's columns, which for quantum states are "
                "amplitudes that no classical step may see. Leave them out. To preprocess the "
                "measurements, put the steps in a pipeline among the models."
            )
        supervised = s.near_boundary or s.positive_control or any(map(needs_target, s.preprocess))
        if self.problem.one_class and supervised:
            raise InputError(
                f"{option('select')}, {option('positive_control')} and any preprocessing that uses "
                "the classes are for models that learn from labels, and an outlier detector does "
                "not. Leave them out."
            )
        whole = [model.name for model in self.contenders if model.recipe.variants]
        if whole and self.problem.kind.form and (s.preprocess or s.components):
            raise InputError(
                f"{option('preprocess')}, {option('select')} and a study's preprocessing work on "
                f"columns, and {whole[0]} takes whole {self.problem.kind.form.kind}. Leave them "
                f"out, or compare flat rows with {option('kind', 'table')}."
            )

    @cached_property
    def resampling(self) -> Resampling:
        with self._explained():
            return self._resampling()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Add the safeguards to an error's message, since one of them may be why a split fails."""
        try:
            yield
        except InputError as error:
            error.args = (" ".join([str(error), *sentences_of(self.problem.safeguards)]),)
            raise

    @property
    def _usual_repeats(self) -> int:
        y, balanced = self.problem.y, self.problem.classes and self.settings.metric.balanced
        has_rare_class = balanced and np.bincount(y).min() < _RARE_CLASS
        if len(y) <= (_MOST_ROWS_WITH_RARE_CLASS if has_rare_class else _MOST_ROWS_FOR_THREE):
            return 3
        return 2 if len(y) <= _MOST_ROWS_FOR_TWO else 1

    def _resampling(self) -> Resampling:
        problem, settings = self.problem, self.settings
        if settings.metric.two_classes and len(problem.classes) != 2:
            raise InputError(
                f"{settings.metric.name} is for two classes, and '{problem.target}' has "
                f"{len(problem.classes)}. Use f1_macro, or balanced_accuracy, which is the "
                "mean recall."
            )
        repeats = settings.repeats or self._usual_repeats
        request = Request(problem.rows, settings.folds, repeats, settings.seed, self.cv)
        request = replace(request, sequential=self.sequential and self._usual_repeats == 3)
        if problem.test_fold is not None:
            if self.cv is not None:
                raise InputError("The data set names its own test rows, so leave out cv.")
            folds = PredefinedSplit(problem.test_fold).split()
            request = replace(request, cv=folds, source=str(problem.test_fold.name))
        resampling = resampling_for(request, problem.X, problem.y)
        tested = problem.y[resampling.tested]
        if not np.ptp(tested):
            value = problem.classes[tested[0]] if problem.classes else tested[0]
            raise InputError(
                f"Every test row has '{value}' as its {problem.target}, so no score could tell "
                "learning from a constant answer. Test on rows that differ."
            )
        return resampling

    @cached_property
    def splits(self) -> list[Split]:
        resampling = self.resampling
        with self._explained():
            return make_splits(self.problem, self.settings, resampling)

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """For each model, the key of its trial on each split."""
        splits = [content_key(split) for split in self.splits]
        models = {contender.name: self.key(contender) for contender in self.contenders}
        return {name: [content_key(key, split) for split in splits] for name, key in models.items()}

    @property
    def files(self) -> list[Path]:
        """The files that were read, which no result may replace."""
        given = (model.elsewhere.files for model in self.contenders if model.elsewhere)
        return [*self.problem.files, *chain.from_iterable(given)]

    @cached_property
    def width(self) -> int:
        return model_width(self.problem, self.settings)

    @property
    def task_bytes(self) -> int:
        """A trial's memory: a few copies of the table, and of a full or low-rank kernel matrix."""
        split = self.splits[-1]
        kernel = max(16 * len(split.sample) ** 2, 8 * LANDMARKS * len(split.train))
        return kernel + 48 * self.problem.X.size

    def key(self, *parts: Any) -> str:
        """Return the key of a task on this data under this protocol."""
        return content_key(self._protocol, *parts)

    @cached_property
    def _protocol(self) -> str:
        problem, settings = self.problem, self.settings
        choices: tuple = settings.metric.name, problem.positive, settings.components
        if settings.preprocess:
            choices += settings.preprocess, settings.seed
        return content_key(implementation(), problem.digest, choices, problem.form_key)

    def trials(self) -> dict[str, Trial]:
        """Return the trials fold by fold, so that failures show early and progress is even."""
        trials, inputs = {}, {model.name: self.inputs_of(model) for model in self.contenders}
        for (k, split), model in product(enumerate(self.splits), self.contenders):
            (problem, settings), keys = inputs[model.name], self.keys[model.name]
            kind, watched = Trial if model.is_trained else GivenPredictions, model.watched and not k
            trials[keys[k]] = kind(problem, model, split, settings, keys[0], watched=watched)
        return trials

    def inputs_of(self, model: Contender) -> tuple[Problem, Settings]:
        """Return the problem and the settings; or for values from elsewhere, their own table."""
        if model.elsewhere is None or model.elsewhere.table is None:
            return self.problem, self.settings
        table = pd.DataFrame(model.elsewhere.table).rename(columns=str)
        return replace(self.problem, X=table, given=None, kind=Kind()), self.settings

    def with_contenders(self, contenders: Sequence[Contender]) -> "Plan":
        """Return a plan for other contenders on the same splits."""
        plan = replace(self, contenders=contenders)
        vars(plan).update(resampling=self.resampling, splits=self.splits)
        return plan

    def without_last_repeat(self) -> "Plan":
        """Return a plan whose splits are the first of this plan's, and so have the same trials."""
        plan = replace(
            self, settings=replace(self.settings, repeats=self.resampling.request.repeats - 1)
        )
        vars(plan).update(splits=self.splits[: len(plan.resampling.outer)])
        return plan

    def final_trial(self, contender: Contender) -> Trial:
        """Return a trial on the rows that a saved model is fitted to, with no test rows."""
        rows = self.resampling.final_rows
        split = make_split(self.problem, self.settings, self.resampling, Fold(rows, rows[:0]))
        return self.single(contender, split)

    def single(self, contender: Contender, split: Split) -> Trial:
        """Return a trial outside the cross-validation, whose group also serves as its key."""
        return Trial(self.problem, contender, split, self.settings, self.key(contender, split))

    def scoreboard(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Scoreboard:
        """Build the scoreboard from the stored trials and the reason for each failed group."""
        entries, split = [], self.splits[-1]
        for contender in self.contenders:
            keys = self.keys[contender.name]
            failure = failures.get(keys[0])
            outcomes = [] if failure else [parse(Outcome, records[key]) for key in keys]
            if contender.watched:
                contender = contender.on_side(outcomes[0].family if outcomes else None)
            entries.append(Entry(contender, keys, outcomes, failure))
        remarks = []
        for model in self.contenders:
            if model.elsewhere:
                remarks.append(
                    Remark("computed elsewhere", [model.name], text=model.elsewhere.kind)
                )
            if model.elsewhere and not model.elsewhere.in_order:
                remarks.append(Remark("another order", [model.name], text=model.elsewhere.kind))
        if purged := self.resampling.request.purged:
            remarks.append(Remark("purged rows", count=purged))
        if len(split.sample) < len(split.train):
            remarks.append(Remark("landmarks"))
            if names := [c.name for c in self.contenders if c.quadratic]:
                sizes = len(split.sample), len(split.train)
                remarks.append(Remark("training sample", names, *sizes))
        n_sampled = len(split.inner.sample)
        tuning = n_sampled if n_sampled < len(split.train) else None
        return Scoreboard(entries, self.problem, self.settings, self.resampling, remarks, tuning)
