import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.stats.contingency import odds_ratio, relative_risk
from sklearn.metrics import balanced_accuracy_score

from skdtcomb.metrics import accuracy_table, net_benefit, youden_score
from tests.samples import binormal


def table_of(tp, fp, tn, fn, **settings):
    weights = [tp, fp, tn, fn]
    return accuracy_table([1, 0, 0, 1], [1, 1, 0, 0], sample_weight=weights, **settings)


@pytest.mark.parametrize("cells", [(12, 5, 30, 7), (20, 0, 9, 0), (0, 3, 4, 6)])
@pytest.mark.parametrize("interval", ["exact", "wilson", "jeffreys", "wald"])
def test_proportions(cells, interval):
    tp, fp, tn, fn = cells
    table = table_of(*cells, interval=interval, confidence_level=0.9)
    for name, (events, others) in {
        "sensitivity": (tp, fn),
        "specificity": (tn, fp),
        "ppv": (tp, fp),
        "npv": (tn, fn),
        "accuracy": (tp + tn, fp + fn),
        "false_negative_rate": (fn, tp),
        "false_positive_rate": (fp, tn),
        "false_discovery_rate": (fp, tp),
        "false_omission_rate": (fn, tn),
        "true_prevalence": (tp + fn, fp + tn),
        "apparent_prevalence": (tp + fp, fn + tn),
        "ruled_in": (tp + fp, fn + tn),
        "ruled_out": (fn + tn, tp + fp),
    }.items():
        n = events + others
        if interval == "jeffreys":
            low, high = stats.beta(events + 0.5, others + 0.5).interval(0.9)
            limits = low if events else 0, high if others else 1
        elif interval == "wald":
            half = stats.norm.ppf(0.95) * np.sqrt(events * others / n**3)
            limits = np.clip([events / n - half, events / n + half], 0, 1)
        else:
            limits = stats.binomtest(events, n).proportion_ci(0.9, interval)
        assert_allclose(
            table.loc[name], [events / n, *limits], atol=1e-10, err_msg=name
        )


def test_ratios():
    table = table_of(12, 5, 30, 7)
    for name, ratio in [
        ("positive_lr", relative_risk(12, 19, 5, 35)),
        ("negative_lr", relative_risk(7, 19, 30, 35)),
    ]:
        assert_allclose(
            table.loc[name], [ratio.relative_risk, *ratio.confidence_interval()]
        )
    odds = odds_ratio([[12, 7], [5, 30]], kind="sample")
    assert_allclose(
        table.loc["odds_ratio"], [odds.statistic, *odds.confidence_interval()]
    )
    assert len(table) == 18


def test_undefined_measures_are_nan():
    needed = "number_needed_to_diagnose"
    assert_allclose(table_of(12, 8, 12, 8).loc[needed], [5, 1.62, np.inf], atol=0.005)
    assert table_of(1, 2, 4, 2).loc[needed].isna().all()
    assert table_of(5, 5, 0, 0).loc["npv"].isna().all()


@pytest.mark.parametrize("interval", ["exact", "wald"])
@pytest.mark.parametrize(
    "cells", [(25, 20, 80, 0), (5, 0, 5, 1), (9, 0, 9, 0), (0, 3, 4, 6)]
)
def test_an_empty_cell_leaves_no_limit_missing(cells, interval):
    table = table_of(*cells, prevalence=0.1, interval=interval)
    table = table.loc[["positive_lr", "negative_lr", "odds_ratio", "ppv", "npv"]]
    assert ((table.low <= table.estimate) & (table.estimate <= table.high)).all()
    assert (table.low < table.high).all()


def test_ratios_cover_with_five_cases():
    tp, fp = np.random.default_rng(0).binomial([5, 200], [0.8, 0.3], (300, 2)).T
    truth = table_of(8, 3, 7, 2).estimate[["positive_lr", "negative_lr", "odds_ratio"]]
    tables = [
        table_of(a, b, 200 - b, 5 - a).loc[truth.index]
        for a, b in zip(tp, fp, strict=True)
    ]
    covered = [(table.low <= truth) & (truth <= table.high) for table in tables]
    assert np.mean(covered, axis=0).min() >= 0.93


def test_no_false_negative_bounds_the_ratio_as_it_bounds_the_sensitivity():
    table = table_of(25, 200_000, 800_000, 0)
    bound = (1 - 0.025 ** (1 / 25)) / 0.8
    assert_allclose(table.loc["negative_lr"], [0, 0, bound], rtol=1e-5)


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_copies_of_a_patient_add_nothing(prevalence):
    (y, score), rows = binormal(50), np.arange(50).repeat(4)
    for cutoff in (0.5, score[y == 1].min()):
        once = accuracy_table(y, score, cutoff, prevalence=prevalence)
        copied = accuracy_table(
            y[rows], score[rows], cutoff, groups=rows, prevalence=prevalence
        )
        assert_allclose(copied, once)


@pytest.mark.parametrize(("n_groups", "likeness"), [(8, 1), (40, 0), (40, 2)])
def test_groups_cover_and_use_their_rows(n_groups, likeness):
    rng, groups = np.random.default_rng(0), np.arange(n_groups).repeat(10)
    truth, covered, widths = stats.norm.cdf(1), [], []
    for _ in range(200):
        score = rng.normal(size=len(groups)) + likeness * rng.normal(size=40)[groups]
        table = accuracy_table(
            groups >= 0, score, -np.hypot(1, likeness), groups=groups
        )
        _, low, high = table.loc["sensitivity"]
        covered.append(low <= truth <= high)
        widths.append(high - low)
    assert np.mean(covered) >= 0.93
    if not likeness:
        assert np.mean(widths) < 1.25 * 3.92 * np.sqrt(truth * (1 - truth) / 400)


@pytest.mark.parametrize(
    ("y", "calls", "pos_label", "measure"),
    [
        ([1] * 4, [1, 1, 1, 0], None, "sensitivity"),
        ([0] * 4, [0, 0, 0, 1], None, "specificity"),
        ([-1] * 4, [-1, -1, -1, 1], None, "specificity"),
        ([True] * 4, [True, True, True, False], None, "sensitivity"),
        (["ill"] * 4, ["ill", "ill", "ill", "well"], "ill", "sensitivity"),
        (["ill"] * 4, [True, True, True, False], "ill", "sensitivity"),
        (["well"] * 4, [False, False, False, True], "ill", "specificity"),
    ],
)
def test_a_sample_of_one_class(y, calls, pos_label, measure):
    table = accuracy_table(y, calls, pos_label=pos_label)
    assert_allclose(table.loc[measure], [0.75, *stats.binomtest(3, 4).proportion_ci()])
    undefined = ["sensitivity", "specificity", "ppv", "npv", "positive_lr", "youden"]
    assert table.loc[undefined].drop(measure).isna().all(axis=None)


def test_values_that_print_as_the_threshold_reach_it():
    assert accuracy_table([0, 1], [0.1, 2.5 - 2.2], 0.3).attrs["tp"] == 1
    assert accuracy_table([0, 1], [0.1, 0.3], 0.1 + 0.2).attrs["tp"] == 1
    assert accuracy_table([0, 1], [1, 0.1 + 0.2], 0.3, direction="lower").attrs["tp"]
    risk, thresholds = np.arange(1, 10) / 10, np.arange(0.1, 1, 0.1)
    found, typed = (net_benefit(risk > 0.25, risk, t) for t in (thresholds, risk))
    assert_allclose(found, typed)


def test_population_prevalence_equals_a_sample_that_has_it():
    table, sample = table_of(40, 10, 40, 10, prevalence=0.1), table_of(40, 10, 40, 10)
    assert_allclose(table.estimate, table_of(40, 90, 360, 10).estimate)
    assert table.loc["sensitivity"].equals(sample.loc["sensitivity"])
    rest = table.drop("true_prevalence")
    assert ((rest.low < rest.estimate) & (rest.estimate < rest.high)).all()


def test_intervals_at_a_population_prevalence_cover():
    rng = np.random.default_rng(0)
    truth = table_of(80, 270, 630, 20).estimate[["ppv", "npv", "accuracy", "ruled_in"]]
    covered = []
    for tp, fp in rng.binomial(80, [0.8, 0.3], (400, 2)):
        table = table_of(tp, fp, 80 - fp, 80 - tp, prevalence=0.1).loc[truth.index]
        covered.append((table.low <= truth) & (truth <= table.high))
    assert_allclose(np.mean(covered, axis=0), 0.955, atol=0.03)


def test_cutoffs_labels_and_booleans_agree():
    y, score = binormal(50, decimals=1)
    names = np.array(["well", "ill"])
    expected, called = accuracy_table(y, score, score[0]), score >= score[0]
    assert accuracy_table(y, -score, -score[0], direction="lower").equals(expected)
    for predicted in (
        called,
        called.tolist(),
        names[called * 1],
        list(names[called * 1]),
    ):
        assert accuracy_table(names[y], predicted, pos_label="ill").equals(expected)
        found = youden_score(names[y], predicted, pos_label="ill")
        assert found == pytest.approx(expected.estimate["youden"])


def test_youden_score_is_adjusted_balanced_accuracy():
    y, score = binormal(50)
    weights, names = np.exp(binormal(50, seed=1)[1]), np.array(["well", "ill"])
    expected = balanced_accuracy_score(
        y, score > 0, sample_weight=weights, adjusted=True
    )
    found = youden_score(names[y], names[(score > 0) * 1], sample_weight=weights)
    assert found == pytest.approx(expected)


def test_net_benefit():
    y, score = binormal(200)
    risk = stats.norm.cdf(score).round(2)
    for row in net_benefit(y, risk).itertuples():
        gain = np.where(y == 1, 1, -row.threshold / (1 - row.threshold))
        expected = [(gain * (risk >= row.threshold)).mean(), gain.mean()]
        assert_allclose([row.net_benefit, row.treat_all], expected, atol=1e-12)
    reweighted = net_benefit(y, risk, sample_weight=np.where(y, 1, 6))
    assert_allclose(net_benefit(y, risk, prevalence=0.1), reweighted, atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: accuracy_table([0, 1], [0.2, 0.7]), "row 0 has 0.2.*pass a cutoff"),
        (lambda: accuracy_table([0, 1], [0, 1], direction="lower"), "pass a cutoff"),
        (lambda: accuracy_table([0, 1], [0, 1], np.nan), "cutoff must be"),
        (lambda: accuracy_table(["a", "a"], [0.2, 0.7], 0.5), "Pass pos_label"),
        (lambda: accuracy_table(["Ill"], [1], 0, pos_label="ill"), "letter case"),
        (lambda: youden_score(["a", "b"], ["a", "B"]), "row 1 has 'B'"),
        (lambda: youden_score(["a", "b"], [0, 1]), "must be the labels 'a' or 'b'"),
        (lambda: youden_score(["a", "b"], [True, False]), "Pass pos_label"),
        (lambda: youden_score(["a", "b"], ["a", np.nan]), "missing value"),
        (lambda: net_benefit([0, 1], [-1, 2]), "must hold probabilities"),
        (lambda: net_benefit([0, 1], [0, 1], 1), r"in \[0, 1\)"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("labels", [[0, 0, 0, 1, 1], ["a", "a", "a", "b", "b"]])
def test_booleans_with_a_gap_still_mean_a_positive_test(labels):
    called = pd.array([None, True, True, False, False], "boolean")
    table = accuracy_table(labels, called, pos_label=labels[0], nan_policy="omit")
    assert table.attrs == {"tp": 2, "fp": 0, "tn": 2, "fn": 0, "n_omitted": 1}


def test_a_single_precision_cutoff_includes_its_own_score():
    score = np.float32([0.1, 0.3])
    assert accuracy_table([0, 1], score, score[1]).attrs["tp"] == 1


def test_masked_labels_are_missing():
    y = np.ma.array([0, 0, 1, 1], mask=[True, False, False, False])
    with pytest.raises(ValueError, match="label is missing"):
        accuracy_table(y, [0, 1, 0, 1])


def test_one_number_is_not_a_weight_for_each_row():
    with pytest.raises(ValueError, match="sample_weight must have a value for each"):
        accuracy_table([0, 1], [0, 1], sample_weight=2)
