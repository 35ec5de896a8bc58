import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import make_pipeline

from skdtcomb import LogisticCombiner
from skdtcomb._validation import stated_pos_label
from skdtcomb._validation._labels import check_labels
from skdtcomb._validation._markers import check_vector


def with_cell(X, value):
    X = X.astype(object)
    X.iloc[3, 1] = value
    return X


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (
            np.nan,
            r"'mean texture' has a missing value \(NaN\) in 1 of 569 rows, .* row 3",
        ),
        (None, "'mean texture' has a missing value"),
        (pd.NA, "'mean texture' has a missing value"),
        (np.inf, "'mean texture' is infinite in 1 of 569 rows, first in row 3"),
        ("high", "'mean texture' holds text .* 'high' in row 3"),
        ("<0.5", "'mean texture' holds text .* '<0.5' .* detection limit"),
        ("1,25", "'mean texture' holds text .* '1,25' .* decimal=','"),
        ("", "'mean texture' has a missing value .* row 3.* MarkerEncoder"),
        (1e300, "'mean texture' reaches a size of 1e.300; the limit is 1e.50"),
    ],
)
def test_a_bad_cell_is_named(cancer, value, message):
    X, y = cancer
    with pytest.raises(ValueError, match=message):
        LogisticCombiner().fit(with_cell(X, value), y)


def test_dates_and_masked_values_are_not_numbers(cancer):
    X, y = cancer
    with pytest.raises(ValueError, match="'seen' holds datetime64"):
        LogisticCombiner().fit(X.assign(seen=pd.Timestamp("2020-01-01")), y)
    with pytest.raises(ValueError, match="'x0' has a missing value"):
        LogisticCombiner().fit(np.ma.masked_greater(X.to_numpy(), 25), y)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 4, "only one class, 'a'"),
        (["a", "b", "c", "a"], "hold 3 classes: 'a', 'b', 'c'"),
        (
            ["Yes", "yes ", "No", "No"],
            "'Yes', 'yes ', 'No'. Some differ only in letter",
        ),
        (["a", "b", np.nan, "a"], "label is missing .* row 2"),
        (["a", None, "a", "a"], "label is missing .* row 1"),
        (pd.array([True, False, None, True]), "label is missing .* row 2"),
        (pd.Categorical(["a", "b", None, "a"]), "label is missing .* row 2"),
        ([0.0, np.nan, 0.0, 0.0], "label is missing .* row 1"),
        ([0.1, 0.5, 0.7, 0.2], "continuous"),
        (pd.Series([1, "no", 1, "no"]), "different types"),
        ([0, 1, 0], "X has 4, y has 3"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        LogisticCombiner().fit(np.eye(4), labels)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2, 1, 1], "must not be negative; row 1 has -2"),
        ([1, np.nan, 1, 1], "sample_weight has a missing value"),
        ([1, 0, 1, 0], "zero for all rows of one class"),
        ([1, 1, 1], "sample_weight has 3"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        LogisticCombiner().fit(np.eye(4), [0, 1, 0, 1], sample_weight=weights)


def test_columns_must_match_those_of_the_fit(cancer):
    X, y = cancer
    model = LogisticCombiner().fit(X, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X.iloc[:, ::-1])
    with pytest.raises(ValueError, match="unseen at fit time:\n- size"):
        model.predict(X.rename(columns={"mean radius": "size"}))


def test_indexes_must_agree(cancer):
    X, y = cancer
    with pytest.raises(ValueError, match="row 0 is 0 in X and 568 in y"):
        LogisticCombiner().fit(X, y[::-1])


@pytest.mark.parametrize("labels", [[False, True], [0, 1], [-1, 1], [0.0, 1.0]])
def test_only_conventional_labels_have_a_known_positive_class(labels):
    assert check_labels(labels, None, need_pos_label=True).positive.tolist() == [0, 1]
    with pytest.raises(ValueError, match="Pass pos_label=1 or pos_label=2"):
        check_labels([1, 2], None, need_pos_label=True)
    with pytest.raises(ValueError, match="pos_label='1' is not a label"):
        check_labels(labels, "1", need_pos_label=True)


def test_an_ensemble_states_the_positive_class_of_its_members():
    members = [("a", "drop"), ("b", LogisticCombiner())]
    assert stated_pos_label(VotingClassifier(members)) is None
    members.append(("c", make_pipeline(LogisticCombiner(pos_label=0))))
    assert stated_pos_label(VotingClassifier(members)) == 0


@given(st.integers(-999_999, 999_999), st.integers(0, 12))
def test_float32_returns_to_the_typed_decimal(digits, decimals):
    typed = float(f"{digits}e-{decimals}")
    assert check_vector("x", np.array([typed], np.float32))[0] == typed


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_widening_float32_loses_nothing(values):
    single = np.array(values, np.float32)
    np.testing.assert_array_equal(check_vector("x", single).astype(np.float32), single)
