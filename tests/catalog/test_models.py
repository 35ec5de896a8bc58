import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from skdtcomb import Rule, make_combiner
from skdtcomb.catalog._models import (
    AdaptiveSplines,
    BayesianLogistic,
    ComponentwiseBoosting,
    MixtureDiscriminant,
    RobustDiscriminant,
    SparsePLS,
    StabilizedDiscriminant,
    SubsetRotation,
    _mars,
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
X[:, 3] = X[:, 3] > 0.5
X[:, 1] += 0.5 * X[:, 0]
Y = RNG.random(400) < expit(2 * np.abs(X[:, 0]) - 1.5 + X[:, 1] + X[:, 3])


# The first four risks from R's arm, mboost, earth and mda, at their defaults. Knots
# and random starts differ a little in the last two.
@pytest.mark.parametrize(
    ("model", "shape", "risks", "tolerance"),
    [
        (BayesianLogistic(), (30, 4), [0.339138, 0.773677, 0.143936, 0.487227], 2e-6),
        (
            ComponentwiseBoosting(),
            (400, 4),
            [0.550056, 0.761504, 0.239523, 0.257397],
            1e-6,
        ),
        (
            ComponentwiseBoosting(smooth=True),
            (400, 3),
            [0.372911, 0.587752, 0.242382, 0.733537],
            1e-6,
        ),
        (AdaptiveSplines(), (400, 4), [0.257746, 0.701548, 0.132097, 0.827028], 0.01),
        (
            AdaptiveSplines(link="discriminant"),
            (400, 4),
            [0.256955, 0.709218, 0.143702, 0.832978],
            0.01,
        ),
        (
            MixtureDiscriminant(2, 0),
            (400, 3),
            [0.418064, 0.511002, 0.243458, 0.729834],
            0.02,
        ),
    ],
)
def test_risks_agree_with_r(model, shape, risks, tolerance):
    markers = X[: shape[0], : shape[1]]
    model.fit(markers, Y[: shape[0]])
    assert_allclose(model.predict_proba(markers[:4])[:, 1], risks, atol=tolerance)


def test_the_gain_of_a_knot_is_that_of_least_squares():
    ones = np.ones(400)
    known = np.column_stack([ones / 20, Y - Y.mean()])
    gain, knot = _mars._best_knot(X, 0, np.argsort(-X[:, 0]), ones, ones, known)

    def fall(knot):
        design = np.column_stack([ones, X[:, 0], np.maximum(X[:, 0] - knot, 0)])
        return 400 * Y.var() - np.linalg.lstsq(design, 1.0 * Y, rcond=None)[1][0]

    assert gain == pytest.approx(fall(knot))
    assert gain == pytest.approx(max(map(fall, np.sort(X[:, 0])[9:-9])), rel=0.005)


def test_only_products_of_hinges_find_an_interaction():
    y = (X[:, 0] > 0) & (X[:, 2] > 0) | (X[:, 0] < -0.5) & (X[:, 2] < 0)
    additive, products = (
        roc_auc_score(y[250:], model.fit(X[:250], y[:250]).decision_function(X[250:]))
        for model in (AdaptiveSplines(1), AdaptiveSplines(2))
    )
    assert products > 0.95 > 0.85 > additive


@pytest.mark.parametrize(
    "name",
    ["earth", "fda", "glmboost", "gamboost", "bayesglm", "spls", "slda", "dwdLinear"],
)
def test_a_method_with_a_formula_is_a_rule_and_bears_awkward_markers(name):
    awkward = np.column_stack([X, np.ones(400), 1e6 + X[:, 1]])
    model = make_combiner(name, cv=2).fit(awkward, Y)
    rule = Rule.from_json(Rule.from_estimator(model).to_json())
    assert (rule.predict(awkward) == model.predict(awkward)).all()
    assert roc_auc_score(Y, model.decision_function(awkward)) > 0.6


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")
def test_bagging_bears_a_class_of_three():
    y = X[:60, 0] >= np.sort(X[:60, 0])[-3]
    model = make_combiner("bagEarthGCV", cv=2).fit(X[:60], y)
    assert roc_auc_score(y, model.decision_function(X[:60])) > 0.95


def test_component_methods_are_discriminant_analyses_of_their_components():
    z = scale(X)
    principal = PCA().fit(z)
    components = principal.transform(z)[:, principal.explained_variance_ > 400 / 399]
    strong = np.abs((Y - Y.mean()) @ z)
    sparse = PLSRegression(1).fit(chosen := z[:, strong >= 0.4 * strong.max()], Y)
    assert 0 < chosen.shape[1] < 4
    for model, scores in [
        (StabilizedDiscriminant(), components),
        (SparsePLS(1, 0.4), sparse.transform(chosen)),
    ]:
        expected = LDA().fit(scores, Y).predict_proba(scores)
        assert_allclose(model.fit(X, Y).predict_proba(X), expected, atol=2e-3)


def test_one_subclass_is_linear_discriminant_analysis():
    expected = LDA(solver="lsqr").fit(X, Y).predict_proba(X)
    assert_allclose(MixtureDiscriminant(1).fit(X, Y).predict_proba(X), expected)


def test_kernel_dwd_minimises_its_objective():
    z, side = scale(X[:40, :2]) * np.sqrt(39 / 40), np.where(Y[:40], 1, -1)
    kernel = rbf_kernel(z)

    def objective(coef):
        margin = side * (coef[0] + kernel @ coef[1:])
        loss = np.where(margin > 0.5, 1 / (4 * np.maximum(margin, 0.5)), 1 - margin)
        return loss.mean() + 0.1 * coef[1:] @ kernel @ coef[1:]

    best = minimize(objective, np.zeros(41), tol=1e-9).x
    pipeline = make_combiner("dwdRadial", alpha=0.1).fit(X[:40, :2], Y[:40]).estimator_
    score = pipeline[-1].combination_score(pipeline[:-1].transform(X[:40, :2]))
    assert_allclose(score, best[0] + kernel @ best[1:], atol=2e-3)


@pytest.mark.parametrize("pooled", [True, False])
def test_robust_discriminants_ignore_wild_rows(pooled):
    y = np.arange(400) % 2
    markers = X[:, [0, 2]] + 1.5 * y[:, None]
    truth = expit(1.5 * markers.sum(axis=1) - 2.25)
    spoiled = np.where(
        (np.arange(400) < 60)[:, None] * y[:, None], markers - 20, markers
    )
    risk = RobustDiscriminant(pooled, 0).fit(spoiled, y).predict_proba(markers)[:, 1]
    assert np.abs(risk - truth).mean() < 0.07
    assert roc_auc_score(y, LDA().fit(spoiled, y).decision_function(markers)) < 0.5


@pytest.mark.parametrize("name", ["Linda", "QdaCov", "mda"])
def test_collinear_markers_are_refused_by_their_cause(name):
    with pytest.raises(ValueError, match="covariance is singular"):
        make_combiner(name).fit(X[:, [0, 1, 1]], Y)


def test_a_rotation_keeps_distances_and_suits_a_slanted_boundary():
    turned = SubsetRotation(random_state=0).fit_transform(X, Y)
    assert_allclose(turned @ turned.T, X @ X.T, atol=1e-10)
    slanted = X[:, [0]] * [3, 3] + X[:, [2]] * [0.2, -0.2]
    y = X[:, 2] > 0
    rotated, bagged = (
        make_combiner(name, cv=2)
        .fit(slanted[:100], y[:100])
        .score(slanted[100:], y[100:])
        for name in ("rotationForest", "treebag")
    )
    assert rotated > bagged + 0.1


@pytest.mark.parametrize("name", ["gamboost", "earth", "fda"])
def test_splines_level_off_beyond_the_training_range(name):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.4
    X = np.exp(rng.normal(size=(300, 2)) + np.outer(y, [1.5, 0.4]))
    model, highest = make_combiner(name, cv=2).fit(X, y), X[:, 0].max()
    rows = np.array([[highest, 1], [1000 * highest, 1]])
    assert_allclose(*model.predict_proba(rows))
    assert model.predict(rows).all()
