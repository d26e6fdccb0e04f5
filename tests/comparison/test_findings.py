"""Findings are typed, one function decides every verdict, and one driver runs the trials."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import qverdict
from qverdict.backends import Exact
from qverdict.comparison.driver import run_plans, start_runner
from qverdict.comparison.intake import make_problem
from qverdict.comparison.lineup import lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.settings import Settings
from qverdict.comparison.verdict import decide
from qverdict.errors import InputError
from qverdict.execution.runner import Execution
from qverdict.models.registry import CLASSIFIERS
from qverdict.records.findings import Entanglement, NoControl, Remark, RemarkKind
from qverdict.records.stored import read_summary
from qverdict.report.wording.comparison import worded_comparison
from qverdict.report.wording.remarks import sentence_of, sentences_of
from qverdict.stats.intervals import Interval

QUICK = {"folds": 2, "repeats": 1, "n_jobs": 1, "timeout": None}
IRIS = load_iris(return_X_y=True)


@pytest.fixture(scope="module")
def result():
    models = [("fixed", qverdict.QuantumSVC(bandwidth=0.2, C=1.0)), "majority", "logistic"]
    return qverdict.compare(*IRIS, models, backend="exact,shots:50,shots:500", refit=False, **QUICK)


@pytest.mark.parametrize(("sign", "side"), [(1, "quantum"), (-1, "classical")])
def test_only_the_leading_side_must_beat_chance(sign, side):
    lead = Interval.around(sign * 0.2, 0.1)
    assert decide(lead, 0.02, lambda asked: asked == side) == f"{side}_better"
    assert decide(lead, 0.02, lambda asked: asked != side) == "inconclusive"


def test_a_summarys_sentences_follow_from_its_typed_fields(result):
    blank = replace(result.summary, sentence="", notes=[], checks=[], departures=["stale"])
    assert worded_comparison(blank) == result.summary
    assert list(result.summary.findings.noise.leads) == ["shots:50", "shots:500"]


def test_a_summary_without_findings_gets_its_models_traits_from_their_names(result):
    traits = ("variant_of", "is_baseline", "shots_per_circuit")
    old = {key: value for key, value in result.to_dict().items() if key != "findings"}
    old["models"] = [{k: v for k, v in model.items() if k not in traits} for model in old["models"]]
    assert read_summary(old).models == result.summary.models
    assert [tuple(getattr(model, key) for key in traits) for model in result.summary.models] == [
        (None, False, None),
        ("fixed", False, 50),
        ("fixed", False, 500),
        (None, True, None),
        (None, False, None),
    ]
    assert "shots" in result.page.charts


@pytest.mark.parametrize("kind", get_args(RemarkKind))
def test_every_kind_of_remark_has_a_sentence(kind):
    assert sentence_of(Remark(kind, ["a", "b"], 1, 2, "{quoted as it is}."))


def test_a_note_that_models_share_is_said_once():
    remarks = [
        Remark("model note", [name], n, 5, "It stopped.") for name, n in [("a", 5), ("b", 2)]
    ]
    assert sentences_of(remarks) == ["a, b (on 2 of 5 folds): It stopped."]


def test_the_entanglement_check_gives_each_models_reason(result):
    without = [NoControl("b", "other library", 1), NoControl("c", "no entanglement", 1)]
    found = Entanglement(Interval(0.1, -0.1, 0.3), {"a": 3}, without)
    summary = replace(result.summary, findings=replace(result.summary.findings, entanglement=found))
    (check,) = (c for c in worded_comparison(summary).checks if c.name == "Entanglement")
    lead, library, gate = check.findings
    assert check.status == "attention"
    assert lead.startswith("This data cannot tell whether entanglement helped: the lead of a ")
    assert library.startswith("b (used on 1 of 2 splits) has no control, because qverdict cannot")
    assert gate.startswith("c (used on 1 of 2 splits) has no entangling gate")


class FailsOnAllRows(LogisticRegression):
    def fit(self, X, y):
        if len(y) == len(IRIS[1]):
            raise ValueError("too many rows")
        return super().fit(X, y)


def test_best_says_why_a_model_was_not_saved():
    model = qverdict.Contender("picky", FailsOnAllRows(), search=qverdict.Grid())
    with pytest.raises(InputError, match=r"The classical model was not saved.*too many rows"):
        qverdict.compare(*IRIS, [model], **QUICK).best("classical")


@dataclass(frozen=True)
class Guessing:
    """A follow-up that scores the majority class on the plan's splits."""

    plan: Plan
    board: Scoreboard

    @property
    def own_plan(self):
        return self.plan.with_contenders(lineup(["majority"], CLASSIFIERS, [Exact()], 4))

    def trials(self):
        return self.own_plan.trials()

    def finding(self, records, failures):
        (entry,) = self.own_plan.scoreboard(records, failures).entries
        return self.board.estimate(entry.outcomes)


def test_the_driver_runs_a_further_kind_of_follow_up_for_the_judged_plans_alone():
    models = lineup(["knn"], CLASSIFIERS, [Exact()], 4)
    judged, scored = (
        Plan(make_problem(*IRIS), models, Settings(folds=folds, repeats=1)) for folds in (2, 3)
    )
    with start_runner(Execution(n_jobs=1, timeout=None), [judged, scored]) as runner:
        results = run_plans([judged], runner, {"guessing": Guessing}, only_scored=[scored])
    np.testing.assert_allclose(results[judged].follow_ups["guessing"], 1 / 3)
    assert results[scored].follow_ups == {}
    assert results[scored].summary.models[0].score > 0.9
    assert len(runner.store.records) == 2 + 3 + 2
