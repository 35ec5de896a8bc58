"""The validation and reporting tools take profile frames."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import skdtcomb
from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, simulate_profiles
from skdtcomb.model_selection import bootstrap_roc

STABLE = {"beta": [[0, 0], [0, 0]], "D": 9 * np.eye(2), "sigma2": 0.3}
# Subjects differ so much in level that only a change over time tells the classes apart.
TRUTH = ProfileModel(
    {"stable": STABLE, "relapse": STABLE | {"beta": [[0, 0.5], [0, 0]]}},
    pos_label="relapse",
)
MODELS = [LongitudinalQDA(pos_label="relapse"), TRUTH]
BASELINES = ["psa (last value)", "crp (last value)"]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda m: type(m).__name__)


def draw(n_subjects, seed=0, n_visits=5):
    def times(rng, n):
        gaps = rng.uniform(0.5, 1.5, (n, n_visits))
        return np.where(rng.random(gaps.shape) < 0.2, np.nan, gaps.cumsum(axis=1))

    X, y = simulate_profiles(
        TRUTH, n_subjects, times, markers=["psa", "crp"], random_state=seed
    )
    X.loc[3, X.filter(like="crp").columns] = np.nan
    ids = [f"P{k}" for k in range(len(X))]
    return X.set_axis(ids), y.set_axis(ids)


def true_auc(model):
    X, y = draw(5000, seed=1)
    return roc_auc_score(y == "relapse", model.combination_score(X))


@each_model
def test_bootstrap_roc(model):
    X, y = draw(100)
    result = bootstrap_roc(model, X, y, n_resamples=15)
    fitted = clone(model).fit(X, y)
    apparent = roc_auc_score(y == "relapse", fitted.combination_score(X))
    assert result.auc["apparent"] == pytest.approx(apparent)
    assert result.auc["632+"] == pytest.approx(true_auc(fitted), abs=0.06)


@pytest.mark.parametrize("methods", [None, MODELS])
def test_compare_combiners(methods):
    X, y = draw(100)
    result = skdtcomb.compare_combiners(X, y, methods, pos_label="relapse", cv=3)
    auc = result.table["auc"]
    assert auc.notna().all()
    assert auc.max() > auc[BASELINES].max() + 0.1
    assert result.expected_auc == pytest.approx(
        true_auc(result.best_estimator), abs=0.06
    )


@each_model
def test_diagnostic_report(model):
    report = skdtcomb.diagnostic_report(model, *draw(100))
    auc = report.auc_table.loc["held_out", "auc"]
    assert set(auc.index) == {"Combination", *BASELINES}
    assert auc["Combination"] == pytest.approx(true_auc(report.estimator), abs=0.06)
    assert report.calibration.loc["held_out", "brier"] < 0.2
    assert "time:" not in repr(report)


def test_report_on_a_test_set_with_more_visits():
    train, (X, y) = draw(100), draw(60, seed=2, n_visits=7)
    model = clone(MODELS[0]).fit(*train)
    report = skdtcomb.diagnostic_report(model, X, y, cv="prefit", train=train)
    expected = roc_auc_score(y == "relapse", model.decision_function(X) * -1)
    assert report.auc_table.auc["held_out", "Combination"] == pytest.approx(expected)
    assert BASELINES[0] in report.to_html()


def test_a_last_value_is_judged_on_the_subjects_who_have_one():
    X, y = draw(30)
    table = skdtcomb.compare_combiners(X, y, [TRUTH], n_repeats=1).table
    for marker in "psa", "crp":
        measured = X.filter(like=marker).notna().any(axis=1).sum()
        assert table.n[f"{marker} (last value)"] == measured
    assert measured < len(X)
