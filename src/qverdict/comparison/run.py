"""Run one comparison, from the arguments of `compare` to its published result."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from qverdict.backends import Backend, resolve
from qverdict.comparison.driver import run_plans, start_runner
from qverdict.comparison.elsewhere import with_precomputed
from qverdict.comparison.finals import finalists, with_finals
from qverdict.comparison.intake import make_problem
from qverdict.comparison.lineup import implied_task, lineup_for
from qverdict.comparison.plan import Plan
from qverdict.comparison.repeats import with_enough_repeats
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import model_width
from qverdict.errors import InputError
from qverdict.execution.folder import Job
from qverdict.execution.runner import Execution
from qverdict.options import Options, in_study
from qverdict.resampling import is_own_split
from qverdict.results.result import Comparison, publish
from qverdict.silence import filters_restored
from qverdict.training.training_set import draw_seed

Backends = Backend | str | Sequence[Backend | str] | None


@filters_restored()
def run_comparison(arguments: Mapping[str, Any], options: Options) -> Comparison:
    """`arguments` holds every argument of `compare` by name, and `options` their declarations."""
    given = SimpleNamespace(**arguments)
    execution = Execution(given.out, given.n_jobs, given.timeout, given.progress)
    backends = resolve_all(given.backend)
    about_data = {name: arguments[name] for name in in_study(options, "data")}
    about_data["task"] = given.task or implied_task(given.models, given.metric)
    about_data["own_split"] = is_own_split(given.cv)
    problem = make_problem(
        given.X, given.y, given.groups, given.keep, kind=given.kind, time=given.time, **about_data
    )
    seed = draw_seed(None) if given.random_state is None else given.random_state
    settings = Settings.of(problem.task, seed, arguments)
    models = with_precomputed(given.models, problem)
    contenders = lineup_for(problem, models, backends, model_width(problem, settings))
    device = backends[0] if backends[0].is_device else None
    is_plain = not (device or settings.repeats or settings.sizes or settings.positive_control)
    plan = Plan(problem, contenders, settings, given.cv, sequential=is_plain)
    with start_runner(execution, [plan], Job(problem.digest, plan.files)) as runner:
        plan = with_enough_repeats(plan, runner)
        judged = run_plans([plan], runner, device=device)[plan]
        summary = judged.summary
        if given.refit:
            summary = with_finals(summary, plan, judged.simulated, runner)
        result = publish(runner.store, summary, Comparison)
    if summary.findings and any(r.kind == "not saved" for r in summary.findings.remarks):
        unsaved = finalists(plan, judged.simulated).items()
        result.refits = {role: f.predictor for role, f in unsaved if role not in summary.saved}
    return result


def resolve_all(backend: Backends) -> list[Backend]:
    specs = backend.split(",") if isinstance(backend, str) else backend
    found = [resolve(spec) for spec in (specs if isinstance(specs, Sequence) else [specs])]
    if not found or (len(found) > 1 and any(b.is_device for b in found)):
        raise InputError("Give one or more simulated back ends, or one device on its own.")
    return found
