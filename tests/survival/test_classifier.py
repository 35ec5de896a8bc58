import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtcomb import LogisticCombiner
from skdtcomb.rules import Rule
from skdtcomb.survival import (
    HorizonClassifier,
    horizon_labels,
    time_dependent_auc,
    time_dependent_auc_scorer,
)
from tests.survival.cohorts import study

X, OUTCOME, _ = study()
MODEL = HorizonClassifier(LogisticCombiner(), 0.8)


def test_without_censoring_it_is_the_combiner():
    X, outcome, _ = study(censoring=0)
    model = clone(MODEL).fit(X, outcome)
    plain = LogisticCombiner().fit(X, 1 * (outcome.time <= 0.8))
    assert model.formula() == plain.formula()
    assert model.threshold_ == plain.threshold_
    for method in (
        "predict",
        "predict_proba",
        "decision_function",
        "combination_score",
    ):
        assert_allclose(getattr(model, method)(X), getattr(plain, method)(X))


def test_risks_are_those_of_complete_follow_up():
    X, outcome, time = study(20_000)
    risk = clone(MODEL).fit(X, outcome).predict_proba(X)[:, 1]
    complete = LogisticCombiner().fit(X, time <= 0.8).predict_proba(X)[:, 1]
    known = (outcome.time > 0.8) | (outcome.event == 1)
    dropped = (
        LogisticCombiner().fit(X[known], time[known] <= 0.8).predict_proba(X)[:, 1]
    )
    assert np.abs(risk - complete).mean() < 0.01
    assert np.abs(dropped - complete).mean() > 0.05


@pytest.mark.parametrize("structured", [False, True])
def test_each_fold_is_weighted_by_its_own_rows(structured):
    expected = []
    for train, test in KFold(3).split(X):
        y, weights = horizon_labels(OUTCOME.iloc[train], 0.8)
        fitted = LogisticCombiner().fit(X.iloc[train], y, sample_weight=weights)
        score = fitted.decision_function(X.iloc[test])
        expected += [*time_dependent_auc(OUTCOME.iloc[test], score, 0.8).auc]
    outcome = OUTCOME.to_records(index=False) if structured else OUTCOME
    for model in (
        MODEL,
        make_pipeline(StandardScaler(), MODEL),
        HorizonClassifier(make_pipeline(StandardScaler(), LogisticCombiner()), 0.8),
    ):
        for scoring in (None, time_dependent_auc_scorer()):
            found = cross_val_score(model, X, outcome, cv=3, scoring=scoring)
            assert_allclose(found, expected)


@pytest.mark.parametrize("days", [False, True])
def test_search_and_pickle(days):
    outcome = OUTCOME.assign(time=(OUTCOME.time * 365).astype(int)) if days else OUTCOME
    model = HorizonClassifier(LogisticRegression(), horizon := 300 if days else 0.8)
    scorer = time_dependent_auc_scorer()
    search = GridSearchCV(
        model, {"estimator__fit_intercept": [False, True]}, scoring=scorer, cv=3
    )
    search = pickle.loads(pickle.dumps(search.fit(X, outcome)))
    expected = time_dependent_auc(outcome, search.decision_function(X), horizon).auc
    assert_allclose(
        [search.score(X, outcome), scorer(search, X, outcome)], expected.item()
    )
    assert search.feature_names_in_.tolist() == ["marker", "noise"]


class Recorder(LogisticRegression):
    def fit(self, X, y, sample_weight=None, groups=None):
        self.groups_ = groups
        return super().fit(X, y, sample_weight)


def test_groups_reach_the_estimator():
    groups, model = np.arange(300) // 2, HorizonClassifier(Recorder(), 0.8)
    known = horizon_labels(OUTCOME, 0.8)[1] > 0
    assert_allclose(model.fit(X, OUTCOME, groups).estimator_.groups_, groups[known])
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(
            model, X, OUTCOME, cv=GroupKFold(3), params={"groups": groups}
        )
    assert scores.mean() > 0.7


def test_competing_events_are_class_0():
    X, outcome, _ = study(competing=0.5)
    outcome["event"] = outcome.event.map({0: "censored", 1: "relapse", 2: "death"})
    model = HorizonClassifier(LogisticCombiner(), 0.8, cause="relapse").fit(X, outcome)
    records, positive, weights = model.label_outcome(outcome)
    assert (weights[outcome.event == "death"] >= 1).all()
    assert not positive[outcome.event == "death"].any()
    assert clone(model).fit(X, records).formula() == model.formula()
    expected = time_dependent_auc(
        outcome, model.decision_function(X), 0.8, cause="relapse"
    )
    assert_allclose(model.score(X, outcome), expected.auc)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: HorizonClassifier(KNeighborsClassifier(), 1).fit(X, OUTCOME),
            "no sample_w",
        ),
        (lambda: HorizonClassifier("logistic", 1).fit(X, OUTCOME), "make_combiner"),
        (
            lambda: HorizonClassifier(LogisticCombiner(pos_label=0), 1).fit(X, OUTCOME),
            "class 1",
        ),
        (lambda: clone(MODEL).fit(X, OUTCOME.event), "columns 'time' and 'event'"),
        (lambda: clone(MODEL).fit(X, OUTCOME[::-1]), "indexes of X and y"),
        (
            lambda: cross_val_predict(MODEL, X, OUTCOME, method="predict_proba"),
            "recodes",
        ),
        (
            lambda: time_dependent_auc_scorer()(LogisticCombiner(), X, OUTCOME),
            "a horizon",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_nothing_is_passed_on_before_fit():
    model = HorizonClassifier(LogisticRegression(), 1)
    assert not hasattr(model, "threshold_")
    with pytest.raises(NotFittedError):
        model.formula()
    assert not hasattr(model.fit(X, OUTCOME), "formula")


def test_it_becomes_a_rule():
    model = make_pipeline(StandardScaler(), clone(MODEL)).fit(X, OUTCOME)
    rule, new = Rule.from_json(Rule.from_estimator(model).to_json()), study(seed=1)[0]
    assert_allclose(rule.predict(new), model.predict(new))
    assert_allclose(rule.predict_proba(new), model.predict_proba(new))


def test_a_floor_holds_on_new_patients():
    new, _, time = study(20_000, seed=999)
    model = clone(MODEL).set_params(
        estimator__cutoff="sensitivity_at_least",
        estimator__cutoff_params={"sensitivity": 0.9},
    )
    found = [
        model.fit(*study(200, seed)[:2]).predict(new[time <= 0.8]).mean()
        for seed in range(60)
    ]
    assert 0.885 <= np.mean(found) <= 0.94
