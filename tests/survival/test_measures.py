import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve

from skdtcomb.cutoffs import optimal_cutoff
from skdtcomb.exceptions import DirectionWarning
from skdtcomb.metrics import accuracy_table, delong_auc, delong_test
from skdtcomb.survival import (
    FollowUp,
    check_outcome,
    horizon_labels,
    time_dependent_accuracy,
    time_dependent_auc,
    time_dependent_brier,
    time_dependent_cutoff,
    time_dependent_roc,
    time_dependent_test,
)
from tests.survival.cohorts import cohort

SCORE, OUTCOME, _ = cohort(200)
INFERENCE = ["standard_error", "low", "high", "pvalue"]


def weights_by_definition(outcome, horizon):
    time, ended = outcome.time.to_numpy(), outcome.event.to_numpy() > 0

    def followed(times):
        lost = [((time == u) & ~ended).sum() for u in times]
        return np.prod(
            [1 - c / (c + (time > u).sum()) for u, c in zip(times, lost, strict=True)]
        )

    times = np.unique(time[~ended])
    return np.array(
        [
            1 / followed(times[times <= horizon])
            if t > horizon
            else e / followed(times[times < t])
            for t, e in zip(time, ended, strict=True)
        ]
    )


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([0.1, 0.2, 0.35]))
def test_weights_and_auc_with_ties_and_competing_causes(seed, horizon):
    score, outcome, _ = cohort(150, seed, decimals=1, competing=0.4)
    y, weights = horizon_labels(outcome, horizon, cause=1)
    assert_allclose(y, (outcome.event == 1) & (outcome.time <= horizon))
    assert_allclose(weights, weights_by_definition(outcome, horizon))
    assert weights.sum() == pytest.approx(150)
    for controls, kept in [
        ("event_free_or_competing", 1),
        ("event_free", y | (outcome.time > horizon)),
    ]:
        table = time_dependent_auc(outcome, score, horizon, cause=1, controls=controls)
        assert_allclose(
            table.auc, roc_auc_score(y, score, sample_weight=weights * kept)
        )


def test_the_risk_curve_is_kaplan_and_meiers():
    _, outcome, _ = cohort(100, decimals=1)
    follow_up = FollowUp(check_outcome(outcome))
    curve = stats.ecdf(
        stats.CensoredData.right_censored(outcome.time, outcome.event == 0)
    )
    assert_allclose(follow_up.risk(), curve.cdf.evaluate(follow_up.times))


def test_without_censoring_everything_equals_its_binary_counterpart():
    score, outcome, _ = cohort(120, censoring=0, decimals=1)
    y, other, risk = (
        outcome.time <= 0.7,
        np.roll(score, 1) + score,
        stats.norm.cdf(score),
    )
    for found, expected in [
        (time_dependent_auc(outcome, score, 0.7), delong_auc(y, score)),
        (time_dependent_test(outcome, score, other, 0.7), delong_test(y, score, other)),
    ]:
        assert_allclose(
            found.loc[0.7, INFERENCE], [getattr(expected, n) for n in INFERENCE]
        )
    for cutoff in (0.2, score[y].min()):
        table = time_dependent_accuracy(outcome, score, 0.7, cutoff)
        assert_allclose(table, accuracy_table(y, score, cutoff))
    fpr, tpr, cutoffs = roc_curve(y, score, drop_intermediate=False)
    assert_allclose(time_dependent_roc(outcome, score, 0.7).T, [cutoffs, fpr, tpr])
    brier = time_dependent_brier(outcome, risk, 0.7).iloc[0]
    assert brier["brier"] == pytest.approx(brier_score_loss(y, risk))
    assert brier["standard_error"] == pytest.approx(stats.sem((y - risk) ** 2))
    assert brier["null"] == pytest.approx(np.var(y))
    floor = {"criterion": "sensitivity_at_least", "sensitivity": 0.9}
    found = time_dependent_cutoff(outcome, score, 0.7, **floor)
    assert found.cutoff == optimal_cutoff(y, score, **floor).cutoff


def test_no_bias_and_full_coverage_with_half_censored():
    score, _, time = cohort(400_000)
    y, risk = time <= 1, 1 - np.exp(-np.exp(score))
    truth = [roc_auc_score(y, score), np.mean((y - risk) ** 2), np.mean(score[y] >= 0)]
    found = []
    for seed in range(400):
        score, outcome, _ = cohort(300, seed + 1)
        auc = time_dependent_auc(outcome, score, 1).iloc[0]
        brier = time_dependent_brier(outcome, 1 - np.exp(-np.exp(score)), 1).iloc[0]
        table = time_dependent_accuracy(outcome, score, 1, 0)
        found.append(
            [
                [auc["auc"], auc["low"], auc["high"]],
                [brier["brier"], brier["low"], brier["high"]],
                table.loc["sensitivity"],
            ]
        )
    estimate, low, high = np.transpose(found, (2, 0, 1))
    assert_allclose(estimate.mean(axis=0), truth, atol=0.005)
    assert_allclose(
        np.mean((low <= truth) & (truth <= high), axis=0), 0.955, atol=0.025
    )


def test_every_form_of_outcome_gives_the_same_result():
    time, event = OUTCOME.time.to_numpy(), OUTCOME.event.to_numpy() == 1
    expected = time_dependent_auc(OUTCOME, SCORE, [0.5, 1])
    for outcome in [
        np.rec.fromarrays([event, time], names=["Status", "Survival_in_days"]),
        np.rec.fromarrays([time, event], names=["time", "event"]),
        {"time": time.tolist(), "event": np.where(event, "death", "censored")},
        OUTCOME.astype({"time": "Float64", "event": "boolean"}).assign(other="x"),
        OUTCOME.astype({"event": "category"}),
        OUTCOME.astype(float),
    ]:
        assert time_dependent_auc(outcome, SCORE, [0.5, 1]).equals(expected)
    assert_allclose(
        time_dependent_auc(OUTCOME, -SCORE, [0.5, 1], direction="lower"), expected
    )


def test_polars():
    polars = pytest.importorskip("polars")
    outcome = polars.DataFrame(OUTCOME.to_dict("list"))
    found = time_dependent_auc(outcome, polars.Series(SCORE), 1)
    assert found.equals(time_dependent_auc(OUTCOME, SCORE, 1))


def test_an_event_that_prints_as_the_horizon_is_a_case():
    outcome = {"time": [0.1 + 0.2] + [1] * 10, "event": [1] + [0] * 10}
    assert horizon_labels(outcome, 0.3)[0][0] == 1


def test_missing_scores_are_dropped_only_on_request():
    score = np.append(np.nan, SCORE[1:])
    with pytest.raises(ValueError, match="nan_policy='omit'"):
        time_dependent_auc(OUTCOME, score, 1)
    found = time_dependent_auc(OUTCOME, score, 1, nan_policy="omit")
    assert found.equals(time_dependent_auc(OUTCOME[1:], SCORE[1:], 1))


each_function = pytest.mark.parametrize(
    "function",
    [
        time_dependent_auc,
        time_dependent_roc,
        time_dependent_cutoff,
        time_dependent_brier,
        lambda o, s, h, **k: time_dependent_accuracy(o, s, h, 0.5, **k),
        lambda o, s, h, **k: time_dependent_test(o, s, s.round(1), h, **k),
    ],
)


def changed(column, value):
    return OUTCOME.assign(**{column: [value, *OUTCOME[column][1:]]})


@each_function
@pytest.mark.parametrize(
    ("outcome", "horizon", "cause", "message"),
    [
        (changed("time", -1), 1, None, "time is negative in 1 of 200"),
        (changed("time", np.nan), 1, None, "time is missing in 1 of 200"),
        (changed("time", np.inf), 1, None, "time is infinite"),
        (OUTCOME.assign(time=pd.Timestamp("2020-01-01")), 1, None, "holds dates"),
        (OUTCOME.assign(time=pd.Timedelta(days=3)), 1, None, r"\.dt\.days"),
        (changed("event", np.nan), 1, None, "event is missing"),
        (changed("event", 9), 1, None, "unknown codes: it holds 9, 1"),
        (changed("event", -1), 1, 1, "unknown code -1"),
        (changed("event", 0.5), 1, 1, "unknown code 0.5"),
        (changed("event", "1"), 1, 1, "letter case, spaces or type"),
        (OUTCOME.assign(event=OUTCOME.event + 1), 1, None, "unknown codes"),
        (
            OUTCOME.assign(event=["alive", "dead"] * 100),
            1,
            "dead",
            "No patient is cens",
        ),
        (OUTCOME.assign(event=0), 1, None, "No patient has an event"),
        (OUTCOME, 1, 2, "cause=2 is not an event"),
        (OUTCOME.rename(columns={"time": "days"}), 1, None, "needs the columns"),
        (OUTCOME.to_numpy(), 1, None, "unnamed ndarray"),
        (OUTCOME[1:], 1, None, "inconsistent numbers"),
        (OUTCOME, 1e-9, None, "before the first event"),
        (OUTCOME, OUTCOME.time.max(), None, "past the last follow-up"),
        (OUTCOME, "5y", None, "horizon must be a number"),
    ],
)
def test_bad_input(function, outcome, horizon, cause, message):
    with pytest.raises(ValueError, match=message):
        function(outcome, stats.norm.cdf(SCORE), horizon, cause=cause)


@each_function
def test_warnings(function):
    with pytest.warns(UserWarning, match="Only 4 of 200 patients") as caught:
        function(OUTCOME, stats.norm.cdf(SCORE), np.sort(OUTCOME.time)[-5])
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(DirectionWarning):
        function(OUTCOME, stats.norm.cdf(-SCORE), 1)
