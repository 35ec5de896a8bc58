import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning

from skdtcomb._numerics.resampling import make_rng, stratified_sampler
from skdtcomb.cutoffs import InfeasibleCutoffError, bootstrap_cutoff, optimal_cutoff
from skdtcomb.cutoffs._criteria import DEFINITIONS
from tests.samples import binormal


def share_of_best(tp, fp, tn, fn):
    return tp * tn / (tp * tn).max() - np.arange(len(tp)) / len(tp)


@pytest.mark.filterwarnings("ignore:No cut-off met")
@pytest.mark.parametrize("criterion", [*DEFINITIONS, share_of_best])
@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_each_resample_equals_a_search_on_its_rows(criterion, direction, sign):
    y, score = binormal(60, 2.5, decimals=1)
    order = np.lexsort([score, -y])
    y, score = y[order], score[order]
    settings = {"criterion": criterion, "direction": direction}
    result = bootstrap_cutoff(y, sign * score, n_resamples=12, **settings)
    draws = stratified_sampler(1 - y, make_rng(0))(12)
    for rows, found in zip(draws, result.resamples.to_numpy(), strict=True):
        try:
            best = optimal_cutoff(y[rows], sign * score[rows], **settings)
        except InfeasibleCutoffError:
            assert np.isnan(found).all()
            continue
        left = np.setdiff1d(np.arange(60), rows)
        right = (score[left] >= sign * best.cutoff) == y[left]
        outside = [right[y[left] == label].mean() for label in (1, 0)]
        assert_allclose(
            found, [best.cutoff, best.sensitivity, best.specificity, *outside]
        )


def test_summaries_come_from_the_resamples():
    y, score = binormal(200)
    result = bootstrap_cutoff(y, score, confidence_level=0.8)
    best, cutoffs = optimal_cutoff(y, score), result.resamples.cutoff
    assert result.cutoff == best.cutoff
    assert result.low == cutoffs.quantile(0.1, "lower")
    assert result.high == cutoffs.quantile(0.9, "higher")
    assert result.specificity["apparent"] == best.specificity
    assert result.sensitivity["in_bag"] == result.resamples.in_bag_sensitivity.mean()
    assert bootstrap_cutoff(y, score, random_state=1).sensitivity != result.sensitivity
    assert f"low={result.low}," in repr(result)


def test_out_of_bag_is_honest_on_noise():
    runs = [
        bootstrap_cutoff(*binormal(80, 0, seed), direction="higher", n_resamples=50)
        for seed in range(150)
    ]

    def youden(bag):
        return np.mean(
            [run.sensitivity[bag] + run.specificity[bag] - 1 for run in runs]
        )

    assert abs(youden("out_of_bag")) < 0.02
    assert youden("in_bag") > youden("apparent") > 0.1


def test_rare_cases_are_in_every_resample():
    y = np.arange(5000) < 5
    result = bootstrap_cutoff(y, binormal(5000, 0)[1] + 3 * y, n_resamples=200)
    assert result.resamples.in_bag_sensitivity.notna().all()
    assert 0 < result.sensitivity["out_of_bag"] < 1


def test_infeasible_resamples_are_counted():
    y, score = [0, 0, 0, 0, 1, 1, 1], [1, 2, 3, 6, 4, 5, 7]
    with pytest.warns(UndefinedMetricWarning, match="of 1000 resamples"):
        result = bootstrap_cutoff(y, score, "MinValueSp", specificity=1)
    # The top control is drawn and the top case is not.
    assert result.n_infeasible / 1000 == pytest.approx((1 - 0.75**4) * 8 / 27, abs=0.04)
    assert result.n_infeasible == result.resamples.cutoff.isna().sum()


def test_a_point_interval_is_explained():
    y, score = binormal(200, 3)
    assert "chose one value" in bootstrap_cutoff(y, score > 1.5).note


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_true": [0, 0, 0, 1]}, "one subject"),
        ({"y_score": [1, 1, 1, 1]}, "same score"),
        ({"direction": "auto"}, "Unknown direction"),
        ({"n_resamples": 10**9}, "1000000"),
        ({"sample_weight": [1e9] * 4}, "at most 20,000,000"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        bootstrap_cutoff(**{"y_true": [0, 0, 1, 1], "y_score": [1, 2, 3, 4]} | change)
