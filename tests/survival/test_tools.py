"""The report, the comparison and the bootstrap, with follow-up in place of labels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skdtcomb import (
    AutoCombiner,
    LogisticCombiner,
    Rule,
    compare_combiners,
    diagnostic_report,
)
from skdtcomb.datasets import make_follow_up
from skdtcomb.model_selection import bootstrap_roc
from skdtcomb.plot import KaplanMeierDisplay
from skdtcomb.survival import HorizonClassifier, time_dependent_auc
from tests.survival.cohorts import study

X, OUTCOME, _ = study()
MODEL = HorizonClassifier(LogisticCombiner(), 0.8)


def kaplan_meier(outcome):
    return stats.ecdf(
        stats.CensoredData.right_censored(outcome.time, outcome.event == 0)
    ).cdf


def test_risks_are_those_of_the_held_out_calls():
    report, called = diagnostic_report(MODEL, X, OUTCOME, cv=KFold(3)), []
    for train, test in KFold(3).split(X):
        called += [
            *clone(MODEL).fit(X.iloc[train], OUTCOME.iloc[train]).predict(X.iloc[test])
        ]
    for name, call in [("positive", 1), ("negative", 0)]:
        own, row = (
            OUTCOME[np.equal(called, call)],
            report.risk_by_call.loc["held_out", name],
        )
        curve = kaplan_meier(own)
        assert_allclose([row.n, row.risk], [len(own), curve.evaluate(0.8)])
        greenwood = [limit.evaluate(0.8) for limit in curve.confidence_interval()]
        assert_allclose([row.low, row.high], greenwood, atol=0.02)
    assert report.risk_by_call.loc["apparent"].low.isna().all()
    columns = ["auc", "low", "high"]
    assert_allclose(
        report.auc_by_horizon.loc[("held_out", 0.8), columns],
        report.auc_table.iloc[0][columns],
    )
    assert "censoring has nothing to do" in " ".join(repr(report).split())


def test_a_test_set_gets_the_auc_of_the_function():
    model, (new, outcome, _) = clone(MODEL).fit(X, OUTCOME), study(seed=1)
    report = diagnostic_report(model, new, outcome, cv="prefit", train=(X, OUTCOME))
    table = report.auc_by_horizon.loc["held_out"]
    expected = time_dependent_auc(outcome, model.decision_function(new), table.index)
    assert len(table) >= 8
    assert_allclose(table.auc, expected.auc)
    assert_allclose(table.low, expected.low, atol=0.02)
    seen = diagnostic_report(model, X, OUTCOME, cv="prefit")
    assert seen.auc_by_horizon.index.unique("sample").tolist() == ["apparent"]


def test_figures_of_a_laboratory_table_with_competing_events():
    pytest.importorskip("matplotlib")
    from matplotlib.figure import Figure

    X, outcome = make_follow_up(200, random_state=0)
    causes = np.where(np.arange(200) % 4, "relapse", "death")
    outcome["event"] = np.where(outcome.event, causes, "censored")
    model = HorizonClassifier(AutoCombiner(readable=True), 1826, cause="relapse")
    report = diagnostic_report(model, X, outcome, groups=np.arange(200) // 2)
    ax = report.plot("kaplan_meier", ax=Figure().add_subplot()).ax_
    counts = [int(text.get_text()) for text in ax.texts if text.get_text().isdigit()]
    expected = [(outcome.time >= tick).sum() for tick in ax.get_xticks()]
    assert np.reshape(counts, (2, -1)).sum(axis=0).tolist() == expected
    ax = report.plot("horizons", ax=Figure().add_subplot()).ax_
    assert_allclose(ax.lines[0].get_ydata(), report.auc_by_horizon.loc["held_out"].auc)
    assert "with a competing event are controls" in " ".join(repr(report).split())
    with pytest.raises(ValueError, match="the limit is 8"):
        KaplanMeierDisplay.from_predictions(outcome, X.age, cause="relapse")


def test_a_binary_report_has_no_follow_up():
    report = diagnostic_report(LogisticCombiner(), X, OUTCOME.event)
    assert report.risk_by_call is None
    with pytest.raises(ValueError, match="no follow-up"):
        report.plot("kaplan_meier")


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(SimpleImputer(), MODEL),
        GridSearchCV(MODEL, {"estimator__standardize": [None, "zscore"]}, cv=2),
    ],
)
def test_wrapped_models_get_the_same_figures(model):
    found, expected = (diagnostic_report(m, X, OUTCOME) for m in (model, MODEL))
    assert_allclose(found.risk_by_call, expected.risk_by_call)
    found, expected = (
        bootstrap_roc(m, X, OUTCOME, n_resamples=3, random_state=0)
        for m in (model, MODEL)
    )
    assert found.auc == pytest.approx(expected.auc)


def test_without_censoring_the_tools_give_the_binary_figures():
    X, outcome, _ = study(censoring=0)
    y, cv = outcome.time <= 0.8, KFold(4)
    found = diagnostic_report(MODEL, X, outcome, cv=cv)
    expected = diagnostic_report(LogisticCombiner(), X, y, cv=cv)
    assert_allclose(found.auc_table.loc["held_out"], expected.auc_table.loc["held_out"])
    assert_allclose(found.confusion_table, expected.confusion_table)


def test_the_tools_find_the_auc_of_the_true_score():
    X, outcome, _ = study(1000)
    truth = time_dependent_auc(outcome, X.marker, 0.8).auc.item()
    comparison = compare_combiners(X, outcome, ["logistic", "SL"], horizon=0.8)
    assert isinstance(comparison.best_estimator, HorizonClassifier)
    assert comparison.expected_auc == pytest.approx(truth, abs=0.015)
    curve = bootstrap_roc(MODEL, X, outcome, n_resamples=20, random_state=0)
    assert curve.auc["632+"] == pytest.approx(truth, abs=0.015)


def test_noise_is_not_flattered():
    found = []
    for seed in range(12):
        _, outcome, _ = study(200, seed)
        noise = pd.DataFrame(np.random.default_rng(seed + 99).normal(size=(200, 6)))
        result = compare_combiners(
            noise, outcome, ["logistic", "SL"], horizon=0.8, n_repeats=1
        )
        found.append(result.expected_auc)
    assert np.mean(found) == pytest.approx(0.5, abs=0.04)


def test_a_published_rule_is_validated_on_follow_up():
    X, outcome = make_follow_up(numeric=True, random_state=0)
    rule = Rule.from_coefficients({"crp": 1}, cutoff=5)
    model = HorizonClassifier(rule, 1826).fit(X, outcome)
    report = diagnostic_report(model, X, outcome, cv="prefit", max_markers=0)
    expected = time_dependent_auc(outcome, X["crp"], 1826).auc.item()
    assert report.auc_table.auc["held_out", "Combination"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="not refitted"):
        diagnostic_report(model, X, outcome)

    own = Rule.from_estimator(
        HorizonClassifier(LogisticCombiner(), 1826).fit(X, outcome)
    )
    model = HorizonClassifier(own, 1826).fit(X, outcome)
    report = diagnostic_report(model, X, outcome, cv="prefit", max_markers=0)
    assert "held_out" not in report.auc_table.index


@pytest.mark.parametrize("kind", ["dict", "polars"])
def test_an_outcome_without_an_index_fits_markers_that_have_one(kind):
    X, outcome = make_follow_up(numeric=True, random_state=0)
    X, outcome = X[100:], outcome[100:]
    bare = {name: column.to_numpy() for name, column in outcome.items()}
    if kind == "polars":
        bare = pytest.importorskip("polars").DataFrame(bare)
    model = HorizonClassifier(LogisticCombiner(), 1826)
    assert model.fit(X, bare).score(X, bare) == model.fit(X, outcome).score(X, outcome)
    areas = (time_dependent_auc(each, X["crp"], 1826) for each in (bare, outcome))
    pd.testing.assert_frame_equal(*areas)
