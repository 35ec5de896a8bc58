from sklearn.utils.estimator_checks import parametrize_with_checks

from skdtcomb import LogisticCombiner, ScoringCombiner
from tests.contract import run_check

COMBINERS = [LogisticCombiner(), ScoringCombiner()]


@parametrize_with_checks(COMBINERS)
def test_common_checks(estimator, check):
    run_check(estimator, check)
