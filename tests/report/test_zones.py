"""The report of a rule with two cut-offs, against counts made directly."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdtcomb import LogisticCombiner, MinMaxCombiner, diagnostic_report
from skdtcomb.rules import predict_zone

TWO = "rule_out_rule_in"
ZONES = ["negative", "inconclusive", "positive"]


def study(n, seed, shift=1.0):
    y = (np.arange(n) % 3 == 0).astype(int)
    X = np.random.default_rng(seed).normal(size=(n, 2)) + shift * y[:, None]
    return pd.DataFrame(X, columns=["a", "b"]), y


def three_by_two(zones, y):
    return pd.crosstab(zones, y).loc[ZONES, [1, 0]].to_numpy()


def test_cross_validated_zones_are_those_of_each_folds_own_rule():
    X, y = study(240, 0)
    model = make_pipeline(StandardScaler(), LogisticCombiner(cutoff=TWO))
    folds, zones = StratifiedKFold(3), np.empty(len(y), object)
    for train, test in folds.split(X, y):
        fit = clone(model).fit(X.iloc[train], y[train])
        zones[test] = predict_zone(fit, X.iloc[test])
    report = diagnostic_report(model, X, y, cv=folds)
    assert_array_equal(report.zone_table.loc["held_out"], three_by_two(zones, y))
    assert_array_equal(report.scores.loc["held_out"].zone, zones)
    apparent = predict_zone(report.estimator, X)
    assert_array_equal(report.zone_table.loc["apparent"], three_by_two(apparent, y))
    share = report.zone_accuracy.loc["held_out", "inconclusive"]
    assert share.estimate == pytest.approx((zones == "inconclusive").mean())
    assert report.zone_accuracy.loc["apparent"].low.isna().all()
    assert f"It leaves {share.estimate:.1%}" in " ".join(str(report).split())


@pytest.mark.parametrize("shift", [1, -1])
def test_a_test_set_has_exact_intervals(shift):
    train, (X, y) = study(200, 0, shift), study(300, 1, shift)
    model = MinMaxCombiner(cutoff=TWO).fit(*train)
    report = diagnostic_report(model, X, y, cv="prefit", train=train)
    (missed, cleared), left, (found, alarmed) = three_by_two(model.predict_zone(X), y)
    for name, events, trials in [
        ("inconclusive", left.sum(), 300),
        ("sensitivity", 100 - missed, 100),
        ("specificity", 200 - alarmed, 200),
        ("npv", cleared, missed + cleared),
        ("ppv", found, found + alarmed),
    ]:
        expected = events / trials, *binomtest(events, trials).proportion_ci()
        assert_allclose(report.zone_accuracy.loc["held_out", name], expected)
    side = "below" if shift > 0 else "above"
    assert f"rules out when its score is {side}" in " ".join(str(report).split())


def test_the_share_follows_a_stated_prevalence_and_the_figure_the_rule():
    X, y = study(300, 1)
    model = LogisticCombiner(cutoff=(0.1, 0.7)).fit(*study(200, 0))
    report = diagnostic_report(model, X, y, cv="prefit", prevalence=0.05)
    left = model.predict_zone(X) == "inconclusive"
    share = report.zone_accuracy.loc["held_out", "inconclusive"].estimate
    assert share == pytest.approx(
        0.05 * left[y == 1].mean() + 0.95 * left[y == 0].mean()
    )
    pytest.importorskip("matplotlib")
    assert "The inconclusive range is that of the final rule" in report.to_html()


def test_one_cutoff_has_no_zones():
    report = diagnostic_report(LogisticCombiner(), *study(60, 0))
    assert report.zone_table is None
    assert "nconclusive" not in str(report)
