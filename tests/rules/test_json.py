import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skdtcomb import Rule, SplineCombiner
from tests.rules.examples import FAMILIES, example, table


@pytest.mark.parametrize("name", FAMILIES)
def test_a_round_trip_keeps_every_bit(name):
    rule, rows, _ = example(name)
    for copy in Rule.from_json(rule.to_json()), pickle.loads(pickle.dumps(rule)):
        assert_array_equal(copy.decision_function(rows), rule.decision_function(rows))
        assert copy.to_json() == rule.to_json()
        assert copy.formula() == rule.formula()


def test_the_text_does_not_grow_with_the_training_rows():
    texts = [
        Rule.from_estimator(SplineCombiner().fit(X.iloc[:, :3], y)).to_json()
        for X, y in (table(200, 0), table(20_000, 0))
    ]
    assert len(texts[1]) < 1.1 * len(texts[0])


DOCUMENT = {
    "format": "skdtcomb rule",
    "version": 1,
    "markers": [{"name": "crp", "position": 1}],
    "n_columns": 2,
    "expression": {
        "type": "Sum",
        "terms": [{"type": "Marker", "column": 0}],
        "weights": [2],
    },
    "cut": {"threshold": 5, "linked": 5, "slack": 0},
    "positive": "ill",
    "negative": "well",
}


def test_the_documented_format_is_read():
    rule = Rule.from_json(json.dumps(DOCUMENT).encode("utf-8-sig"))
    assert rule.formula() == "'ill' if 2 * crp >= 5 else 'well'"


def nested(depth):
    return '{"type": "Apply", "function": "abs", "of":' * depth + "0" + "}" * depth


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("rule.json", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (json.dumps(DOCUMENT)[:-9], "not valid JSON"),
        ('{"a": 1, "a": 2}', "same key twice"),
        ("[]", 'lacks "format"'),
        ("[" * 100_000, "nested too deeply"),
        (DOCUMENT, "takes JSON text"),
        *(
            (json.dumps(DOCUMENT | change), message)
            for change, message in [
                ({"version": 2}, "version 2.*upgrade"),
                ({"expression": json.loads(nested(100))}, "more than 60 levels"),
                ({"expression": {"type": "eval"}}, "type 'eval' is unknown"),
                ({"expression": {"type": "Marker"}}, "'column' is missing"),
                (
                    {"expression": {"type": "Marker", "column": 1}},
                    "exactly its markers",
                ),
                ({"expression": {"type": "Marker", "column": True}}, "whole number"),
                ({"cut": DOCUMENT["cut"] | {"slack": np.nan}}, "cut.slack.*not finite"),
                ({"cut": DOCUMENT["cut"] | {"threshold": 7}}, "cut-off disagree"),
                ({"direction": "up"}, "direction: it must be one of"),
                ({"negative": "ill"}, "labels are equal"),
                ({"extra": 1}, "field 'extra' is unknown"),
            ]
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_damage_is_refused_with_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        Rule.from_json(text)


ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["Sum", "Curve", "Marker", "Forest", "log", "", 10**400]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "of", "column", "terms"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=600)
@given(
    st.sampled_from(["pipeline", "products", "minmaxiqr", "taneja", "zones", "auto"]),
    st.lists(st.integers(0, 1000), min_size=1, max_size=8),
    ANYTHING | st.just(KeyError),
)
@pytest.mark.slow
def test_any_damage_gives_a_rule_or_a_value_error(name, path, value):
    rule, rows, _ = example(name)
    child = document = json.loads(rule.to_json())
    for step in path:
        if isinstance(child, dict | list) and child:
            parent = child
            key = (
                list(parent)[step % len(parent)]
                if isinstance(parent, dict)
                else step % len(parent)
            )
            child = parent[key]
    if value is KeyError:
        del parent[key]
    else:
        parent[key] = value
    try:
        damaged = Rule.from_json(json.dumps(document))
        damaged.formula()
        scores = damaged.combination_score(rows[:5])
    except ValueError:
        return
    assert np.isfinite(scores).all()
