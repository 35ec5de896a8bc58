import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from skdtcomb._numerics.glm import lowess
from skdtcomb.exceptions import DirectionWarning
from skdtcomb.metrics import (
    calibration_statistics,
    smooth_calibration_curve,
)
from tests.reference import read_data, reference_cases


def study(seed, n=400, shift=0.0, slope=1.0):
    rng = np.random.default_rng(seed)
    linked = rng.normal(-0.7, 1.3, n)
    truth = expit(shift + slope * linked)
    return rng.random(n) < truth, expit(linked), truth


def local_line(x, y, at):
    reach = np.sort(np.abs(x - at))[2 * len(x) // 3 - 1]
    kernel = (1 - np.minimum(np.abs(x - at) / reach, 1) ** 3) ** 3
    return np.polyval(np.polyfit(x, y, 1, w=np.sqrt(kernel)), at)


@reference_cases("paired", lambda case: case["kind"] == "calibration")
def test_statistics_are_those_of_rms(case):
    data, glm = read_data(case["data"]), case["glm"]
    table = calibration_statistics(data[case["label"]], data[case["risk"]])
    fitted = table.iloc[[2, 1, 0]]
    assert_allclose(fitted.estimate, [*glm["intercept_slope"], glm["in_the_large"]])
    errors = [*glm["se"], glm["se_in_the_large"]]
    assert_allclose(fitted.standard_error, errors, rtol=1e-4)
    distances = table.estimate[["ici", "e90", "emax"]]
    assert_allclose(distances, list(case["lowess_delta_0"].values()), rtol=1e-6)


@pytest.mark.parametrize("n", [30, 500, 5000])
def test_the_smooth_is_a_line_through_the_nearest_rows(n):
    y, risk, _ = study(n, n)
    at = np.sort(risk)[:: n // 15]
    expected = [local_line(risk, y, each) for each in at]
    assert_allclose(lowess(risk, y, np.ones(n)).at(at), expected, atol=5e-4)


@pytest.mark.parametrize(("shift", "slope"), [(0, 1), (0.5, 1), (0, 0.6)])
def test_intervals_cover_the_truth(shift, slope):
    _, risk, truth = study(0, 200_000, shift, slope)
    true = [slope, shift, truth.sum() / risk.sum(), np.abs(truth - risk).mean()]
    tables = (
        calibration_statistics(*study(seed, 400, shift, slope)[:2]).iloc[1:5]
        for seed in range(100)
    )
    covered = np.mean([(t.low <= true) & (true <= t.high) for t in tables], axis=0)
    assert (covered >= 0.89).all()


def test_a_lucky_sample_does_not_prove_perfect_calibration():
    y, risk = np.arange(200) % 2, np.repeat([0.499, 0.501], 100)
    ici = calibration_statistics(y, risk).loc["ici"]
    assert ici.estimate < 0.002
    assert ici.high > 0.05


def test_gross_miscalibration_is_told_from_none():
    table = calibration_statistics(*study(0, 2000, shift=1)[:2])
    assert table.low["ici"] > 0.8 * table.estimate["ici"]
    assert table.low["calibration_in_the_large"] > 0.8
    curve = smooth_calibration_curve(*study(0, 2000, shift=1)[:2]).iloc[10:-30]
    assert (curve.low > curve.predicted).all()
    assert_allclose(curve.observed, expit(logit(curve.predicted) + 1), atol=0.06)


def test_whole_weights_are_repeated_rows_and_groups_undo_the_repeats():
    y, risk, _ = study(1, 120)
    weights = np.arange(120) % 4
    rows = np.arange(120).repeat(weights)
    for function in calibration_statistics, smooth_calibration_curve:
        repeated = function(y[rows], risk[rows])
        assert_allclose(function(y, risk, sample_weight=weights), repeated, atol=1e-6)
    y, risk, _ = study(1, 1000)
    rows = np.arange(1000).repeat(4)
    grouped = calibration_statistics(y[rows], risk[rows], groups=rows)
    plain = calibration_statistics(y, risk)
    assert_allclose(grouped.high - grouped.low, plain.high - plain.low, rtol=0.1)


def test_certain_risks_are_counted_and_leave_the_slope_alone():
    y, risk, _ = study(2)
    table = calibration_statistics(np.r_[y, 1, 0, 1], np.r_[risk, 0, 0, 1])
    assert_allclose(table[:3], calibration_statistics(y, risk)[:3])
    assert (table.attrs["n_certain"], table.attrs["n_certain_wrong"]) == (3, 1)
    ratio = (y.sum() + 2) / (risk.sum() + 1)
    assert_allclose(table.estimate["observed_over_expected"], ratio)


@pytest.mark.parametrize(
    "risk", [[0.1, 0.2, 0.7, 0.9], [0.5] * 4, [0, 0, 1, 1], [0] * 4], ids=str
)
def test_a_slope_that_cannot_be_estimated_is_nan(risk):
    table = calibration_statistics([0, 0, 1, 1], risk)
    assert table.loc["calibration_slope"].isna().all()
    assert table.loc["ici", ["estimate", "low", "high"]].notna().all()


def test_scores_and_the_wrong_column_are_noticed():
    y, risk, _ = study(0)
    with pytest.raises(ValueError, match="not a score"):
        calibration_statistics(y, logit(risk))
    with pytest.warns(DirectionWarning):
        calibration_statistics(y, 1 - risk)


def test_the_ici_limits_allow_for_what_smoothing_flattens():
    rng = np.random.default_rng(0)
    linked = rng.normal(0, 1.3, 100_000)
    risk, true = expit(linked), expit(1.6 * linked)
    ici = calibration_statistics(rng.random(len(risk)) < true, risk).loc["ici"]
    assert ici.estimate + 0.005 < np.abs(true - risk).mean() < ici.high
