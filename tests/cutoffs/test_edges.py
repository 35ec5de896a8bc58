"""Rounding, the scale of weights, and the ends of the range."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score, get_scorer

from skdtcomb.cutoffs import (
    bootstrap_cutoff,
    fit_threshold,
    optimal_cutoff,
    threshold_table,
)
from skdtcomb.cutoffs._criteria import DEFINITIONS
from skdtcomb.exceptions import DirectionWarning
from skdtcomb.metrics import youden_scorer
from tests.samples import binormal


@given(st.integers(0, 10_000), st.sampled_from(["empirical", "smoothed"]))
def test_differences_of_decimals_are_cut_as_whole_numbers_are(seed, method):
    rng, y = np.random.default_rng(seed), np.arange(60) % 2
    first, second = rng.integers(10, 30, 60) + 4 * y, rng.integers(10, 30, 60)
    exact, rounded = first - second, first / 10 - second / 10
    results = [
        optimal_cutoff(y, s, method=method, direction="higher")
        for s in (exact, rounded)
    ]
    assert len({(r.tp, r.fp, r.n_optima) for r in results}) == 1
    rule = y == 1, None, "youden", {"method": method}, "higher"
    whole = fit_threshold(exact * 1.0, *rule)
    assert fit_threshold(rounded, *rule) == whole / 10 or whole == exact.min()


def test_tables_and_resamples_have_one_cutoff_for_each_value():
    y, score = [0, 0, 1, 1, 0, 1], [0.1, 2.5 - 2.2, 2.2 - 1.9, 2.1 - 1.8, 0.2, 0.5]
    assert threshold_table(y, score).cutoff.round(9).tolist() == [0.1, 0.2, 0.3, 0.5]
    cutoffs = bootstrap_cutoff(y, score).resamples.cutoff
    assert cutoffs.nunique() == cutoffs.round(9).nunique()


def test_a_grid_holds_the_decimals_that_it_steps_through():
    grid = {"grid_min": -0.3, "grid_max": 2, "grid_step": 0.1}
    table = threshold_table(*binormal(50), "binormal", **grid)
    assert table.cutoff.tolist() == [k / 10 for k in range(-3, 21)]


@pytest.mark.parametrize("method", ["empirical", "smoothed", "binormal"])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_equal_weights_that_sum_to_one_change_nothing(name, method):
    y, score = binormal(120, 2.5)
    plain = optimal_cutoff(y, score, name, method=method)
    weighted = optimal_cutoff(
        y, score, name, method=method, sample_weight=np.full(120, 1 / 120)
    )
    assert weighted.cutoff == pytest.approx(plain.cutoff, abs=1e-3)
    if name == "min_p_value":
        assert weighted.adjusted_pvalue / plain.adjusted_pvalue == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "params"),
    [("max_accuracy", {}), ("MCT", {}), ("CB", {}), ("youden", {"cost_fp": 2})],
)
def test_nobody_is_positive_where_that_is_strictly_best(name, params):
    y, score = np.array([0, 0, 0, 0, 0, 1, 0, 1, 0, 0]), np.arange(10.0)
    result = optimal_cutoff(y, score, name, **params)
    assert (result.cutoff, result.tp, result.fp, result.tn) == (np.inf, 0, 0, 8)
    assert "nobody positive" in result.note
    assert fit_threshold(-score, y == 1, None, name, params, "lower") == -9.5
    spread = bootstrap_cutoff(y, score, name, **params)
    assert spread.cutoff == spread.high == np.inf
    assert (spread.resamples.query("cutoff > 9").in_bag_specificity == 1).all()


def test_a_tie_with_nobody_goes_to_the_observed_score():
    result = optimal_cutoff([0, 0, 1, 0], [1, 2, 3, 4], "max_accuracy")
    assert (result.cutoffs.tolist(), result.note) == ([3], "")


@pytest.mark.parametrize(
    "function", [f1_score, cohen_kappa_score, get_scorer("f1"), youden_scorer(), abs]
)
def test_metrics_and_scorers_are_refused_with_the_remedy(function):
    with pytest.raises(ValueError, match=r"function of the counts \(tp, fp, tn, fn\)"):
        optimal_cutoff(*binormal(20), function)


@pytest.mark.parametrize(
    "function", [optimal_cutoff, bootstrap_cutoff, threshold_table]
)
def test_every_function_warns_of_an_unstated_wrong_direction(function):
    y, score = binormal(100, 2)
    with pytest.warns(DirectionWarning):
        function(y, -score)
