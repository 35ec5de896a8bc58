import datetime
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skdtcomb._validation import (
    Column,
    count_at_limits,
    declare_categories,
    looks_like_id,
    read_levels,
    read_results,
    read_table,
)

nan = np.nan


def read(cells):
    values, (column,) = read_table(pd.DataFrame({"m": cells}))
    json.dumps(column.levels)
    return values[:, 0], column


def test_results_with_limits_and_blanks():
    cells = ["<0.5", "≤ 0.5", " <= 2", ">5000", "≥1e2", "<-4", ">0", "1.5 ", 3, True]
    blanks = ["", " ", "NA", "n/a", "NaN", None, nan, pd.NA]
    values, column = read(cells + blanks)
    limits = (-6, -4), (0.25, 0.5), (0.5, 0), (1, 2), (150, 100), (7500, 5000)
    assert column == Column("m", "number", (), limits)
    assert_array_equal(
        values, [0.25, 0.25, 1, 7500, 150, -6, 0.5, 1.5, 3, 1] + [nan] * 8
    )
    assert count_at_limits(pd.Series(cells + blanks)) == (4, 3)


@given(st.floats(-1e9, 1e9, allow_subnormal=False))
def test_a_limit_stays_on_its_side_of_a_measured_value(limit):
    cells = np.array([f"<{limit!r}", repr(limit), f"> {limit!r}"])
    below, at, above = read_results(cells, "m")
    assert below < at == limit < above


@pytest.mark.parametrize(
    ("cells", "kind", "levels", "places"),
    [
        (["Yes", " no", "YES ", ""], "ordered", ("no", "Yes"), [1, 0, 1, nan]),
        (["no", "no"], "ordered", ("no", "yes"), [0, 0]),
        (["normal", "abnormal"], "ordered", ("normal", "abnormal"), [0, 1]),
        (["+", "-"], "ordered", ("-", "+"), [1, 0]),
        (["low", "High"], "ordered", ("low", "High"), [0, 1]),
        (["Detected"], "ordered", ("not detected", "Detected"), [1]),
        (["M", "F", None], "ordered", ("F", "M"), [1, 0, nan]),
        (["b", "none", "a", "B"], "nominal", ("a", "b", "none"), [1, 2, 0, 1]),
        (pd.Categorical([10, 2], [10, 2, 7]), "nominal", (2, 7, 10), [2, 0]),
        (
            pd.Categorical(["severe", None], ["none", "mild", "severe"], ordered=True),
            "ordered",
            ("none", "mild", "severe"),
            [2, nan],
        ),
        (pd.cut([7, 1], [0, 5, 10]), "ordered", ("(0, 5]", "(5, 10]"), [1, 0]),
        (pd.Categorical(["<1", "2.5"]), "number", (), [0.5, 2.5]),
        (["1/80", "1/40", "2a/2b"], "nominal", ("1/40", "1/80", "2a/2b"), [1, 0, 2]),
        ([None, ""], "number", (), [nan, nan]),
        ([True, None, False], "number", (), [1, nan, 0]),
    ],
)
def test_kinds_of_column(cells, kind, levels, places):
    values, column = read(cells)
    assert (column.kind, column.levels) == (kind, levels)
    assert_array_equal(values, places)
    assert_array_equal(column.read(pd.Series(cells)), places)
    assert_array_equal(column.read(np.array([nan])), [nan])


def test_levels_match_by_value_and_an_unseen_one_is_named():
    assert_array_equal(read_levels(pd.Series([7.0, "2"]), (2, 7), "m"), [1, 0])
    with pytest.raises(ValueError, match=r"'site' is 'c' in row 1.* 'a', 'b'"):
        read_levels(pd.Series(["A", "c"]), ("a", "b"), "site")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["haemolysed", "1.2", "3"], "'haemolysed' in row 0"),
        (["1,25", "1,25", "2,5"], "'1,25' .*decimal=','"),
        (["2", "<0,5"], "'<0,5' .*decimal=','"),
        (["2024-01-05"] * 3, "date"),
        (["5.1.2024 08:30"] * 3, "date"),
        (["05-Jan-24"] * 3, "date"),
        ([datetime.date(2024, 1, 5)] * 3, "Date"),
        (pd.to_timedelta([1, 2], "D"), "Date"),
        (["5 mg/L", "7 mg/L"], "unit"),
        (["Gen\u00e8ve", "Gene\u0300ve", "Bern"], "encoding"),
        (["AA", "Aa", "aa"], "letter case"),
        ([f"seen by doctor {i}" for i in range(9)] + [""] * 50, "free text"),
        ([f"P{i:03}" for i in range(30)], "an id"),
        (pd.Categorical([f"P{i:03}" for i in range(30)]), "an id"),
        (np.delete(np.arange(31), 4), "an id"),
        ([1.0, np.inf], "infinite"),
        (["1e999", "<1"], "infinite"),
    ],
)
def test_what_cannot_be_read_is_named(cells, message):
    with pytest.raises(ValueError, match=f"'m' .*{message}|{message}.*'m'"):
        read(cells)


def test_gaps_and_prefixes_do_not_hide_an_id():
    rng = np.random.default_rng(0)
    for ids in [
        np.delete(np.arange(25), [3, 11]),
        rng.choice(600, 200, replace=False),
        np.r_[2023000:2023040, 2024000:2024040],
        np.r_[0:100, 7, 31],
        np.arange(40) * 100,
        np.r_[1:50, nan],
        np.array([f"S-{i}" for i in range(40)]),
        np.arange(40).astype(str),
    ]:
        assert looks_like_id(rng.permutation(ids))
    hospital_numbers = rng.choice(10**7, 50)
    assert looks_like_id(hospital_numbers, "PatientID")
    assert not looks_like_id(hospital_numbers, "uric acid")


@pytest.mark.parametrize("n", [20, 30, 100, 1000])
def test_whole_number_markers_are_not_ids(n):
    rng = np.random.default_rng(n)
    spread = np.geomspace(2, 1e6, 300)
    markers = np.c_[
        rng.random((n, 300)) * spread, rng.lognormal(size=(n, 300)) * spread
    ]
    values, _ = read_table(np.sort(markers.round(), axis=0))
    assert values.shape == (n, 600)


def test_declared_categories_reach_every_subset():
    table = pd.DataFrame({"site": ["a", "b ", "B", "c", ""], "crp": ["<1", *"2345"]})
    before = table.copy()
    declared = declare_categories(table)
    assert read_table(declared[:2])[1] == read_table(table)[1]
    assert_array_equal(read_table(declared)[0], read_table(table)[0])
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("n", [100, 600, 5000])
@pytest.mark.parametrize("share", [0.01, 0.1, 0.3, 0.45])
def test_a_spike_at_zero_or_at_a_limit_is_not_an_id(n, share):
    rng = np.random.default_rng(n)
    for median in np.geomspace(10, 1e7, 13):
        x = rng.lognormal(np.log(median), size=n).round()
        low, high = np.quantile(x, [share, 1 - share])
        assert not looks_like_id(np.where(x < low, 0, x))
        assert not looks_like_id(np.where(x > high, f">{high}", x.astype(str)))
