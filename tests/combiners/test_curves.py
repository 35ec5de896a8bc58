"""Each kind of curve against an independent fit."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import estimator_checks_generator

from skdtcomb import (
    GAMCombiner,
    LogisticCombiner,
    PenalizedCombiner,
    PolynomialCombiner,
    PyGAMCombiner,
    SplineCombiner,
)
from tests.contract import run_check


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250, 2))
    y = rng.random(250) < expit(2 * np.sin(2 * X[:, 0]) + X[:, 1])
    return np.column_stack([X[:, 0] + 4, np.exp(X[:, 1])]).round(2), y


def assert_same_model(model, X, y, peer, columns):
    expected = peer.fit(np.column_stack(columns), y)
    assert_allclose(
        model.fit(X, y).predict_proba(X),
        expected.predict_proba(np.column_stack(columns)),
        atol=1e-8,
    )


@pytest.mark.parametrize("l1_ratio", [None, 0, 0.5, 1])
def test_polynomials_equal_a_fit_of_raw_powers(l1_ratio, data):
    X, y = data
    a, b = X.T
    model = PolynomialCombiner([3, 2], True, l1_ratio)
    peer = LogisticCombiner() if l1_ratio is None else PenalizedCombiner(l1_ratio)
    assert_same_model(model, X, y, peer, [a, a**2, a**3, b, b**2, a * b])
    assert_allclose(model.term_coef_, peer.coef_, rtol=1e-6)
    assert_allclose(model.term_intercept_, peer.intercept_, rtol=1e-6)


@pytest.mark.parametrize("degrees", [(1, 3), (2, 5)])
def test_b_splines_span_the_truncated_powers(degrees, data):
    X, y = data
    dfs, columns = (5, 6), []
    for x, degree, df in zip(X.T, degrees, dfs, strict=True):
        knots = np.quantile(x, np.linspace(0, 1, df - degree + 2)[1:-1])
        columns += [(x - x.mean()) ** power for power in range(1, degree + 1)]
        columns += [np.maximum(knot - x, 0) ** degree for knot in knots]
    model = SplineCombiner(degree=degrees, df=dfs)
    assert_same_model(model, X, y, LogisticCombiner(), columns)


@pytest.mark.parametrize("df", [1, 2, 5])
def test_natural_splines_span_the_restricted_cubics(df, data):
    X, y = data
    columns = []
    for x in X.T:
        *knots, last = np.quantile(x, np.linspace(0, 1, df + 1))
        cubics = [np.maximum(x - knot, 0) ** 3 / (last - knot) for knot in knots]
        columns += [x, *(cubic - cubics[-1] for cubic in cubics[:-1])]
    assert_same_model(
        SplineCombiner("natural", df=df), X, y, LogisticCombiner(), columns
    )


def test_tied_quantiles_give_way_to_those_of_the_distinct_values():
    x = np.maximum(np.arange(100.0), 79)
    model = SplineCombiner("natural").fit(x[:, None], np.arange(100) % 3 == 0)
    assert_allclose(model.knots_[0], [79, 84, 89, 94, 99])


def smoothing_spline(x, z, weights, df):
    """Reinsch's smoother with a knot at every value, and the trace df + 1."""
    values, places = np.unique(x, return_inverse=True)
    w, h = np.bincount(places, weights), np.diff(values)
    second = np.diff(np.diff(np.eye(len(values)), axis=0) / h[:, None], axis=0)
    mass = (
        np.diag(h[1:] + h[:-1]) / 3 + (np.diag(h[1:-1], 1) + np.diag(h[1:-1], -1)) / 6
    )
    root = np.linalg.solve(np.linalg.cholesky(mass), second / np.sqrt(w))
    _, stiffness, modes = np.linalg.svd(root)
    stiffness = np.append(stiffness, [0, 0]) ** 2
    log_penalty = brentq(
        lambda t: (1 / (1 + np.exp(t) * stiffness)).sum() - df - 1, -30, 30
    )
    means = np.bincount(places, weights * z) / w
    kept = modes @ (np.sqrt(w) * means) / (1 + np.exp(log_penalty) * stiffness)
    return (kept @ modes / np.sqrt(w))[places]


@pytest.mark.parametrize("dfs", [(4, 4), (1.5, 2.5), (9, 3)])
def test_the_gam_is_the_fixed_point_of_local_scoring(dfs, data):
    X, y = data
    model = GAMCombiner(dfs).fit(X, y)
    p = model.combination_score(X)
    for j, df in enumerate(dfs):
        curve = logit(model.combination_score(np.where(np.arange(2) == j, X, X[0])))
        working = curve + (y - p) / (p * (1 - p))
        smoothed = smoothing_spline(X[:, j], working, p * (1 - p), df)
        assert np.abs((smoothed - curve) * p * (1 - p)).max() < 3e-4


def test_one_degree_of_freedom_is_logistic_regression(data):
    X, y = data
    assert_same_model(GAMCombiner(1), X, y, LogisticCombiner(), X.T)


@pytest.mark.parametrize(
    "model", [PolynomialCombiner(), SplineCombiner(), GAMCombiner()], ids=repr
)
@pytest.mark.parametrize("n_values", [2, 3])
def test_few_values_get_their_own_rates(model, n_values):
    x = np.repeat([0.1, 0.3, 0.7][:n_values], 100)
    y = np.arange(len(x)) % 100 < np.repeat([20, 70, 40][:n_values], 100)
    score = model.fit(x[:, None], y).combination_score(x[::100, None])
    assert_allclose(score, [0.2, 0.7, 0.4][:n_values], atol=0.005)


def test_pygam_is_reproduced_inside_and_beyond_the_range(data):
    pygam = pytest.importorskip("pygam")
    X, y = data
    model = PyGAMCombiner(beyond="continue").fit(X, y)
    with np.errstate(all="ignore"):
        peer = pygam.LogisticGAM().gridsearch(X, y, progress=False)
    assert_allclose(model.lam_, peer.lam[0][0])
    assert_allclose(model.edof_, peer.statistics_["edof"], rtol=1e-3)
    rows = np.vstack([X, X * [1.3, -0.1]])
    assert_allclose(model.combination_score(rows), peer.predict_proba(rows), atol=1e-4)


def test_pygam_can_be_searched_with_text_labels(cancer):
    pytest.importorskip("pygam")
    grid = {"lam": [1.0, 100.0]}
    search = GridSearchCV(PyGAMCombiner(8), grid, cv=3, scoring="roc_auc").fit(*cancer)
    assert search.best_score_ > 0.94


def test_pygam_passes_the_common_checks():
    pytest.importorskip("pygam")
    for estimator, check in estimator_checks_generator(PyGAMCombiner(4, 1.0)):
        # That check wants 7 digits on separable data; pygam stops at 4.
        if "weight_equivalence" not in check.func.__name__:
            run_check(estimator, check)


@pytest.mark.parametrize("installed", [None, SimpleNamespace(__version__="0.8.0")])
def test_without_a_recent_pygam_the_error_names_the_remedy(
    installed, data, monkeypatch
):
    monkeypatch.setitem(sys.modules, "pygam", installed)
    with pytest.raises(ImportError, match=r"pip install 'pygam>=0\.12'.*GAMCombiner"):
        PyGAMCombiner().fit(*data)
