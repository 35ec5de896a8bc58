"""Floors on new patients. On uniform scores, the true rate at a cut-off is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from skdtcomb.cutoffs import (
    InfeasibleCutoffError,
    bootstrap_cutoff,
    fit_threshold,
    fit_thresholds,
    optimal_cutoff,
)
from skdtcomb.exceptions import FloorWarning
from tests.samples import binormal

RULE_OUT, BOTH = "sensitivity_at_least", "rule_out_rule_in"


def true_sensitivities(n_cases, params, weigh=None, copies=1, repeats=1000):
    rng, found = np.random.default_rng(0), []
    positive = np.arange(n_cases + 400) < n_cases
    patients = np.arange(len(positive)).repeat(copies)
    for _ in range(repeats):
        score = rng.random(len(positive)) - 0.2 * ~positive
        weights = None if weigh is None else weigh(rng, len(score))
        cutoff = fit_threshold(
            score[patients],
            positive[patients],
            weights,
            RULE_OUT,
            {"sensitivity": 0.95} | params,
            "higher",
            groups=patients if copies > 1 else None,
        )
        found.append(1 - max(cutoff, 0))
    return np.array(found)


@pytest.mark.parametrize("n_cases", [20, 40, 57, 200])
def test_a_floor_holds_on_average_and_by_little_more(n_cases):
    assert 0.947 < true_sensitivities(n_cases, {}).mean() < 0.957


def test_the_empirical_floor_falls_short():
    assert true_sensitivities(40, {"method": "empirical"}).mean() < 0.935


@pytest.mark.parametrize(
    "design", [{}, {"copies": 4}, {"weigh": lambda rng, n: rng.uniform(20, 200, n)}]
)
def test_a_floor_holds_in_its_share_of_studies(design):
    found = true_sensitivities(110, {"confidence_level": 0.9}, **design, repeats=500)
    assert 0.88 < (found >= 0.95).mean() < 0.98


@given(st.integers(1, 300), st.floats(0.3, 0.99), st.floats(0.5, 0.99))
def test_the_rank_is_the_boldest_that_the_binomial_allows(n, floor, level):
    y, score = np.arange(2 * n) % 2, np.arange(2 * n)
    risks = binom.cdf(np.arange(n), n, 1 - floor)
    if np.isclose(risks, 1 - level).any():
        return
    params = {"sensitivity": floor, "confidence_level": level, "direction": "higher"}
    if allowed := np.count_nonzero(risks < 1 - level):
        assert optimal_cutoff(y, score, RULE_OUT, **params).fn == allowed - 1
    else:
        with pytest.raises(InfeasibleCutoffError, match=f"there are {n}"):
            optimal_cutoff(y, score, RULE_OUT, **params)


def test_too_few_cases_give_the_safest_cutoff_and_the_figure_to_expect():
    y, score = np.arange(36) % 2, np.arange(36)
    with pytest.warns(FloorWarning, match="needs 19 cases; there are 18.*0.947"):
        result = optimal_cutoff(y, score, RULE_OUT, sensitivity=0.95, on_average=True)
    assert (result.cutoff, result.fn) == (1, 0)


def test_a_cutoff_may_lie_above_the_highest_control():
    positive, score = np.arange(38) % 2 == 0, np.arange(38.0)
    params = {"specificity": 0.95}
    rule = "specificity_at_least"
    assert fit_threshold(score, positive, None, rule, params, "higher") == 37.5


@pytest.mark.parametrize("params", [{}, {"confidence_level": 0.8}])
def test_weights_equal_copies_and_directions_mirror(params):
    y, score = binormal(150)
    positive, weights = y == 1, np.random.default_rng(0).integers(0, 4, 150)
    rows = np.arange(150).repeat(weights)
    found = fit_thresholds(score, positive, weights * 1.0, BOTH, params, "higher")
    mirrored = fit_thresholds(-score[rows], positive[rows], None, BOTH, params, "lower")
    assert found == pytest.approx(-np.array(mirrored))
    assert found[0] < found[1]


def test_centres_count_nearly_as_their_patients_do():
    y, score = binormal(400)
    arguments = score, y == 1, None, RULE_OUT, {"sensitivity": 0.95}, "higher"
    cutoff = fit_threshold(*arguments, groups=np.arange(400) // 100)
    assert 0.95 <= (score[y == 1] >= cutoff).mean() < 0.97


def test_two_cutoffs_are_the_two_floors_or_one_that_meets_both():
    y, score = binormal(300)
    sample, floors = (score, y == 1, None), {"sensitivity": 0.9, "specificity": 0.97}
    assert fit_thresholds(*sample, BOTH, floors, "higher") == tuple(
        fit_threshold(*sample, f"{name}_at_least", {name: floor}, "higher")
        for name, floor in floors.items()
    )
    floors = {"sensitivity": 0.5, "specificity": 0.5}
    low, high = fit_thresholds(*sample, BOTH, floors, "higher")
    assert low == high
    assert min((score[y == 1] >= low).mean(), (score[y == 0] < low).mean()) > 0.5


@pytest.mark.parametrize("prefer", ["sensitivity", "specificity"])
def test_two_floors_rest_on_the_one_that_is_not_preferred(prefer):
    y, score = binormal(200, 2)
    floors = {"sensitivity": 0.62, "specificity": 0.62}
    (held,) = floors.keys() - {prefer}
    both = optimal_cutoff(
        y, score, "MinValueSpSe", prefer=prefer, on_average=True, **floors
    )
    one = optimal_cutoff(y, score, f"{held}_at_least", on_average=True, **{held: 0.62})
    assert both.cutoff == one.cutoff


def test_the_bootstrap_takes_the_floors_level():
    y, score = binormal(300)
    floor = {"sensitivity": 0.9}
    safe = bootstrap_cutoff(
        y, score, RULE_OUT, floor_confidence_level=0.95, n_resamples=100, **floor
    )
    once = optimal_cutoff(y, score, RULE_OUT, confidence_level=0.95, **floor)
    assert safe.cutoff == once.cutoff
    assert (safe.resamples.in_bag_sensitivity >= once.sensitivity - 0.02).all()
    assert safe.sensitivity["out_of_bag"] > 0.92


@pytest.mark.parametrize(
    ("criterion", "params", "message"),
    [
        ("youden", {"confidence_level": 0.9}, "That is for a floor"),
        (RULE_OUT, {"confidence_level": 90}, r"in \(0, 1\)"),
        (RULE_OUT, {"confidence_level": 0.9, "on_average": True}, "either"),
        (RULE_OUT, {"confidence_level": 0.9, "sensitivity": 1}, "no number of cases"),
        (BOTH, {}, "an estimator's `cutoff`"),
    ],
)
def test_bad_promises(criterion, params, message):
    with pytest.raises(ValueError, match=message):
        optimal_cutoff(*binormal(200), criterion, **params)


def test_a_refitted_score_keeps_its_reserve_with_the_fewest_cases():
    score, y = np.arange(90.0), np.arange(90) % 2 == 1
    floor = {"sensitivity": 0.95, "confidence_level": 0.9}
    given, refitted = (
        fit_thresholds(score, y, None, RULE_OUT, floor, "higher", refitted=r)[0]
        for r in (False, True)
    )
    assert given == 0.5
    assert refitted == pytest.approx(0.5 - 2 / 4, abs=0.02)  # the next rank is at 2.5
