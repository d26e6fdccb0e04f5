import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from qverdict import Contender, QuantumKernel, QuantumSVC, compare, diagnose
from qverdict.backends import Shots
from qverdict.datasets import load_builtin
from qverdict.errors import InputError
from qverdict.reproduce.classifiers.recipe import rows_of

QUICK = {"repeats": 1, "n_jobs": 1, "timeout": None}
AS_PUBLISHED = QuantumSVC(scaling=None, bandwidth=1.0, C=1.0)


@pytest.mark.parametrize("name", ["grid-linear", "grid-circle"])
def test_the_papers_encoding_of_the_grids_is_found_to_wrap_round(name):
    data = load_builtin(name)
    found = diagnose(data.X, data.y, AS_PUBLISHED)
    assert "wrap round" in found.sentences[0]
    assert found.score < 0.7 < 0.9 < found.retuned_score
    assert "same feature map scores" in found.sentences[1]


def test_raw_wine_gives_a_kernel_near_the_identity():
    found = diagnose(*load_wine(return_X_y=True), QuantumKernel())
    assert "bandwidth 1 the kernel is near the identity" in found.sentences[0]
    assert found.effective_rank > 0.95 * found.n_rows


def test_the_papers_wine_components_are_held_back_by_the_bandwidth():
    assert "bandwidth holds this kernel back" in str(diagnose(*rows_of(4, "4"), AS_PUBLISHED))


def test_a_tuned_kernel_has_no_fault_and_resembles_rbf():
    found = diagnose(*load_wine(return_X_y=True))
    assert found.sentences[0].startswith("Its alignment")
    assert found.rbf_similarity > 0.7


def test_engineered_labels_need_entanglement_and_leave_room():
    data = load_builtin("engineered")
    text = str(diagnose(data.X, data.y, QuantumKernel()))
    assert "Entanglement helped" in text
    assert "could favour it" in text
    assert "scrambles" not in text


def test_the_shots_that_it_names_do_resolve_the_spread(rng):
    X = rng.normal(size=(60, 3))
    found = diagnose(X, X[:, 0] > 0, QuantumKernel(bandwidth=0.02))
    exact = QuantumKernel(bandwidth=0.02)(X[:30], X[30:])
    sampled = QuantumKernel(bandwidth=0.02, backend=Shots(found.shots), random_state=0)(
        X[:30], X[30:]
    )
    assert np.std(sampled - exact) == pytest.approx(exact.std() / 10, rel=0.2)
    assert diagnose(X, X[:, 0] > 0, QuantumKernel(bandwidth=1e-3)).concentration == "constant"


def noise_with_copies():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(170, 8))
    return np.vstack([X, X[150:][rng.integers(20, size=130)]]), np.repeat([0, 1], 150)


def scores_of(found):
    return [found[f"{name}score"] for name in ("", "rbf_", "retuned_", "unentangled_")]


def test_copies_do_not_raise_a_diagnosis_above_chance():
    found = diagnose(*noise_with_copies(), QuantumKernel(bandwidth=0.1))
    assert max(scores_of(vars(found))) < 0.7
    assert found.n_rows <= 170


def test_groups_do_not_raise_a_diagnosis_above_chance(rng):
    # The groups are loose and scattered, so that nothing but `groups` gives them away.
    groups = rng.permutation(np.repeat(np.arange(40), 5))
    X = rng.normal(size=(40, 10))[groups] + 0.5 * rng.normal(size=(200, 10))
    assert diagnose(X, groups % 2, groups=groups).score < 0.7 < diagnose(X, groups % 2).score


@pytest.mark.parametrize("metric", ["balanced_accuracy", "log_loss"])
def test_a_comparisons_diagnosis_has_the_scores_of_its_table(metric):
    models = ["qsvm", "rbf-svm", "unentangled-qsvm"]
    result = compare(*noise_with_copies(), models, metric=metric, **QUICK)
    own, rbf, control = result.table["score"]
    assert scores_of(result.diagnostics) == pytest.approx([own, rbf, own, control])
    assert result.diagnostics["metric"] == metric


@pytest.mark.parametrize(
    "model",
    [AS_PUBLISHED, Contender("m", SVC(kernel=QuantumKernel()), scalings=(None,))],
    ids=["QuantumSVC", "SVC"],
)
def test_scores_that_the_line_up_lacks_come_from_the_same_splits(model):
    data, options = load_builtin("grid-circle"), {"metric": "mcc", **QUICK}
    alone = compare(data, models=[model, "logistic"], **options)
    table = compare(data, models=["qsvm", "rbf-svm"], **options).table["score"]
    found = alone.diagnostics
    assert (found["retuned_score"], found["rbf_score"]) == pytest.approx(tuple(table))
    assert f"the same feature map scores {table[0]:.3f}" in " ".join(found["sentences"])
    # No control ran, so nothing may quote one.
    assert found["unentangled_score"] is None
    assert "entangl" not in " ".join(found["sentences"])


def test_the_geometric_difference_is_small_and_does_not_follow_the_seed():
    X, y = load_breast_cancer(return_X_y=True)
    X, y = scale(X[-200:, [0, 1, 4, 8]]), y[-200:]
    found = [diagnose(X, y, QuantumKernel(bandwidth=0.1), random_state=s) for s in range(2)]
    assert found[0].geometric_difference == pytest.approx(found[1].geometric_difference)
    assert found[0].geometric_difference < 5


@pytest.mark.parametrize(
    "rows", [slice(0, None, 15), slice(0, 101)], ids=["ten rows", "rare class"]
)
def test_a_table_too_small_for_a_comparison_is_diagnosed(rows):
    X, y = load_iris(return_X_y=True)
    assert diagnose(X[rows], y[rows]).alignment > 0.5


def test_a_classifier_for_a_continuous_target_is_named():
    X = load_iris().data
    with pytest.raises(InputError, match="QuantumSVC is not a model for a regression"):
        diagnose(X[:, :3], X[:, 3], QuantumSVC())


def test_the_retuned_kernel_has_no_budget():
    data = load_builtin("engineered")
    X, y = data.X[:150], data.y[:150]
    found = compare(X, y, [Contender("m", QuantumSVC(), budget=1)], **QUICK).diagnostics
    assert found["retuned_score"] == compare(X, y, ["qsvm"], **QUICK).table["score"][0]
    assert found["retuned_score"] > found["score"]
