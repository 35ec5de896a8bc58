"""The logistic and discriminant scores against independent solutions."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from skdtcomb import LogisticCombiner, MinimaxCombiner, ScoringCombiner, SuLiuCombiner
from tests.combiners.oracles import panel_problem
from tests.samples import unpenalized


def mixed_weights(X, sick, t):
    covariance = t * np.cov(X[sick].T) + (1 - t) * np.cov(X[~sick].T)
    return np.linalg.solve(covariance, X[sick].mean(axis=0) - X[~sick].mean(axis=0))


@pytest.mark.parametrize("seed", range(6))
def test_weights_equal_the_textbook_ones(seed):
    X, sick = panel_problem(seed)
    peer = unpenalized(tol=1e-12, solver="newton-cholesky").fit(X, sick)
    model = LogisticCombiner().fit(X, sick)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-8)
    rounded = [float(f"{slope:.2g}") for slope in peer.coef_[0]]
    assert ScoringCombiner().fit(X, sick).coef_.tolist() == rounded
    for model, expected in (
        (SuLiuCombiner(), mixed_weights(X, sick, 0.5) / 2),
        (MinimaxCombiner(0.2), mixed_weights(X, sick, 0.2)),
    ):
        np.testing.assert_allclose(model.fit(X, sick).coef_, expected)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("n_markers", "n_points"), [(2, 301), (3, 101)])
def test_minimax_is_no_worse_than_a_grid(seed, n_markers, n_points):
    X, sick = panel_problem(seed)
    X = X[:, :n_markers] * np.where(sick[:, None], [2, 1, 0.5][:n_markers], 1)
    scores = [X @ mixed_weights(X, sick, t) for t in np.linspace(0, 1, n_points)]
    best = max(np.mean(s[sick][:, None] > s[~sick]) for s in scores)
    model = MinimaxCombiner().fit(X, sick)
    assert model.objective_ >= best - 1e-12
    np.testing.assert_allclose(model.coef_, mixed_weights(X, sick, model.t_))


def test_rounding_every_slope_away_is_an_error(cancer):
    X, y = cancer
    with pytest.raises(ValueError, match="ndigits=0 rounds every slope to zero"):
        ScoringCombiner(0).fit(X * 100, y)


@pytest.mark.parametrize(
    "kind", [LogisticCombiner, ScoringCombiner, SuLiuCombiner, MinimaxCombiner]
)
@pytest.mark.parametrize("shape", ["separable", "label", "copies", "wide", "one case"])
def test_degenerate_data_give_a_usable_model(kind, shape):
    rng = np.random.default_rng(0)
    sick = np.arange(20) < (1 if shape == "one case" else 9)
    X = rng.normal(size=(20, 50 if shape == "wide" else 2))
    X[:, 0] = sick if shape == "label" else X[:, 0] + 9 * sick
    if shape == "copies":
        X = np.column_stack([X, 2 * X[:, 0], np.full(20, 0.1)])
    model = kind().fit(X, sick)
    assert np.isfinite(model.coef_).all()
    assert roc_auc_score(sick, model.decision_function(X)) == 1
    np.testing.assert_array_equal(model.predict(X), sick)


def test_scores_that_tie_on_paper_tie():
    rng = np.random.default_rng(0)
    tenths = rng.integers(30, size=(400, 2))
    sick = tenths.sum(axis=1) + rng.normal(size=400) * 20 > 30
    model = ScoringCombiner(1).fit(tenths / 10, sick)
    hundredths = tenths @ np.rint(10 * model.points_)
    score = model.combination_score(tenths / 10)
    assert len(set(score)) == len(set(hundredths))
