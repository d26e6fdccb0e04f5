import numpy as np
import pytest
from qiskit.quantum_info import Statevector
from scipy.spatial.distance import jensenshannon
from scipy.stats import binomtest
from sklearn.datasets import load_iris, make_blobs, make_circles

from qverdict import LeastSquaresQSVM
from qverdict.circuits.least_squares import four_qubit_solver
from qverdict.errors import InputError
from qverdict.reproduce.recorded import RAW
from qverdict.stats.counts import jensen_shannon, wilson_interval

X, y = load_iris().data[:100, 1:3], np.repeat(["setosa", "versicolor"], 50)
PUBLISHED = {"c_d": (0.95, -0.42), "positive_class": "setosa"}


def test_the_circuit_has_the_published_amplitudes():
    amplitudes = Statevector(four_qubit_solver()).reverse_qargs().data
    np.testing.assert_allclose(amplitudes, [0.5, 0.5, -0.5, -0.5] + [0] * 12, atol=1e-12)


def test_the_published_six_numbers():
    model = LeastSquaresQSVM(**PUBLISHED).fit(X, y)
    (rule,) = model.rules_
    assert (rule.a, rule.b) == pytest.approx((7.106668146, -18.347165951))
    assert (rule.w1, rule.w2) == pytest.approx((0.320551, -0.389564), abs=1e-6)
    assert model.kernel_[0, 1] == pytest.approx(0.490974, abs=1e-6)
    (rule,) = LeastSquaresQSVM(counts=RAW, **PUBLISHED).fit(X, y).rules_
    assert (rule.w1, rule.w2) == pytest.approx((0.326661, -0.375459), abs=1e-6)


@pytest.mark.parametrize("solver", ["circuit", "hhl", "exact"])
@pytest.mark.parametrize("backend", ["exact", "shots:8192", "noisy:marrakesh"])
def test_every_solver_on_every_back_end_finds_the_same_alpha(solver, backend):
    model = LeastSquaresQSVM(solver=solver, backend=backend, tolerance=0.05).fit(X, y)
    np.testing.assert_allclose(model.alpha_, [0.5, -0.5], atol=0.05)
    assert model.score(X, y) == 1
    assert (model.cost_.circuits == 0) == (solver == "exact")


@pytest.mark.parametrize("n_prototypes", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_swapping_the_labels_swaps_the_predictions(seed, n_prototypes):
    rows, labels = make_blobs(90, 2 + seed % 2, centers=2, cluster_std=4, random_state=seed)
    one, other = (LeastSquaresQSVM(n_prototypes).fit(rows, c) for c in (labels, 1 - labels))
    assert (one.predict(rows) == 1 - other.predict(rows)).all()


def test_prototypes_separate_rings_and_hhl_agrees_with_numpy():
    rows, labels = make_circles(200, noise=0.08, factor=0.4, random_state=0)
    by_hhl, exact = (LeastSquaresQSVM(4, solver=s).fit(rows, labels) for s in ("hhl", "exact"))
    np.testing.assert_allclose(by_hhl.rules_[0].alpha, exact.rules_[0].alpha, rtol=0.05, atol=0.05)
    assert by_hhl.score(rows, labels) > 0.97
    assert by_hhl.residuals_[0] <= 0.02


def test_equal_means_give_the_heavier_class():
    rows = np.array([[-1, -1], [1, 1], [0, 0], [-1, 1], [1, -1]])
    assert set(LeastSquaresQSVM().fit(rows, [7, 7, 7, 3, 3]).predict(rows)) == {7}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"c_d": (1, -100)}, "cannot be mapped"),
        ({"counts": {key[::-1]: RAW[key] for key in ("0001", "0011")}}, "in reverse"),
        ({"counts": {"01": 5}}, "four-bit"),
        ({"n_prototypes": 2, "solver": "circuit"}, "only with n_prototypes=1"),
        ({"positive_class": "rose"}, "must be one of them"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        LeastSquaresQSVM(**settings).fit(X, y)


def test_measures_of_counts_equal_scipys(rng):
    p, q = rng.dirichlet(np.ones(16), 2)
    assert jensen_shannon(p, q) == pytest.approx(jensenshannon(p, q, 2) ** 2)
    ours, theirs = wilson_interval(29, 30), binomtest(29, 30).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs))
