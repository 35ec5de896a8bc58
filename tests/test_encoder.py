import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, rankdata
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skdtcomb import LogisticCombiner, MarkerEncoder, MarkerScaler, Rule
from skdtcomb._resampling import table_digest
from skdtcomb.datasets import make_laboratory_table

SCALES = [None, "log", "normal"]
each_scale = pytest.mark.parametrize("scale", SCALES)


@pytest.fixture(scope="module")
def study():
    return make_laboratory_table(n_centres=3, random_state=0)


def test_columns_names_and_blanks():
    table = pd.DataFrame(
        {
            "crp": ["<1", "2.5", "", "6"],
            "site": ["a", "b", "c", "c"],
            "site_b": ["yes", "No", "no", None],
            "pain": pd.Categorical(["b", "a", None, "a"], ["c", "b", "a"], True),
            "unused": None,
        },
        index=list("wxyz"),
    )
    before = table.copy()
    encoder = MarkerEncoder().set_output(transform="pandas").fit(table)
    expected = {
        "crp": [0.5, 2.5, 3, 6],
        "site_b_": [0, 1, 0, 0],
        "site_c": [0, 0, 1, 1],
        "site_b": [1, 0, 0, 1 / 3],
        "pain": [1, 2, 5 / 3, 2],
        "unused": 0,
    }
    expected = pd.DataFrame(expected, table.index, dtype=float)
    pd.testing.assert_frame_equal(encoder.transform(table), expected)
    nothing = pd.DataFrame(np.nan, [0], table.columns)
    assert_allclose(encoder.transform(nothing), [expected.mean()])
    assert encoder.categories_["site"] == ("a", "b", "c")
    assert list(encoder.fit_transform(table)) == list(expected)
    pd.testing.assert_frame_equal(table, before)
    with pytest.raises(ValueError, match="'site' is 'd' in row 0"):
        encoder.transform(table.assign(site="d"))


def test_logarithms_take_zeros_and_leave_flags():
    encoder = MarkerEncoder("log").fit([[0, 1], [2, 0], [32, 1]])
    assert_allclose(
        encoder.transform([[0, 0], [100, 1], [np.nan, 1]]),
        np.c_[np.log([1, 100, 4]), [0, 1, 1]],
    )
    with pytest.raises(ValueError, match=r"'x0' goes down to -999.*'normal'"):
        MarkerEncoder("log").fit([[-999], [2]])


def test_normal_scores_follow_the_ranks_whatever_the_unit():
    x = np.random.default_rng(0).lognormal(size=(2000, 1))
    encoder = MarkerEncoder("normal")
    scores = encoder.fit_transform(x).ravel()
    exact = norm.ppf((rankdata(x) - 0.5) / len(x))
    assert np.abs(scores - exact).mean() < 0.05
    assert scores.mean() == pytest.approx(0, abs=1e-12)
    assert encoder.transform([[1e30]]) == scores.max()
    assert_allclose(encoder.fit_transform(x * 1000 - 7).ravel(), scores, atol=1e-9)


@each_scale
def test_training_rows_differ_from_new_ones_only_in_their_blanks(study, scale):
    X = study[0].drop(columns="centre")
    encoder = MarkerEncoder(scale)
    training, new = encoder.fit_transform(X), encoder.transform(X)
    assert_array_equal(training[X.notna()], new[X.notna()])
    for j in np.flatnonzero(X.isna().any()):
        blank = X.iloc[:, j].isna().to_numpy()
        assert set(training[blank, j]) <= set(training[~blank, j])
        assert_allclose(new[blank, j], new[~blank, j].mean(), atol=1e-14)
    assert_array_equal(clone(encoder).fit_transform(X), training)


@each_scale
def test_weights_count_copies(study, scale):
    X = study[0]
    copies = np.random.default_rng(0).integers(0, 4, len(X))
    weighted = MarkerEncoder(scale).fit(X, sample_weight=copies)
    repeated = MarkerEncoder(scale).fit(X.loc[X.index.repeat(copies)])
    assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-10)


def test_a_flexible_model_cannot_learn_which_tests_were_ordered():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.5
    X = rng.lognormal(size=(4000, 3))
    X[rng.random(X.shape) < np.where(y, 0.1, 0.7)[:, None]] = np.nan

    def held_out_auc(filler, train):
        trees = HistGradientBoostingClassifier(max_iter=20, max_depth=3)
        model = make_pipeline(filler, trees).fit(X[train], y[train])
        return roc_auc_score(y[2000:], model.decision_function(X[2000:]))

    parts = np.arange(2000).reshape(8, -1)
    assert held_out_auc(SimpleImputer(), parts[0]) > 0.85
    assert np.mean([held_out_auc(MarkerEncoder(), part) for part in parts]) < 0.56


def test_the_scale_is_a_parameter_like_any_other(study):
    model = make_pipeline(MarkerEncoder(), LogisticCombiner())
    grid = {"markerencoder__transform": SCALES}
    search = GridSearchCV(model, grid, scoring="roc_auc", cv=3).fit(*study)
    assert len(set(search.cv_results_["mean_test_score"])) == 3
    saved = pickle.loads(pickle.dumps(search.best_estimator_))
    assert saved[0].get_params()["transform"] == search.best_params_[next(iter(grid))]
    assert_array_equal(saved.predict(study[0]), search.predict(study[0]))
    assert repr(MarkerEncoder("log")) == "MarkerEncoder(transform='log')"
    with pytest.raises(ValueError, match="Did you mean 'log'"):
        MarkerEncoder("logs").fit(study[0])


def test_rows_read_from_a_file_one_at_a_time_are_encoded_alike(study):
    X = study[0]
    encoder = MarkerEncoder("normal").fit(X)
    for row in range(25):
        alone = pd.read_csv(io.StringIO(X.iloc[[row]].to_csv(index=False)))
        assert_array_equal(encoder.transform(alone), encoder.transform(X)[[row]])


@each_scale
def test_a_rule_follows_the_encoder(study, scale):
    steps = MarkerEncoder(scale), MarkerScaler(), LogisticCombiner()
    model = make_pipeline(*steps).fit(*study)
    rule = Rule.from_json(Rule.from_estimator(model).to_json())
    new, _ = make_laboratory_table(n_centres=3, random_state=1)
    new.iloc[0] = None
    assert_allclose(rule.predict_proba(new), model.predict_proba(new), atol=1e-12)
    assert_array_equal(rule.predict(new), model.predict(new))


def test_the_training_table_is_remembered_and_bad_labels_are_passed_on(study):
    X, y = study
    model = make_pipeline(MarkerEncoder(), LogisticCombiner())
    assert model.fit(X, y)[0].training_digest_ == table_digest(X[::-1], y[::-1])
    assert MarkerEncoder().fit(X).training_digest_ is None
    with pytest.raises(ValueError, match="label is missing"):
        model.fit(X, y.astype("boolean").mask(y.index == 3))
