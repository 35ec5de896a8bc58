import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skdtcomb import CutoffClassifier, LogisticCombiner, YoudenThresholdClassifier
from skdtcomb.cutoffs import InfeasibleCutoffError, optimal_cutoff
from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, simulate_profiles
from skdtcomb.preprocessing import MarkerEncoder

X, y = make_classification(
    200, 4, n_redundant=0, weights=[0.7], flip_y=0.1, random_state=1
)
FOLDS = list(StratifiedKFold(4).split(X, y))
WEIGHTS = np.random.default_rng(0).integers(4, size=len(y))
GROUPS = np.arange(len(y)) // 4


def youden_calls(y, score):
    fpr, tpr, thresholds = roc_curve(y, score, drop_intermediate=False)
    return score >= thresholds[np.isclose(tpr - fpr, max(tpr - fpr))].min()


def test_cutoff_is_the_best_split_of_out_of_fold_probabilities():
    model = YoudenThresholdClassifier(GaussianNB(), FOLDS).fit(X, y)
    score = cross_val_predict(GaussianNB(), X, y, cv=FOLDS, method="predict_proba")[
        :, 1
    ]
    calls = youden_calls(y, score)
    assert_allclose(model.threshold_, (score[calls].min() + score[~calls].max()) / 2)
    assert_array_equal(model.predict_proba(X), GaussianNB().fit(X, y).predict_proba(X))


def test_out_of_fold_scores_keep_a_forest_to_its_floor():
    X, y = make_classification(2400, 6, class_sep=0.5, random_state=0)
    model = CutoffClassifier(
        RandomForestClassifier(25, random_state=0),
        "sensitivity_at_least",
        cutoff_params={"sensitivity": 0.95},
    )
    cases = X[400:][y[400:] == 1]
    assert model.fit(X[:400], y[:400]).predict(cases).mean() > 0.91
    assert model.set_params(cv=None).fit(X[:400], y[:400]).predict(cases).mean() < 0.85


@pytest.mark.parametrize("source", ["training", "prefit", "frozen"])
def test_scores_without_folds(source):
    inner = (
        GaussianNB().fit(X, y)
        if source == "training"
        else GaussianNB().fit(X[:50], y[:50])
    )
    model = {
        "training": YoudenThresholdClassifier(GaussianNB(), None),
        "prefit": YoudenThresholdClassifier(inner, "prefit"),
        "frozen": clone(YoudenThresholdClassifier(FrozenEstimator(inner))),
    }[source]
    expected = youden_calls(y, inner.predict_proba(X)[:, 1])
    assert_array_equal(model.fit(X, y).predict(X), expected)


class ArbitraryScale(ClassifierMixin, BaseEstimator):
    """Scores by the first column, on a scale that changes with the training rows."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.scale_, self.shift_ = 10.0 ** (len(X) % 7), X.sum()
        return self

    def decision_function(self, X):
        return self.scale_ * (np.asarray(X)[:, 0] + self.shift_)


def test_decision_values_of_folds_are_put_on_the_final_scale():
    marker = X[:, [np.abs(np.corrcoef(y, X.T)[0, 1:]).argmax()]]
    marker = marker * np.sign(np.corrcoef(y, marker.T)[0, 1])
    marker[0] = 1e6
    model = YoudenThresholdClassifier(ArbitraryScale(), FOLDS).fit(marker, y)
    assert_array_equal(model.predict(marker), youden_calls(y, marker[:, 0]))


class Steep(LogisticRegression):
    """Logistic regression whose probabilities are 0 or 1 for most rows."""

    def decision_function(self, X):
        return 200 * super().decision_function(X)


class Probability(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.asarray(X)


@pytest.mark.parametrize("pos_label", [0, 1])
def test_extreme_probabilities_stay_distinct(pos_label):
    tiny = np.array([0, 1e-200, 1e-40, 1e-20, 0.3])
    both = np.column_stack([1 - tiny, tiny])
    both = np.vstack([both, both[::-1, ::-1]])
    labels = [0, 0, 0, 1, 0, 1, 0, 1, 1, 1]
    model = CutoffClassifier(Probability(), 0.3, pos_label=pos_label).fit(both, labels)
    distance = model.decision_function(both)
    assert np.isfinite(distance).all()
    assert (np.diff(distance) > 0).all()
    assert_array_equal(model.predict(both), distance > 0)
    assert_array_equal(model.predict(both) == pos_label, both[:, pos_label] >= 0.3)


@pytest.mark.parametrize(
    ("inner", "n_markers"),
    [(GaussianNB(), 100), (GaussianNB(), 1000), (Steep(), 3)],
)
@pytest.mark.parametrize("ill", [0, 1])
def test_a_floor_holds_where_probabilities_round_to_one(inner, n_markers, ill):
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 2
    shared = rng.normal(size=3000) + 1.5 * (y == ill)
    X = shared[:, None] + 0.3 * rng.normal(size=(3000, n_markers))
    floor = {"cutoff_params": {"specificity": 0.95}, "pos_label": ill}
    model = CutoffClassifier(inner, "specificity_at_least", **floor)
    called = model.fit(X[:1000], y[:1000]).predict(X[1000:]) == ill
    assert called[y[1000:] != ill].mean() == pytest.approx(0.05, abs=0.03)
    assert called[y[1000:] == ill].mean() > 0.3


def test_a_category_of_one_row_is_known_in_every_fold():
    table = pd.DataFrame({"x": X[:, 0], "site": ["z"] + ["a", "b"] * 99 + ["a"]})
    inner = make_pipeline(MarkerEncoder(), LogisticCombiner())
    assert len(CutoffClassifier(inner).fit(table, y).predict(table)) == len(y)


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")
def test_a_vote_that_equals_the_cutoff_is_positive():
    for cutoff in 0, 0.2, 0.4, 0.6, 0.8, 1:
        model = CutoffClassifier(KNeighborsClassifier(), cutoff).fit(X, y)
        assert_array_equal(model.predict(X), model.combination_score(X) >= cutoff)


def test_the_formula_is_that_of_the_classifier_with_this_cutoff():
    model = CutoffClassifier(LogisticCombiner(), 0.2).fit(X, y)
    assert model.formula() == LogisticCombiner(cutoff=0.2).fit(X, y).formula()


@pytest.mark.parametrize("inner", [GaussianNB(), SVC(), LogisticCombiner()])
def test_renaming_the_labels_changes_no_call(inner):
    model = CutoffClassifier(inner, "MinValueSp", FOLDS)
    text = np.where(y == 1, "needed", "not_needed")
    with pytest.raises(ValueError, match="pos_label='needed'"):
        model.fit(X, text)
    named = clone(model).set_params(pos_label="needed").fit(X, text)
    model.fit(X, y)
    assert_array_equal(named.predict(X) == "needed", model.predict(X))
    assert_array_equal(named.decision_function(X) > 0, named.predict(X) == "not_needed")
    assert_allclose(
        roc_auc_score(text, named.decision_function(X)),
        roc_auc_score(y, model.combination_score(X)),
    )


@pytest.mark.parametrize(
    "inner",
    [
        RidgeClassifier(),
        make_pipeline(StandardScaler(), "passthrough", RidgeClassifier(alpha=300)),
        GridSearchCV(make_pipeline(RidgeClassifier()), {}, cv=2),
    ],
)
def test_integer_weights_equal_repeated_rows(inner):
    rows = np.repeat(np.arange(len(y)), WEIGHTS)
    folds = [[np.flatnonzero(np.isin(rows, part)) for part in fold] for fold in FOLDS]
    repeated = YoudenThresholdClassifier(inner, folds).fit(X[rows], y[rows])
    weighted = YoudenThresholdClassifier(inner, FOLDS).fit(X, y, WEIGHTS)
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X))


class NoSharedGroup(GaussianNB):
    """Fails if it scores a group that it was trained on, unless it saw all rows."""

    def fit(self, X, y, groups=None, label=None):
        assert_array_equal(groups, X[:, 0])
        self.seen_, self.label_ = groups, label
        return super().fit(X, y)

    def predict_proba(self, X):
        assert len(self.seen_) >= 100
        assert not np.isin(X[:, 0], self.seen_).any()
        return super().predict_proba(X)


@pytest.mark.parametrize("cv", [5, GroupKFold(3)])
@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_folds_and_the_estimator(cv, routing):
    with config_context(enable_metadata_routing=routing):
        inner = NoSharedGroup()
        if routing:
            inner.set_fit_request(groups=True, label=True)
        model = YoudenThresholdClassifier(inner, cv)
        model.fit(np.column_stack([GROUPS, X]), y, groups=GROUPS, label="trial")
    assert model.estimator_.label_ == "trial"


def test_groups_reach_an_inner_search():
    search = GridSearchCV(RidgeClassifier(), {"alpha": [1, 2]}, cv=GroupKFold(2))
    model = YoudenThresholdClassifier(search).fit(X, y, groups=GROUPS)
    assert model.estimator_.n_splits_ == 2


def test_routing_from_an_outer_cross_validation():
    train, _ = split = next(GroupKFold(2).split(X, y, GROUPS))
    plain = YoudenThresholdClassifier(GaussianNB())
    plain.fit(X[train], y[train], WEIGHTS[train], GROUPS[train])
    with config_context(enable_metadata_routing=True):
        unset = GaussianNB().set_fit_request(sample_weight=None)
        with pytest.raises(UnsetMetadataPassedError):
            YoudenThresholdClassifier(unset).fit(X, y, sample_weight=WEIGHTS)
        inner = GaussianNB().set_fit_request(sample_weight=True)
        model = YoudenThresholdClassifier(inner).set_score_request(sample_weight=False)
        params = {"sample_weight": WEIGHTS, "groups": GROUPS}
        run = cross_validate(
            model, X, y, cv=[split], params=params, return_estimator=True
        )
    assert run["estimator"][0].threshold_ == plain.threshold_


def test_weights_for_the_cutoff_alone_need_routing():
    model = YoudenThresholdClassifier(KNeighborsClassifier(), None)
    with pytest.raises(ValueError, match="cannot be fitted with sample_weight"):
        model.fit(X, y, WEIGHTS)
    with config_context(enable_metadata_routing=True):
        score = model.fit(X, y, WEIGHTS).combination_score(X)
    best = optimal_cutoff(y, score, sample_weight=WEIGHTS)
    assert_array_equal(model.predict(X), score >= best.cutoff)


def test_x_is_whatever_the_estimator_takes():
    reference = YoudenThresholdClassifier(SVC(kernel="linear"), FOLDS).fit(X, y)
    kernel = YoudenThresholdClassifier(SVC(kernel="precomputed"), FOLDS).fit(X @ X.T, y)
    assert_array_equal(kernel.predict(X @ X.T), reference.predict(X))
    from_sparse = clone(reference).fit(sparse.coo_matrix(X), y)
    assert_array_equal(from_sparse.predict(X), reference.predict(X))

    notes = [f"{'fever' if ill else 'calm'} day{i}" for i, ill in enumerate(y)]
    reader = make_pipeline(CountVectorizer(), MultinomialNB())
    assert YoudenThresholdClassifier(reader).fit(notes, y).score(notes, y) == 1

    gaps = np.where(np.arange(X.size).reshape(X.shape) % 17, X, np.nan)
    imputing = make_pipeline(SimpleImputer(), GaussianNB())
    assert YoudenThresholdClassifier(imputing).fit(gaps, y).score(gaps, y) > 0.7


def test_repeated_folds_and_samplers():
    pipelines = pytest.importorskip("imblearn.pipeline")
    samplers = pytest.importorskip("imblearn.over_sampling")
    inner = pipelines.make_pipeline(samplers.SMOTE(random_state=0), GaussianNB())
    cv = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    model = YoudenThresholdClassifier(inner, cv)
    assert model.fit(X, y).score(X, y) > 0.7
    with pytest.raises(ValueError, match="cannot be fitted with sample_weight"):
        model.fit(X, y, WEIGHTS)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_glmnet(method):
    inner = pytest.importorskip("glmnet").LogitNet(n_lambda=10, random_state=0)
    model = YoudenThresholdClassifier(inner, 3, response_method=method).fit(X, y)
    assert model.score(X, y) > 0.7
    assert_array_equal(model.decision_function(X[:1]) > 0, model.predict(X)[:1])


def test_searches_pipelines_and_pickles(cancer):
    X, y = cancer
    model = CutoffClassifier(LogisticRegression(), cv=3, pos_label="malignant")
    grid = {
        "cutoff": ["max_sensitivity", "youden", 0.999],
        "estimator__tol": [1e-3, 1e-4],
    }
    search = GridSearchCV(model, grid, cv=3, scoring="balanced_accuracy", n_jobs=2)
    assert search.fit(X, y).best_params_["cutoff"] == "youden"
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
    pipeline = make_pipeline(StandardScaler(), model)
    assert cross_val_score(pipeline, X, y, scoring="roc_auc").mean() > 0.93


def spoiled(value):
    frame = pd.DataFrame(X, columns=list("abcd")).astype({"c": type(value)})
    frame.loc[3, "c"] = value
    return frame


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": spoiled(np.nan)}, "NaN"),
        ({"X": spoiled(np.inf)}, "infinity"),
        ({"X": spoiled("<0.5")}, "Marker 'c' holds text.*'<0.5'"),
        ({"y": y * 0}, "only one class"),
        ({"y": ["Yes", "yes ", "No", "No"] * 50}, "differ only in letter case"),
        ({"y": [None, *y[1:]]}, "label is missing"),
        ({"y": y[1:]}, "inconsistent numbers"),
        ({"groups": GROUPS[1:]}, "groups has 199"),
        ({"sample_weight": -WEIGHTS}, "negative"),
        ({"X": spoiled(1.0), "y": pd.Series(y)[::-1]}, "indexes of X and y disagree"),
    ],
)
def test_bad_data(arguments, message):
    with pytest.raises(ValueError, match=message):
        YoudenThresholdClassifier(GaussianNB()).fit(**{"X": X, "y": y} | arguments)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimator": LinearRegression()}, "must be a classifier"),
        ({"response_method": "decision_function"}, "with decision_function"),
        ({"cv": "prefitted"}, "Did you mean 'prefit'"),
        ({"cv": []}, "no splits"),
        ({"cv": [(np.flatnonzero(y), np.flatnonzero(1 - y))]}, "one class"),
        ({"cv": [(np.arange(150), np.flatnonzero(y)[-5:])]}, "one class"),
        ({"cutoff": 2}, r"probability, so cutoff=.* must lie in \[0, 1\]"),
        ({"cutoff": 0.2, "cutoff_params": {"cost_fn": 2}}, "does not use"),
        ({"cutoff": "youdn"}, "Did you mean 'youden'"),
        ({"cv": "prefit", "estimator": GaussianNB().fit(X, y + 1)}, "same labels"),
    ],
)
def test_bad_settings(params, message):
    with pytest.raises(ValueError, match=message):
        CutoffClassifier(GaussianNB()).set_params(**params).fit(X, y)


def test_a_failed_fit_leaves_no_model():
    model = CutoffClassifier(GaussianNB(), cv=KFold(3)).fit(X, y)
    floors = {"sensitivity": 1, "specificity": 1}
    with pytest.raises(InfeasibleCutoffError):
        model.set_params(cutoff="MinValueSpSe", cutoff_params=floors).fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(NotFittedError, match="FrozenEstimator"):
        YoudenThresholdClassifier(GaussianNB(), "prefit").fit(X, y)


@pytest.mark.parametrize("columns", ["dcba", "abce"])
def test_changed_columns_are_refused_even_if_the_estimator_is_blind(columns):
    frame = spoiled(1.0)
    model = YoudenThresholdClassifier(ArbitraryScale(), "prefit")
    model.set_params(estimator=ArbitraryScale().fit(X, y)).fit(frame, y)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame.set_axis(list(columns), axis=1))


def test_profiles_may_have_more_visits_than_in_training():
    flat = {"beta": [0, 0], "D": 1.0, "sigma2": 0.5}
    truth = ProfileModel({0: flat, 1: flat | {"beta": [0, 3]}})
    short = simulate_profiles(truth, 30, [0, 1, 2], random_state=0)
    X, y = simulate_profiles(truth, 30, [0, 1, 2, 3], random_state=1)
    assert (
        YoudenThresholdClassifier(LongitudinalQDA("RI")).fit(*short).score(X, y) > 0.9
    )


def test_a_splitter_that_knows_no_groups_keeps_them_whole():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 2)) + y[:, None]
    cv = StratifiedKFold(3, shuffle=True, random_state=0)
    model = CutoffClassifier(KNeighborsClassifier(2), cv=cv)
    twice = clone(model).fit(X.repeat(2, 0), y.repeat(2), groups=np.arange(120) // 2)
    splits = [
        tuple(np.flatnonzero(np.isin(np.arange(120) // 2, side)) for side in split)
        for split in cv.split(X, y)
    ]
    listed = model.set_params(cv=splits).fit(X.repeat(2, 0), y.repeat(2))
    assert twice.threshold_ == listed.threshold_


def test_a_floor_is_not_set_on_the_rows_that_trained_a_prefit_model(cancer):
    X, y = cancer
    fitted = LogisticCombiner(pos_label="malignant").fit(X[::2], y[::2])
    floor = {"sensitivity": 0.9}
    model = CutoffClassifier(
        fitted, "sensitivity_at_least", "prefit", cutoff_params=floor
    )
    with pytest.raises(ValueError, match="these very rows"):
        model.fit(X[::2], y[::2])
    model.fit(X[1::2], y[1::2])
    model.set_params(cutoff_params__method="empirical").fit(X[::2], y[::2])
