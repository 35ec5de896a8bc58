"""The criteria against their definitions, written out in exact arithmetic."""

import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.stats import chi2_contingency

from skdtcomb import LogisticCombiner
from skdtcomb.cutoffs import InfeasibleCutoffError, optimal_cutoff
from skdtcomb.cutoffs._criteria import DEFINITIONS, R_NAMES
from skdtcomb.cutoffs._threshold import depends_on_class, fit_threshold
from skdtcomb.exceptions import DirectionWarning
from tests.samples import binormal, tied_samples

HALF, FLOOR = Fraction(1, 2), Fraction(85, 100)


def last(value):
    return -1 if value is None else value


def chi_square(t):
    excess = max(0, abs(t.tp * t.tn - t.fp * t.fn) - t.n * HALF)
    return excess**2 / ((t.tp + t.fp) * (t.fn + t.tn))


def risk(t):
    inside = t.low >= 0 and t.high <= 1
    value = t.c if inside else (t.c - t.low) / (t.high - t.low)
    return value if t.sign > 0 else 1 - value


# What each maximises. False, or an error, rules a candidate out.
KEYS = {
    "CB": lambda t: t.se - (1 - t.p) / t.p * (1 - t.sp),
    "MCT": lambda t: -t.p * (1 - t.se) - (1 - t.p) * (1 - t.sp),
    "MinValueSp": lambda t: t.sp >= FLOOR and (t.se, t.sp),
    "MinValueSe": lambda t: t.se >= FLOOR and (t.sp, t.se),
    "ValueSp": lambda t: (-abs(t.sp - FLOOR), t.se),
    "ValueSe": lambda t: (-abs(t.se - FLOOR), t.sp),
    "MinValueSpSe": lambda t: min(t.se, t.sp) >= FLOOR and (t.sp, t.se),
    "MaxSp": lambda t: (t.sp, t.se),
    "MaxSe": lambda t: (t.se, t.sp),
    "MaxSpSe": lambda t: min(t.se, t.sp),
    "MaxProdSpSe": lambda t: t.se * t.sp,
    "ROC01": lambda t: -((1 - t.se) ** 2) - (1 - t.sp) ** 2,
    "SpEqualSe": lambda t: -abs(t.se - t.sp),
    "Youden": lambda t: t.se + t.odds_against * t.sp,
    "MaxEfficiency": lambda t: t.p * t.se + (1 - t.p) * t.sp,
    "Minimax": lambda t: (-max(t.p * (1 - t.se), (1 - t.p) * (1 - t.sp)), t.sp, t.se),
    "MaxDOR": lambda t: (
        Fraction((t.tp or HALF) * (t.tn or HALF)) / ((t.fp or HALF) * (t.fn or HALF))
    ),
    "MaxKappa": lambda t: (t.se + t.sp - 1) / (t.p * (1 - t.q) + (1 - t.p) * t.q),
    "MinValueNPV": lambda t: t.npv >= FLOOR and (t.ppv, t.npv),
    "MinValuePPV": lambda t: t.ppv >= FLOOR and (last(t.npv), t.ppv),
    "ValueNPV": lambda t: (-abs(t.npv - FLOOR), t.ppv),
    "ValuePPV": lambda t: (-abs(t.ppv - FLOOR), last(t.npv)),
    "MinValueNPVPPV": lambda t: min(t.ppv, t.npv) >= FLOOR and (t.npv, t.ppv),
    "PROC01": lambda t: -((1 - t.ppv) ** 2) - (1 - t.npv) ** 2,
    "NPVEqualPPV": lambda t: -abs(t.ppv - t.npv),
    "MaxNPVPPV": lambda t: min(t.ppv, t.npv),
    "MaxSumNPVPPV": lambda t: t.ppv + t.npv,
    "MaxProdNPVPPV": lambda t: t.ppv * t.npv,
    "ValueDLR.Negative": lambda t: (
        -math.inf if t.fn and not t.tn else -abs((1 - t.se) / t.sp - HALF)
    ),
    "ValueDLR.Positive": lambda t: -abs(t.se / (1 - t.sp) - 2) if t.fp else -math.inf,
    "MinPvalue": chi_square,
    "ObservedPrev": lambda t: -abs(risk(t) - t.p),
    "MeanPrev": lambda t: -abs(t.c - t.mean) / (t.high - t.low),
    "PrevalenceMatching": lambda t: -abs(t.q - t.p),
}


def brute_force(y, score, key, sign, prevalence):
    values = [Fraction(value) for value in score]
    n, n1, keys = len(y), int(y.sum()), {}
    for c in set(values):
        called = sign * score >= sign * float(c)
        t = SimpleNamespace(c=c, n=n, sign=sign, low=min(values), high=max(values))
        t.tp, t.fp = int(y[called].sum()), int((1 - y)[called].sum())
        t.fn, t.tn, t.mean = n1 - t.tp, n - n1 - t.fp, sum(values) / n
        t.se, t.sp = Fraction(t.tp, n1), Fraction(t.tn, n - n1)
        t.p = prevalence or Fraction(n1, n)
        t.odds_against = (1 - t.p) / t.p if prevalence else 1
        t.q = t.p * t.se + (1 - t.p) * (1 - t.sp)
        t.ppv = t.p * t.se / t.q
        t.npv = (1 - t.p) * t.sp / (1 - t.q) if t.q < 1 else None
        try:
            keys[float(c)] = key(t)
        except TypeError, ZeroDivisionError:
            continue
    keys = {c: value for c, value in keys.items() if value is not False}
    return sorted(c for c in keys if keys[c] == max(keys.values()))


def test_there_are_34_criteria_with_two_names_each():
    assert KEYS.keys() == R_NAMES.keys()
    assert len(DEFINITIONS) == 34
    y, score = binormal(60, 3)
    for r_name, name in R_NAMES.items():
        assert optimal_cutoff(y, score, r_name.upper()).criterion == name


@pytest.mark.parametrize("name", KEYS)
@settings(max_examples=30)
@given(tied_samples(), st.sampled_from([1, -1]), st.sampled_from([None, 0.125]))
def test_criterion_with_weights_equals_its_definition(name, sample, sign, prevalence):
    y, score, weights = sample
    params = {"direction": "higher" if sign > 0 else "lower", "sample_weight": weights}
    if prevalence and "prevalence" in DEFINITIONS[R_NAMES[name]].parameters:
        params["prevalence"] = prevalence
    rows = np.repeat(np.arange(len(y)), weights)
    prevalence = Fraction(params.get("prevalence", 0))
    expected = brute_force(y[rows], score[rows], KEYS[name], sign, prevalence)
    if not expected:
        with pytest.raises(InfeasibleCutoffError):
            optimal_cutoff(y, score, name, **params)
        return
    result = optimal_cutoff(y, score, name, **params)
    if name in ("CB", "MCT", "MaxEfficiency") or (name == "Youden" and prevalence):
        ill = y[rows] == 1
        p = prevalence or Fraction(int(ill.sum()), len(ill))
        wrong = (sign * score[rows] >= sign * expected[0]) != ill
        rates = (Fraction(int(wrong[c].sum()), int(c.sum())) for c in (ill, ~ill))
        if p < p * next(rates) + (1 - p) * next(rates):
            expected = [sign * np.inf]
    assert result.cutoffs.tolist() == expected
    assert result.cutoff == expected[::sign][0]
    called = sign * score[rows] >= sign * result.cutoff
    assert (result.tp, result.fp) == (
        y[rows][called].sum(),
        (1 - y[rows])[called].sum(),
    )


@pytest.mark.parametrize("name", DEFINITIONS)
def test_criteria_that_claim_symmetry_have_it(name):
    same = []
    for seed in range(12):
        y, score = binormal(80, 2.5, seed, decimals=None if seed % 2 else 0)
        try:
            ill = optimal_cutoff(y, score, name)
            well = optimal_cutoff(y, score, name, pos_label=0, direction="lower")
        except InfeasibleCutoffError:
            continue
        splits = {(score < c).sum() for c in ill.cutoffs}
        same.append(splits == {(score <= c).sum() for c in well.cutoffs})
    if name not in ("minimax_error", "sensitivity_specificity_at_least"):
        assert all(same) != depends_on_class(name, None)


def test_costs_and_prevalence_are_used_when_given():
    y, score = binormal(500)
    by_hand = optimal_cutoff(y, score, lambda tp, fp, tn, fn: -(4 * fn + fp)).cutoff
    assert by_hand < optimal_cutoff(y, score).cutoff
    for name, params in [
        ("youden", {"cost_fn": 4}),
        ("MCT", {"cost_fn": 4e-13, "cost_fp": 1e-13}),
        ("CB", {"cost_ratio": 0.25}),
        ("max_accuracy", {"prevalence": 1.6 / 2.2}),
    ]:
        assert optimal_cutoff(y, score, name, **params).cutoff == by_hand
        assert depends_on_class(name, params)
    kappa = optimal_cutoff(y, score, "max_kappa")
    assert optimal_cutoff(y, score, "max_kappa", cost_fn=9).cutoff < kappa.cutoff
    assert not depends_on_class("youden", {"cost_fn": 2, "cost_fp": 2})


def test_prefer_picks_the_end_of_the_feasible_range():
    y, score = binormal(200, 2)
    floors = {"sensitivity": 0.6, "specificity": 0.6}
    for prefer, other in [floors, reversed(floors)]:
        both = optimal_cutoff(y, score, "MinValueSpSe", prefer=prefer, **floors)
        one = optimal_cutoff(y, score, f"{other}_at_least", **{other: 0.6})
        assert both.cutoff == one.cutoff


def in_place(tp, fp, tn, fn):
    tp /= tp + fn
    tp *= tn / (tn + fp)
    return tp


@pytest.mark.parametrize(
    ("function", "params"),
    [
        (lambda tp, fp, tn, fn: 1e-20 * tp * tn, {}),
        (lambda tp, fp, tn, fn: math.sqrt(tp * tn) if tn else 0, {}),
        (lambda tp, fp, tn, fn, power: (tp * tn) ** power, {"power": 2}),
        (in_place, {}),
    ],
)
def test_a_function_is_a_criterion(function, params):
    y, score = binormal(100)
    result, named = (
        optimal_cutoff(y, score, function, **params),
        optimal_cutoff(y, score, "MaxProdSpSe"),
    )
    assert (result.cutoff, result.tp) == (named.cutoff, named.tp)


def test_smallest_p_value_is_that_of_the_table():
    result = optimal_cutoff(*binormal(100), "min_p_value")
    test = chi2_contingency([[result.tp, result.fp], [result.fn, result.tn]])
    assert result.pvalue == pytest.approx(test.pvalue)
    assert 10 * result.pvalue < result.adjusted_pvalue < 1


def test_adjusted_p_value_holds_its_level_on_noise():
    results = [
        optimal_cutoff(*binormal(200, 0, seed), "MinPvalue") for seed in range(300)
    ]
    assert np.mean([r.pvalue < 0.05 for r in results]) > 0.2
    assert np.mean([r.adjusted_pvalue < 0.05 for r in results]) <= 0.05


@pytest.mark.parametrize(
    "base", [0.0, 1.0, np.nextafter(1, 2), -1e300, 5e-324, 1.7e308]
)
@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_adjacent_floats_are_split(base, direction, sign):
    y, score = (
        np.array([False, True]),
        sign * np.array([base, np.nextafter(base, np.inf)]),
    )
    cutoff = optimal_cutoff(y, score, direction=direction).cutoff
    threshold = fit_threshold(score, y, None, "youden", None, direction)
    assert_array_equal(sign * score >= sign * cutoff, y)
    assert_array_equal(sign * score >= sign * threshold, y)


def test_a_few_errors_among_millions_do_not_tie_with_none():
    y = np.arange(2_000_000) >= 1_000_000
    for name in ("ROC01", "PROC01"):
        assert optimal_cutoff(y, np.arange(len(y)), name).cutoffs.tolist() == [1e6]


def test_direction_comes_from_the_data_only_on_request():
    y, score = binormal(100, 2)
    with pytest.warns(DirectionWarning):
        assert optimal_cutoff(y, -score).direction == "higher"
    found = optimal_cutoff(y, -score, direction="auto")
    assert (found.direction, found.cutoff) == (
        "lower",
        -optimal_cutoff(y, score).cutoff,
    )


def test_infeasible_error_names_a_floor_that_can_be_met():
    y, score = binormal(300)
    reach = optimal_cutoff(
        y, score, "specificity_at_least", specificity=0.9
    ).sensitivity
    shown = math.floor(reach * 1e6) / 1e6
    message = f"highest sensitivity with specificity >= 0.9 is {shown}"
    with pytest.raises(InfeasibleCutoffError, match=message):
        optimal_cutoff(y, score, "MinValueSpSe", specificity=0.9)
    optimal_cutoff(y, score, "MinValueSpSe", specificity=0.9, sensitivity=shown)


@pytest.mark.parametrize(
    ("criterion", "params", "message"),
    [
        ("yuden", {}, "Did you mean"),
        (0.5, {}, "Unknown cut-off criterion"),
        ("ROC01", {"prevalence": 0.1}, "does not use 'prevalence'. It takes no"),
        ("MinValueSp", {"valueSp": 0.9}, "It takes specificity"),
        ("MinValueSp", {"specificity": 90}, r"in \[0, 1\]"),
        ("youden", {"cost_fn": 0}, r"in \(0, inf\)"),
        ("youden", {"prevalence": 1}, r"in \(0, 1\)"),
        ("youden", {"cost_fn": 2, "generalized": False}, "does not use 'cost_fn'"),
        ("max_kappa", {"weighted": "no"}, "True or False"),
        ("Minimax", {"prefer": "ppv"}, "Unknown prefer"),
        ("youden", {"direction": "<"}, "Unknown direction"),
        (lambda tp, fp, tn, fn: 1.0, {}, "one number for each"),
        (lambda tp, fp, tn, fn: tp * np.nan, {}, "undefined"),
    ],
)
def test_bad_settings(criterion, params, message):
    with pytest.raises(ValueError, match=message):
        optimal_cutoff(*binormal(20), criterion, **params)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_combiners_make_the_same_split(name):
    y, marker = binormal(120, 2.5)
    X = pd.DataFrame({"a": marker, "b": binormal(120, seed=1)[1]})
    model = LogisticCombiner(cutoff=name, cutoff_params={"method": "empirical"}).fit(
        X, y
    )
    score = model.combination_score(X)
    assert_array_equal(model.predict(X), score >= optimal_cutoff(y, score, name).cutoff)


def test_p_values_and_floors_count_patients_and_not_weights_or_rows():
    y, score = binormal(100)
    plain = optimal_cutoff(y, score, "min_p_value").adjusted_pvalue
    weighted = optimal_cutoff(y, score, "min_p_value", sample_weight=0 * score + 100.5)
    assert weighted.adjusted_pvalue == pytest.approx(plain)
    floor = {"criterion": "sensitivity_at_least", "confidence_level": 0.9}
    patient = np.arange(len(y)).repeat(4)
    repeated = optimal_cutoff(y[patient], score[patient], groups=patient, **floor)
    assert repeated.cutoff == optimal_cutoff(y, score, **floor).cutoff
