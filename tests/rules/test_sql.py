import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skdtcomb import MinMaxCombiner, OperatorCombiner, PenalizedCombiner, Rule
from tests.rules.examples import FAMILIES, example

TABLE = 'pa"tients; --'


def run(engine, rule, rows, **options):
    query = rule.to_sql(TABLE, **options)
    if engine == "duckdb":
        with pytest.importorskip("duckdb").connect() as database:
            database.register(
                TABLE, rows.astype(dict.fromkeys(text_columns(rows), object))
            )
            return database.execute(query).df()
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql(TABLE, database, index=False)
        return pd.read_sql(query, database)


def text_columns(rows):
    return [name for name, kind in rows.dtypes.items() if kind.kind not in "biuf"]


each_engine = pytest.mark.parametrize("engine", ["sqlite", "duckdb"])


@each_engine
@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_gives_the_calls_of_python(name, engine):
    rule, rows, calls = example(name)
    found = run(engine, rule, rows)
    assert list(found) == ["score", "call"]
    assert_array_equal(found.call, calls)
    assert_allclose(found.score, rule.combination_score(rows), rtol=1e-9, atol=1e-12)


@each_engine
@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_rows_at_the_cutoff_are_positive(engine, direction, sign):
    tenths = np.arange(1, 3000, 7)
    rows = pd.DataFrame({"a": (tenths + 3) / 10, "b": tenths / 10})
    rule = Rule.from_coefficients({"a": 1, "b": -1}, cutoff=0.3, direction=direction)
    assert (sign * (rows.a - rows.b) < sign * 0.3).any()
    assert run(engine, rule, rows).call.eq(1).all()
    assert run(engine, rule, rows.assign(a=rows.a - sign * 1e-6)).call.eq(0).all()


@each_engine
@pytest.mark.parametrize(
    ("model", "value"),
    [
        (OperatorCombiner("multiply", "log"), 0.0),
        (OperatorCombiner("multiply", "log"), -1.0),
        (OperatorCombiner("divide"), 0.0),
        (OperatorCombiner(power=0.5), -1.0),
        (OperatorCombiner(power=-1), 0.0),
        (OperatorCombiner("expinbase"), -0.5),
        (OperatorCombiner("taneja"), -1.0),
        (OperatorCombiner("chebyshev"), np.nan),
        (MinMaxCombiner(), np.nan),
        (MinMaxCombiner(), np.inf),
        (make_pipeline(SimpleImputer(), MinMaxCombiner()), np.inf),
    ],
    ids=repr,
)
def test_a_row_that_python_refuses_gets_no_call(engine, model, value):
    X = pd.DataFrame({"a": [1.5, 2.5, 3.5, 4.5], "b": [1.5, 1.2, 2.5, 3.0]})
    rule = Rule.from_estimator(model.fit(X, [0, 0, 1, 1]))
    X.loc[2, "b"] = value
    with pytest.raises(ValueError, match=r"'b'.* row 2|row 2.*'b'"):
        rule.predict(X)
    assert run(engine, rule, X).isna().to_numpy().tolist() == [
        [row == 2] * 2 for row in range(4)
    ]


@pytest.mark.parametrize("text", ["", " ", "-", "1,25", "n.d.", "<0.5", "1.2.3"])
def test_text_never_counts_as_zero(text):
    X = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [1.0, 1, 2, 3]})
    model = make_pipeline(SimpleImputer(), OperatorCombiner(power=1)).fit(X, X.a > 2)
    rows = pd.DataFrame({"a": [text, "3.5"], "b": [1, 1]})
    scores = run("sqlite", Rule.from_estimator(model), rows).score
    assert_allclose(scores, [np.nan if text.strip() else 3.5, 4.5])


@each_engine
@given(
    st.lists(
        st.text("<>=≤≥ +-.,015e", max_size=6)
        | st.from_regex(
            r"(<|>=|≤|> )?-?[0-9]{1,3}(\.[0-9]{0,2})?(e-?1)?", fullmatch=True
        )
        | st.sampled_from(["NA", "True", "n/a", "3 mg"]),
        min_size=10,
        max_size=20,
    )
)
def test_results_are_read_as_python_reads_them(engine, cells):
    rule = Rule.from_coefficients({"a": 1}, cutoff=1)

    def python(cell):
        try:
            return rule.combination_score([[cell]]).item()
        except ValueError:
            return np.nan

    expected = np.array(list(map(python, cells)))
    found = run(engine, rule, pd.DataFrame({"a": cells})).score.astype(float)
    sure = ~(np.abs(expected) > 1e299)
    assert_allclose(found[sure], expected[sure], rtol=1e-12)


@each_engine
def test_an_unseen_category_gets_no_call(engine):
    rule = Rule.from_coefficients({"s": {"Männlich": 1, "o'k": 0}}, cutoff=1)
    rows = pd.DataFrame({"s": [" männlich", "O'K", "other", None], "id": [4, 3, 2, 1]})
    found = run(engine, rule, rows, keep=["id"])
    assert_allclose(
        found.astype(float),
        [[4, 1, 1], [3, 0, 0], *[[i, np.nan, np.nan] for i in (2, 1)]],
    )


def test_a_missing_column_is_an_error_of_the_database():
    rule = Rule.from_coefficients({"crp": 1}, cutoff=1)
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        run("sqlite", rule, pd.DataFrame({"CPR": [1]}))


@each_engine
def test_a_thousand_markers_fit_and_thousands_are_refused(engine):
    X, y = np.random.default_rng(0).normal(size=(20, 3000)), np.arange(20) % 2
    rows = pd.DataFrame(X[:, :1100]).add_prefix("x")
    model = PenalizedCombiner(0.0, 1.0).fit(rows, y)
    assert_array_equal(run(engine, Rule.from_estimator(model), rows).call, y)
    with pytest.raises(ValueError, match=r"too large for SQL.*readable=True"):
        Rule.from_estimator(model.fit(X, y)).to_sql("t")


def test_names_that_a_database_would_confuse_are_refused():
    with pytest.raises(ValueError, match="letter case"):
        Rule.from_coefficients({"ph": 1, "pH": 2}, cutoff=1).to_sql("t")
    with pytest.raises(ValueError, match="table must be a name"):
        Rule.from_coefficients({"ph": 1}, cutoff=1).to_sql(pd.DataFrame())
    with pytest.raises(ValueError, match="table must be a name"):
        Rule.from_coefficients({"ph": 1}, cutoff=1).to_sql([])
    with pytest.raises(ValueError, match="'Score', which is a column of the result"):
        Rule.from_coefficients({"ph": 1}, cutoff=1).to_sql("t", keep=["Score"])


@pytest.mark.parametrize("published", [False, True])
def test_single_precision_is_read_as_typed(published):
    tenths = np.arange(1, 300)
    rows = pd.DataFrame({"a": tenths + 3, "b": tenths}, dtype="float32") / 10
    rule = Rule.from_coefficients({"a": 1, "b": -1}, cutoff=0.3)
    if not published:
        model = OperatorCombiner("subtract", power=1, cutoff=0.3)
        rule = Rule.from_estimator(model.fit(rows[:4].assign(b=0.2), [0, 0, 1, 1]))
    assert rule.predict(rows).all()
    assert run("duckdb", rule, rows).call.eq(1).all()


@each_engine
def test_doubles_keep_every_bit_and_booleans_are_numbers(engine):
    rows = pd.DataFrame({"a": np.arange(1, 9) / 7, "b": np.arange(8) > 5})
    rule = Rule.from_estimator(LogisticRegression().fit(rows, rows.a > 0.5))
    assert_allclose(run(engine, rule, rows).score, rule.combination_score(rows), 1e-15)


@each_engine
def test_letter_case_is_ignored_beyond_ascii(engine):
    rule = Rule.from_coefficients({"s": {"élevé": 1, "bas": 0}}, cutoff=1)
    rows = pd.DataFrame({"s": ["élevé", "Élevé", "ÉLEVÉ", "Bas"]})
    assert run(engine, rule, rows).call.tolist() == [1, 1, 1, 0]
