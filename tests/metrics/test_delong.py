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
    one = delong_auc(y, score, direction="higher", sample_weight=weights)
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
    result, (v1, v0) = delong_auc(y, score, interval="logit"), parts(wins(y, score))
    degrees = (v1 + v0) ** 2 / (v1**2 / 15 + v0**2 / 23)
    spread = np.sqrt(v1 + v0) / (result.auc * (1 - result.auc))
    expected = stats.t(degrees, logit(result.auc), spread).interval(0.95)
    assert_allclose(logit([result.low, result.high]), expected)


@pytest.mark.parametrize("interval", ["score", "logit", "wald"])
def test_the_interval_reaches_one_half_at_the_p_value(interval):
    y, score = binormal(40)
    level = 1 - delong_auc(y, score, interval=interval).pvalue
    edge = delong_auc(y, score, interval=interval, confidence_level=level)
    assert edge.low == pytest.approx(0.5)


def test_each_score_limit_is_z_of_its_own_standard_errors_away():
    y, score = binormal(40)
    result = delong_auc(y, score)
    limits = np.array([result.low, result.high])
    newcombe = (
        limits
        * (1 - limits)
        * (1 + 19 * ((1 - limits) / (2 - limits) + 1 - 1 / (1 + limits)))
    )
    multiple = (result.auc - limits) ** 2 / newcombe
    assert multiple[0] == pytest.approx(multiple[1])


@pytest.mark.parametrize(
    ("n_cases", "n_controls", "spread", "ceiling"),
    [(5, 200, 2, 1), (10, 100, 2, 1), (25, 25, 1, 0.985), (100, 100, 1, 0.97)],
)
def test_coverage(n_cases, n_controls, spread, ceiling):
    y = np.arange(n_cases + n_controls) < n_cases
    noise = np.random.default_rng(0).normal(size=(1000, len(y)))
    shift = stats.norm.ppf(0.9) * np.hypot(1, spread)
    results = [delong_auc(y, s) for s in np.where(y, spread * noise + shift, noise)]
    assert 0.93 <= np.mean([r.low <= 0.9 <= r.high for r in results]) <= ceiling


def test_the_interval_of_a_difference_covers_with_five_cases():
    y, rng = np.arange(55) < 5, np.random.default_rng(0)
    truth = stats.norm.cdf(2 / 2) - stats.norm.cdf(1 / 2)
    scores = rng.normal(size=(500, 2, 55)) + rng.normal(size=(500, 1, 55))
    results = [delong_test(y, a + 2 * y, b + y, direction="higher") for a, b in scores]
    assert np.mean([r.low <= truth <= r.high for r in results]) >= 0.93
    assert all((r.pvalue < 0.05) == (r.low * r.high > 0) for r in results)


def test_an_auc_below_one_half_is_reported():
    y, score = binormal(100, -1)
    result, turned = (delong_auc(y, score, direction=d) for d in ("higher", "auto"))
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
            y,
            score,
            other,
            other_true=other_y,
            alternative=alternative,
            interval="wald",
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


@pytest.mark.parametrize("n_cases", [5, 10, 30])
def test_no_marker_is_better_evidence_than_a_perfect_one(n_cases):
    y, score = np.arange(50 + n_cases) >= 50, np.arange(50.0 + n_cases)
    perfect, mirrored = delong_auc(y, score), delong_auc(y, -score, direction="higher")
    assert perfect.pvalue < 0.005
    assert 0.5 < perfect.low < perfect.high == 1
    assert_allclose([mirrored.low, mirrored.high], [0, 1 - perfect.low])
    assert "perfectly separated" in repr(perfect)
    for drop in range(2, 30):
        for lowered in (y, score == 50):
            worse = delong_auc(y, score - drop * lowered)
            assert worse.pvalue >= perfect.pvalue


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: delong_auc([0, 0, 0, 1, 1], [0.1] * 5), "same score"),
        (lambda: delong_auc([0, 0, 0, 1], [1, 2, 4, 3], interval="wald"), "one subj"),
        (lambda: delong_auc([0, 0, 1, 1], [1, 3, 2, 4], groups=[7] * 4), "one subj"),
        (lambda: delong_test([0, 0, 1], [1, 3, 2], [1, 2, 3]), "one subj"),
        (lambda: delong_test([0, 0, 1, 1], [1, 2, 3, 4], [1] * 4), "zero variance"),
    ],
)
def test_samples_without_a_variance_get_a_wide_interval(call, message):
    with pytest.warns(UndefinedMetricWarning, match=message) as caught:
        result = call()
    assert caught[0].filename == __file__
    assert result.high - result.low > 0.5
    assert result.pvalue > 0.05
    assert message in result.note


def test_copies_of_a_patient_add_nothing():
    (y, score), other = binormal(50), binormal(50, 0, seed=1)[1]
    rows = np.arange(50).repeat(4)
    names = [f"patient {row}" for row in rows]
    for function, scores in [(delong_auc, [score]), (delong_test, [score, other])]:
        once = function(y, *scores)
        copied = function(y[rows], *(s[rows] for s in scores), groups=names)
        for field in ("standard_error", "low", "high", "pvalue"):
            assert getattr(copied, field) == pytest.approx(getattr(once, field))


def test_the_variance_of_a_weighted_cluster_sample_is_near_the_jackknife():
    rng = np.random.default_rng(0)
    groups = rng.integers(120, size=500)
    y, weights = rng.random(500) < 0.4, rng.lognormal(0, 0.5, 500)
    score = rng.normal(size=500) + y * rng.normal(1, 1.5, 120)[groups]
    result = delong_auc(y, score, sample_weight=weights, groups=groups)
    left_out = [
        roc_auc_score(y, score, sample_weight=weights * (groups != group))
        for group in np.unique(groups)
    ]
    jackknife = np.std(left_out) * np.sqrt(len(left_out) - 1)
    assert result.auc == pytest.approx(roc_auc_score(y, score, sample_weight=weights))
    assert result.standard_error == pytest.approx(jackknife, rel=0.03)
    assert result.standard_error > 1.1 * delong_auc(y, score).standard_error


def test_sampling_weights_have_no_scale():
    y, score = binormal(50)
    weights = 1.0 + np.arange(50) % 7
    results = [
        delong_auc(y, score, sample_weight=weights / weights.sum()),
        delong_auc(y, score, sample_weight=weights * 1000.1),
        delong_auc(y, score, sample_weight=weights, groups=range(50)),
    ]
    assert_allclose([r.low for r in results], results[0].low)
    equal = delong_auc(y, score, sample_weight=np.full(50, 1 / 50))
    assert equal.low == pytest.approx(delong_auc(y, score).low)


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
        ({"direction": ["higher"]}, "one for each of the 2"),
        ({"other_weight": np.ones(10)}, "pass other_true"),
        ({"confidence_level": 95}, "confidence_level must be"),
        ({"groups": [None, *range(9)]}, "groups has a missing value"),
        ({"groups": range(9)}, "groups has 9"),
    ],
)
def test_bad_settings(settings, message):
    y, score = binormal(10)
    with pytest.raises(ValueError, match=message):
        delong_test(y, score, -score, **settings)
