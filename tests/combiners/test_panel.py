from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from skdtcomb import AutoCombiner, PanelCombiner, PointsCombiner, Rule, make_combiner
from skdtcomb._numerics.panels import Limits, count_panels, panel_design
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.exceptions import ConstantScoreWarning

BOTH = [PanelCombiner, PointsCombiner]


def problem(seed):
    """Correlated markers with blanks; the first is two-sided, the last nominal."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 9)) @ (np.eye(9) + 0.3 * rng.normal(size=(9, 9)))
    X[:, 8] = rng.integers(4, size=150)
    risk = X[:, 1:8] @ rng.normal(size=7) / 3 + X[:, 0] ** 2 + 2 * (X[:, 8] == 2)
    sick = risk + rng.logistic(size=150) > np.median(risk)
    X[rng.random(X.shape) < 0.05] = np.nan
    table = pd.DataFrame(X).add_prefix("m")
    table["m8"] = table["m8"].map(dict(enumerate("abcd")))
    return X, table, sick, rng


def brute_force(X, sick, weights, required, costs, budget, size):
    """Rate every panel by its own ridge regression."""
    design, owner = panel_design(X, np.arange(9) == 8, sick, weights)
    n, prevalence = weights.sum(), np.average(sick, weights=weights)
    variance = prevalence * (1 - prevalence)
    ridge, outcome, ratings = 4 / variance, sick - prevalence, {}
    sizes = weights @ design**2
    charge = 2 * (np.bincount(owner, sizes / (sizes + ridge)) - 1).clip(0) / n
    optional = [j for j in range(9) if j not in required]
    for panel in (c for k in range(1, size + 1) for c in combinations(optional, k)):
        if costs[list(panel)].sum() <= budget:
            D = design[:, np.isin(owner, [*panel, *required])]
            gram = (D.T * weights) @ D + ridge * np.eye(D.shape[1])
            coef = np.linalg.solve(gram, (weights * outcome) @ D)
            left = weights @ (outcome - D @ coef) ** 2 + ridge * coef @ coef
            rating = 1 - left / (n * variance) - charge[list(panel)].sum()
            ratings[tuple(f"m{j}" for j in panel)] = rating
    return pd.Series(ratings.values(), pd.Index(ratings, tupleize_cols=False))


@pytest.mark.parametrize("seed", range(24))
def test_the_search_equals_brute_force(seed):
    X, table, sick, rng = problem(seed)
    weights = rng.integers(1, 2 + seed % 2, size=150).astype(float)
    required = rng.choice(9, seed % 3, replace=False).tolist()
    costs, size = rng.integers(0, 9, size=9).astype(float), 1 + seed % 5
    budget = None if seed % 4 == 0 else 11
    ratings = brute_force(X, sick, weights, required, costs, budget or np.inf, size)
    best = ratings.sort_values(ascending=False)[:11]
    model = PanelCombiner(size, required=required, costs=costs, budget=budget)
    model.fit(table, sick, sample_weight=weights)
    assert model.exhaustive_
    assert [tuple(model.markers_), *model.runners_up_.markers] == list(best.index)
    np.testing.assert_allclose([model.explained_, *model.runners_up_.explained], best)
    chosen = table.columns.get_indexer(model.markers_)
    assert model.cost_ == costs[chosen].sum()
    assert model.get_support(indices=True).tolist() == sorted([*chosen, *required])
    optional = np.setdiff1d(np.arange(9), required)
    limits = Limits(size, costs, budget or np.inf)
    assert count_panels(limits, optional, 10**6) == len(ratings)


def hidden_pair(n_markers, rng):
    """Only the difference of markers 3 and 4 is strong; 0 is best on its own."""
    sick = np.arange(400) % 2 == 0
    X = rng.normal(size=(400, n_markers))
    X[:, 3:5] += 6 * rng.normal(size=(400, 1))
    X[:, [0, 1, 3, 4]] += np.outer(sick, [0.9, 0.6, 1.5, -1.5])
    return X, sick


def test_markers_that_help_only_together_are_found():
    X, sick = hidden_pair(30, np.random.default_rng(0))
    assert PanelCombiner(1).fit(X, sick).markers_ == ["x0"]
    assert PanelCombiner(2).fit(X, sick).markers_ == ["x3", "x4"]


@pytest.mark.parametrize("budget", [None, 3])
def test_a_shortlist_is_stated_and_holds_the_strong_markers(budget):
    X, sick = hidden_pair(60, np.random.default_rng(1))
    limits = {"costs": np.ones(60), "budget": budget}
    full = PanelCombiner(max_panels=None, **limits).fit(X, sick)
    short = PanelCombiner(max_panels=1400, **limits).fit(X, sick)
    assert full.exhaustive_
    assert not short.exhaustive_
    assert (len(full.shortlist_), len(short.shortlist_)) == (60, 20)  # 1,350 panels
    assert short.markers_ == full.markers_


def test_a_cheap_marker_reaches_the_shortlist():
    rng = np.random.default_rng(0)
    sick = np.arange(1000) % 2 == 0
    X = rng.normal(size=(1000, 42)) + np.outer(sick, [0.8] * 40 + [0.4, 0])
    costs = [10] * 40 + [1, 1]
    model = PanelCombiner(costs=costs, budget=11, max_panels=20).fit(X, sick)
    assert not model.exhaustive_
    assert "x40" in model.markers_


def test_the_score_is_the_readable_one_on_the_panel():
    X, y = make_laboratory_table(400, random_state=0)
    model = make_combiner("panel", required=["age"]).fit(X, y)
    panel = X.loc[:, model.get_support()]
    assert panel.shape[1] == 4
    assert "leukocytes" in model.markers_  # abnormal on both sides
    expected = AutoCombiner(readable=True).fit(panel, y)
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(panel))
    rule = Rule.from_json(Rule.from_estimator(model).to_json())
    np.testing.assert_array_equal(rule.predict(panel), model.predict(X))


def test_limits_at_their_edges():
    X, y = make_laboratory_table(numeric=True, random_state=0)
    X = X[["age", "crp", "albumin"]].assign(constant=1.0)
    costs = {"age": 0.1, "crp": 0.2, "albumin": 0.35, "constant": 0, "not_here": 9}
    on_paper = PanelCombiner(None, costs=pd.Series(costs), budget=0.3).fit(X, y)
    assert on_paper.markers_ == ["age", "crp"]
    assert PanelCombiner(9).fit(X, y).markers_ == ["age", "crp", "albumin"]
    for required in (list(X), [True] * 4, range(4)):
        model = PanelCombiner(required=required).fit(X, y)
        assert (model.markers_, len(model.runners_up_)) == ([], 0)
    copy = PanelCombiner(1, costs=[2, 1]).fit(X[["crp"]].assign(copy=X.crp), y)
    assert copy.markers_ == ["copy"]  # of equals, the cheaper
    assert copy.runners_up_.relative_likelihood.item() == pytest.approx(1)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"required": ["sex"]}, "required names an unknown column.*'sex'"),
        ({"required": [200]}, "required names an unknown column"),
        ({"costs": [1] * 199 + [-1]}, "cost of marker 'x199'.*not negative"),
        ({"costs": [1] * 199 + ["cheap"]}, "cost of marker 'x199'.*'cheap'"),
        ({"costs": [1] * 199 + [np.nan]}, "no cost for marker 'x199'"),
        ({"costs": {"x0": 1}}, "no cost for marker 'x1'"),
        ({"costs": [1, 2]}, "each of the 200 columns"),
        ({"costs": 5}, "each of the 200 columns"),
        ({"budget": 5}, "budget needs costs"),
        ({"costs": [3] * 200, "budget": 2}, "buys no marker.*'x0', costs 3"),
        ({"max_markers": None}, "Nothing limits"),
        ({"max_markers": 0}, "max_markers must be"),
        ({"max_markers": 20}, "too long, even on a shortlist"),
        (
            {
                "max_markers": None,
                "max_panels": None,
                "costs": range(200),
                "budget": 900,
            },
            "too long",
        ),
        ({"max_markers": 8, "max_panels": None}, "too long. Give max_panels"),
    ],
)
def test_bad_limits_are_refused(params, message):
    X = np.random.default_rng(0).normal(size=(40, 200))
    with pytest.raises(ValueError, match=message):
        PanelCombiner(**params).fit(X, np.arange(40) % 2)


@pytest.mark.parametrize("kind", BOTH)
def test_integer_weights_equal_repeated_rows(kind):
    X, y = make_laboratory_table(n_centres=4, random_state=1)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = kind().fit(X, y, sample_weight=weights)
    repeated = kind().fit(X.iloc[rows], np.asarray(y)[rows])
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X))
    assert weighted.threshold_ == pytest.approx(repeated.threshold_)


@pytest.mark.parametrize("kind", BOTH)
def test_enormous_weights_keep_copies_of_a_marker_apart(kind):
    X, sick = hidden_pair(5, np.random.default_rng(0))
    model = kind().fit(np.hstack([X, X]), sick, np.full(400, 1e18))
    assert model.get_support(indices=True).max() < 5


@pytest.mark.parametrize("kind", BOTH)
def test_copies_in_a_group_are_no_more_evidence(kind):
    X, y = make_laboratory_table(150, numeric=True, random_state=1)
    rows = np.repeat(np.arange(150), 5)
    grouped = kind().fit(X.iloc[rows], np.asarray(y)[rows], groups=rows)
    expected = kind().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(grouped.predict_proba(X), expected, atol=1e-6)


@pytest.mark.parametrize("kind", BOTH)
def test_being_blank_is_no_evidence(kind):
    aucs = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sick = rng.random(1000) < 0.5
        X = rng.normal(size=(1000, 6))
        X[rng.random(X.shape) < np.where(sick, 0.1, 0.7)[:, None]] = np.nan
        model = kind().fit(X[:300], sick[:300])
        aucs.append(roc_auc_score(sick[300:], model.combination_score(X[300:])))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.06)


def test_a_marker_beyond_the_budget_is_not_used_even_if_no_other_varies():
    X = np.c_[np.arange(40) / 7, np.ones(40)]
    with pytest.warns(ConstantScoreWarning):
        model = PanelCombiner(None, costs=[100, 1], budget=2).fit(X, X[:, 0] > 3)
    assert not model.get_support().any()
    with pytest.raises(ValueError, match="mask of 3 entries, but X has 2"):
        PanelCombiner(required=[True, False, True]).fit(X, X[:, 0] > 3)
