"""How a cut-off is estimated, apart from its criterion."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import brentq
from scipy.stats import norm

from skdtcomb.cutoffs import bootstrap_cutoff, optimal_cutoff, threshold_table
from skdtcomb.cutoffs._criteria import DEFINITIONS
from tests.samples import binormal, tied_samples

SMOOTH = ["smoothed", "binormal", "neural"]


def test_binormal_cutoffs_have_their_closed_forms():
    y, score = binormal(200, 1.5)
    score = score * (1 + y)
    ill, well = (norm(s.mean(), s.std(ddof=1)) for s in (score[y == 1], score[y == 0]))
    crossing = brentq(lambda c: ill.pdf(c) - well.pdf(c), well.mean(), ill.mean())
    for criterion, params, expected in [
        ("youden", {}, crossing),
        ("sensitivity_at_least", {"sensitivity": 0.9}, ill.ppf(0.1)),
        ("sensitivity_at_least", {"sensitivity": 0.9999}, ill.ppf(0.0001)),
        ("specificity_at_least", {"specificity": 0.95}, well.ppf(0.95)),
    ]:
        found = optimal_cutoff(y, score, criterion, method="binormal", **params)
        assert found.cutoff == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("method", SMOOTH)
def test_the_cutoff_is_the_best_row_of_the_methods_table(method):
    y, score = binormal(300)
    table = threshold_table(y, score, method)
    best = (table.sensitivity + table.specificity).argmax()
    found = optimal_cutoff(y, score, method=method)
    assert table.cutoff[best - 1] < found.cutoff < table.cutoff[best + 1]
    assert found.tp == (score[y == 1] >= found.cutoff).sum()


@pytest.mark.parametrize(
    "measure",
    [lambda x: x, np.exp, lambda x: np.maximum(x, 0), lambda x: np.round(2 * x) / 2],
    ids=["normal", "skewed", "detection limit", "tied"],
)
def test_smoothing_halves_the_loss_on_new_patients(measure):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    latent = np.linspace(-4, 5, 9001)
    index, seen = norm.cdf(latent) - norm.cdf(latent - 1.3), measure(latent)
    losses = {"empirical": 0, "smoothed": 0}
    for _ in range(100):
        score = measure(rng.normal(1.3 * y))
        for method in losses:
            cutoff = optimal_cutoff(y, score, method=method).cutoff
            best = index[seen.searchsorted(seen)].max()
            losses[method] += best - index[seen.searchsorted(cutoff)]
    assert losses["smoothed"] < 0.5 * losses["empirical"]


@pytest.mark.parametrize("method", SMOOTH)
def test_units_weights_and_direction_change_nothing(method):
    y, score = binormal(150, 1.5)
    weights = np.random.default_rng(0).integers(0, 4, 150)
    rows = np.arange(150).repeat(weights)
    found = optimal_cutoff(y, score, method=method, sample_weight=weights).cutoff
    other = optimal_cutoff(
        y[rows], 7 - 1e6 * score[rows], method=method, direction="lower"
    )
    assert (7 - other.cutoff) / 1e6 == pytest.approx(found, abs=1e-4)


@pytest.mark.parametrize("method", ["smoothed", "binormal"])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_every_criterion_agrees_with_its_empirical_cutoff_on_many_rows(name, method):
    y = np.arange(4000) % 2
    score = norm.ppf((np.arange(4000) // 2 + 0.5) / 2000) + 2.5 * y
    smooth, plain = (
        optimal_cutoff(y, score, name, method=m) for m in (method, "empirical")
    )
    if name not in ("max_sensitivity", "max_specificity", "max_odds_ratio"):  # the ends
        assert smooth.cutoff == pytest.approx(plain.cutoff, abs=0.06)


@settings(max_examples=100)
@given(tied_samples())
def test_smoothed_rates_are_rates_on_any_sample(sample):
    y, score, weights = sample
    settings = {"sample_weight": weights, "direction": "higher"}
    found = optimal_cutoff(y, score, method="smoothed", **settings)
    assert score.min() <= found.cutoff <= score.max()
    if np.ptp(score[weights > 0]):
        table = threshold_table(y, score, "smoothed", **settings)
        assert (table.sensitivity[0], table.specificity[0]) == (1, 0)
        assert table.sensitivity.is_monotonic_decreasing
        assert table.specificity.is_monotonic_increasing


@pytest.mark.parametrize("n", [2, 20, 20_000])
def test_separated_classes_are_cut_in_the_gap(n):
    y = np.arange(n) % 2
    score = np.random.default_rng(0).random(n) + 3 * y
    assert 1 < optimal_cutoff(y, score, method="smoothed").cutoff < 3


def test_an_outlier_leaves_the_smoothed_cutoff_alone():
    y, score = binormal(200, 1.5)
    wild = np.where(score == score.max(), 1e200, score)
    clean, found = (optimal_cutoff(y, s, method="smoothed") for s in (score, wild))
    assert found.cutoff == pytest.approx(clean.cutoff, abs=0.1)


@pytest.mark.parametrize("method", SMOOTH)
def test_each_resample_is_smoothed_anew(method):
    y, score = binormal(200, 2)
    spread = bootstrap_cutoff(y, score, method=method, n_resamples=20)
    assert spread.cutoff == optimal_cutoff(y, score, method=method).cutoff
    assert 0 < spread.low < spread.cutoff < spread.high < 2  # the class means
    assert not spread.resamples.cutoff.isin(score).any()
    for rates in (spread.sensitivity, spread.specificity):
        assert rates["out_of_bag"] == pytest.approx(rates["apparent"], abs=0.04)


@pytest.mark.parametrize(
    ("method", "message"), [("smooth", "Did you mean"), ("Youden", "is a criterion")]
)
def test_bad_methods(method, message):
    with pytest.raises(ValueError, match=message):
        optimal_cutoff(*binormal(20), method=method)
