"""AutoCombiner as an estimator."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from skdtcomb import AutoCombiner
from tests.contract import run_check


@parametrize_with_checks([AutoCombiner(), AutoCombiner(readable=True)])
def test_common_checks(estimator, check):
    run_check(estimator, check)
