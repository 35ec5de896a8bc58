from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from skdtcomb import PointsCombiner, Rule, make_combiner
from skdtcomb._numerics.panels.items import make_items, roundest
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.exceptions import ConstantScoreWarning


def clinic(n_rows, seed=0):
    """The log odds are a card: 2 for CRP, and 1 each for age, albumin and ward."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "crp": np.exp(rng.normal(3.3, 1, n_rows)).round(1),
            "age": rng.integers(20, 90, n_rows),
            "albumin": rng.normal(3.8, 0.5, n_rows).round(2),
            "ward": rng.choice(["east", "north", "west"], n_rows),
            "sodium": rng.normal(140, 3, n_rows).round(),
        }
    )
    total = 2 * (X.crp >= 50) + (X.age >= 65) + (X.albumin < 3.5) + (X.ward == "north")
    return X, rng.random(n_rows) < expit(total - 2), total.to_numpy()


def test_a_true_card_is_recovered():
    X, sick, total = clinic(6000)
    model = make_combiner("points", max_points=3).fit(X, sick)
    assert model.points_table_[["item", "points"]].to_numpy().tolist() == [
        ["crp ≥ 50", 2],
        ["age ≥ 65", 1],
        ["albumin < 3.5", 1],
        ["ward = north", 1],
    ]
    np.testing.assert_array_equal(model.combination_score(X), total)
    risks = model.risk_table_
    np.testing.assert_allclose(risks.risk, expit(np.arange(6) - 2), atol=0.03)
    np.testing.assert_array_equal(risks.patients, np.bincount(total))
    np.testing.assert_array_equal(risks.cases, np.bincount(total[sick]))
    assert model.threshold_ == 2  # the first risk above the prevalence of 0.42


@pytest.mark.parametrize("seed", range(6))
def test_the_printed_card_gives_the_score_the_risk_and_the_call(seed):
    X, y = make_laboratory_table(500, numeric=True, random_state=seed)
    X = X.mask(np.random.default_rng(seed).random(X.shape) < 0.1)
    y = np.where(y, "ill", "well")
    model = PointsCombiner(3 + seed, max_points=2 + seed, pos_label="ill")
    card = model.fit(X[:300], y[:300]).points_table_
    assert len(card) <= 3 + seed
    assert card.points.between(1, 2 + seed).all()
    total = np.zeros(500)
    for line in card.itertuples():
        met = X.eval(line.item.replace(" = ", " == ").replace("≥", ">="))
        blank = X[line.marker].isna()
        total += np.where(blank, line.if_blank, line.points * met)
        average = line.points * met[:300][~blank[:300]].mean()
        assert abs(line.if_blank - average) <= 0.5 + 1e-9
    np.testing.assert_array_equal(model.combination_score(X), total)
    risk = model.risk_table_.set_index("total").risk
    assert risk.is_monotonic_increasing
    np.testing.assert_allclose(model.predict_proba(X)[:, 0], risk[total.astype(int)])
    np.testing.assert_array_equal(model.predict(X) == "ill", total >= model.threshold_)
    rule = Rule.from_json(Rule.from_estimator(model).to_json())
    np.testing.assert_allclose(rule.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(rule.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("cutoff", "params"),
    [
        ("youden", None),
        (2.5, None),
        (0.3, None),
        ("youden", {"method": "smoothed"}),
        ("sensitivity_at_least", {"sensitivity": 0.8}),
    ],
)
def test_the_cutoff_is_a_whole_total(cutoff, params):
    X, sick, _ = clinic(400)
    model = PointsCombiner(cutoff=cutoff, cutoff_params=params).fit(X, sick)
    assert model.threshold_ == int(model.threshold_)
    assert f">= {model.threshold_:g} else" in model.formula()
    assert "round" not in model.formula()


def test_a_cutoff_below_one_is_a_risk():
    X, sick, _ = clinic(400)
    model = PointsCombiner(cutoff=(0.2, 0.7)).fit(X, sick)
    risk, zone = model.predict_proba(X)[:, 1], model.predict_zone(X)
    np.testing.assert_array_equal(zone == "negative", risk < 0.2)
    np.testing.assert_array_equal(zone == "positive", risk >= 0.7)


def test_risks_are_calibrated_on_new_patients():
    slopes, aucs = [], []
    for seed in range(15):
        X, y = make_laboratory_table(1700, random_state=seed)
        risk = PointsCombiner().fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1:]
        slopes.append(LogisticRegression().fit(logit(risk), y[200:]).coef_.item())
        aucs.append(roc_auc_score(y[200:], risk))
    assert np.mean(slopes) == pytest.approx(1, abs=0.15)
    assert np.mean(aucs) > 0.77  # the best single marker has 0.74


def test_a_limit_never_lies_where_a_typed_result_could_be_on_either_side():
    rng = np.random.default_rng(0)
    x = np.exp(rng.normal(size=(600, 2))) * [0.4, 3000]
    sick = rng.random(600) < expit(3 * (x[:, 0] >= 0.3) + 3 * (x[:, 1] > 4000) - 3)
    low = np.where(x[:, 0] < 0.3, "<0.3", x[:, 0].round(3).astype(str))
    high = np.where(x[:, 1] > 4000, ">4000", x[:, 1].round(1).astype(str))
    model = PointsCombiner(2).fit(pd.DataFrame({"a": low, "b": high}), sick)
    assert model.points_table_["item"].tolist() == ["a ≥ 0.3", "b ≥ 4000"]


def test_categories_are_written_by_their_levels():
    rng = np.random.default_rng(0)
    grades = ["none", "mild", "severe"]
    X = pd.DataFrame(
        {
            "pain": pd.Categorical(rng.choice(grades, 2000), grades, ordered=True),
            "smoker": rng.choice(["yes", "no"], 2000),
            "site": rng.choice(list("ABC"), 2000),
            "male": rng.random(2000) < 0.5,
        }
    )
    met = [X.pain != "none", X.smoker == "no", X.site != "B", X.male]
    model = PointsCombiner(4).fit(X, rng.random(2000) < expit(np.sum(met, 0) - 2.5))
    assert model.points_table_["item"].tolist() == [
        "pain = mild or severe",
        "smoker = no",
        "site ≠ B",
        "male = 1",
    ]


def test_markers_that_never_vary_give_an_empty_card():
    X = np.column_stack([np.ones(20), np.full(20, np.nan)])
    with pytest.warns(ConstantScoreWarning):
        model = PointsCombiner().fit(X, np.arange(20) < 5)
    assert model.points_table_.empty
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], 0.25, atol=1e-3)


@pytest.mark.parametrize("params", [{"max_items": 0}, {"max_points": 2.5}])
def test_bad_limits_are_refused(params):
    with pytest.raises(ValueError, match=f"{next(iter(params))} must be an integer"):
        PointsCombiner(**params).fit(*clinic(50)[:2])


@given(st.integers(-3000, 3000), st.integers(1, 400), st.integers(-12, 12))
def test_the_roundest_number_is_that_of_decimal_arithmetic(low, width, power):
    def typed(number):
        return float(Decimal(number).scaleb(power))

    def roundness(number):
        steps = (1, 5, 10, 50, 100, 500, 1000, 5000)
        return max(step for step in steps if number % step == 0)

    inside = range(low + 1, low + width + 1)
    most = max(map(roundness, inside))
    found = roundest(np.array([typed(low)]), np.array([typed(low + width)]))
    assert found.item() in [typed(k) for k in inside if roundness(k) == most]


def test_sums_over_bins_equal_those_over_rows():
    rng = np.random.default_rng(0)
    X = np.exp(rng.normal(size=(80, 4))).round(1)
    X[:, 1] = rng.integers(3, size=80)
    X[rng.random(X.shape) < 0.2] = np.nan
    weights, values = rng.random(80), rng.normal(size=(80, 3))
    items = make_items(X, np.arange(4) == 1, weights)
    x = X[:, items.marker]
    met = np.where(items.is_level, x == items.value, x >= items.value)
    share = weights @ met / (weights @ ~np.isnan(x))
    columns = np.where(np.isnan(x), share, met)
    np.testing.assert_allclose(items.columns(list(range(len(share)))), columns)
    sums, squares = items.sums(values)
    np.testing.assert_allclose(sums, columns.T @ values, atol=1e-12)
    np.testing.assert_allclose(squares, values[:, 0] @ columns**2, atol=1e-12)


def test_a_limit_among_measured_results_is_read_as_it_is_in_prediction():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    x = (rng.normal(110, 25, 300) + 30 * y).round(1)
    hidden = (x < 140) & (np.arange(300) % 3 == 0)  # as by a second assay
    typed = pd.DataFrame({"a": np.where(hidden, "<140", x.astype(str))})
    read = pd.DataFrame({"a": np.where(hidden, 70, x)})
    first, second = (PointsCombiner().fit(X, y).points_table_ for X in (typed, read))
    pd.testing.assert_frame_equal(first, second)
