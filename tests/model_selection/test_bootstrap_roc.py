import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from scipy.special import ndtr
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skdtcomb import (
    CutoffClassifier,
    LogisticCombiner,
    PenalizedCombiner,
    make_combiner,
)
from skdtcomb._resampling._cohort import check_cohort
from skdtcomb._resampling._refit import fit_on
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.exceptions import ConstantScoreWarning
from skdtcomb.model_selection import Bootstrap, PatientKFold, _curves, bootstrap_roc
from skdtcomb.preprocessing import MarkerEncoder
from skdtcomb.survival import HorizonClassifier, time_dependent_auc
from tests.model_selection.data import simulate
from tests.reference import FOLDER, needs_reference, read_reference

R_NAMES = {
    "in_bag": "in_bag",
    "out_of_bag": "out_of_bag",
    "632": "632",
    "632+": "632plus",
}


@needs_reference
def test_the_632_rules_and_areas_equal_those_of_roc632():
    reference = read_reference("optimism")
    curves = reference["curves"]
    errors = {
        n: np.array([curves[r]["fnr"], curves[r]["fpr"]]) for n, r in R_NAMES.items()
    }
    chance = _curves.no_information(np.array(reference["precision"]))
    blended = _curves.blend(errors["in_bag"], errors["out_of_bag"], chance)
    for name, r_name in R_NAMES.items():
        np.testing.assert_allclose(blended[name], errors[name], atol=1e-12)
        assert _curves.area(errors[name]) == pytest.approx(
            curves[r_name]["auc_trapezoid"]
        )


@needs_reference
@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.ConstantScoreWarning")
def test_curves_match_roc632_within_its_monte_carlo_error():
    reference = read_reference("optimism")
    with np.load(FOLDER / "data" / "dlbcl.npz") as data:
        X, y = data["X"][:, :500].astype(float), data["y"]
    lasso = PenalizedCombiner(alpha=reference["lambda1"] / len(y), scale_columns=False)
    result = bootstrap_roc(
        lasso, X, y, stratify=False, levels=reference["precision"], quantiles="normal"
    )
    assert result.auc["apparent"] == pytest.approx(reference["full_fit"]["auc"])
    for name, r_name in R_NAMES.items():
        expected, curve = reference["curves"][r_name], result.curves[name][-2:0:-1]
        assert result.auc[name] == pytest.approx(
            expected["auc_trapezoid_mean"], abs=4 * expected["auc_trapezoid_sd"]
        )
        tolerance = 4 * expected["max_pointwise_sd"]
        np.testing.assert_allclose(1 - curve.tpr, expected["fnr"], atol=tolerance)
        np.testing.assert_allclose(curve.fpr, expected["fpr"], atol=tolerance)


@pytest.mark.parametrize("estimator", [LogisticCombiner(), GaussianNB()])
def test_estimates_equal_a_plain_loop(estimator):
    X, y = simulate()

    def measures(model, rows):
        called = model.predict(X[rows])
        return [
            roc_auc_score(y[rows], model.predict_proba(X[rows])[:, 1]),
            recall_score(y[rows], called),
            recall_score(y[rows], called, pos_label=0),
        ]

    loop, negative = [], []
    for train, test in Bootstrap(8).split(X, y):
        model = clone(estimator).fit(X[train], y[train])
        loop.append([measures(model, rows) for rows in (train, test, np.s_[:])])
        negative.append(1 - model.predict(X).mean())
    in_bag, out_of_bag, original = np.mean(loop, axis=0)
    apparent = measures(clone(estimator).fit(X, y), np.s_[:])

    result = bootstrap_roc(estimator, X, y, n_resamples=8)
    table = result.table
    np.testing.assert_allclose(result.resamples, np.reshape(loop, (8, 9)))
    np.testing.assert_allclose(table.loc["apparent"], apparent)
    np.testing.assert_allclose(
        table.loc["optimism_corrected"], apparent - in_bag + original
    )
    assert result.optimism == pytest.approx(in_bag[0] - original[0])
    np.testing.assert_allclose(table.loc["out_of_bag"][1:], out_of_bag[1:])
    np.testing.assert_allclose(
        table.loc["632"][1:], 0.368 * in_bag[1:] + 0.632 * out_of_bag[1:]
    )
    overfitting = (in_bag[1] - out_of_bag[1]) / (in_bag[1] - 1 + np.mean(negative))
    weight = 0.632 / (1 - 0.368 * np.clip(overfitting, 0, 1))
    assert result.sensitivity["632+"] == pytest.approx(
        (1 - weight) * in_bag[1] + weight * out_of_bag[1]
    )
    assert result.auc["out_of_bag"] == pytest.approx(out_of_bag[0], abs=0.01)


def test_the_apparent_curve_is_that_of_the_returned_scores_and_cutoffs():
    X, y = simulate(64)
    for quantiles in ["normal", "empirical"]:
        result = bootstrap_roc(
            LogisticCombiner(), X, y, n_resamples=2, quantiles=quantiles
        )
        curve = result.curves["apparent"]
        called = result.score > curve.cutoff.to_numpy()[:, None]
        np.testing.assert_allclose(
            called[:, y == 1].mean(axis=1), curve.tpr, atol=1e-12
        )
        np.testing.assert_allclose(
            called[:, y == 0].mean(axis=1), curve.fpr, atol=1e-12
        )
    area = _curves.area(np.array([1 - curve.tpr, curve.fpr]))
    assert area == pytest.approx(roc_auc_score(y, result.score))


def test_a_large_sample_gives_the_true_auc():
    result = bootstrap_roc(LogisticCombiner(), *simulate(20_000), n_resamples=5)
    truth = ndtr(np.hypot(1, 0.5) / np.sqrt(2))
    np.testing.assert_allclose(result.table.auc, truth, atol=0.01)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticCombiner(),
        make_pipeline(SelectKBest(k=2), LogisticCombiner()),
    ],
)
def test_noise_scores_one_half(estimator):
    aucs = pd.DataFrame(
        bootstrap_roc(estimator, *simulate(100, [0] * 10, seed), n_resamples=4).auc
        for seed in range(100)
    ).mean()
    assert aucs["apparent"] > 0.62
    assert aucs["out_of_bag"] == pytest.approx(0.5, abs=0.02)
    assert aucs["632+"] == pytest.approx(0.5, abs=0.04)


def test_text_labels_need_a_positive_class_and_then_change_nothing(cancer):
    X, y = cancer
    with pytest.raises(ValueError, match="pos_label='benign' or pos_label='malignant'"):
        bootstrap_roc(LogisticCombiner(), X, y)
    with pytest.raises(ValueError, match="Name one diseased class"):
        bootstrap_roc(LogisticCombiner(pos_label="benign"), X, y, pos_label="malignant")
    for estimator in [LogisticCombiner(), GaussianNB()]:
        named = bootstrap_roc(estimator, X, y, n_resamples=5, pos_label="benign")
        coded = bootstrap_roc(estimator, X, y == "benign", n_resamples=5)
        pd.testing.assert_frame_equal(named.table, coded.table)
    inside = make_pipeline(StandardScaler(), LogisticCombiner(pos_label="benign"))
    assert bootstrap_roc(inside, X, y, n_resamples=2).pos_label == "benign"


class Witness(ClassifierMixin, BaseEstimator):
    """Scores 1 in a search exactly when a test row's patient was also trained on."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.patients_ = np.unique(y), set(X[:, 0])
        return self

    def score(self, X, y):
        return float(bool(self.patients_ & set(X[:, 0])))

    def decision_function(self, X):
        return X[:, 1]

    def predict(self, X):
        return (X[:, 1] > 0).astype(int)


def refuse_leaks(results):
    assert not results["mean_test_score"].any(), "a patient is on both sides"
    return 0


def witness_search(cv):
    return GridSearchCV(Witness(), {"setting": [0]}, cv=cv, refit=refuse_leaks)


SPLITTERS = [None, 4, KFold(3, shuffle=True), StratifiedKFold(3, shuffle=True)]
WRAPPERS = {
    "bare": lambda search: search,
    "pipeline": lambda search: Pipeline([("cv", FunctionTransformer()), ("s", search)]),
    "cut-off": lambda search: CutoffClassifier(search, cv=2),
}


@pytest.mark.parametrize("cv", SPLITTERS, ids=str)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_inner_searches_never_part_copies(cv, wrapper):
    X, y = simulate(50)
    estimator = WRAPPERS[wrapper](witness_search(cv))
    assert len(bootstrap_roc(estimator, X, y, n_resamples=5).resamples) == 5


@pytest.mark.parametrize("cv", [*SPLITTERS, GroupKFold(3)], ids=str)
def test_inner_searches_never_part_groups(cv):
    X, _ = simulate(90)
    X[:, 0] = groups = np.arange(90) % 30
    result = bootstrap_roc(
        witness_search(cv), X, groups % 2, groups=groups, n_resamples=5
    )
    assert len(result.resamples) == 5
    assert type(result.estimator.cv) is type(cv)


def test_inner_searches_are_safe_under_metadata_routing_and_behind_a_sampler():
    imblearn = pytest.importorskip("imblearn")
    X, y = simulate(60)
    y[:20] = 0
    sampler = imblearn.over_sampling.RandomOverSampler()
    with sklearn.config_context(enable_metadata_routing=True):
        assert len(bootstrap_roc(witness_search(3), X, y, n_resamples=3).resamples) == 3
    # No copies of the sampler's making may reach the fit to all rows either.
    pipeline = imblearn.pipeline.make_pipeline(sampler, witness_search(PatientKFold()))
    assert len(bootstrap_roc(pipeline, X, y, n_resamples=3).resamples) == 3


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")
def test_the_catalogue_does_not_tune_on_copies():
    shuffled = StratifiedKFold(3, shuffle=True, random_state=0)
    knn = make_combiner("knn").set_params(param_grid={"model__n_neighbors": [25, 1]})
    picks = []
    for seed in range(10):
        X, y = simulate(100, [0] * 10, seed)
        train, _ = next(Bootstrap().split(X, y))
        cohort = check_cohort(X, y, None, None, [])
        models = [
            clone(knn).set_params(cv=shuffled).fit(X[train], y[train]),
            clone(knn).set_params(cv=3).fit(X[train], y[train]),
            fit_on(clone(knn).set_params(cv=shuffled), cohort, train),
        ]
        picks.append([m.best_params_["model__n_neighbors"] == 1 for m in models])
    leaky, *safe = np.sum(picks, axis=0)
    assert leaky == 10
    assert max(safe) <= 8


def test_the_witness_sees_a_leak():
    X, y = simulate(24)
    with pytest.raises(AssertionError, match="both sides"):
        witness_search(2).fit(np.tile(X, (2, 1)), np.tile(y, 2))


def test_selection_is_traced_to_the_input_columns():
    X, y = simulate(200, [0, 3, 0, 0])
    X = pd.DataFrame(np.exp(X), columns=["a", "b", "c", "d"])
    logs = FunctionTransformer(np.log)
    lasso = PenalizedCombiner(alpha=0.2)
    reordered = make_column_transformer((logs, ["d", "b"]))
    reordered.transformers[0][1].feature_names_out = "one-to-one"
    for estimator in [
        make_pipeline(logs, StandardScaler(), lasso),
        make_pipeline(logs, SelectKBest(k=1), GaussianNB()),
        make_pipeline(reordered, GridSearchCV(lasso, {"alpha": [0.2]}, cv=2)),
        CutoffClassifier(make_pipeline(logs, lasso), cv=2),
        make_pipeline(logs, RFECV(LogisticRegression(), cv=2, step=3), lasso),
    ]:
        frequency = bootstrap_roc(estimator, X, y, n_resamples=3).selection_frequency
        assert frequency.to_dict() == {"a": 0, "b": 1, "c": 0, "d": 0}
    mixed = make_pipeline(PCA(2), LogisticCombiner())
    assert bootstrap_roc(mixed, X, y, n_resamples=2).selection_frequency is None


@pytest.mark.parametrize("quantiles", ["empirical", "normal"])
def test_empty_models_give_one_half_and_one_warning(quantiles):
    with pytest.warns(ConstantScoreWarning, match="In 6 of 6 fits") as caught:
        result = bootstrap_roc(
            PenalizedCombiner(alpha=10), *simulate(), n_resamples=5, quantiles=quantiles
        )
    assert [warning.filename for warning in caught] == [__file__]
    np.testing.assert_allclose(result.table.auc, 0.5)


class Fussy(GaussianNB):
    def __init__(self, most_copies=1):
        super().__init__()
        self.most_copies = most_copies

    def fit(self, X, y):
        if np.unique(X[:, 0], return_counts=True)[1].max() > self.most_copies:
            raise ValueError("Too many copies")
        return super().fit(X, y)


def test_a_few_failures_are_counted_and_many_are_refused():
    X, y = simulate()
    failures = sum(np.bincount(t).max() > 5 for t, _ in Bootstrap(50).split(X, y))
    with pytest.warns(FitFailedWarning, match=f"{failures} of 50 .* Too many copies"):
        result = bootstrap_roc(Fussy(5), X, y, n_resamples=50)
    assert len(result.resamples) == 50 - failures
    with pytest.raises(ValueError, match="5 of 5 resamples, too many"):
        bootstrap_roc(Fussy(), X, y, n_resamples=5)


def test_any_kind_of_input_reaches_the_estimator():
    X, y = simulate(40)
    clean = bootstrap_roc(LogisticRegression(), X, y, n_resamples=3).table
    for table in [X.tolist(), sparse.coo_matrix(X), pd.DataFrame(X, index=[7] * 40)]:
        result = bootstrap_roc(LogisticRegression(), table, list(y), n_resamples=3)
        pd.testing.assert_frame_equal(result.table, clean)
    notes = [f"{'fever' if case else 'well'} w{row}" for row, case in enumerate(y)]
    reader = make_pipeline(CountVectorizer(), MultinomialNB())
    assert bootstrap_roc(reader, notes, y, n_resamples=3).auc["632+"] == pytest.approx(
        1
    )


def test_the_result_prints_and_pickles_and_the_estimator_is_left_alone():
    estimator = LogisticCombiner()
    result = bootstrap_roc(estimator, *simulate(), n_resamples=3)
    assert vars(estimator) == vars(LogisticCombiner())
    assert f"{result.auc['632+']:.3f}" in repr(pickle.loads(pickle.dumps(result)))


@pytest.mark.parametrize(
    ("estimator", "params", "message"),
    [
        ("logistic", {}, "make_combiner"),
        (LogisticCombiner, {}, "Pass an instance"),
        (LinearRegression(), {}, "not a classifier"),
        (FrozenEstimator(GaussianNB().fit(*simulate())), {}, "not refitted"),
        (witness_search([([0, 1], [2, 3])]), {}, "lists fixed rows"),
        (GaussianNB(), {"levels": [0.5, 1]}, "strictly between 0 and 1"),
        (GaussianNB(), {"quantiles": "norm"}, "Did you mean 'normal'"),
        (GaussianNB(), {"n_resamples": 0}, "n_resamples must be"),
        (GaussianNB(), {"groups": [1, 2]}, "groups has 2"),
    ],
)
def test_bad_input_is_explained(estimator, params, message):
    with pytest.raises(ValueError, match=message):
        bootstrap_roc(estimator, *simulate(), **params)


def test_an_outcome_without_censoring_gives_the_curves_of_its_labels():
    X, y = simulate(120)
    outcome = pd.DataFrame({"time": np.where(y, 1.0, 3.0), "event": True})
    model = HorizonClassifier(LogisticCombiner(), 2)
    timed = bootstrap_roc(model, X, outcome, n_resamples=10)
    plain = bootstrap_roc(LogisticCombiner(), X, y, n_resamples=10)
    pd.testing.assert_frame_equal(timed.table, plain.table)


def test_censored_outcomes_give_the_auc_of_the_unseen_true_times():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    time, last = rng.exponential(np.exp(-1.5 * X[:, 0])), rng.exponential(1, 4000)
    outcome = pd.DataFrame({"time": np.minimum(time, last), "event": time <= last})
    result = bootstrap_roc(
        HorizonClassifier(LogisticCombiner(), 1.5), X, outcome, n_resamples=10
    )
    np.testing.assert_allclose(
        result.table.auc, roc_auc_score(time <= 1.5, X[:, 0]), atol=0.015
    )
    expected = time_dependent_auc(outcome, result.score, horizons=[1.5]).auc.item()
    assert result.auc["apparent"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        make_combiner("additive"),
        make_pipeline(MarkerEncoder("log"), LogisticCombiner()),
    ],
)
def test_a_laboratory_table_passes_as_it_is(model):
    X, y = make_laboratory_table(200, random_state=0)
    X["ward"] = ["rare"] + ["east", "west"] * 99 + ["east"]
    before = X.copy()
    result = bootstrap_roc(model, X, y, n_resamples=8)
    assert len(result.resamples) == 8
    assert result.auc["out_of_bag"] > 0.7
    pd.testing.assert_frame_equal(X, before)


def test_copies_that_are_already_in_the_data_are_resampled_together():
    X, y = simulate(300, (0, 0))
    nearest = KNeighborsClassifier(1)
    result = bootstrap_roc(nearest, X.repeat(2, axis=0), y.repeat(2), n_resamples=20)
    assert result.auc["out_of_bag"] == pytest.approx(0.5, abs=0.08)
