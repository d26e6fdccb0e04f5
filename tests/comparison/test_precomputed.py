import numpy as np
import pandas as pd
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from sklearn.base import clone
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss, r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict, cross_val_score
from sklearn.svm import SVC, SVR

from qverdict import Precomputed, QuantumSVC, compare, load_results, run_study
from qverdict.errors import InputError
from qverdict.models.precomputed import KernelLookup

HERE = {"n_jobs": 1, "timeout": None, "refit": False}
X, y = make_moons(90, noise=0.25, random_state=0)
WORDS = np.array(["no", "yes"])[y]
K = rbf_kernel(X, gamma=1.0)
FOLDS = KFold(3, shuffle=True, random_state=0)


def scores(result, name="device"):
    return result.fold_scores[name].to_numpy()


def run(labels=y, rivals=("logistic",), cv=FOLDS, options=None, **given):
    return compare(
        X, labels, [Precomputed("device", **given), *rivals], cv=cv, **HERE | (options or {})
    )


@pytest.mark.parametrize("written", ["npy", "bare", "pandas", "semicolons", "upper triangle"])
def test_qiskits_kernel_in_a_file_scores_as_the_same_kernel_built_in(written, tmp_path):
    circuit = zz_feature_map(2)
    states = np.array([Statevector(circuit.assign_parameters(0.2 * row)) for row in X])
    gram, path = abs(states @ states.conj().T) ** 2, tmp_path / "k.csv"
    if written == "npy":
        np.save(path := tmp_path / "k.npy", gram)
    elif written == "pandas":
        pd.DataFrame(gram).to_csv(path)
    elif written == "semicolons":
        pd.DataFrame(gram).to_csv(path, sep=";", decimal=",", index=False)
    else:
        np.savetxt(path, gram if written == "bare" else np.triu(gram), delimiter=",")
    built_in = "built in", QuantumSVC(circuit, bandwidth=0.2, scaling=None)
    result = run(rivals=[built_in, "logistic"], kernel=path)
    np.testing.assert_array_equal(scores(result), scores(result, "built in"))
    assert not any("another order" in note for note in result.summary.notes)


def test_a_noisy_kernel_is_repaired_from_its_training_block_alone(rng):
    noise = rng.normal(0, 0.1, K.shape)
    noisy, rows = K + noise + noise.T, np.arange(90.0)[:, None]
    train, test = rows[:60], rows[60:]
    values, vectors = np.linalg.eigh(noisy[:60, :60])
    assert values.min() < -0.5
    lookup = KernelLookup(noisy)
    np.testing.assert_allclose(
        lookup(train, train), vectors * values.clip(0) @ vectors.T, atol=1e-10
    )
    other = noisy.copy()
    other[61:], other[:, 61:] = 0, 0
    np.testing.assert_allclose(KernelLookup(other)(test[:1], train), lookup(test, train)[:1])
    assert clone(SVC(kernel=lookup)).kernel is lookup


def test_entries_between_test_rows_may_be_missing():
    partial, split = K.copy(), [(np.arange(60), np.arange(60, 90))]
    partial[:, 60:] = np.nan
    assert scores(run(cv=split, kernel=partial)) == scores(run(cv=split, kernel=K))
    with pytest.raises(InputError, match="lacks entries that a split needs"):
        run(kernel=partial)


def test_features_get_the_search_of_the_rbf_kernel():
    table, target = make_friedman1(80, 5, random_state=0)
    result = compare(
        table, target, [Precomputed("device", features=table), "rbf-svr"], cv=3, **HERE
    )
    np.testing.assert_allclose(scores(result), scores(result, "rbf-svr"))


def test_predictions_get_their_own_verdict_and_are_never_selected_by_test_rows():
    result = run(WORDS, ["qsvm", "majority"], predictions=pd.Series(WORDS).str.upper())
    device = result.summary.models[0]
    assert (device.score, device.verdict) == (1, "quantum_better")
    assert result.summary.champions["quantum"] == {"qsvm": 3}
    assert "device" in result.sentence.split(".")[0]
    assert run(WORDS, ["majority"], predictions=WORDS).verdict == "quantum_better"


@pytest.mark.parametrize("form", ["labels", "decisions", "second class", "both", "named"])
def test_each_form_of_predictions_scores_as_in_scikit_learn(form):
    model = LogisticRegression()
    chances = cross_val_predict(model, X, WORDS, cv=FOLDS, method="predict_proba")
    given = {
        "labels": cross_val_predict(model, X, WORDS, cv=FOLDS),
        "decisions": cross_val_predict(model, X, WORDS, cv=FOLDS, method="decision_function"),
        "second class": chances[:, 1],
        "both": chances,
        "named": pd.DataFrame({"yes": chances[:, 1], "no": chances[:, 0]}),
    }[form]
    expected = cross_val_score(model, X, WORDS, cv=FOLDS, scoring="balanced_accuracy")
    np.testing.assert_allclose(scores(run(WORDS, predictions=given)), expected)
    if form in ("labels", "decisions"):
        with pytest.raises(InputError, match="must be probabilities"):
            run(WORDS, options={"metric": "log_loss"}, predictions=given)
    else:
        found = scores(run(WORDS, options={"metric": "log_loss"}, predictions=given))
        np.testing.assert_allclose(found, [log_loss(y[t], chances[t]) for _, t in FOLDS.split(X)])


def test_predictions_of_a_fixed_test_set_leave_the_training_rows_blank():
    target, values = X[:, 0] ** 2, np.full(90, np.nan)
    values[60:] = SVR().fit(X[:60], target[:60]).predict(X[60:])
    result = run(target, ["ridge"], [(np.arange(60), np.arange(60, 90))], predictions=values)
    assert scores(result) == pytest.approx(r2_score(target[60:], values[60:]))


@pytest.mark.parametrize(
    ("given", "cv", "message"),
    [
        ({"kernel": K[:80, :80]}, FOLDS, r"each of the table's 90 rows.*\(80, 80\)"),
        ({"kernel": K[:, :60]}, FOLDS, "a row and a column"),
        ({"kernel": 1 - K}, FOLDS, "not distances"),
        ({"features": X.T}, FOLDS, r"\(2, 90\)"),
        ({"features": np.where(X > 1.5, np.nan, X)}, FOLDS, "missing or infinite value in row"),
        ({"predictions": y}, None, "need the split that made them"),
        ({"predictions": y}, 3, "need the split that made them"),
        ({"predictions": y}, KFold(3, shuffle=True), "random_state"),
        ({"predictions": y}, RepeatedKFold(n_repeats=2, random_state=0), "twice"),
        ({"predictions": 2 * y - 1}, FOLDS, "hold -1, and the classes are 0, 1"),
        ({"predictions": np.where(y, y, np.nan)}, FOLDS, "missing for 45 of the test rows"),
        ({"predictions": np.ones((90, 2))}, FOLDS, "sum to 1"),
        ({"kernel": K, "features": X}, FOLDS, "exactly one"),
    ],
)
def test_what_cannot_be_judged_is_refused(given, cv, message):
    with pytest.raises(InputError, match=message):
        run(cv=cv, **given)


@pytest.mark.parametrize("kind", ["kernel", "features", "predictions"])
def test_rows_in_another_order_are_named_unless_an_index_restores_them(kind, rng):
    order = rng.permutation(90)
    own = {"kernel": K, "features": np.sin(X), "predictions": (X[:, 1] < 0.25) * 1}[kind]
    shuffled = own[order][:, order] if kind == "kernel" else own[order]
    assert "another order" in str(run(**{kind: shuffled}))
    plain = run(**{kind: own})
    assert "another order" not in str(plain)
    names = np.array([f"p{k}" for k in range(90)])
    indexed = Precomputed("device", **{kind: pd.DataFrame(shuffled, names[order])})
    restored = compare(pd.DataFrame(X, names), y, [indexed, "logistic"], cv=FOLDS, **HERE)
    np.testing.assert_array_equal(scores(restored), scores(plain))


def test_a_folder_saves_only_what_can_predict_and_says_so(tmp_path):
    result = run(rivals=["qsvm", "majority"], options={"out": tmp_path, "refit": True}, kernel=K)
    assert result.best("quantum").name == "qsvm"
    assert "came from elsewhere" in (tmp_path / "report.html").read_text()
    assert load_results(tmp_path).summary == result.summary
    assert balanced_accuracy_score(y, result.best("quantum").predict(X)) > 0.8


def test_a_study_takes_a_kernel_for_each_data_set():
    data = {"moons": {"source": (X, y), "kernel": K}}
    study = run_study(
        data=data, models=["logistic"], protocol={"cv": FOLDS, "timeout": None}, n_jobs=1
    )
    assert study.summary.cells[0].difference.estimate == run(kernel=K).difference.estimate


CHANCES = cross_val_predict(LogisticRegression(), X, y, cv=FOLDS, method="predict_proba")[:, 1]


@pytest.mark.parametrize("unit", [1024, 1e-4])
def test_a_kernels_unit_changes_nothing(unit):
    np.testing.assert_array_equal(scores(run(kernel=unit * K)), scores(run(kernel=K)))


def test_a_kernels_columns_are_matched_with_its_rows_by_label():
    names = [f"s{k}" for k in range(len(y))]
    mixed = pd.DataFrame(K, names, names).sample(frac=1, axis=1, random_state=0)
    np.testing.assert_array_equal(scores(run(kernel=mixed)), scores(run(kernel=K)))
    with pytest.raises(InputError, match="same order"):
        run(kernel=K[:, np.r_[:20, np.roll(np.arange(20, 90), 1)]])


def test_selection_holds_back_no_side_alone():
    result = run(rivals=["rbf-svm"], features=X, options={"select": 1})
    np.testing.assert_array_equal(scores(result), scores(result, "rbf-svm"))
    with pytest.raises(InputError, match="restrict only the other models"):
        run(kernel=K, options={"select": 1})
    assert "fair only if device" in run(predictions=y, options={"select": 1}).sentence


@pytest.mark.parametrize("given", [1.02 * CHANCES - 0.01, pd.Series(1 - CHANCES, name="No")])
def test_one_column_of_probabilities_as_people_give_it(given):
    found, expected = (scores(run(WORDS, predictions=each)) for each in (given, CHANCES))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("given", "metric", "message"),
    [
        (100 * CHANCES, None, "all have one sign"),
        (np.log(CHANCES), None, "all have one sign"),
        (1 - CHANCES, "roc_auc", "seem to be for the first class"),
        (WORDS, "roc_auc", "are labels"),
    ],
)
def test_predictions_that_would_be_misread_are_refused(given, metric, message):
    with pytest.raises(InputError, match=message):
        run(WORDS, predictions=given, options={"metric": metric})


def test_a_constant_answer_does_not_win_recall():
    result = run(predictions=np.ones(len(y)), options={"metric": "recall"})
    assert result.summary.findings.at_chance == ["quantum"]
    assert result.verdict == "inconclusive"
