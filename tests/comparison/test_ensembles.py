"""Each side may send a weighted average of its models."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

import qverdict
from qverdict import Contender, QuantumSVC, QuantumSVR
from qverdict.errors import InputError
from qverdict.export import exported
from qverdict.stats.blending import greedy_weights

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False, repeats=1)
rng = np.random.default_rng


def scores(result):
    return {model.name: model.score for model in result.summary.models}


def on_columns(name, columns, model, **options):
    steps = make_column_transformer(("passthrough", columns)), model
    return Contender(name, make_pipeline(*steps), scalings=None, **options)


def witnesses(seed=0, n_rows=300, noise=1.0):
    """Four columns, each of which is the signal with noise of its own."""
    r = rng(seed)
    signal = r.normal(size=n_rows)
    return signal[:, None] + noise * r.normal(size=(n_rows, 4)), signal


def four(model):
    return [on_columns(f"m{k}", [k], model) for k in range(4)]


@pytest.mark.parametrize("seed", range(5))
def test_greedy_weights_come_near_the_best_convex_weights(seed):
    r = rng(seed)
    errors = r.normal(size=(6, 500)) * r.uniform(0.5, 3, (6, 1)) + r.normal(size=500)
    weights = greedy_weights(errors, lambda mean: (mean**2).mean(axis=1))
    best = nnls(np.vstack([errors.T, np.full(6, 1e4)]), np.append(np.zeros(500), 1e4))[0]
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert np.mean((weights @ errors) ** 2) < 1.05 * np.mean((best @ errors) ** 2)


def test_an_ensemble_is_a_row_whose_predictions_are_its_members_average():
    result = compare(*witnesses(), four(LinearRegression()))
    found = scores(result)
    assert found.pop("classical-ensemble") > max(found.values()) + 0.05
    assert result.summary.champions["classical"] == {"classical-ensemble": 5}
    assert "classical-ensemble" in result.table["name"].tolist()
    for k, outcome in enumerate(result.outcomes("classical-ensemble")):
        parts = [
            w * np.array(result.outcomes(n)[k].predictions) for n, w in outcome.members.items()
        ]
        np.testing.assert_allclose(outcome.predictions, sum(parts))


def test_no_test_row_helps_to_choose_an_ensemble():
    (X, y), split = witnesses(), [(np.arange(200), np.arange(200, 300))]
    chosen = [
        compare(X, targets, four(LinearRegression()), cv=split).outcomes("classical-ensemble")[0]
        for targets in (y, np.append(y[:200], y[:199:-1]))
    ]
    assert chosen[0].members == chosen[1].members
    assert chosen[0].predictions == chosen[1].predictions


def test_a_model_that_alone_learns_parity_is_not_averaged_away():
    X = rng(0).choice([-1.0, 1.0], (300, 4)) + 0.1 * rng(1).normal(size=(300, 4))
    result = compare(X, X[:, :3].prod(1) > 0, "logistic,linear-svm,splines,poly-svm")
    assert result.summary.sides["classical"].estimate == 1


@pytest.mark.parametrize("metric", ["balanced_accuracy", "accuracy", "roc_auc", "log_loss"])
def test_an_ensemble_of_classifiers_gains_and_is_saved(metric, tmp_path):
    def table(seed, n_rows):
        X, signal = witnesses(seed, n_rows)
        return X, np.array(["low", "middle", "high"])[np.digitize(signal, [0, 1.2])]

    options = {"metric": metric, "refit": True, "out": tmp_path}
    result = compare(*table(0, 600), four(LogisticRegression()), **options)
    found, sign = scores(result), -1 if metric == "log_loss" else 1
    assert sign * found.pop("classical-ensemble") > max(sign * s for s in found.values())

    reopened = qverdict.load_results(tmp_path)
    ensemble, single = reopened.best("classical"), reopened.best("classical", ensemble=False)
    assert (ensemble.name, single.name[0]) == ("classical-ensemble", "m")
    X, y = table(1, 3000)
    assert np.mean(ensemble.predict(X) == y) > np.mean(single.predict(X) == y) + 0.03
    shares = (y[:, None] == ensemble.classes_).mean(axis=0)
    assert ensemble.predict_proba(X).mean(axis=0) == pytest.approx(shares, abs=0.04)


def test_a_quantum_ensemble_has_its_control_surrogate_cost_and_noise():
    X, y = witnesses(n_rows=150)
    kernel = QuantumSVR(bandwidth=0.1, C=1.0, scaling="standard")
    models = [on_columns("a", [0, 1], kernel), on_columns("b", [2, 3], kernel), "mean"]
    result = compare(X, y, models, backend="exact,shots:4096", refit=True)
    summary, by_name = result.summary, {model.name: model for model in result.summary.models}
    assert (result.verdict, summary.champions["quantum"]) == (
        "quantum_better",
        {"quantum-ensemble": 5},
    )
    assert summary.findings.entanglement.tested == {"a": 5, "b": 5}
    plain = clone(kernel).set_params(entanglement="none")
    controls = compare(X, y, [on_columns("a", [0, 1], plain), on_columns("b", [2, 3], plain)])
    lead = summary.sides["quantum"].estimate - scores(controls)["quantum-ensemble"]
    assert summary.over_control.estimate == pytest.approx(lead)
    # A surrogate of one member would be behind by about 0.1.
    assert abs(summary.over_surrogate.estimate) < 0.025
    assert by_name["quantum-ensemble"].cost == by_name["a"].cost + by_name["b"].cost
    assert list(summary.findings.noise.leads) == ["shots:4096"]
    assert summary.device_time.model == "quantum-ensemble"
    with pytest.raises(InputError, match="ensemble=False"):
        exported(result.best("quantum"), "qasm")


def test_one_model_and_a_baseline_make_no_ensemble():
    X, y = witnesses(n_rows=60)
    assert list(scores(compare(X, y > 0, [("q", QuantumSVC()), "logistic", "majority"]))) == [
        "q",
        "logistic",
        "majority",
    ]
