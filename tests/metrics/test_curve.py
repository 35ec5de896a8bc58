"""Intervals and tests for a point of the ROC curve, and for a range of it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_curve

from skdtcomb.metrics import (
    delong_test,
    partial_auc,
    partial_auc_test,
    sensitivity_at_specificity,
    specificity_at_sensitivity,
)
from tests.samples import binormal, tied_samples

UP = {"direction": "higher"}


@given(tied_samples(), st.sampled_from([0, 0.25, 0.5, 0.8, 0.9, 1]))
def test_points_against_every_cutoff(sample, level):
    y, score, weights = sample
    kept = weights > 0
    fpr, tpr, _ = roc_curve(
        y[kept], score[kept], sample_weight=weights[kept], drop_intermediate=False
    )
    for function, fixed, other, name in [
        (sensitivity_at_specificity, 1 - fpr, tpr, "sensitivity"),
        (specificity_at_sensitivity, tpr, 1 - fpr, "specificity"),
    ]:
        point = function(y, score, level, sample_weight=weights, **UP)
        best = other[fixed >= level - 1e-9].max()
        assert getattr(point, name) == pytest.approx(best)
        assert 0 <= point.low <= point.estimate <= point.high <= 1
        assert point.low < point.high
        assert best - 1e-9 <= point.estimate
        called = score >= point.cutoff
        rates = [np.average(called == y, weights=weights * (y == c)) for c in (1, 0)]
        assert_allclose([point.sensitivity, point.specificity], rates, atol=1e-12)
        lower = function(y, -score, level, sample_weight=weights, direction="lower")
        assert (lower.cutoff, lower.low) == (-point.cutoff, point.low)


def test_a_tie_is_read_off_the_straight_line():
    y, score = [1] * 10 + [0] * 10, [1] * 8 + [0] * 2 + [1] * 4 + [0] * 6
    point = sensitivity_at_specificity(y, score, 0.9)
    assert (point.estimate, point.cutoff) == (pytest.approx(0.2), np.inf)


def test_with_a_known_cutoff_the_interval_is_wilsons():
    y, score = binormal(100)
    point = sensitivity_at_specificity(
        y, score, 0.81, sample_weight=np.where(y, 1, 10**9)
    )
    expected = stats.binomtest(round(40 * point.estimate), 40).proportion_ci(
        method="wilson"
    )
    assert_allclose([point.low, point.high], expected)


def test_five_cases_do_not_locate_a_sensitivity_of_90_percent():
    y = np.arange(205) >= 200
    assert specificity_at_sensitivity(y, np.arange(205)).low == 0
    assert sensitivity_at_specificity(y, np.arange(205)).low > 0.5


@pytest.mark.parametrize(
    ("n_cases", "n_controls", "ceiling"), [(5, 50, 1), (100, 100, 0.985)]
)
def test_coverage(n_cases, n_controls, ceiling):
    rng, y = np.random.default_rng(0), np.arange(n_cases + n_controls) < n_cases
    rates = (np.arange(2000) + 0.5) / 10_000
    areas = [
        stats.norm.cdf(shift + stats.norm.ppf(rates)).mean() / 5 for shift in (1.5, 1)
    ]
    height, covered = stats.norm.cdf(1.5 + stats.norm.ppf(0.1)), []
    for _ in range(400):
        a, b = (rng.normal(size=(2, len(y))) + rng.normal(size=len(y))) / np.sqrt(2)
        a, b = np.exp(a + 1.5 * y), b + y
        results = [
            (sensitivity_at_specificity(y, a, **UP), height),
            (specificity_at_sensitivity(y, a, **UP), height),
            (partial_auc(y, a, (0.8, 1), **UP), areas[0]),
            (partial_auc(y, a, (0.8, 1), focus="sensitivity", **UP), areas[0]),
            (test := partial_auc_test(y, a, b, (0.8, 1), **UP), areas[0] - areas[1]),
        ]
        covered.append([r.low <= truth <= r.high for r, truth in results])
        assert (test.pvalue < 0.05) == (test.low * test.high > 0)
    assert np.mean(covered, axis=0).min() >= 0.93
    assert np.mean(covered) <= ceiling


@pytest.mark.parametrize("focus", ["specificity", "sensitivity"])
def test_the_whole_range_has_delongs_variance(focus):
    y, score = binormal(90, decimals=1)
    other, groups = binormal(90, 0, seed=1, decimals=0)[1] + y, np.arange(90) // 2
    found = partial_auc_test(y, score, other, (0, 1), focus=focus, groups=groups)
    expected = delong_test(y, score, other, groups=groups)
    assert_allclose(
        [*found.aucs, found.standard_error], [*expected.aucs, expected.standard_error]
    )


def test_copies_of_a_patient_add_nothing():
    (y, score), rows = binormal(100), np.arange(100).repeat(4)
    for function in (
        sensitivity_at_specificity,
        specificity_at_sensitivity,
        partial_auc,
    ):
        once, copied = function(y, score), function(y[rows], score[rows], groups=rows)
        assert_allclose([copied.low, copied.high], [once.low, once.high])


def test_the_bootstrap_is_seeded_and_near_the_default_in_large_samples():
    y, score = binormal(3000)
    settings = {"interval": "bootstrap", "n_resamples": 500, "random_state": 0}
    drawn, default = partial_auc(y, score, **settings), partial_auc(y, score)
    assert drawn == partial_auc(y, score, **settings)
    assert_allclose([drawn.low, drawn.high], [default.low, default.high], atol=0.001)
    with pytest.raises(ValueError, match="neither groups"):
        partial_auc(y, score, groups=np.arange(3000), **settings)
    with pytest.raises(ValueError, match="specificity must be"):
        sensitivity_at_specificity(y, score, 90)


def test_the_cutoff_of_a_point_parts_no_values_that_are_equal_on_paper():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    first, second = rng.integers(30, size=200) + 5 * y, rng.integers(30, size=200)
    for function in sensitivity_at_specificity, specificity_at_sensitivity:
        exact = function(y, first - second, 0.8)
        rounded = function(y, first / 10 - second / 10, 0.8)
        assert rounded.cutoff == pytest.approx(exact.cutoff / 10)
        assert rounded.estimate == pytest.approx(exact.estimate)
        assert rounded.sensitivity == exact.sensitivity
