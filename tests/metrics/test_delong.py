import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logit
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import roc_auc_score

from skdtcomb.metrics import delong_auc, delong_test
from tests.samples import binormal, tied_samples


def wins(y, score):
    return (np.sign(np.subtract.outer(score[y == 1], score[y == 0])) + 1) / 2


def parts(pairs):
    return np.array([stats.sem(pairs.mean(axis)) ** 2 for axis in (1, 0)])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@given(tied_samples())
def test_variances_equal_those_over_all_pairs(sample):
    y, score, weights = sample
    other = np.roll(score, 1)
    rows = np.repeat(np.arange(len(y)), weights)
    first, second = wins(y[rows], score[rows]), wins(y[rows], -other[rows])
    one = delong_auc(y, score, sample_weight=weights)
    both = delong_test(
        y, score, other, direction=("higher", "lower"), sample_weight=weights
    )
    assert_allclose(
        [one.auc, one.standard_error**2, both.difference, both.standard_error**2],
        [
            first.mean(),
            parts(first).sum(),
            (first - second).mean(),
            parts(first - second).sum(),
        ],
        atol=1e-14,
    )


def test_logit_interval_and_its_test():
    y, score = binormal(40)
    result, (v1, v0) = delong_auc(y, score), parts(wins(y, score))
    degrees = (v1 + v0) ** 2 / (v1**2 / 15 + v0**2 / 23)
    spread = np.sqrt(v1 + v0) / (result.auc * (1 - result.auc))
    expected = stats.t(degrees, logit(result.auc), spread).interval(0.95)
    assert_allclose(logit([result.low, result.high]), expected)


@pytest.mark.parametrize("interval", ["logit", "wald"])
def test_the_interval_reaches_one_half_at_the_p_value(interval):
    y, score = binormal(40)
    level = 1 - delong_auc(y, score, interval=interval).pvalue
    edge = delong_auc(y, score, interval=interval, confidence_level=level)
    assert edge.low == pytest.approx(0.5)


@pytest.mark.parametrize("auc", [0.7, 0.9])
def test_coverage_with_25_a_class(auc):
    y, shift = np.arange(50) % 2, np.sqrt(2) * stats.norm.ppf(auc)
    scores = np.random.default_rng(0).normal(size=(2000, 50)) + shift * y
    results = [delong_auc(y, score) for score in scores]
    assert 0.93 <= np.mean([r.low <= auc <= r.high for r in results]) <= 0.98


def test_an_auc_below_one_half_is_reported():
    y, score = binormal(100, -1)
    result, turned = delong_auc(y, score), delong_auc(y, score, direction="auto")
    assert result.auc == pytest.approx(roc_auc_score(y, score))
    assert result.high < 0.5
    assert turned.direction == "lower"
    assert_allclose([turned.auc, turned.low], [1 - result.auc, 1 - result.high])


def test_unpaired_test_is_welchs():
    (y, score), (other_y, other) = binormal(40), binormal(70, 0.3, seed=1)
    errors = [
        np.sqrt(parts(wins(*pair)).sum()) for pair in [(y, score), (other_y, other)]
    ]
    for alternative in ("two-sided", "greater", "less"):
        result = delong_test(
            y, score, other, other_true=other_y, alternative=alternative
        )
        expected = stats.ttest_ind_from_stats(
            *(roc_auc_score(y, score), errors[0] * np.sqrt(40), 40),
            *(roc_auc_score(other_y, other), errors[1] * np.sqrt(70), 70),
            equal_var=False,
            alternative=alternative,
        )
        assert_allclose([result.statistic, result.pvalue], expected)
        assert not result.paired


def test_paired_difference_is_signed():
    y, score = binormal(80)
    weaker = score + binormal(80, 0, seed=1)[1]
    ahead = delong_test(y, score, weaker, alternative="greater")
    behind = delong_test(y, weaker, score, alternative="less")
    assert ahead.difference == -behind.difference > 0
    assert (ahead.low, ahead.pvalue) == (-behind.high, behind.pvalue)
    assert ahead.pvalue == pytest.approx(stats.norm.sf(ahead.statistic))


def test_perfect_separation_gets_a_bound():
    y = np.arange(30) >= 20
    result, mirrored = delong_auc(y, np.arange(30)), delong_auc(y, -np.arange(30))
    expected = stats.binomtest(10, 10)
    assert_allclose([result.low, result.high], expected.proportion_ci())
    assert result.pvalue == pytest.approx(expected.pvalue)
    assert (mirrored.low, mirrored.high) == (0, 1 - result.low)
    assert "perfectly separated" in repr(result)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: delong_auc([0, 0, 1, 1], [1, 2, 3, 4], interval="wald"), "separated"),
        (lambda: delong_auc([0, 0, 0, 1, 1], [0.1] * 5), "same score"),
        (lambda: delong_auc([0, 0, 0, 1], [1, 2, 4, 3]), "one subject"),
        (lambda: delong_test([0, 0, 1], [1, 3, 2], [1, 2, 3]), "one subject"),
        (lambda: delong_test([0, 0, 1, 1], [1, 2, 3, 4], [1] * 4), "zero variance"),
    ],
)
def test_no_point_intervals(call, message):
    with pytest.warns(UndefinedMetricWarning, match=message):
        result = call()
    assert np.isnan([result.low, result.high, result.pvalue]).all()
    assert message in result.note


def test_scores_that_rank_alike_do_not_differ():
    y, score = binormal(77)
    with pytest.warns(UndefinedMetricWarning, match="zero variance"):
        result = delong_test(y, score, np.exp(score))
    assert (result.difference, result.statistic, result.pvalue) == (0, 0, 1)


def test_paired_rows_are_omitted_jointly():
    y, score = binormal(30)
    other = binormal(30, seed=1)[1]
    expected = delong_test(y[2:], score[2:], other[2:])
    score[0] = other[1] = np.nan
    result = delong_test(y, score, other, nan_policy="omit")
    assert (result.n_omitted, result.pvalue) == (2, expected.pvalue)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"direction": ["higher"]}, "one name or two"),
        ({"other_weight": np.ones(10)}, "pass other_true"),
        ({"confidence_level": 95}, "confidence_level must be"),
        ({"sample_weight": np.full(10, 0.1)}, "whole numbers"),
    ],
)
def test_bad_settings(settings, message):
    y, score = binormal(10)
    with pytest.raises(ValueError, match=message):
        delong_test(y, score, -score, **settings)
