import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.stats import norm

from skdtcomb.cutoffs import inconclusive_range, optimal_cutoff, threshold_table
from skdtcomb.metrics import accuracy_table
from tests.samples import binormal, tied_samples

RATES = ["sensitivity", "specificity"]


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_empirical_rows_are_accuracy_tables(direction, prevalence):
    y, score = binormal(20_000)
    settings = {"direction": direction, "prevalence": prevalence, "interval": "wilson"}
    table = threshold_table(y, score, **settings)
    assert table.cutoff.tolist() == sorted(score)
    for _, row in table.iloc[[0, 1, 8191, 8192, -1]].iterrows():
        one = accuracy_table(y, score, row.cutoff, **settings)
        assert all(row[cell] == one.attrs[cell] for cell in ("tp", "fp", "tn", "fn"))
        assert_allclose(row.iloc[5:], one.loc[table.columns[5::3]].to_numpy().ravel())


def test_binormal_curves_keep_their_tails():
    y, score = binormal(100)
    table = threshold_table(
        y, score, "binormal", grid_max=12, grid_step=0.5, prevalence=0.1
    )
    cases, controls = (
        norm(s.mean(), s.std(ddof=1)) for s in (score[y == 1], score[y == 0])
    )
    assert_allclose(np.diff(table.cutoff), 0.5)
    assert_allclose(table.specificity, controls.cdf(table.cutoff))
    assert_allclose(
        table.positive_lr, cases.sf(table.cutoff) / controls.sf(table.cutoff)
    )
    assert_allclose(table.tp, 0.1 * cases.sf(table.cutoff))
    assert_allclose(table.ppv, table.tp / (table.tp + table.fp))


@pytest.mark.parametrize("method", ["binormal", "neural"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1e3, 1e9), (-3, 1)])
def test_smooth_tables_ignore_units(method, scale, shift):
    y, score = binormal(150)
    plain = threshold_table(y, score, method)
    moved = threshold_table(y, scale * score + shift, method, direction="auto")
    moved = moved[:: int(np.sign(scale))]
    assert_allclose((moved.cutoff - shift) / scale, plain.cutoff, atol=1e-7)
    assert_allclose(moved[RATES], plain[RATES], atol=1e-6)


@pytest.mark.parametrize(
    "distort",
    [
        lambda y, s: s,
        lambda y, s: np.exp(1.5 * s),
        lambda y, s: np.append(s[:-1], 1e12),
        lambda y, s: s + 50 * y,
        lambda y, s: s + y * np.where(np.arange(len(y)) % 2, 6, -6),
        lambda y, s: s.round(),
    ],
    ids=["normal", "skewed", "outlier", "separated", "bimodal", "ordinal"],
)
def test_neural_curves_are_monotone_and_close(distort):
    y, score = binormal(1000)
    empirical = threshold_table(y, distort(y, score))
    neural = threshold_table(y, distort(y, score), "neural")
    assert neural.sensitivity.diff().max() < 1e-15
    assert neural.specificity.diff().min() > -1e-15
    for name in RATES:
        fitted = np.interp(empirical.cutoff, neural.cutoff, neural[name])
        assert np.sqrt(np.mean((fitted - empirical[name]) ** 2)) < 0.02


def test_the_seed_sets_the_networks():
    tables = [
        threshold_table(*binormal(50), "neural", random_state=s) for s in (3, 3, 4)
    ]
    assert tables[0].equals(tables[1])
    assert not tables[0].equals(tables[2])


@given(tied_samples())
@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_inconclusive_range_is_the_two_target_criteria(direction, sign, sample):
    y, score, _ = sample
    grey = inconclusive_range(threshold_table(y, score, direction=direction)[::-1], 0.8)
    rule_out, rule_in = (
        optimal_cutoff(y, score, f"target_{name}", direction=direction, **{name: 0.8})
        for name in RATES
    )
    assert grey.direction == direction
    assert grey.sensitivity_cutoff == rule_out.cutoff
    assert grey.specificity_cutoff == rule_in.cutoff
    assert grey.specificity == (rule_out.specificity, rule_in.specificity)
    assert grey.empty == (sign * rule_out.cutoff >= sign * rule_in.cutoff)


@pytest.mark.parametrize("method", ["empirical", "binormal", "neural"])
def test_inconclusive_range_finds_the_true_quantiles(method):
    y, score = binormal(20_000)
    table = threshold_table(y, -score, method, direction="lower")
    table.attrs = {}
    grey = inconclusive_range(table)
    found = [grey.sensitivity_cutoff, grey.specificity_cutoff]
    assert_allclose(found, [norm.ppf(0.95) - 1, -norm.ppf(0.95)], atol=0.05)
    assert not grey.empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "empirical", "grid_step": 1}, "uses no grid"),
        ({"grid_step": 1e-9}, "2 to 1,000,000"),
        ({"grid_step": 1e-320}, "2 to 1,000,000"),
        ({"grid_step": 10}, "makes 1 points"),
        ({"grid_min": 5}, "must be below"),
        ({"y_score": [1, 1, 1, 1]}, "same score"),
        ({"y_score": [1, 1, 2, 3]}, "one value for all"),
        ({"y_true": [0, 0, 0, 1]}, "one subject"),
        ({"prevalence": 0}, "prevalence must be"),
    ],
)
def test_refusals(change, message):
    usual = {"y_true": [0, 0, 1, 1], "y_score": [1, 2, 3, 4], "method": "binormal"}
    with pytest.raises(ValueError, match=message):
        threshold_table(**usual | change)


def test_inconclusive_range_needs_a_table():
    with pytest.raises(ValueError, match="result of threshold_table"):
        inconclusive_range(*binormal(10))
