"""Kairon and Bhattacharyya's four regressions, and real forecasts of the same four series."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import ttest_ind
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qverdict.datasets.covid import country
from qverdict.datasets.series import read_series
from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation
from qverdict.execution.runner import Runner
from qverdict.forecasting.forecast import USUAL_ORIGINS, make_backtest, run_backtest
from qverdict.metrics.regression import r2, rmse
from qverdict.models.inspired.qbmlp import QBMLPRegressor
from qverdict.models.photonic.cvqnn import CVQNNRegressor
from qverdict.records.summary import as_document
from qverdict.report.pages.forecast import outlook
from qverdict.report.parts import Chart, Layer, Line, Points, Section, Table
from qverdict.reproduce.findings import Findings
from qverdict.silence import silenced

_FIRST, _LAST = "2020-01-30", "2020-07-01"
_NETWORKS = ("QBMLP", "CVQNN")
_MODELS = (*_NETWORKS, "MLP", "linear")
_PUBLISHED = {
    ("India", "Deaths"): (("0.0572", "0.9545"), ("0.01998", "0.98411")),
    ("India", "Confirmed"): (("-0.0189", "0.9849"), ("0.06372", "0.94939")),
    ("USA", "Deaths"): (("-0.02261", "0.9820"), ("-0.01964", "0.98438")),
    ("USA", "Confirmed"): (("0.0612", "0.95132"), ("0.08899", "0.92936")),
}
"""The t statistic and p value of each network, as the paper prints them."""

_RESAMPLES = 2_000
_NOT_GIVEN = (
    "The paper gives neither its split nor its starting weights, so we could not use the same "
    "ones. We have not shown whether this makes a figure differ."
)
_SHOWN = ("row", "published", "reproduced", "low", "high", "agreement")


@dataclass(frozen=True)
class _Fit:
    """A task that fits one model to 67% of the days, and predicts the others."""

    model: str
    X: np.ndarray
    y: np.ndarray

    @cached_property
    def group(self) -> str:
        return content_key(self, implementation())

    def run(self) -> dict[str, Any]:
        days = np.arange(len(self.y))
        train, test = map(np.sort, train_test_split(days, test_size=0.33, random_state=0))
        with silenced():
            model = self._model().fit(self.X[train], self.y[train])
        losses = getattr(model, "loss_history_", [])
        steps = sorted({int(k) for k in np.geomspace(1, len(losses), 150)}) if losses else []
        return {
            "days": test,
            "truth": self.y[test],
            "predictions": model.predict(self.X[test]),
            "steps": steps,
            "losses": [losses[step - 1] for step in steps],
            "trace": getattr(model, "trace_", None),
        }

    def _model(self) -> Any:
        if self.model == "QBMLP":
            return QBMLPRegressor(
                (3,), optimizer="gd", learning_rate=0.001, max_iter=15_000, headroom=0
            )
        if self.model == "CVQNN":
            return CVQNNRegressor(
                cutoff=10, scaling="minmax", optimizer="sgd", learning_rate=0.1, max_iter=200, tol=0
            )
        if self.model == "linear":
            return LinearRegression()
        mlp = MLPRegressor(
            hidden_layer_sizes=(3,), activation="tanh", solver="lbfgs", random_state=0
        )
        return TransformedTargetRegressor(
            make_pipeline(StandardScaler(), mlp), transformer=StandardScaler()
        )


def run(runner: Runner, fair: bool) -> Findings:
    skipped = "Nothing was run, because the data is missing."
    found = Findings("Kairon and Bhattacharyya (arXiv 2008.07617)", skipped, skipped)
    with found.optional("the four tasks"):
        _regressions(found, runner)
        if fair:
            _forecasts(found, runner)
    return found


def _regressions(found: Findings, runner: Runner) -> None:
    fits = {}
    for place, target in _PUBLISHED:
        counts = country("US" if place == "USA" else place).set_index("Date")[_FIRST:_LAST]
        X = np.column_stack([counts.drop(columns=target), np.arange(len(counts))]).astype(float)
        for model in _MODELS:
            fits[place, target, model] = _Fit(model, X, counts[target].to_numpy(float))
    runner.complete({fit.group: fit for fit in fits.values()})
    records = {key: runner.store.records[fit.group] for key, fit in fits.items()}

    scores, charts = list[dict[str, Any]](), list[Chart]()
    for (place, target), published in _PUBLISHED.items():
        name = f"{place}, {target.lower()}"
        own = {model: records[place, target, model] for model in _MODELS}
        truth = np.array(own["linear"]["truth"])
        for model, figures in zip(_NETWORKS, published, strict=True):
            _add_t_test(found, f"{name}: {model}", figures, own[model]["predictions"], truth)
        predictions = {model: np.array(record["predictions"]) for model, record in own.items()}
        for model, predicted in (predictions | {"the truth, reversed": truth[::-1]}).items():
            fit = {"r2": r2(truth, predicted), "rmse": rmse(truth, predicted)}
            p_value = float(ttest_ind(predicted, truth).pvalue)
            scores.append({"task": name, "model": model, **fit, "p": p_value})
        charts += _curves(name, own)

    traces = [record["trace"] for record in records.values() if record["trace"]]
    lowest = min(row["r2"] for row in scores if row["model"] in _NETWORKS)
    found.methods = (
        f"The data are the COVID-19 counts of JHU CSSE from {_FIRST} to {_LAST}. As in the paper, "
        "a day's count was predicted from the same day's two other counts and the day's number. "
        "The QBMLP had 3 inputs, 3 hidden units and 1 output, and took 15,000 steps at a learning "
        "rate of 0.001. The CVQNN had 3 modes and a cutoff of 10, and took 200 steps at a rate of "
        "0.1. We chose the random split into 67% training and 33% test days, and all seeds are 0. "
        "A figure agrees if it has the printed digits, or if the published figure lies within the "
        f"95% interval of ours over {_RESAMPLES:,} resamples of the test days."
    )
    found.sentence = (
        f"Both networks fit the paper's four tasks, with an R² of {lowest:.3f} or more, but those "
        "tasks are not forecasts, and the paper's t-test cannot rank models."
    )
    found.notes = [
        "The paper predicts a day's count from that same day's other counts. Its t-test compares "
        "only the means, so the true series in reverse order gets a perfect p value of 1.",
        f"At the paper's cutoff of 10, the CVQNN's state kept at least {min(traces):.4f} of "
        "its norm (its trace).",
    ]
    found.extra["fits"] = scores
    narrow = found.rows("row", "published", "reproduced", "agreement")
    title = "The t-test of predictions against the truth, from the paper's Table 2"
    found.glance = Table("glance", narrow, f"{title}:", 4)
    fit_title = "Each model's R², RMSE and the t-test's p value, on the test days"
    found.sections = [
        Section("Table 2", [_NOT_GIVEN], [Table("cells", found.rows(*_SHOWN), title, 4)]),
        Section("What the t-test leaves out", [], [Table("fits", scores, fit_title, keys=2)]),
        Section("Figures 3 and 4: fits and costs", charts=charts),
    ]


def _add_t_test(
    found: Findings, name: str, printed: tuple[str, str], predicted: list[float], truth: np.ndarray
) -> None:
    """Add the t statistic and the p value, with their intervals over resampled test days."""
    days = np.random.default_rng(0).integers(len(truth), size=(_RESAMPLES, len(truth)))
    ours, resampled = (
        ttest_ind(predicted, truth),
        ttest_ind(np.take(predicted, days), truth[days], axis=1),
    )
    for k, what in enumerate(("t statistic", "p value")):
        low, high = np.percentile(resampled[k], [2.5, 97.5]).tolist()
        decimals = len(printed[k].partition(".")[2])
        row = f"{name} {what}"
        found.add("Table 2", row, float(printed[k]), float(ours[k]), decimals, low, high)


def _curves(name: str, records: dict[str, Any]) -> list[Chart]:
    slug, first = name.lower().replace(", ", "-"), records["QBMLP"]
    fits: list[Layer] = [Line(first["days"], first["truth"], "observed", colour="ink")]
    fits += [
        Points(first["days"], records[m]["predictions"], m, colour=k)
        for k, m in enumerate(_NETWORKS)
    ]
    costs = [Line(records[model]["steps"], records[model]["losses"], model) for model in _NETWORKS]
    return [
        Chart(f"fit-{slug}", f"{name}: held-out days", fits, f"days since {_FIRST}"),
        Chart(f"cost-{slug}", f"{name}: cost", costs, "step", "cost", log_x=True, log_y=True),
    ]


def _forecasts(found: Findings, runner: Runner) -> None:
    verdicts, errors, charts = [], [], list[Chart]()
    for place, target in _PUBLISHED:
        name = f"{place}, {target.lower()}"
        series = read_series(f"covid-{place.lower()}", target, since=_FIRST, until=_LAST)
        plan = make_backtest(series, None, 7, USUAL_ORIGINS, 0)
        summary = run_backtest(plan, runner)
        networks = [model for model in plan.models if model.name in ("cvqnn", "qbmlp", "mlp")]
        alone = run_backtest(replace(plan, models=networks), replace(runner, progress=None))
        for which, result in (("networks", alone), ("all", summary)):
            lead = as_document(result.difference) or {}
            verdicts.append({"task": name, "models": which, **lead, "verdict": result.verdict})
        found.notes += [
            f"{name}: {m.name} is left out of the verdict: {m.failure}"
            for m in summary.models
            if m.failure
        ]
        errors.append({"task": name} | {model.name: model.score for model in summary.models})
        charts += outlook(summary, runner.store.records, f"forecast-{len(errors)}")

    def tally(which: str) -> str:
        results = [row["verdict"] for row in verdicts if row["models"] == which]
        won, lost = results.count("quantum_better"), results.count("classical_better")
        return f"on {won} of {len(results)} series, and worse on {lost}"

    found.sentence += (
        " In a real 7-day backtest, the quantum networks forecast better than a classical network "
        f"of similar size {tally('networks')}. Against all classical models, the quantum side is "
        f"better {tally('all')}."
    )
    found.methods += " The forecasts are those of 'qverdict forecast', 7 days ahead."
    found.extra |= {"forecast_verdicts": verdicts, "forecast_errors": errors}
    text = (
        "Here each model sees only the past, and forecasts 7 days ahead. MASE is its mean absolute "
        "error divided by that of repeating the previous day's count, so lower is better."
    )
    tables = [
        Table("verdicts", verdicts, "Classical minus quantum MASE, with its 95% interval", keys=2),
        Table("mase", errors, "Each model's MASE", digits=2),
    ]
    found.sections.insert(1, Section("The real forecast", [text], tables, charts))
