"""What every function of labels and scores does with its input."""

from dataclasses import asdict, is_dataclass
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skdtcomb.cutoffs import bootstrap_cutoff, optimal_cutoff, threshold_table
from skdtcomb.cutoffs._criteria import DEFINITIONS
from skdtcomb.exceptions import DirectionWarning
from skdtcomb.metrics import (
    accuracy_table,
    adjusted_auc,
    compare_aucs,
    delong_auc,
    delong_test,
    net_benefit,
    partial_auc,
    partial_auc_test,
    sensitivity_at_specificity,
    specificity_at_sensitivity,
)
from tests.samples import binormal

Y, SCORE = binormal(60)
SCORE = (SCORE / 8 + 0.4).round(2)
TEXT = np.where(Y, "needed", "not_needed")

each_function = pytest.mark.parametrize(
    "function",
    [
        optimal_cutoff,
        partial(bootstrap_cutoff, n_resamples=20),
        threshold_table,
        partial(threshold_table, method="binormal"),
        delong_auc,
        lambda y, s, **settings: delong_test(
            y, s, s, direction=("higher", "lower"), **settings
        ),
        partial_auc,
        sensitivity_at_specificity,
        specificity_at_sensitivity,
        lambda y, s, **settings: partial_auc_test(y, s, s, **settings),
        partial(accuracy_table, cutoff=0.45),
        net_benefit,
    ],
)


def numbers(result):
    if not is_dataclass(result):
        return result.to_numpy(float)
    return [value for value in asdict(result).values() if isinstance(value, float)]


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@each_function
def test_the_form_of_the_input_changes_no_number(function):
    index = np.arange(60)[::-1] // 2
    expected = numbers(function(Y, SCORE))
    for y, score, pos_label in [
        (Y.tolist(), SCORE.tolist(), None),
        (read_only(Y == 1), read_only(SCORE), None),
        (2 * Y - 1, SCORE.astype(np.float32), None),
        (1 - Y, SCORE[:, None], 0),
        (TEXT.tolist(), SCORE.astype(str), "needed"),
        (pd.Categorical(TEXT), pd.DataFrame({"score": SCORE}), "needed"),
        (
            pd.Series(TEXT, index, "string"),
            pd.Series(SCORE, index, "Float64"),
            "needed",
        ),
        (pd.Series(Y == 1, dtype="boolean"), pd.Series(SCORE, dtype=object), None),
    ]:
        for nan_policy in ("raise", "omit"):
            result = function(y, score, pos_label=pos_label, nan_policy=nan_policy)
            assert_allclose(numbers(result), expected, rtol=1e-13)


@each_function
def test_polars_and_arrow(function):
    polars = pytest.importorskip("polars")
    pytest.importorskip("pyarrow")
    expected = numbers(function(Y, SCORE))
    for y, score in [
        (polars.Series(TEXT), polars.Series(SCORE)),
        (
            pd.Series(TEXT, dtype="string[pyarrow]"),
            pd.Series(SCORE, dtype="double[pyarrow]"),
        ),
    ]:
        assert_allclose(numbers(function(y, score, pos_label="needed")), expected)


@each_function
def test_integer_weights_equal_repeated_rows(function):
    weights = np.arange(60) % 4
    repeated = function(Y.repeat(weights), SCORE.repeat(weights))
    assert_allclose(
        numbers(function(Y, SCORE, sample_weight=weights)), numbers(repeated)
    )


@each_function
@pytest.mark.parametrize(
    "kind", [list, pd.Series, partial(pd.Series, dtype="category")]
)
def test_incomplete_rows_are_omitted_only_on_request(function, kind):
    y, score = kind([np.nan, *TEXT[1:].tolist()]), np.append([0.5, np.nan], SCORE[2:])
    weights = np.append([1, 1, np.nan], np.ones(57))
    with pytest.raises(ValueError, match=r"1 of 60 rows.*nan_policy='omit'"):
        function(Y, score)
    with pytest.raises(ValueError, match="label is missing"):
        function(y, SCORE, pos_label="needed")
    result = function(
        y, score, pos_label="needed", sample_weight=weights, nan_policy="omit"
    )
    assert (
        result.n_omitted if is_dataclass(result) else result.attrs["n_omitted"]
    ) == 3
    assert_allclose(numbers(result), numbers(function(Y[3:], SCORE[3:])))


@each_function
@pytest.mark.parametrize(
    ("y", "score", "settings", "message"),
    [
        (Y, np.append(SCORE[1:], np.inf), {"nan_policy": "omit"}, "infinite"),
        (Y, ["<0.5", *SCORE[1:]], {}, "y_score holds text.*'<0.5'"),
        (Y, np.column_stack([SCORE, SCORE]), {}, "must be one column"),
        (Y[1:], SCORE, {}, "inconsistent numbers"),
        (TEXT, SCORE, {}, "pos_label='needed' or pos_label='not_needed'"),
        (Y * 0, SCORE, {}, "only one class"),
        ([], [], {}, "no rows"),
        (Y, np.where(Y, np.nan, SCORE), {"nan_policy": "omit"}, "only one class"),
        (Y, SCORE, {"sample_weight": Y}, "zero for all rows of one class"),
        (Y, SCORE, {"nan_policy": "propagate"}, "Unknown nan_policy"),
        (pd.Series(Y), pd.Series(SCORE)[::-1], {}, "indexes of y_true and y_score"),
    ],
)
def test_bad_input(function, y, score, settings, message):
    if getattr(function, "func", None) is accuracy_table and "one class" in message:
        assert function(y, score, **settings).loc["youden"].isna().all()
        return
    with pytest.raises(ValueError, match=message):
        function(y, score, **settings)


def test_nothing_overflows_at_ten_million_rows():
    y, score = binormal(100, 3, decimals=1)
    weights = np.full(100, 100_000)
    many = y.astype(np.int8).repeat(weights), score.repeat(weights)
    result = delong_auc(*many)
    assert result == delong_auc(y, score, sample_weight=weights)
    assert result.low < delong_auc(y, score).auc < result.high < result.low + 1e-3
    # Every criterion reads the same counts, which weights give at less cost.
    for name in DEFINITIONS.keys() - {"max_odds_ratio", "min_p_value"}:
        scaled = optimal_cutoff(y, score, name, sample_weight=weights)
        assert scaled.cutoff == optimal_cutoff(y, score, name).cutoff
    smallest = optimal_cutoff(*many, "min_p_value")
    assert smallest.pvalue == 0
    assert smallest.cutoff == optimal_cutoff(y, score, "min_p_value").cutoff
    table = accuracy_table(*many, 1.5)
    assert_allclose(table.estimate, accuracy_table(y, score, 1.5).estimate)


@pytest.mark.parametrize(
    "function",
    [
        delong_auc,
        partial(delong_auc, sample_weight=np.full(60, 1 / 60)),
        lambda y, s, **settings: delong_test(y, 1 - s, s, **settings),
        partial_auc,
        sensitivity_at_specificity,
        specificity_at_sensitivity,
        lambda y, s, **settings: partial_auc_test(y, s, s, **settings),
        partial(accuracy_table, cutoff=0.55),
        partial(adjusted_auc, covariates=np.arange(60) % 7),
        lambda y, s, **settings: compare_aucs(y, np.c_[s, SCORE], **settings),
        net_benefit,
    ],
)
def test_a_score_that_falls_with_disease_is_flagged(function):
    with pytest.warns(DirectionWarning, match="with disease") as caught:
        function(Y, 1 - SCORE)
    assert caught[0].filename == __file__
    if function is not net_benefit:
        function(Y, 1 - SCORE, direction="higher")
