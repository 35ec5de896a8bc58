import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import pointbiserialr
from sklearn.metrics import brier_score_loss

from skdtcomb import LogisticCombiner
from skdtcomb.metrics import (
    biserial_correlation,
    brier_decomposition,
    probability_scorer,
)


def forecasts(seed, n=60):
    rng = np.random.default_rng(seed)
    proba = np.r_[0.0, 1.0, rng.random(n - 2).round(rng.integers(1, 4))]
    return np.r_[0, 1, rng.random(n - 2) < proba[2:] ** 2].astype(int), proba


@given(st.integers(0, 10_000), st.integers(1, 30))
def test_terms_follow_their_definitions_and_add_up(seed, n_bins):
    y, p = forecasts(seed)
    parts = brier_decomposition(y, p, n_bins=n_bins)
    bins = np.minimum(np.floor(n_bins * p), n_bins - 1)
    p_bin, y_bin = (np.array([v[bins == b].mean() for b in bins]) for v in (p, y))
    within = np.mean((p - p_bin) ** 2 - 2 * (p - p_bin) * (y - y_bin))
    assert parts.reliability == pytest.approx(np.mean((p_bin - y_bin) ** 2))
    assert parts.within_bin == pytest.approx(within)
    sanders = parts.reliability + parts.refinement + within
    murphy = parts.reliability - parts.resolution + parts.uncertainty + within
    yates = parts.bias**2 + parts.min_variance + parts.scatter
    yates += parts.uncertainty * (1 - 2 * parts.slope)
    assert_allclose([parts.brier, sanders, murphy, yates], brier_score_loss(y, p))


def test_spiegelhalter_z_is_standard_normal_for_calibrated_probabilities():
    rng = np.random.default_rng(0)
    p = rng.random(200)
    z = [
        brier_decomposition(rng.random(200) < p, p).spiegelhalter_z for _ in range(800)
    ]
    assert abs(np.mean(z)) < 0.1
    assert abs(np.std(z) - 1) < 0.1


def test_missing_values_are_dropped_on_request():
    y, p = forecasts(0)
    for function, expected in (
        (brier_decomposition, replace(brier_decomposition(y, p), n_omitted=1)),
        (biserial_correlation, biserial_correlation(y, p)),
    ):
        assert function([1, *y], [np.nan, *p], nan_policy="omit") == expected


def test_integer_weights_equal_repeated_rows():
    y, p = forecasts(1)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    repeated = y.repeat(weights), p.repeat(weights)
    assert asdict(brier_decomposition(y, p, sample_weight=weights)) == pytest.approx(
        asdict(brier_decomposition(*repeated))
    )
    assert biserial_correlation(y, p, sample_weight=weights) == pytest.approx(
        biserial_correlation(*repeated)
    )


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-200, 0), (1, 1e9)])
def test_point_biserial_is_pearsons_correlation(scale, offset):
    y, p = forecasts(2)
    assert biserial_correlation(y, p * scale + offset) == pytest.approx(
        pointbiserialr(y, p).statistic
    )


def test_biserial_recovers_the_latent_correlation():
    rng = np.random.default_rng(0)
    latent, score = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 100_000).T
    found = biserial_correlation(latent > 0.8, score, kind="latent")
    assert found == pytest.approx(0.6, abs=0.01)


def test_scorers_take_any_labels_and_higher_is_better(cancer):
    X, y = cancer
    model = LogisticCombiner(pos_label="benign").fit(X, y)
    p = model.combination_score(X)
    parts = brier_decomposition(y, p, pos_label="benign")
    expected = {
        "brier": -parts.brier,
        "reliability": -parts.reliability,
        "resolution": parts.resolution,
        "refinement": -parts.refinement,
        "slope": parts.slope,
        "scatter": -parts.scatter,
        "point_biserial": biserial_correlation(y == "benign", p),
        "biserial": biserial_correlation(y == "benign", p, kind="latent"),
    }
    for measure, value in expected.items():
        scorer = pickle.loads(pickle.dumps(probability_scorer(measure)))
        assert scorer(model, X, y) == pytest.approx(value)


@pytest.mark.parametrize(
    ("function", "y", "values", "message"),
    [
        (brier_decomposition, [0, 1], [-0.5, 2.0], "predict_proba"),
        (brier_decomposition, ["ill", "well"], [0.2, 0.7], "pos_label"),
        (brier_decomposition, [0, 1], [0.2, np.nan], "missing"),
        (brier_decomposition, [0, 1, 1], [0.2, 0.3], "inconsistent"),
        (biserial_correlation, [0, 1, 1], [0.1, 0.1, 0.1], "undefined"),
    ],
)
def test_bad_input_is_refused(function, y, values, message):
    with pytest.raises(ValueError, match=message):
        function(y, values)
