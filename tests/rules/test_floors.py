"""Floors of estimators on new patients, and rules with two cut-offs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RepeatedStratifiedKFold,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtcomb import (
    AutoCombiner,
    CutoffClassifier,
    LogisticCombiner,
    MinMaxCombiner,
    OperatorCombiner,
    PenalizedCombiner,
    StepwiseCombiner,
)
from skdtcomb._numerics import match_ranks
from skdtcomb.cutoffs import InfeasibleCutoffError, optimal_cutoff
from skdtcomb.exceptions import FloorWarning, OneClassWarning
from skdtcomb.rules._zones import has_two_cutoffs, predict_zone, zone_scores

RULE_OUT = {"cutoff": "sensitivity_at_least", "cutoff_params": {"sensitivity": 0.9}}
TWO = "rule_out_rule_in"


def study(n_cases, n_markers=8, seed=0, shift=1.0):
    y = np.arange(2 * n_cases) % 2
    X = np.random.default_rng(seed).normal(size=(len(y), n_markers))
    X[:, :2] += shift * y[:, None]
    return X, y


def mean_rates(model, n_markers, repeats):
    new = study(2000, n_markers, seed=999)
    fits = (clone(model).fit(*study(40, n_markers, seed)) for seed in range(repeats))
    return np.mean([[*zone_scores(fit, *new).values()] for fit in fits], axis=0)


@pytest.mark.parametrize(
    ("model", "n_markers"),
    [
        (LogisticCombiner(**RULE_OUT), 16),
        (StepwiseCombiner("specificity", floor=0.9), 2),
        (CutoffClassifier(GaussianNB(), **RULE_OUT), 8),
    ],
)
def test_a_floor_holds_on_new_patients(model, n_markers):
    assert 0.885 < mean_rates(model, n_markers, 60)[0] < 0.93


def test_the_empirical_floor_is_that_of_the_training_rows():
    model = LogisticCombiner(**RULE_OUT).set_params(cutoff_params__method="empirical")
    assert mean_rates(model, 16, 30)[0] < 0.8
    X, y = study(40)
    risk = model.fit(X, y).combination_score(X)
    first = optimal_cutoff(y, risk, "sensitivity_at_least", sensitivity=0.9).cutoff
    assert model.threshold_ == pytest.approx((first + risk[risk < first].max()) / 2)


def test_each_of_two_cutoffs_keeps_its_floor():
    floors = {"sensitivity": 0.95, "specificity": 0.8}
    model = LogisticCombiner(cutoff=TWO, cutoff_params=floors)
    sensitivity, specificity, inconclusive = mean_rates(model, 8, 60)
    assert 0.94 < sensitivity < 0.975
    assert 0.785 < specificity < 0.84
    assert 0.1 < inconclusive < 0.6


@pytest.mark.parametrize(
    "make",
    [LogisticCombiner, lambda **rule: CutoffClassifier(LogisticRegression(), **rule)],
)
def test_too_few_cases_are_refused_or_warned_of(make):
    X, y = study(15, 2)
    model = make(cutoff="sensitivity_at_least", cutoff_params={"sensitivity": 0.95})
    with pytest.warns(FloorWarning, match="needs 19 cases; there are 15.*0.938"):
        model.fit(X, y)
    with pytest.warns(FloorWarning, match="15"):  # copies are no more patients
        model.fit(X.repeat(3, 0), y.repeat(3), groups=np.arange(30).repeat(3))
    with pytest.raises(InfeasibleCutoffError, match="needs 45 cases"):
        model.set_params(cutoff_params__confidence_level=0.9).fit(X, y)


def test_repeated_folds_make_no_more_cases():
    folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=4, random_state=0)
    model = CutoffClassifier(GaussianNB(), cv=folds, **RULE_OUT)
    with pytest.raises(InfeasibleCutoffError, match="needs 29 cases"):
        model.set_params(cutoff_params__confidence_level=0.95).fit(*study(20, 2))


def test_weights_equal_repeated_rows_and_labels_do_not_matter():
    X, y = study(60, 3)
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    weighted = LogisticCombiner(**RULE_OUT).fit(X, y, sample_weight=weights)
    names = np.array(["well", "ill"])[y]
    repeated = LogisticCombiner(**RULE_OUT, pos_label="ill")
    repeated.fit(X.repeat(weights, 0), names.repeat(weights))
    assert weighted.threshold_ == pytest.approx(repeated.threshold_, rel=1e-6)


def test_a_score_that_falls_with_disease_keeps_both_floors():
    model = MinMaxCombiner(cutoff=TWO).fit(*study(1000, 2, shift=-1))
    assert model.direction_ == "lower"
    assert model.rule_in_threshold_ < model.threshold_
    rates = zone_scores(model, *study(5000, 2, seed=1, shift=-1))
    assert_allclose([rates["sensitivity"], rates["specificity"]], 0.95, atol=0.02)


def test_listed_tuning_folds_work_under_a_floor():
    X, y = study(40, 3)
    model = PenalizedCombiner(cv=list(KFold(3).split(X)), **RULE_OUT).fit(X, y)
    assert 0.85 < model.predict(X[y == 1]).mean() < 1


def test_a_class_that_cannot_be_split_names_the_remedy():
    with pytest.raises(ValueError, match='"method": "empirical"'):
        LogisticCombiner(**RULE_OUT).fit([[1], [2], [3], [4]], [0, 0, 1, 0])


@given(st.lists(st.integers(-5, 5), max_size=30))
def test_ranks_are_matched_under_any_rising_change_of_scale(values):
    source = np.array([0, 1, *values], float)
    assert_allclose(match_ranks(source, source, np.exp(source), None), np.exp(source))
    new = np.linspace(-9, 9, 50)
    assert (np.diff(match_ranks(new, source, np.exp(source), None)) >= 0).all()


def test_a_fold_that_uses_no_marker_keeps_the_tails():
    spread = match_ranks(np.zeros(200), np.zeros(100), np.arange(100.0), None)
    assert_allclose(np.quantile(spread, [0.05, 0.5, 0.95]), [5, 50, 95], atol=1.5)


def test_zones_follow_the_two_thresholds_and_predict_follows_the_first():
    X, y = study(100, 2)
    model = LogisticCombiner(cutoff=TWO).fit(X, y)
    risk, zone = model.combination_score(X), model.predict_zone(X)
    assert_array_equal(zone == "negative", risk < model.threshold_)
    assert_array_equal(zone == "positive", risk >= model.rule_in_threshold_)
    assert_array_equal(model.predict(X), zone != "negative")
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_zone(X), zone)
    assert set(zone) == {"negative", "inconclusive", "positive"}
    assert has_two_cutoffs(model)
    assert not has_two_cutoffs(model.set_params(cutoff="youden").fit(X, y))


def test_a_fixed_pair_is_reached_by_values_that_equal_it_on_paper():
    X = [[2.1, 1.9], [2.5, 2.2], [2.2, 1.9], [0.7, 0.2], [2.3, 1.8], [3.0, 1.0]]
    y = [0, 0, 1, 0, 1, 1]
    model = OperatorCombiner("subtract", power=1, cutoff=(0.3, 0.5)).fit(X, y)
    expected = ["negative", *["inconclusive"] * 2, *["positive"] * 3]
    assert model.predict_zone(X).tolist() == expected
    with pytest.raises(ValueError, match=r"Did you mean cutoff=\(0.3, 0.5\)"):
        model.set_params(cutoff=(0.5, 0.3)).fit(X, y)


def test_zones_pass_through_pipelines_searches_and_cross_validation():
    X, y = study(100, 2)
    trees = ExtraTreesClassifier(10, min_samples_leaf=5, random_state=0)
    pipeline = make_pipeline(StandardScaler(), CutoffClassifier(trees, TWO))
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticCombiner(cutoff=TWO)),
        {"logisticcombiner__cutoff_params__sensitivity": [0.8, 0.9]},
        scoring=zone_scores,
        refit="sensitivity",
    ).fit(X, y)
    scaler, last = search.best_estimator_
    assert last.cutoff_params == {"sensitivity": 0.9}
    assert_array_equal(predict_zone(search, X), last.predict_zone(scaler.transform(X)))
    scores = cross_validate(pipeline, X, y, scoring=zone_scores, cv=3)
    assert scores["test_sensitivity"].mean() > 0.9
    assert scores["test_specificity"].mean() > 0.9
    with pytest.raises(ValueError, match="inside CutoffClassifier"):
        predict_zone(trees.fit(X, y), X)


def test_risks_that_round_to_one_are_still_cut_apart():
    x = np.array([-90.0, -80, -70, -60, 1, 2, 3, 4])

    class Sure(LogisticCombiner):
        def _fit_score(self, data):
            return data.linear([1.0], 150)

    model = Sure().fit(x[:, None], x > 0)
    assert (model.combination_score(x[:, None]) == 1).all()
    assert_array_equal(model.predict(x[:, None]), x > 0)


@pytest.mark.parametrize("cutoff", ["max_accuracy", 0.5])
def test_a_rule_that_calls_one_class_says_so(cutoff):
    X, y = np.arange(10.0)[:, None], [0, 0, 0, 0, 0, 1, 0, 1, 0, 0]
    with pytest.warns(OneClassWarning, match="every training row negative"):
        model = LogisticCombiner(cutoff=cutoff).fit(X, y)
    assert not model.predict(X).any()
    assert np.isfinite(model.decision_function(X)).all()


def test_a_category_of_one_row_is_known_in_every_fold():
    X, y = study(30, 2)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(
        site=["z", *"abb" * 19, "a", "b"]
    )
    model = AutoCombiner(readable=True, **RULE_OUT).fit(table, y)
    assert model.predict(table[y == 1]).mean() > 0.85


@pytest.mark.parametrize("method", ["smoothed", "binormal", "neural"])
def test_unanimous_votes_do_not_pull_a_smooth_cutoff_to_an_end(method):
    trees = ExtraTreesClassifier(10, random_state=0)
    model = CutoffClassifier(trees, cv=3, cutoff_params={"method": method})
    assert 0.1 < model.fit(*study(150, 2)).threshold_ < 0.9  # one vote from each end
