"""The contract of the base class, through every combiner."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

from skdtcomb import (
    AutoCombiner,
    LogisticCombiner,
    MarkerScaler,
    OperatorCombiner,
    PointsCombiner,
    ScoringCombiner,
    StepwiseCombiner,
    SuLiuCombiner,
    make_combiner,
)
from skdtcomb.combiners import LinearCombiner
from skdtcomb.exceptions import ConstantScoreWarning
from tests.estimators import COMBINERS
from tests.formulas import formula_calls

each_combiner = pytest.mark.parametrize("combiner", COMBINERS, ids=repr)


def problem(seed=0, n_rows=120, n_markers=3):
    rng = np.random.default_rng(seed)
    sick = rng.random(n_rows) < 0.4
    X = np.exp(rng.normal(size=(n_rows, n_markers)) / 2 + 0.4 * sick[:, None]).round(2)
    columns = list("abcdef"[:n_markers])
    return pd.DataFrame(X, columns=columns), np.where(sick, "needed", "not_needed")


@each_combiner
@pytest.mark.parametrize("pos_label", ["needed", "not_needed"])
def test_score_threshold_decision_and_prediction_agree(combiner, pos_label):
    X, y = problem()
    model = (
        clone(combiner)
        .set_params(
            pos_label=pos_label, cutoff="youden", cutoff_params={"method": "empirical"}
        )
        .fit(X, y)
    )
    sign = 1 if model.direction_ == "higher" else -1
    score, threshold = sign * model.combination_score(X), sign * model.threshold_
    called = model.predict(X) == pos_label
    np.testing.assert_array_equal(called, score >= threshold)
    np.testing.assert_array_equal(
        model.decision_function(X) > 0, model.predict(X) == "not_needed"
    )
    sick = y == pos_label
    if not isinstance(model, AutoCombiner):  # it cuts among scores of unseen rows
        middle = (score[called].min() + score[~called].max()) / 2
        expected = np.ceil(middle) if isinstance(model, PointsCombiner) else middle
        assert threshold == pytest.approx(expected)
        fpr, tpr, _ = roc_curve(sick, score)
        youden = called[sick].mean() - called[~sick].mean()
        assert youden == pytest.approx(max(tpr - fpr))
    auc = roc_auc_score(y, model.decision_function(X))
    assert auc == pytest.approx(roc_auc_score(sick, score))
    assert auc > 0.7


@each_combiner
@pytest.mark.parametrize("standardize", [None, "tscore", "deviance"])
def test_formula_gives_the_calls(combiner, standardize):
    X, y = problem()
    model = clone(combiner).set_params(pos_label="needed")
    if hasattr(model, "standardize"):
        model.set_params(standardize=standardize)
    rows = pd.concat([X, X.set_axis(X.columns[::-1], axis=1)])  # and some new ones
    calls = formula_calls(model.fit(X, y).formula(), rows)
    np.testing.assert_array_equal(calls, model.predict(rows))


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


@pytest.mark.parametrize(
    "combiner",
    [
        model
        for model in COMBINERS
        if isinstance(model, LinearCombiner) and not hasattr(model, "predict_proba")
    ],
    ids=repr,
)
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
    grid = {
        "logisticcombiner": list(
            map(make_combiner, ["logistic", "PT", "minmax", "stepwise", "auto"])
        )
    }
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


@pytest.mark.filterwarnings("ignore:Bitwise inversion")  # pygam's, passed on by warns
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
        calls = formula_calls(model.formula(), X)
        np.testing.assert_array_equal(calls, model.predict(X))


@each_combiner
@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")
def test_a_fixed_score_needs_to_know_the_class(combiner):
    X, y = problem()
    model = clone(combiner).set_params(cutoff=1)
    with pytest.raises(ValueError, match="Pass pos_label='needed' or"):
        model.fit(X, y)
    assert model.fit(X, y == "needed").threshold_ == 1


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


@each_combiner
def test_labels_that_scikit_learn_recodes(combiner):
    X, y = problem()
    model = clone(combiner).set_params(pos_label="needed")
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    recoded = cross_val_predict(model, X, y, method=method, cv=2).reshape(len(y), -1)
    assert roc_auc_score(y, recoded[:, -1]) > 0.6
    model.set_params(cutoff="sensitivity_at_least")
    with pytest.raises(ValueError, match=r"recode.*`y == 'needed'`"):
        VotingClassifier([("own", model)]).fit(X, y)


@pytest.mark.parametrize("name", ["logistic", "SL", "lasso", "sgam", "additive"])
def test_importances_do_not_depend_on_units(name):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 3)) + np.outer(y, [1.5, 0.5, 0])
    model = make_combiner(name)
    expected = clone(model).fit(X, y).feature_importances_
    selector = RFE(
        model, n_features_to_select=1, importance_getter="feature_importances_"
    )
    X = X * [1e4, 1, 1e-4]
    np.testing.assert_allclose(
        model.fit(X, y).feature_importances_, expected, atol=0.01
    )
    assert selector.fit(X, y).support_.tolist() == [True, False, False]


def test_coefficients_cannot_part_from_the_score(cancer):
    model = LogisticCombiner().fit(*cancer)
    with pytest.raises(ValueError, match="read-only"):
        model.coef_[0] = 0
    model.threshold_ = 0.9
    called = model.predict(cancer[0]) == "malignant"
    np.testing.assert_array_equal(called, model.combination_score(cancer[0]) >= 0.9)


def test_rounding_that_drops_the_stronger_marker_is_refused():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 2)) + np.outer(y, [2, 0.8])
    assert ScoringCombiner(0).fit(X, y).points_.all()
    with pytest.raises(ValueError, match="rounds 'x0' to zero, and keeps a weaker"):
        ScoringCombiner(0).fit(X * [1000, 1], y)
