import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from skdtcomb._numerics.glm.logistic import fit_logistic


def simulate(n_rows, n_markers):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_markers))
    return X, rng.random(n_rows) < expit(X[:, 0] - 1), rng.uniform(0.5, 2, n_rows)


@pytest.mark.parametrize("shape", [(30, 1), (200, 10), (70_000, 2), (3000, 60)])
def test_the_gradient_vanishes(shape):
    X, positive, weights = simulate(*shape)
    slopes, intercept = fit_logistic(X, positive, weights)
    residual = (positive - expit(X @ slopes + intercept)) * weights / weights.sum()
    assert_allclose([residual.sum(), *residual @ X], 0, atol=1e-12)


@pytest.mark.parametrize("value", [1e4, 1e9, 1e12])
def test_an_outlier_on_its_own_side_changes_nothing(value):
    X, positive, weights = simulate(200, 2)
    expected = fit_logistic(X[1:], positive[1:], weights[1:])
    X[0, 0], positive[0] = value, True
    assert_allclose(np.hstack(fit_logistic(X, positive, weights)), np.hstack(expected))


def test_copies_share_a_slope_and_constants_get_none():
    X, positive, weights = simulate(200, 1)
    (slope,), _ = fit_logistic(X, positive, weights)
    slopes, _ = fit_logistic(np.hstack([X, X, X * 0 + 0.1]), positive, weights)
    assert_allclose(slopes, [slope / 2, slope / 2, 0])


@pytest.mark.parametrize("shape", [(20, 500), (40, 39), (20_000, 1)])
def test_separable_classes_are_separated(shape):
    X, _, weights = simulate(*shape)
    positive = X[:, 0] > 0
    slopes, intercept = fit_logistic(X, positive, weights)
    assert np.array_equal(X @ slopes + intercept > 0, positive)
