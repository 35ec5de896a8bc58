"""What polynomials, splines and GAMs have in common."""

import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score, roc_curve
from sklearn.model_selection import cross_val_score

from skdtcomb import (
    GAMCombiner,
    LogisticCombiner,
    PenalizedCombiner,
    PolynomialCombiner,
    PyGAMCombiner,
    SplineCombiner,
    make_combiner,
)
from skdtcomb.exceptions import ConstantScoreWarning
from tests.reference import read_data, reference_cases

NAMES = ["polyreg", "ridgereg", "lassoreg", "elasticreg", "splines", "nsgam", "sgam"]
UNIT_FREE = [
    PolynomialCombiner(),
    SplineCombiner(),
    SplineCombiner("natural"),
    GAMCombiner(),
    *([PyGAMCombiner(8, 10.0)] if find_spec("pygam") else []),
]
CURVED = [*UNIT_FREE, PolynomialCombiner(l1_ratio=0.5)]


def each(models):
    return pytest.mark.parametrize("model", models, ids=repr)


def simulate(n_rows=300):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 2))
    return X, rng.random(n_rows) < expit(X[:, 0] ** 2 + X[:, 1] - 1)


@reference_cases("combiners", lambda case: case["method"] in NAMES)
def test_reference_values(case):
    data, params = read_data(case["data"]), dict(case["params"])
    if "lambda" in params:
        params["alpha"] = params.pop("lambda")
    X, y = data[case["markers"]], data[case["label"]]
    model = make_combiner(case["method"], pos_label=case["pos_label"], **params)
    score = model.fit(X, y).combination_score(X)
    positive, smooth = y == case["pos_label"], case["method"] == "sgam"
    tolerance = 1e-3 if smooth else 1e-8
    assert_allclose(score[:5], case["first_scores"], rtol=0, atol=tolerance)
    assert_allclose(roc_auc_score(positive, score), case["auc"], atol=tolerance)
    fpr, tpr, _ = roc_curve(positive, score)
    assert_allclose((tpr - fpr).max(), case["youden"])
    if "deviance" in case:
        # R's smoother thins its knots: with all of them, the gap reaches 0.0043.
        deviance = 2 * log_loss(positive, score, normalize=False)
        assert_allclose(deviance, case["deviance"], atol=0.005 if smooth else 1e-8)
    if "coef" in case:
        assert_allclose(model.term_coef_, case["coef"], rtol=1e-6)
        assert_allclose(model.term_intercept_, case["intercept"], rtol=1e-6)


@each(CURVED)
@pytest.mark.parametrize("standardize", [None, "tscore"])
@pytest.mark.parametrize("interaction", [False, True])
def test_the_formula_is_the_model(model, standardize, interaction, cancer):
    X, y = cancer[0].set_axis(["radius", "texture"], axis=1), cancer[1]
    X = X.assign(large=X.radius.gt(14) ^ X.texture.gt(25), constant=1.5)
    model = clone(model).set_params(standardize=standardize, interaction=interaction)
    rule = compile(model.fit(X, y).formula(), "formula", "eval")
    for rows in (X, X[:40].assign(radius=X.radius * 2, texture=X.texture / 3)):
        calls = [eval(rule, {"expit": expit}, row) for row in rows.to_dict("records")]
        assert_array_equal(calls, model.predict(rows))


@each(CURVED)
@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.ConstantScoreWarning")
def test_the_interaction_finds_what_no_curve_can(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    y = rng.random(400) < expit(4 * X[:, 0] * X[:, 2] + X[:, 1] / 2)
    without, with_products = (
        cross_val_score(clone(model).set_params(interaction=on), X, y, cv=2).mean()
        for on in (False, True)
    )
    assert without < 0.62 < 0.72 < with_products


@each(UNIT_FREE)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (-1, 0), (1, 1e9)])
def test_units_do_not_matter(model, scale, offset):
    X, y = simulate()
    model = clone(model).set_params(interaction=True)
    expected = model.fit(X, y).combination_score(X)
    X = X * scale + offset
    tolerance = 2e-4 if isinstance(model, GAMCombiner) and scale < 0 else 1e-5
    assert_allclose(model.fit(X, y).combination_score(X), expected, atol=tolerance)


def hard_data(name):
    X, y = simulate(5000 if name == "rare" else 200)
    x = X[:, 1]
    if name == "rare":
        return X, np.isin(np.arange(5000), (x + X[:, 0] / 2).argsort()[-50::10])
    if name == "eight rows":
        return X[:8], x[:8] > np.median(x[:8])
    if name == "wide":
        return np.random.default_rng(0).normal(size=(12, 20)), np.arange(12) % 2
    if name == "separable":
        return X, x > 0
    third = {
        "binary": x > 0,
        "three values": np.digitize(x, [-0.5, 0.5]) / 10,
        "near ties": np.digitize(x, [-0.5, 0.5]) + 1e-15 * X[:, 0],
        "pure level": y & (x > 0.5),
        "detection limit": np.maximum(x, np.quantile(x, 0.8)),
        "outlier": np.append(1e9, x[1:] + X[:-1, 0]),
        "skewed": np.exp(4 * x),
        "copy": x,
    }[name]
    return np.column_stack([X, third]), y


@each([*CURVED, PenalizedCombiner(0.5)])
@pytest.mark.parametrize(
    "name",
    [
        *("rare", "eight rows", "wide", "separable", "binary", "three values"),
        *("near ties", "pure level", "detection limit", "outlier", "skewed", "copy"),
    ],
)
def test_hard_data_gives_a_usable_model(model, name, capfd):
    X, y = hard_data(name)
    model = clone(model)
    if name == "wide" and model.get_params().get("l1_ratio"):
        model.set_params(alpha=0.01)  # cross-validation rightly selects no noise
    score = model.fit(X, y).decision_function(X)
    floor = 0.95 if name in ("rare", "eight rows", "wide", "separable") else 0.75
    assert roc_auc_score(y, score) > floor - 0.1 * isinstance(model, PenalizedCombiner)
    assert capfd.readouterr() == ("", "")


@each(UNIT_FREE[:4])
@pytest.mark.parametrize("value", [-1e9, 1e9])
@pytest.mark.parametrize("label", [False, True])
def test_a_wild_outlier_spoils_neither_its_own_score_nor_the_others(
    model, value, label
):
    X, y = simulate()
    X[0, 0], y[0] = value, label
    score = clone(model).fit(X, y).combination_score(X)
    assert abs(score[0] - label) < 0.01
    assert log_loss(y, score) < log_loss(
        y, LogisticCombiner().fit(X, y).predict_proba(X)
    )


@pytest.mark.filterwarnings("ignore:Bitwise inversion")  # pygam's, passed on by warns
@each(CURVED)
def test_constant_markers_give_a_warning(model):
    with pytest.warns(ConstantScoreWarning):
        model = clone(model).fit(np.full((20, 2), 0.1), np.arange(20) < 5)
    assert_allclose(model.combination_score([[3, 4]]), 0.25, atol=1e-4)


@each(CURVED)
def test_integer_weights_equal_repeated_rows(model):
    X, y = simulate()
    counts = np.random.default_rng(1).integers(0, 4, len(y))
    model = clone(model).set_params(interaction=True)
    weighted = clone(model).fit(X, y, counts)
    repeated = model.fit(X.repeat(counts, 0), y.repeat(counts))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


@each(CURVED)
def test_a_row_scores_the_same_alone_and_after_pickling(model):
    X, y = simulate()
    model = clone(model).set_params(interaction=True).fit(X, y)
    saved = pickle.dumps(model)
    assert b"skdtcomb.combiners" not in saved
    assert b"skdtcomb._" not in saved
    alone = [pickle.loads(saved).combination_score([row])[0] for row in X[:20]]
    assert_array_equal(alone, model.combination_score(X)[:20])


@each(UNIT_FREE[1:])
@pytest.mark.parametrize("end", [np.argmin, np.argmax])
def test_extrapolation(model, end):
    X, y = simulate()
    model = clone(model).set_params(beyond="continue").fit(X, y)
    edge = X[end(X[:, 0]), 0]

    def logit(steps):
        return model.decision_function([[edge * (1 + step), 0] for step in steps])

    degree = 3 if getattr(model, "basis", None) == "bspline" else 1
    inside = np.linspace(-0.1 if degree == 3 else -1e-6, 0, 4)
    continued = np.polyval(np.polyfit(inside, logit(inside), degree), [0.5, 2])
    assert_allclose(logit([0.5, 2]), continued, rtol=1e-5)


@each(CURVED)
def test_designs_that_would_explode_are_refused(model):
    X, y = np.random.default_rng(0).normal(size=(20, 5000)), np.arange(20) % 2
    with pytest.raises(
        ValueError, match=r"terms, and the limit is .* interaction=False"
    ):
        clone(model).set_params(interaction=True).fit(X, y)


def test_long_designs_that_would_explode_are_refused():
    X, y = np.zeros((100_000, 50)), np.arange(100_000) % 2
    with pytest.raises(ValueError, match="137,500,000 values"):
        PolynomialCombiner(interaction=True).fit(X, y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PolynomialCombiner(0), "degree must be an integer"),
        (PolynomialCombiner([2, 2.5]), "degree must be an integer"),
        (PolynomialCombiner([1, 2, 3]), "3 values for 2 markers"),
        (PolynomialCombiner(alpha=0.1), "set l1_ratio"),
        (PolynomialCombiner(interaction="no"), "True or False"),
        (PolynomialCombiner(10), "marker 'x1' overflow"),
        (SplineCombiner("natrual"), "Did you mean 'natural'"),
        (SplineCombiner("natural", degree=2), "are cubic"),
        (SplineCombiner(df=[4, 2]), "marker 'x1' has df=2"),
        (GAMCombiner(0.5), "df must be a number"),
    ],
)
def test_bad_settings_are_refused(model, message):
    X, y = simulate()
    with pytest.raises(ValueError, match=message):
        model.fit(X * [1, 1e20], y)


@pytest.mark.parametrize("name", ["sgam", "quadratic", "nsgam"])
def test_a_very_high_value_of_a_skewed_marker_is_not_called_healthy(name):
    y = np.arange(300) % 2
    for seed in range(20):
        X = np.exp(np.random.default_rng(seed).normal(size=(300, 2)) + y[:, None])
        extreme = 5 * X.max(axis=0)
        rows = [extreme, [extreme[0], np.median(X[:, 1])]]
        assert make_combiner(name).fit(X, y).predict(rows).all(), seed


@each(UNIT_FREE)
def test_curves_level_off_and_leave_the_training_range_as_it_is(model):
    X, y = simulate()
    model = clone(model).set_params(interaction=True)
    flat, running = (
        model.fit(X, y),
        clone(model).set_params(beyond="continue").fit(X, y),
    )
    assert_allclose(flat.decision_function(X), running.decision_function(X), atol=1e-9)
    far, farther = (flat.decision_function(np.sign(X) * size) for size in (10, 1e6))
    assert_array_equal(far, farther)
