"""Further comparisons beside the real one: on fewer training rows, and on planted labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from qverdict.backends import Exact, metered
from qverdict.comparison.lineup import on_backend
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.splits import preprocessing_of
from qverdict.errors import InputError, option
from qverdict.estimators.given import Given
from qverdict.estimators.inspection import transformed
from qverdict.estimators.open_settings import fill
from qverdict.models.contender import Contender
from qverdict.preprocessing.scaling import Scaler
from qverdict.records.findings import PositiveControl, SizeVerdict
from qverdict.silence import silenced
from qverdict.stats.intervals import bonferroni
from qverdict.stats.planting import Planter
from qverdict.stats.sampling import evenly_spaced
from qverdict.tuning.kernels import KernelSearch
from qverdict.tuning.proposals import TuningSet

_PLANTING_ROWS = 600
_BATCH = 4_096


@dataclass(frozen=True, eq=False)
class Experiments:
    """The further plans that the settings of `plan` ask for. None has a part in its verdict."""

    plan: Plan

    @property
    def plans(self) -> list[Plan]:
        return [*self._at_sizes.values(), *([self._planted] if self._planted else [])]

    def findings(self, boards: Mapping[Plan, Scoreboard]) -> dict[str, Any]:
        """Return the summary's `by_size` and `positive_control`."""
        level, by_size, control = bonferroni(len(self._at_sizes)), [], None
        for size, plan in self._at_sizes.items():
            found, sides = boards[plan].judgement(None, level), boards[plan].side_scores
            by_size.append(SizeVerdict(size, found.verdict, found.difference, level, sides))
        if self._planted:
            found, sides = boards[self._planted].judgement(), boards[self._planted].side_scores
            control = PositiveControl(self._favoured.name, found.verdict, found.difference, sides)
        return {"by_size": by_size, "positive_control": control}

    @cached_property
    def _at_sizes(self) -> dict[int, Plan]:
        """Each size trains on a sample of every split's training rows, and keeps its test rows."""
        plan, settings = self.plan, self.plan.settings
        most = min(len(split.train) for split in plan.splits) if settings.sizes else 0
        if settings.sizes and settings.sizes[-1] > most:
            raise InputError(
                f"{option('sizes')} asks for {settings.sizes[-1]:,} training rows, and a split has "
                f"only {most:,}."
            )
        return {
            size: replace(self._trainable, settings=replace(settings, train_rows=size))
            for size in settings.sizes
        }

    @cached_property
    def _planted(self) -> Plan | None:
        if not self.plan.settings.positive_control:
            return None
        problem = self.plan.problem
        with metered(alone=True), silenced():
            y = self._planted_target()
        classes = (0, 1) if problem.classes else ()
        given = (form := problem.kind.form) and Given.of(form, y, problem.X, classes)
        planted = replace(problem, y=y, classes=classes, positive=1, given=given, target="planted")
        own = self._favoured
        contenders = [own if c.name == own.name else c for c in self._trainable.contenders]
        return replace(self.plan, problem=planted, contenders=contenders)

    @property
    def _trainable(self) -> Plan:
        """The plan without predictions from elsewhere, which cannot be made again."""
        return replace(self.plan, contenders=[c for c in self.plan.contenders if c.is_trained])

    @cached_property
    def _favoured(self) -> Contender:
        """The first quantum kernel of the user's own, or else the first built-in one."""
        kernels = [
            model
            for model in self._trainable.contenders
            if model.family == "quantum" and not model.aside
            if isinstance(model.recipe.search, KernelSearch) or _follows_extractor(model)
        ]
        if not kernels:
            raise InputError(
                f"{option('positive_control')} plants labels that favour a quantum kernel, and "
                "none of these models is one. Add qsvm, or qsvr for a continuous target."
            )
        model, form = min(kernels, key=lambda model: model.built_in), self.plan.problem.kind.form
        if not (form and _follows_extractor(model)):
            return model
        # Fitted anew in each fold, the extractor would turn the axes that the labels depend on.
        steps = fill(clone(model.estimator[:-1]), random_state=self.plan.settings.seed % 2**32)
        frozen = FrozenEstimator(steps.fit(form.transform(self.plan.problem.X)))
        return replace(model, estimator=Pipeline([("frozen", frozen), model.estimator.steps[-1]]))

    def _planted_target(self) -> np.ndarray:
        """Plant a target for each kernel that the model's search starts with, and take the best."""
        model = on_backend(self._favoured, Exact())
        problem, settings = self.plan.inputs_of(model)
        recipe, estimator, rows = model.recipe, model.estimator, np.arange(len(problem.y))
        if recipe.last_step and (form := problem.kind.form):
            X = estimator[0].transform(form.transform(problem.X))
            recipe, estimator = recipe.last_step, estimator[-1]
        else:
            X = transformed(preprocessing_of(problem, settings, rows).fitted(rows).steps, problem.X)
        scaling = (recipe.scalings or [None])[0]
        X = Scaler(scaling, settings.components).fit_transform(X)
        data = TuningSet(X, problem.y, problem.scorer(settings.metric), scaling)
        assert isinstance(recipe.search, KernelSearch)
        family = recipe.search.family(estimator.set_params(**recipe.prescaled), data)

        sample, own = evenly_spaced(len(X), _PLANTING_ROWS), self.plan.problem
        table = transformed(
            preprocessing_of(own, self.plan.settings, rows).fitted(rows).steps, own.X
        )
        planter = Planter(Scaler().fit_transform(table)[sample], bool(problem.classes))
        kernels = [family.kernel(params) for params in family.candidates(brief=False)]
        planted = [planter.plant(kernel(at[sample], at[sample])) for kernel, at in kernels]
        best = int(np.argmax([lead for lead, _ in planted]))
        (kernel, at), coefficients = kernels[best], planted[best][1]
        parts = (
            kernel(at[part], at[sample]) @ coefficients for part in gen_batches(len(X), _BATCH)
        )
        return planter.as_target(np.concatenate(list(parts)))


def _follows_extractor(model: Contender) -> bool:
    """Return True for a quantum kernel on extracted features, such as an image's components."""
    last = model.recipe.last_step if model.recipe.variants else None
    return bool(last and isinstance(last.search, KernelSearch) and model.tags.has_quantum_kernel)


def experiments_of(plan: Plan) -> Experiments:
    """Return the plan's experiments, which it keeps so that their labels are planted only once."""
    return vars(plan).setdefault("experiments", Experiments(plan))
