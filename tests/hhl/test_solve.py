import numpy as np
import pytest
from qiskit.quantum_info import Statevector
from scipy.stats import ortho_group

from qverdict import hhl
from qverdict.backends import Shots
from qverdict.errors import InputError


def direction(matrix, vector):
    solution = np.linalg.solve(matrix, vector)
    return solution / np.linalg.norm(solution)


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("size", [2, 3, 4, 5, 8, 16])
def test_random_systems_up_to_condition_20(size, signed, rng):
    for _ in range(3):
        values = np.r_[1, 20, rng.uniform(1, 20, size - 2)] * rng.choice([1, 1 - 2 * signed], size)
        basis, vector = ortho_group.rvs(size, random_state=rng), rng.normal(size=size)
        matrix = basis * values @ basis.T * 10 ** rng.uniform(-3, 3)
        found = hhl.solve(matrix, vector)
        assert found.direction @ direction(matrix, vector) > 0.999
        assert found.residual <= 0.01


def test_a_system_on_which_peers_get_a_sign_wrong():
    found = hhl.solve([[19.98, -10], [-10, 19.98]], [-2.8653, 0.6344])
    np.testing.assert_allclose(found.solution, [-0.17014, -0.05340], rtol=0.02)


def test_qiskit_finds_the_same_state_in_the_circuit():
    matrix, vector = np.diag([1.0, 2, 3, 4]) + 0.3, np.array([1, -2, 0.5, 1])
    found = hhl.solve(matrix, vector, tolerance=0.05)
    kept = Statevector(found.circuit).data.reshape(2, -1, 4)[1, 0]
    assert found.success_probability == pytest.approx(np.vdot(kept, kept).real)
    np.testing.assert_allclose(kept / np.linalg.norm(kept), found.direction, atol=1e-8)
    assert found.two_qubit_gates > 2**found.clock_qubits


@pytest.mark.parametrize("backend", [None, Shots(4_000)])
@pytest.mark.parametrize("vector", [[1, 0, 0, -1], [0, 1, -2, 0], [1, 0, 0, -1, 0, 1, -1, 0]])
def test_signs_cross_components_that_are_zero(vector, backend):
    found = hhl.solve(np.eye(len(vector)), vector, backend)
    assert found.direction @ vector / np.linalg.norm(vector) > 0.99


def test_a_sign_lost_in_shot_noise_is_reported():
    assert hhl.solve(np.eye(2), [1, 0.15], Shots(60), random_state=0).undetermined == [1]
    assert hhl.solve(np.eye(2), [1, 0.15], Shots(60_000)).undetermined == []


def test_the_clock_grows_as_the_tolerance_falls():
    loose, tight = (hhl.solve(np.diag([1, np.e, 9.1]), [1, 1, 1], tolerance=t) for t in (0.1, 1e-3))
    assert loose.clock_qubits < tight.clock_qubits
    assert tight.residual <= 1e-3


@pytest.mark.parametrize(
    ("matrix", "vector", "message"),
    [
        ([[1, 2], [0, 1]], [1, 1], "not symmetric"),
        ([[1, 1], [1, 1]], [1, 0], "singular"),
        (np.diag([1, 1e7]), [1, 1], "condition number"),
        (np.eye(2), [0, 0], "zero"),
        (np.eye(2), [1, 1j], "real"),
        (np.eye(2), [1, 2, 3], "shapes"),
        (np.eye(33), np.ones(33), "limit is 32"),
    ],
)
def test_what_cannot_be_solved_is_refused(matrix, vector, message):
    with pytest.raises(InputError, match=message):
        hhl.solve(matrix, vector)
