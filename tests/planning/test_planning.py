import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr, ndtri
from scipy.stats import binom, binomtest

from skdtcomb.metrics import delong_auc, delong_test
from skdtcomb.planning import (
    accuracy_sample_size,
    auc_sample_size,
    model_sample_size,
    pilot_sample_size,
)
from tests.reference import read_data, reference_cases

SIDES = {"two.sided": "two-sided", "one.sided": "greater"}


def cases(*kinds):
    return reference_cases("planning", lambda case: case["kind"] in kinds)


def level(case):
    return {"alpha": case["alpha"], "alternative": SIDES[case["alternative"]]}


def assert_rounded_up(plan, case):
    assert plan.n_cases == math.ceil(case["n_cases"])
    assert plan.n_controls == math.ceil(case["n_controls"])


@cases("auc_size")
def test_size_for_one_auc_is_procs(case):
    given = {key: case[key] for key in ("auc", "power", "controls_per_case")}
    plan = auc_sample_size(**given, **level(case))
    assert_rounded_up(plan, case)
    assert plan.power >= case["power"]


@cases("auc_power", "auc_detectable")
def test_power_and_least_auc_are_procs(case):
    known, unknown = ("auc", "power")[:: 1 if case["kind"] == "auc_power" else -1]
    plan = auc_sample_size(
        n_cases=case["n_cases"],
        controls_per_case=case["n_controls"] / case["n_cases"],
        **{known: case[known]},
        **level(case),
    )
    assert plan.n_controls == case["n_controls"]
    assert_allclose(
        getattr(plan, unknown), case[unknown], atol=case.get("tolerance", 1e-4)
    )


@cases("two_auc_pilot")
def test_pilot_is_procs(case):
    data = read_data(case["data"])
    y = data[case["label"]] == case["pos_label"]
    pilot = y, *(data[name] for name in case["markers"])
    options = {"method": "obuchowski", **level(case)}
    assert_rounded_up(pilot_sample_size(*pilot, power=0.9, **options), case)
    same_size = pilot_sample_size(*pilot, n_cases=int(y.sum()), **options)
    assert_allclose(same_size.power, case["power_at_pilot_size"])


@cases("two_auc_binormal")
def test_two_binormal_curves_are_procs(case):
    p = case["params"]
    first, second = (ndtr(p[f"A{i}"] / math.hypot(1, p[f"B{i}"])) for i in "12")
    plan = auc_sample_size(
        first,
        reference_auc=second,
        correlation=(p["rn"], p["ra"]),
        sd_ratio=(p["B1"], p["B2"]),
        controls_per_case=case["controls_per_case"],
        method="obuchowski",
    )
    assert_rounded_up(plan, case)


@cases("buderer")
def test_precision_is_buderers(case):
    plan = accuracy_sample_size(
        **{case["measure"]: case["expected"]},
        half_width=case["half_width"],
        confidence_level=case["conf_level"],
        prevalence=case["prevalence"],
        method="normal",
    )
    assert plan.n_total == math.ceil(case["n_total"]) == plan.n_cases + plan.n_controls


@cases("clopper_pearson_width")
def test_exact_precision(case):
    width = case["full_width"] / 2
    plan = accuracy_sample_size(specificity=case["expected"], half_width=width)
    assert (plan.n_cases, plan.n_controls) == (None, case["n"])


@cases("minimum_rate")
def test_minimum_rate_is_mkpowers(case):
    given = {
        "sensitivity": case["expected"],
        "min_sensitivity": case["minimum"],
        "alpha": case["alpha_one_sided"],
        "alternative": "greater",
        "power": case["power"],
    }
    exact = accuracy_sample_size(**given)
    assert exact.n_cases == case["n_exact_stable"]
    assert_allclose(exact.power, case["own_power_at_stable"])
    normal = accuracy_sample_size(**given, method="normal")
    assert normal.n_cases == math.ceil(case["n_flahault_normal"])


@cases("neyman_pearson")
def test_fewest_controls_that_can_show_a_specificity(case):
    plan = accuracy_sample_size(
        specificity=1,
        min_specificity=1 - case["alpha"],
        alpha=case["delta"],
        alternative="greater",
    )
    assert plan.n_controls == case["min_controls"]


@cases("pmsampsize", "pmsampsize_from_auc")
def test_rileys_criteria_are_pmsampsizes(case):
    given = {key: case[key] for key in ("prevalence", "shrinkage")}
    r2 = case.get("cox_snell_r2") or case["simulated_r2"]
    plan = model_sample_size(case["parameters"], r2=r2, **given)
    assert list(plan.criteria.values()) == case["n_by_criterion"]
    assert plan.n_total == case["n"]
    if "auc" in case:
        plan = model_sample_size(case["parameters"], auc=case["auc"], **given)
        assert_allclose(plan.r2, case["own_r2_by_quadrature"], rtol=1e-7)


def binormal_study(rng, plan, aucs, correlation=0.0):
    y = np.arange(plan.n_cases + plan.n_controls) < plan.n_cases
    covariance = np.where(np.eye(len(aucs)), 1, correlation)
    noise = rng.multivariate_normal(np.zeros(len(aucs)), covariance, len(y))
    return y, *(noise + np.outer(y, np.sqrt(2) * ndtri(aucs))).T


@pytest.mark.parametrize(("method", "interval"), [(None, "wald"), ("delong", "logit")])
def test_studies_of_one_auc_reach_their_power(method, interval):
    plan = auc_sample_size(0.7, controls_per_case=2, method=method)
    rng = np.random.default_rng(0)
    studies = (binormal_study(rng, plan, [0.7]) for _ in range(800))
    shown = [delong_auc(*study, interval=interval).low > 0.5 for study in studies]
    assert 0.77 < np.mean(shown) < 0.87


def test_studies_of_two_aucs_reach_their_power():
    rng = np.random.default_rng(0)
    plan = auc_sample_size(0.9, reference_auc=0.82, correlation=0.5, prevalence=0.25)
    studies = (binormal_study(rng, plan, [0.9, 0.82], 0.5) for _ in range(800))
    assert 0.77 < np.mean([delong_test(*study).low > 0 for study in studies]) < 0.85


def test_a_large_pilot_agrees_with_the_theory_in_either_order():
    large = auc_sample_size(0.85, n_cases=20_000)
    y, new, old = binormal_study(np.random.default_rng(0), large, [0.85, 0.8], 0.6)
    options = {"controls_per_case": 3, "power": 0.9}
    theory = auc_sample_size(0.85, reference_auc=0.8, correlation=0.6, **options)
    plan = pilot_sample_size(y, new, old, difference=0.05, **options)
    assert_allclose(plan.n_cases, theory.n_cases, rtol=0.04)
    swapped = pilot_sample_size(
        y, -old, new, direction=("lower", "higher"), difference=0.05, **options
    )
    assert swapped.n_cases == plan.n_cases


@pytest.mark.parametrize("seed", range(4))
def test_both_minima_are_shown_together_with_the_planned_power(seed):
    rng = np.random.default_rng(seed)
    expected, power = rng.uniform(0.7, 0.98, 2), rng.uniform(0.7, 0.95)
    least = expected - rng.uniform(0.12, 0.25, 2)
    plan = accuracy_sample_size(
        sensitivity=expected[0],
        specificity=expected[1],
        min_sensitivity=least[0],
        min_specificity=least[1],
        power=power,
    )
    chance = 1.0
    for n, p, floor in zip(
        (plan.n_cases, plan.n_controls), expected, least, strict=True
    ):
        enough = (k for k in range(n + 1) if k > n * floor)
        first = next(k for k in enough if binomtest(k, n).proportion_ci().low > floor)
        chance *= binom.sf(first - 1, n, p)
    assert_allclose(plan.power, chance)
    assert chance >= power


def test_enrolment_brings_enough_of_the_rarer_class():
    plan = auc_sample_size(0.7, controls_per_case=1, prevalence=0.05)
    assert plan.n_cases == plan.n_controls
    assert plan.n_cases - 1 < plan.n_total * 0.05 <= plan.n_cases


def test_r2_from_an_auc_is_that_of_a_simulated_score():
    rng = np.random.default_rng(0)
    y, gap = rng.random(400_000) < 0.3, np.sqrt(2) * ndtri(0.8)
    logit = np.log(3 / 7) + gap * (rng.normal(gap * y) - gap / 2)
    loss = np.logaddexp(0, np.where(y, -logit, logit)).mean()
    r2 = 1 - np.exp(2 * (loss + 0.3 * np.log(0.3) + 0.7 * np.log(0.7)))
    assert_allclose(model_sample_size(5, prevalence=0.3, auc=0.8).r2, r2, atol=0.003)


@pytest.mark.parametrize(
    ("function", "given", "message"),
    [
        (auc_sample_size, {}, "Pass auc"),
        (auc_sample_size, {"auc": 75}, "auc must be"),
        (auc_sample_size, {"auc": 0.4}, "exceed reference_auc"),
        (auc_sample_size, {"auc": 0.7, "power": 0.8, "n_cases": 9}, "Leave out"),
        (auc_sample_size, {"n_cases": 2, "reference_auc": 0.9}, "no AUC"),
        (auc_sample_size, {"auc": 0.7, "sd_ratio": 2}, "pass correlation"),
        (accuracy_sample_size, {"sensitivity": 0.9}, "min_sensitivity or half_width"),
        (accuracy_sample_size, {"min_specificity": 0.9}, "specificity that you"),
        (accuracy_sample_size, {"sensitivity": 0.8, "min_sensitivity": 0.9}, "exceed"),
        (
            accuracy_sample_size,
            {"sensitivity": 0.8, "min_sensitivity": 0.7999},
            "method='normal'",
        ),
        (model_sample_size, {"n_parameters": 3, "prevalence": 0.1}, "either"),
        (
            model_sample_size,
            {"n_parameters": 3, "prevalence": 0.05, "r2": 0.5},
            "Nagelkerke",
        ),
    ],
)
def test_mistakes_name_their_remedy(function, given, message):
    with pytest.raises(ValueError, match=message):
        function(**given)
