import numpy as np
import pytest
from scipy.linalg import sqrtm
from sklearn.metrics.pairwise import rbf_kernel

from qverdict import QuantumKernel
from qverdict.stats.kernels import (
    centred_alignment,
    effective_rank,
    geometric_difference,
    ideal_gram,
    least_geometric_difference,
)


def test_alignment_does_not_depend_on_how_labels_are_coded(rng):
    gram, y = rbf_kernel(rng.normal(size=(30, 2))), rng.integers(3, size=30)
    values = {round(centred_alignment(gram, ideal_gram(c, True)), 12) for c in (y, 7 - y, y**3)}
    assert len(values) == 1


def test_measures_of_known_matrices():
    assert effective_rank(np.eye(9)) == pytest.approx(9)
    assert effective_rank(np.ones((9, 9))) == pytest.approx(1)
    classical, quantum = np.diag([1.5, 0.5]), np.diag([0.2, 1.8])
    g, ridge = geometric_difference(classical, quantum)
    assert g == pytest.approx(np.sqrt(1.8 * 0.5) / (0.5 + ridge))


def test_the_ridge_is_the_largest_that_bounds_the_training_error(rng):
    X = rng.normal(size=(40, 3))
    classical, quantum = rbf_kernel(X, gamma=1), QuantumKernel(bandwidth=0.3)(X)
    root, (g, ridge) = (
        sqrtm(quantum + 1e-12 * np.eye(40)).real,
        geometric_difference(classical, quantum),
    )

    def size(ridge, middle):
        inverse = np.linalg.inv(classical + ridge * np.eye(40))
        return np.sqrt(np.linalg.norm(root @ inverse @ middle @ inverse @ root, 2))

    assert ridge * size(ridge, np.eye(40)) < 0.045 < 10 * ridge * size(10 * ridge, np.eye(40))
    assert g == pytest.approx(size(ridge, classical))


@pytest.mark.parametrize("gamma", [0.03, 0.4, 5])
def test_a_gaussian_kernel_of_any_width_is_near_the_classical_family(gamma, rng):
    X = rng.normal(size=(100, 4))
    assert least_geometric_difference(X, rbf_kernel(X, gamma=gamma)).value < 1.6


@pytest.mark.parametrize("seed", range(5))
def test_the_least_geometric_difference_is_at_most_the_root_of_the_rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(64, rng.integers(2, 6)))
    gram = QuantumKernel(bandwidth=10 ** rng.uniform(-3, 1))(X)
    assert 0.5 < least_geometric_difference(X, gram).value <= 8
