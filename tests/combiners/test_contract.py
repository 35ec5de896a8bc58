"""The contract of the base class, through the linear, searched and operator scores."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skdtcomb import (
    LogisticCombiner,
    MarkerScaler,
    MinimaxCombiner,
    MinMaxCombiner,
    OperatorCombiner,
    PepeCaiLangtonCombiner,
    PepeThompsonCombiner,
    ScoringCombiner,
    StepwiseCombiner,
    SuLiuCombiner,
    TodorSaplacanCombiner,
    make_combiner,
)
from skdtcomb.exceptions import ConstantScoreWarning
from tests.contract import run_check

COMBINERS = [
    LogisticCombiner(),
    ScoringCombiner(),
    PepeThompsonCombiner(),
    PepeCaiLangtonCombiner(),
    TodorSaplacanCombiner(),
    SuLiuCombiner(),
    MinimaxCombiner(),
    MinMaxCombiner(),
    MinMaxCombiner("youden", "iqr"),
    StepwiseCombiner(),
    OperatorCombiner(),
    OperatorCombiner("taneja"),
    OperatorCombiner("lorentzian", "exp"),
]
each_combiner = pytest.mark.parametrize("combiner", COMBINERS, ids=repr)
FUNCTIONS = vars(np) | vars(special) | {"iqr": stats.iqr, "round": round}


def problem(seed=0, n_rows=120, n_markers=3):
    rng = np.random.default_rng(seed)
    sick = rng.random(n_rows) < 0.4
    X = np.exp(rng.normal(size=(n_rows, n_markers)) / 2 + 0.4 * sick[:, None]).round(2)
    columns = list("abcdef"[:n_markers])
    return pd.DataFrame(X, columns=columns), np.where(sick, "needed", "not_needed")


@parametrize_with_checks(COMBINERS)
def test_common_checks(estimator, check):
    run_check(estimator, check)


@each_combiner
@pytest.mark.parametrize("pos_label", ["needed", "not_needed"])
def test_score_threshold_decision_and_prediction_agree(combiner, pos_label):
    X, y = problem()
    model = clone(combiner).set_params(pos_label=pos_label).fit(X, y)
    sign = 1 if model.direction_ == "higher" else -1
    score, threshold = sign * model.combination_score(X), sign * model.threshold_
    called = model.predict(X) == pos_label
    np.testing.assert_array_equal(called, score >= threshold)
    np.testing.assert_array_equal(
        model.decision_function(X) > 0, model.predict(X) == "not_needed"
    )
    assert threshold == pytest.approx((score[called].min() + score[~called].max()) / 2)
    sick = y == pos_label
    fpr, tpr, _ = roc_curve(sick, score)
    assert called[sick].mean() - called[~sick].mean() == pytest.approx(max(tpr - fpr))
    auc = roc_auc_score(y, model.decision_function(X))
    assert auc == pytest.approx(roc_auc_score(sick, score))
    assert auc > 0.7


@each_combiner
@pytest.mark.parametrize("standardize", [None, "tscore", "range"])
@pytest.mark.parametrize("seed", range(3))
def test_formula_reproduces_the_training_predictions(combiner, standardize, seed):
    X, y = problem(seed)
    model = clone(combiner).set_params(standardize=standardize, pos_label="needed")
    formula = model.fit(X, y).formula()
    calls = [eval(formula, FUNCTIONS | row) for row in X.to_dict("records")]
    np.testing.assert_array_equal(calls, model.predict(X))


@each_combiner
@pytest.mark.parametrize("n_markers", [1, 2, 3])
def test_integer_weights_equal_repeated_rows(combiner, n_markers):
    X, y = problem(n_markers=n_markers)
    weights = np.random.default_rng(1).integers(4, size=len(y))
    weighted = clone(combiner).fit(X, y, sample_weight=weights)
    repeated = clone(combiner).fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    np.testing.assert_allclose(
        weighted.decision_function(X), repeated.decision_function(X), atol=1e-7
    )


@each_combiner
def test_equal_shares_as_weights_change_nothing(combiner):
    X, y = problem(n_markers=2)
    weighted = clone(combiner).fit(X, y, sample_weight=np.full(len(y), 1 / len(y)))
    np.testing.assert_allclose(
        weighted.decision_function(X),
        clone(combiner).fit(X, y).decision_function(X),
        atol=1e-7,
    )


@each_combiner
def test_a_row_scores_the_same_in_any_batch(combiner):
    X, y = problem(n_markers=6)
    model = clone(combiner).fit(X.to_numpy(), y)
    alone = [model.combination_score(row[None])[0] for row in X.to_numpy()]
    for layout in (np.ascontiguousarray, np.asfortranarray):
        np.testing.assert_array_equal(model.combination_score(layout(X)), alone)


@pytest.mark.parametrize("combiner", COMBINERS[1:7], ids=repr)
def test_coefficients_are_in_the_units_of_the_input(combiner):
    X, y = problem()
    model = clone(combiner).set_params(standardize="tscore").fit(X, y)
    np.testing.assert_allclose(
        X @ model.coef_ + model.intercept_, model.combination_score(X)
    )


@each_combiner
def test_pipeline_cross_validation_and_pickle(combiner):
    X, y = problem()
    pipeline = make_pipeline(MarkerScaler("deviance"), clone(combiner))
    assert cross_val_score(pipeline, X, y, scoring="roc_auc", cv=3).mean() > 0.7
    saved = pickle.dumps(pipeline.fit(X, y))
    assert b"skdtcomb._" not in saved
    assert b"skdtcomb.combiners" not in saved
    np.testing.assert_array_equal(pickle.loads(saved).predict(X), pipeline.predict(X))


def test_grid_search_over_methods_in_two_processes(cancer):
    pipeline = make_pipeline(MarkerScaler(), LogisticCombiner())
    grid = {"logisticcombiner": COMBINERS[:10]}
    searches = [
        GridSearchCV(pipeline, grid, scoring="roc_auc", n_jobs=n_jobs).fit(*cancer)
        for n_jobs in (1, 2)
    ]
    serial, parallel = (search.cv_results_["mean_test_score"] for search in searches)
    np.testing.assert_array_equal(serial, parallel)
    assert serial.min() > 0.88


@given(st.floats(-1e49, 1e49), st.booleans())
def test_threshold_splits_adjacent_floats(low, flip):
    X = [[low], [low], [np.nextafter(low, np.inf)]]
    y = [flip, flip, not flip]
    model = OperatorCombiner("add", power=1)
    if abs(low) > 1e-290:
        assert model.fit(X, y).predict(X).tolist() == y


def test_fixed_cutoff_includes_the_value_itself():
    model = OperatorCombiner("add", power=1, cutoff=0.7).fit([[0], [1]], [0, 1])
    for dtype in (np.float64, np.float32):
        assert model.predict(np.array([[0.69], [0.7]], dtype)).tolist() == [0, 1]


def test_a_fixed_probability_needs_to_know_the_class(cancer):
    with pytest.raises(ValueError, match="pos_label='benign' or pos_label='malignant'"):
        LogisticCombiner(cutoff=0.2).fit(*cancer)
    with pytest.raises(ValueError, match="must lie in"):
        LogisticCombiner(cutoff=20, pos_label="malignant").fit(*cancer)


@each_combiner
def test_constant_markers_are_not_silent(combiner):
    with pytest.warns(ConstantScoreWarning):
        model = clone(combiner).fit(np.ones((8, 3)), [0, 1] * 4)
    with warnings.catch_warnings(action="error"):
        assert np.isfinite(model.decision_function(np.ones((2, 3)))).all()


def test_a_failed_refit_leaves_no_usable_model(cancer):
    X, y = cancer
    model = LogisticCombiner().fit(X, y)
    with pytest.raises(ValueError, match="missing"):
        model.fit(X * np.nan, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.ConstantScoreWarning")
@pytest.mark.parametrize(
    "name", ["logistic", "scoring", "SL", "PT", "minmax", "stepwise", "polyreg", "sgam"]
)
@pytest.mark.parametrize("standardize", [None, "tscore"])
@pytest.mark.parametrize("cutoff", ["youden", "max_sensitivity"])
@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")
def test_formula_holds_with_a_training_score_at_the_threshold(
    name, standardize, cutoff
):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(1, 6, (16, 2)) / 10, rng.permutation(16) < 7
        X, y = [
            (X, y),
            (X * 0 + 0.3, y),
            (np.vstack([X, X[:, ::-1]]), np.append(y, y)),  # sums that tie on paper
            (np.vstack([X, X]), np.append(y, ~y)),  # slopes of rounding error
        ][seed % 4]
        model = make_combiner(name, standardize=standardize, cutoff=cutoff).fit(X, y)
        formula = compile(model.formula(), "formula", "eval")
        calls = [eval(formula, FUNCTIONS, {"x0": a, "x1": b}) for a, b in X]
        np.testing.assert_array_equal(calls, model.predict(X))


@each_combiner
@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")
def test_a_fixed_score_needs_to_know_the_class(combiner):
    X, y = problem()
    model = clone(combiner).set_params(cutoff=0.9)
    with pytest.raises(ValueError, match="Pass pos_label='needed' or"):
        model.fit(X, y)
    assert model.fit(X, y == "needed").threshold_ == 0.9


@pytest.mark.parametrize("value", np.float32([0.3, 0.7, 1 / 3]))
def test_a_cutoff_taken_from_single_precision_markers_includes_its_row(value):
    X = np.float32([[0.1], [value]])
    model = OperatorCombiner(power=1, cutoff=value).fit(X, [0, 1])
    assert model.predict(X).tolist() == [0, 1]


@pytest.mark.parametrize(
    "combiner", [LogisticCombiner(), SuLiuCombiner(), StepwiseCombiner()], ids=repr
)
@pytest.mark.parametrize("seed", range(4))
def test_the_rounding_of_a_shifted_copy_is_not_a_marker(combiner, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(300) < 0.5
    x = rng.normal(size=300) + y
    X = np.column_stack([x, 3 * x + 1e8, 7 * x - 1e8])
    score = clone(combiner).fit(X, y).decision_function(X)
    assert (np.diff(score[x.argsort()]) > 0).all()
