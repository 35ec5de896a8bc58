import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, cross_validate

from skdtcomb import LogisticCombiner, PenalizedCombiner
from skdtcomb._numerics.penalized import elastic_net
from skdtcomb.exceptions import ConstantScoreWarning
from tests.reference import FOLDER, needs_reference, read_reference


def simulate(n_rows, n_markers, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 2
    X = rng.normal(size=(n_rows, n_markers)) + 0.7 * rng.normal(size=(n_rows, 1))
    X[:, :3] += y[:, None]
    return X * rng.uniform(0.5, 5, n_markers) + 3, y


def worst_violation(model, X, y, weights=None):
    """The largest breach of the optimality conditions anywhere on the path."""
    share = np.ones(len(y)) if weights is None else weights
    share = share / share.sum()
    centred = X - share @ X
    sd = np.where(np.ptp(X[share > 0], axis=0) > 0, np.sqrt(share @ centred**2), 1)
    unit = sd if model.scale_columns else 1
    residual = y - expit(model.coef_path_ @ X.T + model.intercept_path_[:, None])
    gradient = (residual * share) @ centred / unit
    coef, alphas = model.coef_path_ * unit, model.alphas_[:, None]
    l1, l2 = alphas * model.l1_ratio, alphas * (1 - model.l1_ratio)
    breach = np.where(
        coef != 0, abs(gradient - l1 * np.sign(coef) - l2 * coef), abs(gradient) - l1
    )
    return max((breach * unit / sd).max(), abs(residual @ share).max())


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.ConstantScoreWarning")
@given(
    shape=st.sampled_from([(12, 1), (8, 30), (60, 8), (40, 150), (30, 900), (300, 20)]),
    l1_ratio=st.sampled_from([0, 0.05, 0.5, 1]),
    scale=st.booleans(),
    seed=st.integers(0, 10_000),
)
def test_whole_paths_are_optimal(shape, l1_ratio, scale, seed):
    X, y = simulate(*shape, seed)
    X = np.column_stack([X, np.full(len(X), 0.1), X[:, 0], X[:, 0] ** 3])
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(y))
    weights[0] = 0
    model = PenalizedCombiner(l1_ratio, cv=2, scale_columns=scale).fit(X, y, weights)
    assert worst_violation(model, X, y, weights) < 1e-8
    assert not model.coef_path_[:, -3].any()


@pytest.mark.parametrize("l1_ratio", [0, 0.3, 1])
def test_coordinate_descent_agrees_with_newton(l1_ratio, monkeypatch):
    X, y = simulate(200, 30)
    newton = PenalizedCombiner(l1_ratio, cv=2).fit(X, y)
    monkeypatch.setattr(elastic_net, "_MAX_NEWTON_COLUMNS", 5)
    descent = PenalizedCombiner(l1_ratio, cv=2).fit(X, y)
    assert_allclose(descent.coef_path_, newton.coef_path_, atol=1e-7)


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.ConstantScoreWarning")
def test_paths_into_separation_on_skewed_powers_are_optimal():
    for seed in range(150):
        X = np.exp(3 * np.random.default_rng(seed).normal(size=(20, 3)))
        X, y = np.hstack([X, X**2, X**3]), X[:, 0] * X[:, 1] > 1
        assert worst_violation(PenalizedCombiner(cv=2).fit(X, y), X, y) < 1e-8


def test_a_path_of_many_columns_is_optimal():
    X, y = simulate(60, 3000)
    model = PenalizedCombiner(0.01, [1, 0.1]).fit(X, y)
    assert np.count_nonzero(model.coef_path_[-1]) > 1000
    assert worst_violation(model, X, y) < 1e-8


def test_a_fit_that_returns_to_python_many_times_is_optimal():
    X, y = simulate(3000, 900)
    model = PenalizedCombiner(alpha=1e-3).fit(X, y)
    assert len(X) * model.get_support().sum() ** 2 > 2 * elastic_net._WORK_PER_CALL
    assert worst_violation(model, X, y) < 1e-8


def test_the_path_starts_where_the_first_marker_enters():
    X, y = simulate(100, 10)
    model = PenalizedCombiner(alpha="glmnet").fit(X, y)
    assert not model.coef_path_[0].any()
    just_below = PenalizedCombiner(alpha=model.alphas_[0] * (1 - 1e-6)).fit(X, y)
    assert just_below.get_support().sum() == 1
    assert_allclose(np.diff(np.log(model.alphas_)), np.log(1e-4) / 99)


def test_cross_validated_deviance_equals_separate_fits():
    X, y = simulate(90, 6)
    alphas, cv = [0.1, 0.03, 0.01], StratifiedKFold(3)
    model = PenalizedCombiner(0.5, alphas, cv=cv).fit(X, y)
    deviances = [
        [
            2 * log_loss(y[test], fixed.fit(X[train], y[train]).predict_proba(X[test]))
            for train, test in cv.split(X, y)
        ]
        for fixed in (PenalizedCombiner(0.5, alpha) for alpha in alphas)
    ]
    assert_allclose(model.cv_deviance_, np.mean(deviances, axis=1), atol=2e-5)
    errors = np.std(deviances, axis=1, ddof=1) / np.sqrt(3)
    assert_allclose(model.cv_deviance_se_, errors, atol=2e-5)
    assert model.alpha_ == alphas[np.mean(deviances, axis=1).argmin()]


def test_the_one_standard_error_rule_takes_the_largest_such_penalty():
    model = PenalizedCombiner(alpha_rule="1se").fit(*simulate(200, 10))
    best = model.cv_deviance_.argmin()
    close = model.cv_deviance_ <= model.cv_deviance_[best] + model.cv_deviance_se_[best]
    assert model.alpha_ == model.alphas_[close].max() > model.alphas_[best]


@pytest.mark.parametrize("shape", [(80, 5), (30, 100)])
def test_integer_weights_equal_repeated_rows_with_the_default_split(shape):
    X, y = simulate(*shape)
    counts = np.random.default_rng(1).integers(0, 4, len(y))
    weighted = PenalizedCombiner(0.5).fit(X, y, counts)
    repeated = PenalizedCombiner(0.5).fit(X.repeat(counts, 0), y.repeat(counts))
    assert_allclose(weighted.cv_deviance_, repeated.cv_deviance_, atol=1e-5)
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-8)


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.ConstantScoreWarning")
@pytest.mark.parametrize("decimals", [0, 1, 8])
@pytest.mark.parametrize("seed", range(4))
def test_integer_weights_equal_repeated_rows_on_zero_inflated_markers(seed, decimals):
    rng = np.random.default_rng(seed)
    y = np.arange(150) % 2
    X = (rng.normal(size=(150, 3)) + y[:, None] - 1).clip(0).round(decimals)
    counts = rng.integers(0, 4, 150)
    weighted = PenalizedCombiner().fit(X, y, counts)
    repeated = PenalizedCombiner().fit(X.repeat(counts, 0), y.repeat(counts))
    assert weighted.alpha_ == pytest.approx(repeated.alpha_, rel=1e-9)
    assert_allclose(weighted.cv_deviance_, repeated.cv_deviance_, atol=1e-8)


def test_a_table_of_counts_is_tuned_as_its_patients_are():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 2), np.repeat([0, 1], 4)
    counts = np.array([90, 80, 20, 10, 15, 25, 70, 60])
    weighted = PenalizedCombiner().fit(X, y, counts)
    repeated = PenalizedCombiner().fit(X.repeat(counts, 0), y.repeat(counts))
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-8)
    assert weighted.coef_[0] > 2


def test_ridge_goes_on_to_the_penalty_that_a_very_skewed_marker_needs():
    rng = np.random.default_rng(0)
    y = np.arange(2400) % 2
    X = rng.normal(size=(2400, 6))
    X[:, 0] = np.exp(np.where(y, 3 + 2 * X[:, 0], X[:, 0] / 2))
    logistic, ridge, short = (
        roc_auc_score(y[400:], model.fit(X[:400], y[:400]).decision_function(X[400:]))
        for model in (
            LogisticCombiner(),
            PenalizedCombiner(0),
            PenalizedCombiner(0, "glmnet"),
        )
    )
    assert ridge > logistic - 0.01
    assert short < logistic - 0.05


@needs_reference
def test_ridge_keeps_up_with_logistic_regression_on_the_prostate_study():
    table = pd.read_csv(FOLDER / "panels" / "binary" / "byar_prostate.csv").dropna()
    y = table.pop("y")
    logistic, ridge = (
        cross_validate(model, table, y, cv=3, scoring="roc_auc")["test_score"].mean()
        for model in (LogisticCombiner(), PenalizedCombiner(0))
    )
    assert ridge > logistic - 0.01


def test_groups_keep_near_copies_from_flattering_a_small_penalty():
    rng = np.random.default_rng(0)
    patient = np.arange(40).repeat(4)
    X = rng.normal(size=(40, 60))[patient] + 0.01 * rng.normal(size=(160, 60))
    y = patient % 2
    assert PenalizedCombiner(0.5).fit(X, y).cv_deviance_.min() < 0.5
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConstantScoreWarning)
        for cv in (10, GroupKFold(3)):
            grouped = PenalizedCombiner(0.5, cv=cv).fit(X, y, groups=patient)
            assert grouped.cv_deviance_.min() > 1.1
        with sklearn.config_context(enable_metadata_routing=True):
            routed = cross_validate(
                PenalizedCombiner(0.5),
                X,
                y,
                cv=GroupKFold(3),
                params={"groups": patient},
                return_estimator=True,
            )
    assert routed["estimator"][0].cv_deviance_.min() > 1.1


def test_no_penalty_is_logistic_regression(cancer):
    plain = LogisticCombiner().fit(*cancer)
    for alpha in (0, 1e-12):
        model = PenalizedCombiner(alpha=alpha).fit(*cancer)
        assert_allclose(model.coef_, plain.coef_, rtol=1e-8)


def test_the_path_is_in_the_units_of_the_input():
    X, y = simulate(100, 4)
    plain = PenalizedCombiner().fit(X, y)
    scaled = PenalizedCombiner(standardize="tscore").fit(X, y)
    assert_allclose(scaled.coef_path_, plain.coef_path_, atol=1e-8)
    assert_allclose(scaled.intercept_path_, plain.intercept_path_, atol=1e-8)


def test_an_empty_lasso_is_a_fit_with_a_warning(cancer):
    with pytest.warns(ConstantScoreWarning):
        model = PenalizedCombiner(alpha=10).fit(*cancer)
    assert model.get_support(indices=True).size == 0
    assert_allclose(model.combination_score(cancer[0]), 212 / 569)


def test_running_out_of_steps_warns(monkeypatch):
    monkeypatch.setattr("skdtcomb._numerics.penalized.penalty_path._TOLERANCE", np.nan)
    with pytest.warns(ConvergenceWarning):
        PenalizedCombiner(alpha=0.1).fit(*simulate(50, 3))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"l1_ratio": 2}, "l1_ratio must be"),
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": "1se"}, "alpha must be"),
        ({"alpha": [0.1, 0]}, "above 0"),
        ({"alpha": []}, "above 0"),
        ({"alpha_rule": "1sd"}, "Did you mean '1se'"),
        ({"scale_columns": "no"}, "True or False"),
        ({"cv": KFold(2)}, "holds one class"),
        ({"cv": []}, "no splits"),
    ],
)
def test_bad_settings_are_refused(params, message):
    with pytest.raises(ValueError, match=message):
        PenalizedCombiner(**params).fit(simulate(20, 2)[0], np.arange(20) < 10)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("scale", [True, False])
def test_paths_agree_with_glmnet(l1_ratio, scale):
    glmnet = pytest.importorskip("glmnet")
    X, y = simulate(150, 12)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = PenalizedCombiner(l1_ratio, "glmnet", scale_columns=scale).fit(X, y, weights)
    peer = glmnet.LogitNet(l1_ratio, standardize=scale, n_splits=0, tol=1e-20)
    peer.fit(X, y, sample_weight=weights)
    assert_allclose(ours.alphas_, peer.lambda_path_, rtol=1e-6)
    # glmnet fits its first point at an infinite penalty.
    assert_allclose(ours.coef_path_[1:], peer.coef_path_[0].T[1:], atol=1e-7)
    assert_allclose(ours.intercept_path_[1:], peer.intercept_path_[0, 1:], atol=1e-7)


def test_the_formula_names_only_the_selected_markers():
    X, y = load_breast_cancer(return_X_y=True)
    model = PenalizedCombiner(alpha=0.1).fit(X, y)
    rule = compile(model.formula(), "formula", "eval")
    selected = {f"x{j}" for j in model.get_support(indices=True)}
    assert set(rule.co_names) == selected | {"expit"}
    rows = ({f"x{j}": value for j, value in enumerate(row)} for row in X)
    calls = [eval(rule, {"expit": expit}, row) for row in rows]
    assert_array_equal(calls, model.predict(X))


@needs_reference
def test_the_signature_of_roc632():
    reference = read_reference("optimism")
    data, expected = np.load(FOLDER / "data" / "dlbcl.npz"), reference["full_fit"]
    X, y = data["X"][:, : reference["n_features"]].astype(float), data["y"]
    alpha = reference["lambda1"] / len(y)
    model = PenalizedCombiner(alpha=alpha, scale_columns=False).fit(X, y)
    assert model.get_support(indices=True).tolist() == expected["nonzero_index"]
    assert_allclose(model.coef_[model.get_support()], expected["nonzero_coef"], 1e-6)
    assert_allclose(model.intercept_, expected["intercept"], rtol=1e-6)
    assert_allclose(roc_auc_score(y, model.combination_score(X)), expected["auc"])
