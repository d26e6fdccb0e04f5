import numpy as np
import pytest
from sklearn.datasets import load_wine

from qverdict import QuantumKernel, QuantumSVC, diagnose
from qverdict.backends import Shots
from qverdict.datasets import load_builtin
from qverdict.reproduce.classifiers.recipe import rows_of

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
    assert "encoding holds this kernel back" in str(diagnose(*rows_of(4, "4"), AS_PUBLISHED))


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
