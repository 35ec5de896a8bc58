import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import chdtrc, expit, ndtri

from skdtcomb._numerics.glm import Likelihood, estimate_logistic
from tests.reference import read_data, reference_cases

Z = ndtri(0.975)


def sample(seed, n=40, p=3, effect=1.0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3 == 0
    X = (rng.normal(size=(n, p)) + effect * y[:, None]) * 10.0 ** rng.integers(-1, 2, p)
    return X, y, rng.integers(1, 4, n).astype(float)


def brute_force(X, y, weights, firth, held=None):
    """Return the highest log-likelihood and its place, with one coefficient held."""
    design = np.column_stack([np.ones(len(X)), X])
    scale = np.abs(design).mean(axis=0)

    def place(free):
        coef = free / scale
        if held:
            coef[held[0]] = held[1]
        return coef

    def loss(free):
        logit = design @ place(free)
        value = weights @ np.logaddexp(0, np.where(y, -logit, logit))
        information = design.T * (weights * expit(logit) * expit(-logit)) @ design
        return value - firth * np.linalg.slogdet(information)[1] / 2

    found = minimize(loss, np.zeros(len(scale)), tol=1e-8)
    return -found.fun, place(found.x)


@reference_cases("paired", lambda case: case["kind"] == "firth")
def test_firth_agrees_with_brglm2_and_logistf(case):
    data = read_data(case["data"])
    X = data[case["markers"]].to_numpy(float)
    y = (data[case["label"]] == case["pos_label"]).to_numpy()
    fit = Likelihood(X, y, np.ones(len(y)), firth=True)
    assert_allclose(fit.estimates.coef, case["coef"], rtol=1e-6)
    assert_allclose(fit.estimates.errors, case["se_brglm2"], rtol=1e-6)
    if "profile_lower" in case:
        terms = range(X.shape[1] + 1)
        low, high = np.transpose([fit.limits(j, Z) for j in terms])
        assert_allclose(low, case["profile_lower"], rtol=1e-4)
        assert_allclose(high, case["profile_upper"], rtol=1e-4)
        pvalues = [chdtrc(1, fit.ratio_statistic(j)) for j in terms]
        assert_allclose(pvalues, case["penalised_lr_p"], rtol=1e-4)


@pytest.mark.parametrize("firth", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_tests_and_limits_agree_with_a_general_optimiser(seed, firth):
    data = sample(seed)
    fit = Likelihood(*data, firth=firth)
    best, coef = brute_force(*data, firth)
    assert_allclose(fit.estimates.coef, coef, rtol=1e-4)
    for j in 0, 2:
        lost = best - brute_force(*data, firth, (j, 0.0))[0]
        assert_allclose(fit.ratio_statistic(j), 2 * lost, atol=1e-6)
        for limit in fit.limits(j, Z):
            lost = best - brute_force(*data, firth, (j, limit))[0]
            assert_allclose(2 * lost, Z**2, rtol=1e-4)


def test_a_two_by_two_table_has_woolfs_error_and_firth_adds_a_half():
    X, y = np.array([[1.0], [1], [0], [0]]), np.array([True, False, True, False])
    counts = np.array([12.0, 3, 5, 20])
    plain = estimate_logistic(X, y, counts)
    assert_allclose(plain.errors[1], np.sqrt((1 / counts).sum()), rtol=1e-6)
    counts[1] = 0
    corrected = estimate_logistic(X, y, counts, firth=True)
    assert_allclose(corrected.coef[1], np.log(counts + 0.5) @ [1, -1, -1, 1])


@pytest.mark.parametrize("seed", range(20))
def test_only_the_terms_that_separate_lose_their_errors(seed):
    X, y, weights = sample(seed, n=90, effect=0.5)
    assert np.isfinite(estimate_logistic(X, y, weights).errors).all()
    X[:, 0] = y & (np.arange(90) < 20)  # a sign that no control has
    errors = estimate_logistic(X, y, weights).errors
    assert np.isinf(errors).tolist() == [False, True, False, False]
    rest = X[:, 0] == 0
    others = Likelihood(X[rest, 1:], y[rest], weights[rest])
    assert_allclose(
        Likelihood(X, y, weights).limits(2, Z), others.limits(1, Z), rtol=1e-4
    )
    complete = sample(seed, effect=8)
    assert np.isinf(estimate_logistic(*complete).errors).all()
    assert np.isfinite(estimate_logistic(*complete, firth=True).errors).all()


@pytest.mark.parametrize("firth", [False, True])
def test_collinear_and_constant_columns_have_no_error_and_spare_the_rest(firth):
    X, y, weights = sample(0)
    wide = np.column_stack([X, 2 * X[:, 0], np.full(len(X), 7.0)])
    errors = estimate_logistic(wide, y, weights, firth=firth).errors
    assert np.isnan(errors[1:]).tolist() == [True, False, False, True, True]
    expected = estimate_logistic(X, y, weights, firth=firth).errors
    assert_allclose(errors[2:4], expected[2:], rtol=1e-5)


def test_copies_in_one_cluster_add_no_precision():
    X, y, _ = sample(0, n=2000)
    once = estimate_logistic(X, y, np.ones(2000)).errors
    rows = np.repeat(np.arange(2000), 3)
    thrice = Likelihood(X[rows], y[rows], np.ones(6000)).cluster_errors(rows)
    assert_allclose(thrice, once, rtol=0.1)
