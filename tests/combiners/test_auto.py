"""What AutoCombiner promises. scikit-learn's checks are in test_common.py."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit, ndtr
from sklearn.metrics import roc_auc_score

from skdtcomb import AutoCombiner, Rule
from skdtcomb.datasets import make_laboratory_table
from skdtcomb.exceptions import ConstantScoreWarning
from skdtcomb.rules import Forest, Marker
from tests.samples import unpenalized

X_LAB, Y_LAB = make_laboratory_table(300, random_state=0)
NEW_LAB, NEW_Y_LAB, TRUE_RISK = make_laboratory_table(
    3000, return_truth=True, random_state=1
)


@pytest.fixture(params=[False, True], ids=["auto", "additive"])
def fit(request):
    return lambda *data, **rows: AutoCombiner(request.param).fit(*data, **rows)


def shifted(n_rows, shifts, seed=0, one_in=2):
    """Independent normal markers, whose best AUC is known."""
    y = (np.arange(n_rows) % one_in == 0).astype(int)
    noise = np.random.default_rng(seed).normal(size=(n_rows, len(shifts)))
    return noise + np.outer(y, shifts), y


def best_auc(shifts):
    return ndtr(np.linalg.norm(shifts) / np.sqrt(2))


def auc(model, X, y):
    return roc_auc_score(y, model.decision_function(X))


def log_odds(model, X):
    return logit(model.predict_proba(X)[:, 1])


def steps(n_rows, seed):
    """A chequerboard, which only trees can follow. Returns the true risk too."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 4, (n_rows, 4))
    risk = np.where(np.floor(X[:, :2]).sum(axis=1) % 2, 0.85, 0.15)
    return X, rng.random(n_rows) < risk, risk


def test_the_fit_is_deterministic_and_ignores_the_order_of_rows(fit):
    first = fit(X_LAB, Y_LAB)
    assert_array_equal(log_odds(first, NEW_LAB), log_odds(fit(X_LAB, Y_LAB), NEW_LAB))
    rows = np.random.default_rng(0).permutation(len(Y_LAB))
    shuffled = fit(X_LAB.iloc[rows], Y_LAB.iloc[rows])
    assert_allclose(log_odds(shuffled, NEW_LAB), log_odds(first, NEW_LAB), atol=1e-6)
    assert shuffled.threshold_ == pytest.approx(first.threshold_)


@pytest.mark.parametrize("n_rows", [150, 1500], ids=["small", "boosted"])
def test_whole_weights_are_repeated_rows(fit, n_rows):
    X, y, _ = steps(n_rows, 0)
    X[::7, 1] = np.nan
    weights = np.random.default_rng(0).integers(4, size=n_rows)
    weighted = fit(X, y, sample_weight=weights)
    repeated = fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(log_odds(weighted, X), log_odds(repeated, X), atol=1e-6)
    assert weighted.threshold_ == pytest.approx(repeated.threshold_)


def test_sampling_weights_set_the_prevalence_whatever_their_scale(fit):
    X, y = shifted(400, [1, 0.5])
    new, _ = shifted(10_000, [1, 0.5], seed=1, one_in=10)
    weights = np.where(y, 0.11, 0.99)
    model = fit(X, y, sample_weight=weights)
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(0.1, abs=0.015)
    larger = fit(X, y, sample_weight=weights * 1234.5)
    assert_allclose(log_odds(larger, new), log_odds(model, new), atol=1e-6)


def test_a_patients_repeated_samples_are_not_new_evidence(fit):
    spreads = []
    for seed in range(4):
        X, y = shifted(60, np.zeros(6), seed)
        patient = np.arange(60).repeat(8)
        samples = X[patient] + 0.1 * shifted(480, np.zeros(6), seed + 10)[0]
        new = shifted(500, np.zeros(6), 99)[0]
        models = (
            fit(X, y),
            fit(samples, y[patient]),
            fit(samples, y[patient], groups=patient),
        )
        spreads.append([log_odds(model, new).std() for model in models])
    once, apart, together = np.mean(spreads, axis=0)  # the truth is 0
    assert together < 1.5 * once < apart


def test_units_do_not_matter(fit):
    X, y = shifted(200, [1, 0.7, 0])
    new, _ = shifted(500, [1, 0.7, 0], seed=1)
    scale, shift = np.array([1e-9, 37, 1e12]), np.array([0, -500, 1e13])
    converted = log_odds(fit(X * scale + shift, y), new * scale + shift)
    assert_allclose(converted, log_odds(fit(X, y), new), atol=1e-6)


def test_logarithms_and_outliers_hardly_matter(fit):
    X, y = shifted(200, [1, 0.7, 0.5])
    new, new_y = shifted(5000, [1, 0.7, 0.5], seed=1)
    plain = auc(fit(X, y), new, new_y)
    assert auc(fit(np.exp(2 * X), y), np.exp(2 * new), new_y) > plain - 0.005
    X[[1, 3, 4], [0, 1, 2]] = 3, 3, -3  # each at the other class's end
    extreme = auc(fit(X, y), new, new_y)
    X[[1, 3, 4], [0, 1, 2]] = 1e9, 99_999, -1e6
    assert auc(fit(X, y), new, new_y) > extreme - 0.005


def test_being_blank_is_no_evidence(fit):
    def draw(n_rows, seed):
        X, y = shifted(n_rows, np.zeros(5), seed)
        chance = np.random.default_rng(seed + 100).random(X.shape)
        return np.where(chance < np.where(y, 0.1, 0.7)[:, None], np.nan, X), y

    for n_rows in 200, 2000:
        aucs = [auc(fit(*draw(n_rows, seed)), *draw(2000, 99)) for seed in range(4)]
        assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)  # the blanks give 0.98


def test_a_blank_is_the_average_over_the_markers_values(fit):
    X, y = shifted(600, [1.5, 1, 0.5])
    model, patients = fit(X, y), X[:20].copy()
    means = [
        log_odds(model, np.column_stack([X[:, 0], np.tile(row[1:], (600, 1))])).mean()
        for row in patients
    ]
    patients[:, 0] = np.nan
    assert_allclose(log_odds(model, patients), means, atol=0.15)
    assert log_odds(model, np.full((1, 3), np.nan)) == pytest.approx(model.baseline_)


def test_limits_that_differ_between_rows(fit):
    X, y = shifted(300, [1.2, 0.5])
    x, limits = np.exp(X[:, 0]).round(2), np.resize([0.5, 0.5, 1.0], 300)
    cells = [
        f"{'≤ ' if limit == 1 else '<'}{limit}" if value < limit else str(value)
        for value, limit in zip(x, limits, strict=True)
    ]
    typed = pd.DataFrame({"a": cells, "b": X[:, 1]})
    numbers = typed.assign(a=np.where(x < limits, limits / 2, x))
    expected = log_odds(fit(numbers, y), numbers)
    assert_allclose(log_odds(fit(typed, y), typed), expected, atol=1e-9)


def test_categories_get_their_own_risks(fit):
    risks = pd.Series({"a": 0.2, "b": 0.8, "c": 0.1, "d": 0.6})
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"site": rng.choice(risks.index, 2000)})
    y = rng.random(2000) < risks[X.site].to_numpy()
    model, each = fit(X, y), pd.DataFrame({"site": risks.index})
    observed = pd.Series(y).groupby(X.site).mean()
    assert_allclose(model.predict_proba(each)[:, 1], observed, atol=0.02)
    assert model.curves().value.tolist() == list("abcd")
    with pytest.raises(ValueError, match=r"'site'.*'e'|'e'.*'site'"):
        model.predict(pd.DataFrame({"site": ["e"]}))


def test_risks_are_near_the_truth(fit):
    model = fit(X_LAB, Y_LAB)
    assert auc(model, NEW_LAB, NEW_Y_LAB) > roc_auc_score(NEW_Y_LAB, TRUE_RISK) - 0.03
    line = unpenalized().fit(log_odds(model, NEW_LAB)[:, None], NEW_Y_LAB)
    assert line.coef_.item() == pytest.approx(1, abs=0.2)


def test_trees_find_what_curves_cannot():
    X, y, _ = steps(20_000, 0)
    new, new_y, risk = steps(4000, 1)
    assert auc(AutoCombiner().fit(X, y), new, new_y) > roc_auc_score(new_y, risk) - 0.02
    assert auc(AutoCombiner(readable=True).fit(X, y), new, new_y) < 0.62


def test_contributions_add_up_and_a_blank_adds_nothing(fit):
    model, new = fit(X_LAB, Y_LAB), NEW_LAB[100:300]
    parts = model.contributions(new)
    assert parts.index.equals(new.index)
    assert_allclose(
        parts.sum(axis=1) + model.baseline_, log_odds(model, new), atol=1e-9
    )
    assert_allclose(parts.ferritin[new.ferritin.isna()], 0, atol=1e-12)


def test_importances_follow_the_true_effects(fit):
    importances = fit(*shifted(3000, [0, 1, 0.5])).feature_importances_
    assert_allclose(importances, [0, 2 / 3, 1 / 3], atol=0.07)


def test_the_readable_table_is_the_whole_model():
    X, y = make_laboratory_table(numeric=True, random_state=0)
    model = AutoCombiner(readable=True).fit(X[:150], y[:150])
    by_hand = model.baseline_
    for name, curve in model.curves().groupby("marker"):
        assert len(curve) <= 9
        by_hand += np.interp(X[name], curve.value.astype(float), curve.effect)
    assert_allclose(model.predict_proba(X)[:, 1], expit(by_hand), atol=1e-12)


def test_a_saved_rule_gives_the_same_calls(fit):
    model = fit(X_LAB, Y_LAB)
    rule = Rule.from_json(Rule.from_estimator(model).to_json())
    assert_array_equal(rule.predict(NEW_LAB), model.predict(NEW_LAB))
    assert_allclose(rule.predict_proba(NEW_LAB), model.predict_proba(NEW_LAB))


def test_no_patients_row_is_kept(fit):
    X, y = shifted(400, np.full(6, 0.5))
    model, numbers = fit(X, y), set()
    json.loads(
        Rule.from_estimator(model).to_json(),
        parse_float=lambda text: numbers.add(float(text)),
    )
    saved = pickle.dumps(model)
    in_pickle = [[value.tobytes() in saved for value in row] for row in X]
    for is_kept in np.isin(X, list(numbers)), np.array(in_pickle):
        assert is_kept.sum(axis=0).max() <= 11  # nine quantiles and the range
        assert is_kept.sum(axis=1).max() <= 3


@pytest.mark.parametrize(
    ("n_rows", "shifts", "one_in", "loss"),
    [
        (200, [1.2], 2, 0.01),
        (30, [1.5, 1, 0], 2, 0.05),
        (150, [1.5] * 4 + [0] * 3000, 2, 0.03),
        (3000, [1.5, 1, 0, 0], 200, 0.025),
    ],
    ids=["one marker", "30 rows", "thousands of markers", "rare disease"],
)
def test_extreme_shapes(fit, n_rows, shifts, one_in, loss):
    model = fit(*shifted(n_rows, shifts, 0, one_in))
    new, new_y = shifted(2000, shifts, seed=1)
    assert auc(model, new, new_y) > best_auc(shifts) - loss
    called = model.predict(new)
    best_youden = 2 * ndtr(np.linalg.norm(shifts) / 2) - 1
    assert called[::2].mean() - called[1::2].mean() > best_youden - 3 * loss


def test_constant_and_empty_columns_add_nothing(fit):
    X, y = shifted(200, [1, 0.5])
    padded = np.column_stack([X, np.full(200, 7.0), np.full(200, np.nan)])
    model = fit(padded, y)
    assert_array_equal(model.feature_importances_[2:], 0)
    assert np.corrcoef(log_odds(model, padded), log_odds(fit(X, y), X))[0, 1] > 0.99
    with pytest.warns(ConstantScoreWarning):
        flat = fit(padded[:150, 2:], np.arange(150) % 3 == 0)
    assert_allclose(flat.predict_proba(padded[:, 2:])[:, 1], 1 / 3, atol=1e-3)


def test_separated_classes_get_the_right_calls_and_no_certainty(fit):
    X, y = shifted(40, [20, 0])
    model = fit(X, y)
    assert_array_equal(model.predict(X), y)
    assert model.predict_proba(X).min() > 1e-6


def walk(forest, node, row):
    if forest.tests[node] < 0:
        return forest.numbers[node]
    x, first = row[forest.terms[forest.tests[node]].column], forest.children[node]
    share = forest.shares[node] if np.isnan(x) else float(x < forest.numbers[node])
    return share * walk(forest, first, row) + (1 - share) * walk(forest, first + 1, row)


def test_a_forest_is_the_sum_of_its_walks():
    X, y, _ = steps(120, 0)
    terms = AutoCombiner().fit(X, y).expression_.terms
    (forest,) = (term for term in terms if isinstance(term, Forest))
    rows = steps(30, 1)[0]
    rows[:4] = forest.numbers[forest.roots[:4], None]  # exactly at a cut
    rows[np.random.default_rng(0).random(rows.shape) < 0.3] = np.nan
    walked = [sum(walk(forest, root, row) for root in forest.roots) for row in rows]
    assert_allclose(forest.evaluate(rows), walked, atol=1e-12)
    assert_allclose(forest._expanded().evaluate(rows), walked, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tests": [1, -1, -1]}, "does not have"),
        ({"children": [0, 0, 0]}, "child of one node"),
        ({"children": [2, 0, 0]}, "child of one node"),
        ({"shares": [1.5, 0, 0]}, "between 0 and 1"),
        ({"numbers": [5.0]}, "for each node"),
    ],
)
def test_a_malformed_forest_is_refused(change, message):
    arrays = {
        "roots": [0],
        "tests": [0, -1, -1],
        "numbers": [5.0, -1, 2],
        "children": [1, 0, 0],
        "shares": [0.5, 0, 0],
    }
    with pytest.raises(ValueError, match=message):
        Forest((Marker(0),), *map(np.array, (arrays | change).values()))._check()


def test_either_name_of_youdens_criterion_gives_the_prevalence():
    for name in "youden", "Youden":
        model = AutoCombiner(cutoff=name).fit(X_LAB, Y_LAB)
        assert model.threshold_ == pytest.approx(Y_LAB.mean())
