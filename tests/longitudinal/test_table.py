"""Long tables as people bring them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from skdtcomb.longitudinal import to_profiles
from skdtcomb.longitudinal._layout import is_profile_frame, last_values

ROLES = {"subject": "id", "time": "day", "markers": ["psa", "ca"], "label": "group"}
nan = np.nan


@pytest.fixture
def visits():
    return pd.DataFrame(
        {
            "id": ["P-10", "P-2", "P-10", "P-2", "P-10", "Ø"],
            "day": [45, 0, 0, 30, 14, 0],
            "psa": [3.0, 4.0, 1.0, 5.0, 2.0, 6.0],
            "ca": [nan, 0.4, 0.1, 0.5, 0.2, nan],
            "group": ["ill", "well", None, "well", "ill", "ill"],
        }
    )


EXPECTED = [
    [0, 1, 0.1, 14, 2, 0.2, 45, 3, nan],
    [0, 4, 0.4, 30, 5, 0.5, nan, nan, nan],
    [0, 6, nan, nan, nan, nan, nan, nan, nan],
]


def dates(visits):
    starts = {"P-10": "2023-12-20", "P-2": "2024-02-13", "Ø": "1999-01-01"}
    return pd.to_datetime(visits.id.map(starts)) + pd.to_timedelta(visits.day, "D")


def test_unsorted_rows_become_one_padded_row_a_subject(visits):
    before = visits.copy()
    X, y = to_profiles(visits, **ROLES)
    assert_array_equal(X, EXPECTED)
    assert list(X.columns[:4]) == ["time:day[1]", "psa[1]", "ca[1]", "time:day[2]"]
    assert y.to_dict() == {"P-10": "ill", "P-2": "well", "Ø": "ill"}
    assert X.index.equals(y.index)
    assert_frame_equal(visits, before)
    assert to_profiles(visits, **ROLES | {"label": None})[1] is None
    assert_frame_equal(to_profiles(visits, **ROLES, max_visits=2)[0], X.iloc[:, :6])


@given(
    st.sets(st.tuples(st.integers(0, 5), st.integers(-9, 9)), min_size=1), st.randoms()
)
def test_every_row_lands_in_its_place(keys, random):
    rows = [(*key, random.random()) for key in keys]
    random.shuffle(rows)
    table = pd.DataFrame(rows, columns=["id", "t", "x"])
    X, _ = to_profiles(table, subject="id", time="t", markers="x")
    found = [
        (subject, t, x)
        for subject, cells in X.iterrows()
        for t, x in cells.dropna().to_numpy().reshape(-1, 2)
    ]
    assert found == sorted(rows)


@pytest.mark.parametrize(
    "write",
    [
        lambda d: d,
        lambda d: d.astype("datetime64[s]"),
        lambda d: d.dt.date,
        lambda d: d.dt.to_period("D"),
        lambda d: d.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        lambda d: d.dt.strftime("%Y-%m-%d"),
        lambda d: d.dt.strftime(" %Y-%m-%dT08:30:00+01:00"),
        lambda d: d.dt.strftime("%d/%m/%Y"),
        lambda d: d.dt.strftime("%m/%d/%Y"),
        lambda d: d.dt.strftime("%d.%m.%Y").astype("category"),
        lambda d: d.dt.strftime("%d%b%Y").str.upper().astype("string"),
    ],
)
def test_dates_count_from_each_subjects_first_visit(visits, write):
    X, _ = to_profiles(visits.assign(day=write(dates(visits))), **ROLES)
    assert_array_equal(X, EXPECTED)
    assert X.columns[0] == "time:days[1]"


def test_durations_keep_their_origin_and_take_the_unit(visits):
    table = visits.assign(day=pd.to_timedelta(visits.day + 7, "D"))
    X, _ = to_profiles(table, **ROLES, time_unit="years")
    assert_allclose(X["time:years[2]"], np.array([21, 37, nan]) / 365.25)


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t.convert_dtypes(),
        lambda t: t.astype({"id": "category", "group": "category", "ca": "float32"}),
        lambda t: t.astype({"psa": str, "day": str}),
        lambda t: t.astype(object),
        lambda t: t.set_index(["id", "day"]),
        lambda t: t.set_axis([7] * len(t)),
        lambda t: t.to_dict("list"),
    ],
)
def test_kinds_of_table(visits, convert):
    X, y = to_profiles(convert(visits), **ROLES)
    assert_array_equal(X, EXPECTED)
    assert y.tolist() == ["ill", "well", "ill"]


def test_arrow_and_polars_tables(visits):
    arrow = pytest.importorskip("pyarrow")
    polars = pytest.importorskip("polars")
    dated = visits.assign(day=dates(visits))
    for table in (
        dated.convert_dtypes(dtype_backend="pyarrow"),
        dated.astype({"day": "date32[pyarrow]"}),
        arrow.Table.from_pandas(dated),
        polars.from_pandas(dated),
    ):
        X, y = to_profiles(table, **ROLES)
        assert_array_equal(X, EXPECTED)
        assert y.tolist() == ["ill", "well", "ill"]
    assert_array_equal(last_values(arrow.table(X.to_dict("list"))), last_values(X))


def test_duplicate_visits_are_refused_merged_or_kept(visits):
    again = pd.DataFrame({"id": ["P-10"], "day": 45, "psa": 4.0, "ca": 0.3})
    table = pd.concat([visits, again])
    with pytest.raises(ValueError, match=r"'P-10' has more than one row at day = 45"):
        to_profiles(table, **ROLES)
    merged, _ = to_profiles(table, **ROLES, duplicates="mean")
    assert merged.iloc[0, 6:].tolist() == [45, 3.5, 0.3]
    kept, _ = to_profiles(table, **ROLES, duplicates="keep")
    assert_array_equal(kept.iloc[0, 6:], [45, 3, nan, 45, 4, 0.3])


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        (
            "group",
            ["ill", "well", "well", "well", "ill", "ill"],
            "'P-10' has more than",
        ),
        ("group", ["ill", None, "ill", None, "ill", "ill"], "'P-2' has no label"),
        ("id", ["a", "b", None, "b", "a", "c"], "'id' is missing in 1 of 6"),
        ("id", ["a", "b", " ", "b", "a", "c"], "'id' is missing in 1 of 6"),
        ("id", ["a", "b", "a ", "b", "a", "c"], "differ only in spaces or type"),
        ("id", [1, 2, "1", 2, 1, 3], "differ only in spaces or type"),
        ("day", [45, 0, nan, 30, 14, 0], "'day' is missing"),
        ("day", [45, 0, np.inf, 30, 14, 0], "'day' is infinite"),
        ("day", ["45", "0", "baseline", "30", "14", "0"], "'baseline'"),
        ("day", [f"0{k}/01/2024" for k in range(1, 7)], "the day or the month"),
        ("day", [f"2024-02-{k}" for k in range(25, 31)], "'2024-02-30'"),
        ("day", [20240101 + k for k in range(6)], "dates written as numbers"),
        ("psa", ["3", "4", "<0.5", "5", "2", "6"], "'psa'.*'<0.5'"),
        ("psa", [3, 4, np.inf, 5, 2, 6], "'psa' is infinite"),
    ],
)
def test_bad_columns_are_named(visits, column, values, message):
    with pytest.raises(ValueError, match=message):
        to_profiles(visits.assign(**{column: values}), **ROLES)


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"markers": ["psa", "group"]}, "'group' has two roles"),
        ({"markers": []}, "at least one"),
        ({"time": "date"}, "needs one column 'date'"),
        ({"max_visits": 0}, "max_visits"),
    ],
)
def test_bad_arguments(visits, roles, message):
    with pytest.raises(ValueError, match=message):
        to_profiles(visits, **ROLES | roles)


def test_a_table_that_would_pad_to_gigabytes_is_refused():
    ids = np.r_[np.arange(1, 30_001), np.zeros(30_000, int)]
    table = pd.DataFrame({"id": ids, "t": np.arange(len(ids)), "x": 1.0})
    roles = {"subject": "id", "time": "t", "markers": "x"}
    with pytest.raises(ValueError, match=r"14.4 GB.*Subject 0 has 30,000.*max_visits"):
        to_profiles(table, **roles)
    assert to_profiles(table, **roles, max_visits=3)[0].shape == (30_001, 6)


@pytest.mark.parametrize("name", ["time", "a[1]", "x\ny", "Lökosit µg/L", 3])
def test_any_marker_name_survives(visits, name):
    table = visits.rename(columns={"psa": name})
    X, _ = to_profiles(table, **ROLES | {"markers": [name]})
    assert last_values(X).columns.tolist() == [f"{name} (last value)"]


def test_last_values(visits):
    X, _ = to_profiles(visits, **ROLES)
    assert is_profile_frame(X)
    assert not is_profile_frame(visits)
    assert not is_profile_frame(X.to_numpy())
    assert_allclose(last_values(X), [[3, 0.2], [5, 0.5], [6, nan]])
    assert_allclose(last_values(X, max_visits=1), [[1, 0.1], [4, 0.4], [6, nan]])


@pytest.mark.parametrize("as_numbers", [False, True])
@pytest.mark.parametrize(
    "layout", ["%m.%Y", "%d%m%Y", "%m%d%Y", "%Y.%m", "%Y%m", "%y%m%d", "%Y%m%d%H%M"]
)
def test_dates_that_pass_for_numbers_are_refused(visits, layout, as_numbers):
    days = [
        "2020-10-01",
        "2019-11-25",
        "2020-01-02",
        "2020-02-03",
        "2020-05-06",
        "2009",
    ]
    text = pd.to_datetime(days, format="ISO8601").strftime(layout)
    with pytest.raises(ValueError, match="dates written as numbers"):
        to_profiles(
            visits.assign(day=text.astype(float) if as_numbers else text), **ROLES
        )


@pytest.mark.parametrize("times", [["2023.9", "2023.10"], [2023.9, 2023.11]])
def test_months_without_a_leading_zero_are_no_decimal_years(times):
    visits = pd.DataFrame({"id": 1, "t": times, "m": [1.0, 2.0]})
    roles = {"subject": "id", "time": "t", "markers": "m"}
    with pytest.raises(ValueError, match="dates written as numbers"):
        to_profiles(visits, **roles)
    X, _ = to_profiles(visits.assign(t=["2023.9", "2024.1"]), **roles)
    assert_array_equal(X, [[2023.9, 1, 2024.1, 2]])


@pytest.mark.parametrize("origin", [2023.25, 45_000, 1.7e9])
def test_decimal_years_and_clock_readings_are_numbers(visits, origin):
    X, _ = to_profiles(visits.assign(day=visits.day + origin), **ROLES)
    assert_array_equal(X.iloc[:, ::3] - origin, np.array(EXPECTED)[:, ::3])


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ("today", "'today'"),
        ("now", "'now'"),
        ("9999-12-31", "9999"),
        ("202-01-05", "202"),
        ("0202-01-05", "202"),
        ("1900-01-01", "1900"),
        ("2204-01-05", "2204-01-05 in row 0, more than a lifetime"),
    ],
)
def test_slips_and_codes_are_not_dates(visits, odd, message):
    text = dates(visits).dt.strftime("%Y-%m-%d").mask(visits.index == 0, odd)
    with pytest.raises(ValueError, match=f"'day' .*{message}"):
        to_profiles(visits.assign(day=text), **ROLES)
    if len(odd) == 10:
        with pytest.raises(ValueError, match=f"'day' .*{message}"):
            to_profiles(visits.assign(day=np.array(list(text), "M8[s]")), **ROLES)


@pytest.mark.parametrize("other", ["P-10 ", "p-10"])
def test_two_spellings_of_a_subject_in_any_library(visits, other):
    arrow, polars = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    visits.loc[0, "id"] = other
    for table in (
        visits.convert_dtypes(dtype_backend="pyarrow"),
        visits.astype({"id": "category"}),
        arrow.Table.from_pandas(visits),
        polars.from_pandas(visits),
    ):
        with pytest.raises(ValueError, match="differ only in spaces"):
            to_profiles(table, **ROLES)


def test_an_empty_label_is_no_label(visits):
    _, y = to_profiles(visits.fillna({"group": " "}), **ROLES)
    assert y.tolist() == ["ill", "well", "ill"]
