import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    cross_val_predict,
    cross_validate,
)

from skdtcomb import CutoffClassifier, available_methods, make_combiner
from skdtcomb.catalog import PLSCombiner
from skdtcomb.catalog._learners import LEARNERS, WITHOUT_COUNTERPART
from skdtcomb.model_selection import PatientKFold
from tests.reference import needs_reference, read_data

PAGE = Path(__file__).parents[2] / "docs" / "catalogue.md"


CALLS_ONE_CLASS = pytest.mark.filterwarnings("ignore:.*calls every training row")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[CALLS_ONE_CLASS] * (name == "null"))
        for name in available_methods().index
    ],
)
def test_every_name_fits_predicts_and_cross_validates(name, cancer):
    if name == "pygam":
        pytest.importorskip("pygam")
    X, y = cancer[0][::2], cancer[1][::2]
    model = make_combiner(name, pos_label="malignant")
    if name in LEARNERS:
        model.set_params(cv=2)
        if model.get_params().get("estimator__model__n_estimators", 0) > 10:
            model.set_params(estimator__model__n_estimators=10)
    result = cross_validate(
        model, X, y, cv=2, scoring="roc_auc", return_estimator=True, error_score="raise"
    )
    floor = {"null": 0.5, "divide": 0.55, "subtract": 0.55}.get(name, 0.75)
    assert result["test_score"].mean() >= floor
    fitted = pickle.loads(pickle.dumps(result["estimator"][0]))
    assert_array_equal(
        fitted.predict(X) == "malignant", fitted.decision_function(X) > 0
    )


def test_it_equals_a_grid_search_followed_by_a_cutoff(cancer):
    X, y = cancer
    model = make_combiner("svmRadial", pos_label="malignant", random_state=3).fit(X, y)
    cv = PatientKFold(random_state=3)
    search = GridSearchCV(model.estimator, model.param_grid, scoring="roc_auc", cv=cv)
    search.fit(X, y)
    assert model.best_params_ == search.best_params_
    assert_allclose(
        model.cv_results_["mean_test_score"], search.cv_results_["mean_test_score"]
    )
    plain = CutoffClassifier(search.best_estimator_, cv=cv, pos_label="malignant")
    assert_allclose(model.threshold_, plain.fit(X, y).threshold_)


@pytest.mark.parametrize("how", ["copies", "groups", "routed groups"])
def test_the_search_does_not_reward_remembering_a_patient(how):
    rng = np.random.default_rng(0)
    patient = np.arange(400).repeat(4)
    X, y = rng.normal(size=(400, 3))[patient], patient % 2
    model = make_combiner("kknn")
    if how != "copies":
        X += 1e-6 * rng.normal(size=X.shape)
        assert model.fit(X, y).cv_results_["mean_test_score"].max() > 0.95
    if how == "routed groups":
        with sklearn.config_context(enable_metadata_routing=True):
            options = {"params": {"groups": patient}, "return_estimator": True}
            result = cross_validate(model, X, y, cv=GroupKFold(3), **options)
        model = result["estimator"][0]
    else:
        model.fit(X, y, groups=patient if how == "groups" else None)
    assert model.cv_results_["mean_test_score"].max() < 0.65


def test_weights_reach_the_search_the_model_and_the_cutoff(cancer):
    X, y = cancer[0].to_numpy(), cancer[1].to_numpy()
    counts = np.random.default_rng(0).integers(1, 4, len(y))
    weighted = make_combiner("pls").fit(X, y, counts)
    repeated = make_combiner("pls").fit(X.repeat(counts, 0), y.repeat(counts))
    assert_allclose(
        weighted.cv_results_["mean_test_score"], repeated.cv_results_["mean_test_score"]
    )
    assert_allclose(weighted.estimator_[-1].coef_, repeated.estimator_[-1].coef_)
    with pytest.raises(ValueError, match="takes no sample_weight"):
        make_combiner("knn").fit(X, y, counts)


def test_random_state_seeds_the_model(cancer):
    first, again, other = (
        make_combiner("rf", n_estimators=5, min_samples_leaf=3, random_state=seed)
        .fit(*cancer)
        .predict_proba(cancer[0])
        for seed in (0, 0, 1)
    )
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_parameter_of_the_model_is_fixed_and_the_table_untouched(cancer):
    model = make_combiner("svmRadialSigma", C=3.0).fit(*cancer)
    assert model.estimator_["model"].C == 3
    assert list(model.best_params_) == ["model__gamma"]
    model.param_grid["model__gamma"].clear()
    fresh = make_combiner("svmRadialSigma")
    assert fresh.estimator["model"].C == 1
    assert fresh.param_grid["model__gamma"]
    with pytest.raises(TypeError, match="parameter 'cost'"):
        make_combiner("svmRadial", cost=1)


def test_settings_that_the_data_cannot_support_are_passed_over():
    X, y = np.arange(8.0)[:, None], np.arange(8) > 3
    model = make_combiner("knn").fit(X, y)
    assert np.isnan(model.cv_results_["mean_test_score"]).sum() == 3
    assert_array_equal(model.predict(X), y)
    with pytest.raises(ValueError, match="n_neighbors"):
        make_combiner("knn", param_grid={"model__n_neighbors": [20, 30]}).fit(X, y)


def test_leave_one_out_tunes_by_the_pooled_auc(cancer):
    X, y = cancer[0][::15], cancer[1][::15]
    grid = {"model__n_neighbors": [3, 9]}
    model = make_combiner("knn", cv=LeaveOneOut(), param_grid=grid).fit(X, y)
    options = {"cv": LeaveOneOut(), "method": "predict_proba"}
    expected = [
        roc_auc_score(y, cross_val_predict(inner, X, y, **options)[:, 1])
        for inner in (
            clone(model.estimator).set_params(model__n_neighbors=k) for k in (3, 9)
        )
    ]
    assert_allclose(model.cv_results_["mean_test_score"], expected)


@pytest.mark.parametrize("name", ["svmLinear", "pls", "dwdLinear"])
@pytest.mark.parametrize("ill", [0, 1])
def test_decision_values_come_with_calibrated_risks(name, ill):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5600, 2))
    risk = expit(X @ [1.5, 0.7] - 0.5)
    y = np.where(rng.random(5600) < risk, ill, 1 - ill)
    model = make_combiner(name, pos_label=ill, cv=3).fit(X[:600], y[:600])
    predicted = model.predict_proba(X[600:])[:, ill]
    assert np.abs(predicted - risk[600:]).mean() < 0.06
    assert_array_equal(predicted.argsort(), model.combination_score(X[600:]).argsort())


def test_the_calibration_is_platts(cancer):
    # One fold of all rows, so that its scores are on the final model's scale already.
    cv = [(np.arange(569), np.arange(569))]
    model = make_combiner("svmRadial", C=1.0, cv=cv).fit(*cancer)
    peer = CalibratedClassifierCV(model.estimator, cv=cv, ensemble=False).fit(*cancer)
    assert_allclose(
        model.predict_proba(cancer[0]), peer.predict_proba(cancer[0]), atol=1e-4
    )


@pytest.mark.parametrize("name", ["xgbTree", "svmRadial", "svmLinear", "gbm", "earth"])
def test_weights_follow_the_one_rule(name, cancer):
    X, y = cancer[0].to_numpy()[::4], cancer[1].to_numpy()[::4]
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    uneven = np.r_[1, 1 + np.random.default_rng(0).random(len(y) - 1)]

    def score(*data):
        return make_combiner(name, cv=2).fit(*data).decision_function(X)

    assert_allclose(
        score(X, y, counts / counts.sum()), score(X.repeat(counts, 0), y.repeat(counts))
    )
    assert_allclose(score(X, y, uneven / uneven.sum()), score(X, y, uneven))


@pytest.mark.parametrize("method", ["range", None])
def test_the_standardisation_can_be_chosen(method, cancer):
    X, y = cancer[0].to_numpy(), cancer[1]
    model = make_combiner("knn", standardize=method, n_neighbors=5).fit(X, y)
    seen = X if method is None else (X - X.min(axis=0)) / np.ptp(X, axis=0)
    assert_allclose(model.estimator_[:-1].transform(X), seen)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9)])
def test_trees_see_through_units_offsets_and_outliers(scale, offset, cancer):
    X, y = cancer[0].to_numpy(copy=True), cancer[1]
    X[0] = 1e10
    X = X * scale + offset
    assert roc_auc_score(y, make_combiner("rpart").fit(X, y).decision_function(X)) > 0.9


@pytest.mark.parametrize(
    ("name", "shape"),
    [("svmRadial", (20_001, 1)), ("gaussprPoly", (3001, 1)), ("sda", (10, 2001))],
)
def test_sizes_that_would_explode_are_refused(name, shape):
    with pytest.raises(ValueError, match=rf"limit is {max(shape) - 1:,}.* raise max_"):
        make_combiner(name).fit(np.zeros(shape), np.arange(shape[0]) % 2)


def test_bad_markers_are_named(cancer):
    X, y = cancer
    holed = X.mask(X > 35)
    with pytest.raises(ValueError, match="'mean texture' has a missing value"):
        make_combiner("rpart").fit(holed, y)
    with pytest.raises(ValueError, match="'mean texture' has a missing value"):
        make_combiner("rpart").fit(X, y).predict(holed)


@pytest.mark.parametrize("n_components", [1, 2, 5])
def test_pls_agrees_with_scikit_learn(n_components):
    X, y = load_breast_cancer(return_X_y=True)
    score = PLSCombiner(n_components).fit(X, y).combination_score(X)
    assert_allclose(score, PLSRegression(n_components).fit(X, y).predict(X), atol=1e-10)


def test_a_combiner_does_not_load_the_machine_learning_table():
    code = "import sys, skdtcomb; skdtcomb.make_combiner('PT'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "skdtcomb.catalog" in loaded
    assert "sklearn.ensemble" not in loaded


@needs_reference
def test_the_table_accounts_for_every_name_of_dtcomb():
    names = read_data("dtcomb_ml_methods")["Method"].fillna("null")
    assert sorted([*LEARNERS, *WITHOUT_COUNTERPART]) == sorted(names)


def test_the_docs_list_every_name():
    offered, refused = (
        {
            name
            for cell in re.findall(r"^\| (`.*?) \|", part, re.MULTILINE)
            for name in re.findall("`(.*?)`", cell)
        }
        for part in PAGE.read_text().split("### Names without a counterpart")
    )
    assert offered == set(available_methods().index)
    assert refused == set(WITHOUT_COUNTERPART)
    assert len(LEARNERS) + len(WITHOUT_COUNTERPART) == 113


def test_a_generator_of_splits_serves_the_search_and_the_cutoff(cancer):
    rows = np.arange(len(cancer[1]))
    splits = [(rows[rows % 3 != k], rows[k::3]) for k in range(3)]
    once, listed = (
        make_combiner("knn", cv=cv).fit(*cancer) for cv in (iter(splits), splits)
    )
    assert once.threshold_ == listed.threshold_
