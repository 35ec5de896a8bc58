import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_score,
)

from skdtcomb import (
    CutoffClassifier,
    LogisticCombiner,
    MarkerEncoder,
    MarkerScaler,
    PenalizedCombiner,
    Rule,
    YoudenThresholdClassifier,
    make_combiner,
)
from tests.formulas import formula_calls
from tests.rules.examples import (
    FAMILIES,
    HEALTHY,
    ILL,
    NUMBERS,
    example,
    realistic_pipeline,
    table,
    with_blanks,
)

CURVES = [
    *map(pre.FunctionTransformer, [np.log, np.log1p, np.log2, np.log10, np.sqrt, None]),
    pre.PowerTransformer("box-cox"),
    "passthrough",
]
SCALERS = [
    pre.StandardScaler(),
    pre.StandardScaler(with_mean=False),
    pre.StandardScaler(with_std=False),
    pre.RobustScaler(with_centering=False),
    pre.RobustScaler(),
    pre.MinMaxScaler((1, 3), clip=True),
    pre.MinMaxScaler(),
    pre.MaxAbsScaler(),
    pre.PowerTransformer(),
    pre.PowerTransformer(standardize=False),
    MarkerScaler("tscore"),
]
ENCODERS = [
    pre.OneHotEncoder(sparse_output=False),
    pre.OneHotEncoder(sparse_output=False, drop="first"),
    pre.OneHotEncoder(sparse_output=False, handle_unknown="ignore"),
    pre.OneHotEncoder(sparse_output=False, max_categories=2),
    pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
]
MIDDLES = [SelectKBest(k=3), VarianceThreshold(), SMOTE(random_state=0), *SCALERS]
CLASSIFIERS = [
    *map(make_combiner, ["logistic", "scoring", "SL", "nsgam", "manhattan", "minmax"]),
    LogisticCombiner(pos_label=ILL),
    PenalizedCombiner(alpha=0.02),
    LogisticRegression(max_iter=1000),
]
WRAPPERS = [
    lambda model: model,
    lambda model: YoudenThresholdClassifier(model, cv=None),
    lambda model: CutoffClassifier(model, cv=2, response_method="decision_function"),
    lambda model: GridSearchCV(model, {}, cv=2),
    lambda model: FixedThresholdClassifier(model, threshold=0.3, pos_label=ILL),
    lambda model: TunedThresholdClassifierCV(
        model, scoring=make_scorer(f1_score, pos_label=ILL), cv=2, thresholds=7
    ),
]


@st.composite
def pipelines(draw):
    def pick(options):
        return clone(draw(st.sampled_from(options)), safe=False)

    strategy = pick(["mean", "median", "most_frequent"])
    numbers = make_pipeline(
        SimpleImputer(strategy=strategy), pick(CURVES), pick(SCALERS)
    )
    text = make_pipeline(
        pick(
            [
                SimpleImputer(strategy="most_frequent"),
                SimpleImputer(strategy="constant"),
            ]
        ),
        pick(ENCODERS),
    )
    columns = make_column_transformer(
        (numbers, pick([NUMBERS[:2], [0, 1], slice(0, 2)])),
        (text, ["sex"]),
        (pick([*ENCODERS, "drop"]), ["centre"]),
        remainder=pick(["drop", "passthrough"]),
    )
    inner, outer = (draw(st.sampled_from(WRAPPERS)) for _ in range(2))
    return outer(make_pipeline(columns, pick(MIDDLES), inner(pick(CLASSIFIERS))))


@settings(max_examples=80, phases=[Phase.generate])
@given(pipelines(), st.integers(0, 100))
def test_random_pipelines_give_their_own_calls(model, seed):
    (X, y), (new, _) = table(100, seed), table(60, seed + 1)
    new = with_blanks(new)
    with warnings.catch_warnings(action="ignore"):
        calls = model.fit(with_blanks(X), y).predict(new)
    rule = Rule.from_estimator(model)
    own = new[rule.markers[::-1]] if rule.markers else new
    assert_array_equal(rule.predict(own), calls)
    assert_array_equal(Rule.from_json(rule.to_json()).predict(own), calls)
    assert_array_equal(formula_calls(rule.formula(), own), calls)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_formula_of_every_family_gives_its_calls(name):
    rule, rows, calls = example(name)
    if "crp" in rows:  # a formula takes numbers
        rows = rows.assign(
            crp=rows.crp.replace({"<1.2": "0.6", "> 5": "7.5"}).astype(float)
        )
    assert_array_equal(formula_calls(rule.formula(), rows), calls)


def test_a_pipelines_formula_is_in_the_columns_of_the_table():
    X, y = table(150, 0)
    X = with_blanks(X)
    model = realistic_pipeline(LogisticCombiner()).fit(X, y)
    rule = Rule.from_estimator(model)
    assert f"log1p(({X.crp.median():g} if isnan(crp) else crp))" in rule.formula()
    assert_allclose(rule.predict_proba(X), model.predict_proba(X), atol=1e-12)
    crp = rule.definition.markers[0]
    assert (crp.low, crp.high) == (X.crp.min(), X.crp.max())
    measured = Rule.from_estimator(model, X).definition.markers[1]
    assert (measured.low, measured.high) == (X["µg/L"].min(), X["µg/L"].max())


def test_blanks_with_a_code_and_unseen_categories_follow_the_pipeline():
    X, y = table(150, 0)
    X = X.assign(
        crp=X.crp.mask(X.index % 5 == 0, -999), sex=X.sex.mask(X.index % 4 == 0)
    )
    columns = make_column_transformer(
        (SimpleImputer(missing_values=-999, add_indicator=True), ["crp"]),
        (pre.OneHotEncoder(handle_unknown="ignore"), ["sex"]),
    )
    model = make_pipeline(columns, LogisticRegression()).fit(X, y)
    X.loc[:20, "sex"] = "Male"
    rule = Rule.from_estimator(model)
    assert_allclose(rule.predict_proba(X), model.predict_proba(X), atol=1e-12)
    assert_array_equal(formula_calls(rule.formula(), X), model.predict(X))


class Halved(pre.StandardScaler):
    def transform(self, X):
        return super().transform(X) / 2


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        ([PCA(), LogisticCombiner()], "PCA"),
        ([KNNImputer(), LogisticCombiner()], "KNNImputer"),
        ([pre.Normalizer(), LogisticCombiner()], "Normalizer"),
        ([Halved(), LogisticCombiner()], "Halved"),
        (
            [pre.FunctionTransformer(np.cbrt), LogisticCombiner()],
            "FunctionTransformer.*cbrt",
        ),
        ([make_column_transformer((PCA(), [0, 1])), LogisticCombiner()], "PCA"),
        ([CutoffClassifier(RandomForestClassifier(3))], "RandomForestClassifier"),
        (
            [pre.StandardScaler(), pre.OrdinalEncoder(), LogisticCombiner()],
            "OrdinalEncoder",
        ),
    ],
)
def test_any_other_step_is_named(steps, name):
    X, y = table(60, 0)
    with pytest.raises(ValueError, match=f"cannot be made of {name}"):
        Rule.from_estimator(make_pipeline(*steps).fit(X[NUMBERS], y))


def test_an_unfitted_estimator_has_no_rule():
    with pytest.raises(NotFittedError):
        Rule.from_estimator(make_pipeline(pre.StandardScaler(), LogisticCombiner()))


@pytest.mark.parametrize("as_frame", [False, True])
def test_three_of_many_markers_predict_from_three_columns(as_frame):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 129)), np.arange(200) % 2
    X[:, [5, 70, 128]] += y[:, None]
    X = pd.DataFrame(X).add_prefix("m") if as_frame else X
    selector = RFE(LogisticRegression(), n_features_to_select=3, step=0.5)
    model = make_pipeline(pre.StandardScaler(), selector, LogisticCombiner()).fit(X, y)
    rule = Rule.from_estimator(FrozenEstimator(model))
    assert [name[1:] for name in rule.markers] == ["5", "70", "128"]
    for rows in X, np.asarray(X)[:, [5, 70, 128]]:
        assert_array_equal(rule.predict(rows), model.predict(X))
    with pytest.raises(
        ValueError, match="the 129 that it was fitted with, or just its own 3"
    ):
        rule.predict(np.ones((2, 4)))


def test_columns_are_found_by_name():
    rule, rows, calls = example("logistic")
    assert_array_equal(rule.predict(rows.iloc[:, ::-1].assign(note="text")), calls)
    with pytest.raises(ValueError, match="lacks the rule's columns 'crp'"):
        rule.predict(rows.rename(columns={"crp": "CRP"}))
    with pytest.raises(ValueError, match="two columns named 'crp'"):
        rule.predict(pd.concat([rows, rows.crp], axis=1))


@pytest.mark.parametrize("labels", [[0, 1, 2], [7, 0, 3]])
def test_columns_that_are_numbered_are_found_by_number(labels):
    X, y = table(80, 0)
    X = X[NUMBERS].set_axis(labels, axis=1)
    model = LogisticCombiner().fit(X, y)
    assert_array_equal(
        Rule.from_estimator(model).predict(X.iloc[:, ::-1]), model.predict(X)
    )


def test_a_rule_is_a_classifier_that_cannot_be_refitted():
    rule, rows, calls = example("logistic")
    assert clone(rule).fit(rows, calls[::-1]) is rule
    assert cross_val_score(rule, rows, calls, scoring="roc_auc").tolist() == [1] * 5
    assert not hasattr(example("SL")[0], "predict_proba")


def test_wrappers_have_a_formula():
    X, y = table(150, 0)
    for model in make_combiner("glm"), CutoffClassifier(LogisticCombiner()):
        calls = model.fit(X[NUMBERS], y).predict(X[NUMBERS])
        assert_array_equal(formula_calls(model.formula(), X), calls)


def test_even_odds_are_negative_for_scikit_learn():
    model = LogisticRegression(fit_intercept=False).fit([[-1], [1]], [0, 1])
    rule, X = Rule.from_estimator(model), np.array([[-1e-9], [0], [1e-9]])
    assert rule.predict(X).tolist() == formula_calls(rule.formula(), X) == [0, 0, 1]


def test_a_published_score():
    rule = Rule.from_coefficients(
        {"crp": 0.03, "age": 0.05}, intercept=-4, link="logit", cutoff=0.5
    )
    X = pd.DataFrame({"age": [50, 50, 74, 80], "crp": ["49", "50", "10", "<2"]})
    assert_allclose(rule.predict_proba(X)[:, 1], expit([-0.03, 0, 0, 0.03]))
    assert rule.predict(X).tolist() == [0, 1, 1, 1]
    assert rule.formula(3) == "1 if expit(0.03 * crp + 0.05 * age - 4) >= 0.5 else 0"
    with pytest.raises(ValueError, match=r"'age' is missing \(NaN\) in row 1"):
        rule.predict(X.assign(age=[1, None, 2, 3]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"coefficients": [1, 2]}, "must map column names"),
        ({"coefficients": {"a": np.nan}}, "coefficient of 'a' must be a number"),
        ({"coefficients": {"a": {"x": 1, "X ": 2}}}, "distinct categories"),
        ({"coefficients": {"a": {"NA": 1, "EU": 2}}}, "'NA', which reads as a blank"),
        ({"coefficients": {"a": {None: 1}}}, "category None"),
        ({"labels": (0, "ill")}, "one label is text"),
        ({"link": "probit"}, "Unknown link"),
        ({"link": "logit", "cutoff": 20}, r"cutoff must be a number in \[0, 1\]"),
        ({"link": "logit", "direction": "lower"}, "rises with disease"),
        ({"labels": (HEALTHY, HEALTHY)}, "the pair"),
    ],
)
def test_wrong_coefficients_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Rule.from_coefficients(**{"coefficients": {"a": 1}, "cutoff": 0.5} | change)


def test_a_name_never_reads_as_arithmetic_or_as_a_function():
    rule = Rule.from_coefficients({"a`+b": 1, "round": 1, "if": 1}, cutoff=3)
    assert rule.formula(3) == "1 if `a``+b` + `round` + `if` >= 3 else 0"


SKEWED = pd.DataFrame({"a": [1.5, 2, np.nan, 4, 30, 3, 9, 250]})
SICK = [0, 0, 0, 1, 0, 1, 1, 1]


@pytest.mark.parametrize("between", [None, pre.StandardScaler(), pre.MinMaxScaler()])
@pytest.mark.parametrize(("function", "edge"), [(np.log, 0.0), (np.log1p, -1.0)])
def test_the_logarithm_of_zero_is_no_blank(function, edge, between):
    steps = pre.FunctionTransformer(function), between, SimpleImputer()
    model = make_pipeline(*steps, LogisticCombiner()).fit(SKEWED, SICK)
    rule = Rule.from_estimator(model)
    assert_allclose(rule.predict_proba(SKEWED), model.predict_proba(SKEWED), 1e-12)
    with pytest.raises(ValueError, match=f"marker 'a' is {edge:g}"):
        rule.predict([[edge]])


def test_a_stand_in_need_not_be_a_logarithm():
    imputer = SimpleImputer(strategy="constant", fill_value=-999)
    model = make_pipeline(pre.FunctionTransformer(np.log), imputer, LogisticCombiner())
    expected = model.fit(SKEWED, SICK).predict_proba(SKEWED)
    assert_allclose(Rule.from_estimator(model).predict_proba(SKEWED), expected)


@pytest.mark.parametrize("scale", [None, "log", "normal"])
def test_ranges_are_known_behind_the_encoder(scale):
    model = make_pipeline(MarkerEncoder(scale), LogisticCombiner()).fit(SKEWED, SICK)
    (marker,) = Rule.from_estimator(model).definition.markers
    assert (marker.low, marker.high) == (1.5, 250)


def test_a_code_for_blanks_is_outside_the_range():
    X = SKEWED.fillna(-999)
    model = make_pipeline(SimpleImputer(missing_values=-999), LogisticRegression())
    (marker,) = Rule.from_estimator(model.fit(X, SICK), X).definition.markers
    assert (marker.low, marker.high) == (1.5, 250)
