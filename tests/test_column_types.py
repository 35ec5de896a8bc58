"""A column means the same in every library's table."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator

from skdtcomb import LogisticCombiner, MarkerScaler, make_combiner
from skdtcomb._validation import check_markers, check_vector, read_table
from skdtcomb.metrics import delong_auc

GRADES = ["none", "mild", "severe"]
DAYS = [datetime.date(2024, 1, day) for day in (1, 2, 3)]


def in_arrow(frame):
    return pytest.importorskip("pyarrow").Table.from_pandas(frame)


def arrow_backed(frame):
    return in_arrow(frame).to_pandas(types_mapper=pd.ArrowDtype)


def in_polars(frame):
    polars = pytest.importorskip("polars")
    table = polars.from_arrow(in_arrow(frame))
    for name, column in frame.select_dtypes("category").items():
        grades = polars.Enum(list(column.cat.categories))
        table = table.with_columns(table[name].cast(str).cast(grades))
    return table


each_library = pytest.mark.parametrize(
    "convert", [pd.DataFrame, in_arrow, arrow_backed, in_polars]
)


def markers(table):
    return check_markers(BaseEstimator(), table, reset=True, allow_nan=True)


@each_library
def test_each_column_keeps_its_meaning(convert):
    frame = pd.DataFrame(
        {
            "single": np.array([0.7, 1.1, np.nan], np.float32),
            "count": pd.array([1, None, 3], "Int16"),
            "grade": pd.Categorical(["severe", None, "mild"], GRADES, ordered=True),
            "flag": [True, None, False],
            "exact": [decimal.Decimal("0.10"), None, decimal.Decimal("2.50")],
            "text": ["1e2", "NA", " 4"],
        }
    )
    expected = [
        [0.7, 1, 2, 1, 0.1, 100],
        [1.1, *[np.nan] * 5],
        [np.nan, 3, 1, 0, 2.5, 4],
    ]
    table = convert(frame)
    assert_array_equal(markers(table), expected)
    assert_array_equal(read_table(table)[0], expected)
    for name, column in zip(frame, np.transpose(expected), strict=True):
        assert_array_equal(check_vector(name, table[name], allow_nan=True), column)


@each_library
@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        pd.to_datetime(DAYS),
        pd.to_timedelta([1, 2, 3], "D"),
        [datetime.time(8)] * 3,
    ],
)
def test_dates_and_durations_are_refused(convert, cells):
    table = convert(pd.DataFrame({"crp": [1.0, 2, 3], "seen": cells}))
    for read in markers, read_table, lambda t: check_vector("Marker 'seen'", t["seen"]):
        with pytest.raises(ValueError, match=r"Date and time .* 'seen'"):
            read(table)


@each_library
def test_reordered_columns_are_refused(convert, cancer):
    X, _ = cancer
    with pytest.raises(ValueError, match="same order"):
        MarkerScaler().fit(convert(X)).transform(convert(X.iloc[:, ::-1]))


def test_names_that_are_numbers_are_compared_too(cancer):
    X, y = cancer
    X = X.set_axis(range(X.shape[1]), axis=1)
    model = LogisticCombiner().fit(X, y)
    assert_array_equal(model.predict(X), model.predict(X.to_numpy()))
    with pytest.raises(ValueError, match="same order"):
        model.predict(X.iloc[:, ::-1])


def test_new_rows_keep_the_ranks_of_the_fit():
    train = pd.DataFrame({"pain": pd.Categorical(GRADES, GRADES, ordered=True)})
    scaler = MarkerScaler("range").fit(train)
    new = pd.DataFrame({"pain": ["severe", "mild"]})
    for table in new, new.astype(pd.CategoricalDtype(["severe", "mild"], True)):
        assert scaler.transform(table).tolist() == [[1], [0.5]]
    scaled = scaler.set_output(transform="pandas").transform(new)
    assert scaler.inverse_transform(scaled).tolist() == [[2], [1]]
    with pytest.raises(ValueError, match="'pain' is 'worst'"):
        scaler.transform(new.assign(pain="worst"))


def test_sparse_columns_and_cut_intervals():
    frame = pd.DataFrame(
        {
            "zeros": pd.arrays.SparseArray([0, 2, 0], fill_value=0),
            "gaps": pd.arrays.SparseArray([np.nan, 0.7, 1], dtype=np.float32),
            "band": pd.cut([70, 20, 50], [0, 40, 60, 120]),
            "dose": pd.Categorical([10, 0, 25], ordered=True),
            "class": pd.Categorical([1, 3, 2], [3, 2, 1], ordered=True),
        }
    )
    expected = np.array([[0, np.nan, 2, 10, 2], [2, 0.7, 0, 0, 0], [0, 1, 1, 25, 1]])
    assert_array_equal(markers(frame), expected)
    assert_array_equal(markers(frame[["zeros"]]), expected[:, :1])
    assert delong_auc([1, 0, 0, 1], frame.band.iloc[[0, 1, 2, 2]]).auc == 0.875


@pytest.mark.parametrize(
    "outcome",
    [
        np.array([(True, 5.0), (False, 9.0)] * 2, [("event", "?"), ("time", "f8")]),
        pd.DataFrame({"time": [5, 9, 2, 4], "event": [1, 0, 1, 0]}),
        [(5, 1), (9, 0), (2, 1), (4, 0)],
    ],
)
def test_a_survival_outcome_is_not_a_label(outcome):
    with pytest.raises(ValueError, match="HorizonClassifier"):
        LogisticCombiner().fit(np.eye(4), outcome)


@pytest.mark.parametrize("kind", ["pandas", "Table", "RecordBatch"])
@pytest.mark.parametrize("standardize", ["zscore", None])
def test_a_tuned_method_takes_grades_from_any_table(standardize, kind):
    rng = np.random.default_rng(0)
    ranks = pd.DataFrame({"a": rng.normal(size=60), "b": rng.integers(3, size=60)})
    y = ranks.a + ranks.b + rng.normal(size=60) > 1
    X = ranks.assign(b=pd.Categorical.from_codes(ranks.b, GRADES, ordered=True))
    if kind != "pandas":
        X = getattr(pytest.importorskip("pyarrow"), kind).from_pandas(X)
    model = make_combiner("lda", standardize=standardize)
    expected = model.fit(ranks, y).decision_function(ranks)
    assert_array_equal(model.fit(X, y).decision_function(X), expected)
