"""What every estimator owes to scikit-learn's users."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from qverdict import QuantumKernel, QuantumSVC


@parametrize_with_checks([QuantumKernel(), QuantumSVC(), QuantumSVC(probability=True, C=1.0)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_estimator_checks(estimator, check):
    check(estimator)
