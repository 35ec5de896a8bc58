"""Easy mistakes get the right answer, or a message that leads to it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_curve
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline

import skdtcomb
from skdtcomb import (
    CutoffClassifier,
    LogisticCombiner,
    MarkerScaler,
    OperatorCombiner,
    PolynomialCombiner,
    metrics,
)
from skdtcomb.cutoffs import bootstrap_cutoff, optimal_cutoff
from skdtcomb.exceptions import DirectionWarning
from skdtcomb.metrics._intervals import Intervals
from tests.samples import binormal

ILL, SCORE = binormal(200)
SCORE = SCORE.clip(-2, 3)
X = SCORE[:, None]
FRAME = pd.DataFrame({"CA-125": SCORE + 9, "age": SCORE[::-1] + 9}, index=range(1, 201))
ALL_ROWS = [(np.arange(200), np.arange(200))]
WRAPPERS = [
    lambda model: model,
    lambda model: make_pipeline(MarkerScaler(), model),
    lambda model: GridSearchCV(make_pipeline(model), {}),
    CutoffClassifier,
]


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize("labels", [(1, 0), ("well", "ill")])
def test_scorers_follow_the_estimators_diseased_class(wrap, labels):
    y = np.take(labels, ILL)
    model = wrap(LogisticCombiner(pos_label=labels[1])).fit(X, y)
    fpr, tpr, _ = roc_curve(ILL, SCORE, drop_intermediate=False)
    for scorer, expected in [
        (metrics.sensitivity_at_specificity_scorer(0.9), tpr[fpr <= 0.1].max()),
        (metrics.specificity_at_sensitivity_scorer(0.9), 1 - fpr[tpr >= 0.9].min()),
        (metrics.partial_auc_scorer(), metrics.partial_auc(ILL, SCORE).mcclish),
    ]:
        for fitted in (model, FrozenEstimator(model)):
            found = pickle.loads(pickle.dumps(scorer))(fitted, X, y)
            assert found == pytest.approx(expected)
    with pytest.raises(ValueError, match="but the estimator has pos_label"):
        metrics.partial_auc_scorer(pos_label=labels[0])(model, X, y)
    youden = metrics.youden_scorer(pos_label=labels[1])
    assert youden(model, X, y) == pytest.approx(metrics.youden_scorer()(model, X, y))


def test_scorers_take_routed_weights():
    weights = np.arange(200) % 3
    with config_context(enable_metadata_routing=True):
        scorer = metrics.partial_auc_scorer().set_score_request(sample_weight=True)
        model = LogisticCombiner().set_fit_request(sample_weight=True)
        params = {"sample_weight": weights}
        run = cross_validate(model, X, ILL, scoring=scorer, cv=ALL_ROWS, params=params)
    expected = metrics.partial_auc(ILL, SCORE, sample_weight=weights).mcclish
    assert run["test_score"][0] == pytest.approx(expected)


def test_a_weighted_search_takes_several_scorers():
    scoring = {"part": metrics.partial_auc_scorer(), "auc": "roc_auc"}
    search = GridSearchCV(
        LogisticCombiner(), {}, scoring=scoring, refit="part", cv=ALL_ROWS
    ).fit(X, ILL, sample_weight=np.full(200, 2))
    assert search.best_score_ == pytest.approx(metrics.partial_auc(ILL, SCORE).mcclish)


def test_a_wrapper_follows_its_estimators_diseased_class():
    floor = {"cutoff": "sensitivity_at_least", "cutoff_params": {"sensitivity": 0.9}}
    model = CutoffClassifier(LogisticCombiner(pos_label=0), cv=None, **floor)
    called = model.fit(X, 1 - ILL).predict(X) == 0
    assert called[ILL == 1].mean() >= 0.9 > (~called[ILL == 0]).mean() > 0


def test_a_search_tunes_a_parameter_of_the_criterion():
    given = {"cost_fp": 2}
    model = make_pipeline(LogisticCombiner(cutoff_params=given))
    grid = {"logisticcombiner__cutoff_params__cost_fn": [1, 20]}
    best = GridSearchCV(model, grid, scoring="recall").fit(X, ILL).best_estimator_
    assert best[0].cutoff_params == {"cost_fp": 2, "cost_fn": 20}
    assert given == {"cost_fp": 2}


@pytest.mark.parametrize("function", [optimal_cutoff, bootstrap_cutoff])
def test_a_falling_marker_warns_unless_a_direction_is_given(function):
    with pytest.warns(DirectionWarning, match="direction='lower'"):
        unsaid = function(ILL, -SCORE)
    assert unsaid.cutoff == function(ILL, -SCORE, direction="higher").cutoff


def test_the_generalised_index_is_not_called_youden():
    best = optimal_cutoff(ILL, SCORE, prevalence=0.05)
    assert best.criterion == "min_misclassification_cost"
    again = optimal_cutoff(ILL, SCORE, best.criterion, prevalence=0.05)
    assert best.cutoff == again.cutoff


def test_names_that_read_as_arithmetic_are_quoted():
    assert "`CA-125` / age " in OperatorCombiner("divide").fit(FRAME, ILL).formula()
    assert " * `CA-125` " in LogisticCombiner().fit(FRAME, ILL).formula()
    assert PolynomialCombiner(2).fit(FRAME, ILL).term_names_[1] == "`CA-125`**2"


def test_predictive_values_can_have_limits_with_an_empty_cell():
    intervals = Intervals("exact", 0.95, 0.1, fill_limits=True)
    measures = intervals.core_measures(*np.array([30.0, 20, 16, 0]))
    missed, (sp, sp_low, _) = 1 - 0.025 ** (1 / 30), measures["specificity"]
    # Zou and Donner's upper limit for a ratio whose numerator is zero.
    ratio = missed / np.sqrt(sp**2 - (sp - sp_low) ** 2)
    low = 0.9 / (0.9 + 0.1 * ratio)
    assert measures["npv"].tolist() == pytest.approx([1, low, 1])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda: LogisticCombiner().fit(FRAME.shift(-1), ILL),
            r"'CA-125' .* row 199 \(index 200\).* in a Pipeline.*: 'age'",
        ),
        (
            lambda: LogisticCombiner().fit(FRAME, ILL).predict(FRAME.iloc[:, ::-1]),
            "The order is 'CA-125', 'age'",
        ),
        (
            lambda: CutoffClassifier(LogisticCombiner()).fit(X, ILL, groups="site"),
            "Pass the column, not its name",
        ),
        (lambda: metrics.delong_auc(SCORE, ILL), "labels first"),
        (lambda: metrics.delong_auc(SCORE, np.take(["a", "b"], ILL)), "labels first"),
        (lambda: metrics.delong_auc(ILL, SCORE, direction="<"), "mean 'higher'"),
        (lambda: LogisticCombiner(standardize=True).fit(X, ILL), "mean 'zscore'"),
        (lambda: optimal_cutoff(ILL, SCORE, "ValueSe", valueSe=1), "mean 'sensitivity"),
        (lambda: optimal_cutoff(ILL, SCORE, cutoff="youden"), "as `criterion`"),
        (lambda: optimal_cutoff(ILL, SCORE, "MaxSe", prevalence=0.1), "accuracy_table"),
    ],
)
def test_messages_name_the_remedy(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


def test_a_report_bounds_a_perfect_predictive_value():
    X, y = np.arange(40)[:, None] / 3, np.arange(40) >= 20
    model = skdtcomb.SuLiuCombiner().fit(X + 0.05, y)
    report = skdtcomb.diagnostic_report(model, X, y, cv="prefit", prevalence=0.1)
    estimate, low, high = report.predictive_values.loc["held_out", "Combination", "npv"]
    rate = 0.025 ** (1 / 20)  # the exact lower limit for 20 of 20
    assert (estimate, high) == (1, 1)
    ratio = (1 - rate) / np.sqrt(1 - (1 - rate) ** 2)  # Zou and Donner's limit
    assert low == pytest.approx(0.9 / (0.9 + 0.1 * ratio))


def test_one_patient_and_an_outcome_among_the_markers_are_named(cancer):
    X, y = cancer[0], cancer[1] == "malignant"
    model = LogisticCombiner().fit(X, y)
    for patient in X.iloc[0], X.iloc[0].to_dict():
        with pytest.raises(ValueError, match=r"DataFrame\(\[patient\]\)"):
            model.predict(patient)
    with pytest.warns(UserWarning, match="'ill' has one value for every case"):
        skdtcomb.diagnostic_report(model, X.assign(ill=y), y)
