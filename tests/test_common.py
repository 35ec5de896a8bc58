"""scikit-learn's own checks, on every estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.contract import run_check
from tests.estimators import ESTIMATORS


@parametrize_with_checks(ESTIMATORS)
def test_common_checks(estimator, check):
    run_check(estimator, check)
