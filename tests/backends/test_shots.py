import numpy as np
import pytest

from qverdict import QuantumKernel
from qverdict.backends import Shots, metered


def test_the_error_falls_as_one_over_the_root_of_the_shots(rng):
    X, Y = rng.random((2, 60, 3))
    exact, counts = QuantumKernel()(X, Y), np.array([100, 1_000, 10_000, 100_000])
    errors = [np.std(QuantumKernel(backend=Shots(n), random_state=0)(X, Y) - exact) for n in counts]
    np.testing.assert_allclose(errors, np.sqrt(np.mean(exact * (1 - exact)) / counts), rtol=0.06)


def test_a_training_matrix_is_truly_repaired_and_says_so(rng):
    with metered() as meter:
        gram = QuantumKernel(backend=Shots(100), random_state=0)(rng.random((40, 2)))
    np.testing.assert_array_equal(gram, gram.T)
    assert np.linalg.eigvalsh(gram).min() > -1e-10
    assert meter.total.repairs == 1
    assert meter.total.lowest_eigenvalue < -0.1


@pytest.mark.parametrize(("seeds", "same"), [((1, 1), True), ((1, 2), False), ((None,) * 2, False)])
def test_seeds(seeds, same, rng):
    X = rng.random((10, 2))
    first, second = (QuantumKernel(backend="shots:50", random_state=seed)(X) for seed in seeds)
    assert np.array_equal(first, second) == same


def test_a_wide_circuit_is_sampled_from_the_mps(rng):
    X, Y = rng.random((2, 5, 40))
    sampled = QuantumKernel(bandwidth=0.02, backend=Shots(10**6), random_state=0)(X, Y)
    np.testing.assert_allclose(sampled, QuantumKernel(bandwidth=0.02)(X, Y), atol=0.003)
