"""Comparisons of laboratory tables, and of outcomes with censored follow-up."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skdtcomb import LogisticCombiner, compare_combiners
from skdtcomb.datasets import make_follow_up, make_laboratory_table
from skdtcomb.model_selection import PatientKFold
from skdtcomb.preprocessing import MarkerEncoder
from skdtcomb.rules import Rule
from skdtcomb.survival import HorizonClassifier
from tests.model_selection.data import simulate

FIGURES = ["auc", "auc_low", "auc_high", "sensitivity", "specificity", "gain", "brier"]


def test_named_methods_read_a_laboratorys_table():
    X, y = make_laboratory_table(150, random_state=0)
    cv = list(PatientKFold().split(X, y))
    result = compare_combiners(X, y, ["logistic", "SL"], cv=cv)
    model = make_pipeline(MarkerEncoder(), LogisticCombiner())
    expected = cross_val_score(model, X, y, cv=cv, scoring="roc_auc").mean()
    assert result.table.auc["logistic"] == pytest.approx(expected)
    assert result.table.n[X.columns].to_dict() == X.notna().sum().to_dict()
    rule = Rule.from_estimator(result.best_estimator)
    np.testing.assert_array_equal(rule.predict(X), result.best_estimator.predict(X))


def test_a_rare_category_is_known_to_every_fold():
    X, y = make_laboratory_table(100, n_centres=3, random_state=0)
    X["centre"] = ["Z", *X.centre[1:]]
    table = compare_combiners(X, y, n_repeats=1).table
    assert table.auc[table.kind == "method"].notna().all()


def test_a_column_that_no_method_can_read_is_named():
    X, y = make_laboratory_table(60, random_state=0)
    with pytest.raises(ValueError, match="'taken'"):
        compare_combiners(X.assign(taken=pd.date_range("2020", periods=60)), y)


def test_without_censoring_a_horizon_gives_the_figures_of_its_labels():
    X, y = simulate()
    outcome = pd.DataFrame({"time": np.where(y, 1.0, 3.0), "event": True})
    methods = ["logistic", "SL", GaussianNB()]
    plain = compare_combiners(X, y, methods, n_repeats=1)
    timed = compare_combiners(X, outcome, methods, n_repeats=1, horizon=2)
    pd.testing.assert_frame_equal(timed.table[FIGURES], plain.table[FIGURES])
    assert timed.expected_auc == pytest.approx(plain.expected_auc)


def test_test_rows_carry_their_censoring_weights():
    X, outcome = make_follow_up(300, numeric=True, random_state=0)
    model, cv = HorizonClassifier(LogisticCombiner(), 1826), KFold()
    _, positive, weights = model.label_outcome(outcome)
    aucs, found = [], 0
    for train, test in cv.split(X):
        model.fit(X.iloc[train], outcome.iloc[train])
        score = model.decision_function(X.iloc[test])
        aucs.append(roc_auc_score(positive[test], score, sample_weight=weights[test]))
        found += weights[test] @ (positive[test] & (score > 0))
    methods = [model, "SL", KNeighborsClassifier()]
    table = compare_combiners(X, outcome, methods, cv=cv).table
    row = table.loc["LogisticCombiner"]
    assert row.auc == pytest.approx(np.mean(aucs))
    assert row.sensitivity == pytest.approx(found / (weights @ positive))
    assert row.note == table.note["SL"] == ""
    assert "takes no sample_weight" in table.note["KNeighborsClassifier"]


def test_the_default_panel_runs_at_a_horizon_on_a_laboratorys_table():
    X, outcome = make_follow_up(200, random_state=0)
    result = compare_combiners(X, outcome, horizon=1826, n_repeats=1)
    assert result.table.auc.notna().all()
    new, later = make_follow_up(3000, random_state=1)
    low, high = result.expected_auc_interval
    assert max(low, 0.6) < result.best_estimator.score(new, later) < high
    with pytest.raises(ValueError, match=r"[hH]orizon"):
        compare_combiners(X, outcome)
