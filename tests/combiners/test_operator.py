from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import special
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from skdtcomb import OperatorCombiner

EPS = Decimal("1e-5")
DEFINITIONS = {
    "add": lambda a, b: a**3 + b**3,
    "subtract": lambda a, b: a**3 - b**3,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "baseinexp": lambda a, b: a**b,
    "expinbase": lambda a, b: b**a,
    "euclidean": lambda a, b: (a * a + b * b).sqrt(),
    "manhattan": lambda a, b: a + b,
    "chebyshev": max,
    "lorentzian": lambda a, b: (1 + a).ln() + (1 + b).ln(),
    "avg": lambda a, b: (a + b + max(a, b)) / 2,
    "kulczynski_d": lambda a, b: (a + b) / (2 * EPS),
    "taneja": lambda *x: sum(v / 2 * (v / (2 * (v * EPS).sqrt())).ln() for v in x),
    "kumar-johnson": lambda *x: sum(v**4 / (2 * (v * EPS).sqrt() ** 3) for v in x),
}


def problem(n_markers=2):
    rng = np.random.default_rng(0)
    sick = np.arange(60) % 2 == 0
    X = np.exp(rng.normal(size=(60, n_markers)) / 2)
    X[:, 0] += sick
    return pd.DataFrame(X, columns=list("abc"[:n_markers])), sick


def make(operator, transform=None, **params):
    power = 3 if operator in ("add", "subtract") else None
    return OperatorCombiner(operator, transform, power, **params)


@pytest.mark.parametrize("operator", DEFINITIONS)
def test_score_and_formula_follow_the_definition(operator):
    X, sick = problem()
    model = make(operator).fit(X, sick)
    expected = [
        float(DEFINITIONS[operator](*map(Decimal, row))) for row in X.to_numpy()
    ]
    np.testing.assert_allclose(model.combination_score(X), expected, rtol=1e-12)
    names = vars(np) | vars(special)
    calls = [eval(model.formula(), names | row) for row in X.to_dict("records")]
    np.testing.assert_array_equal(calls, model.predict(X))


@pytest.mark.parametrize("operator", DEFINITIONS)
def test_scores_beyond_floating_point_still_rank(operator):
    X, sick = problem()
    is_power = operator in ("baseinexp", "expinbase")
    X = X.to_numpy() ** 3 * [1, 300] if is_power else X.to_numpy() * 700
    X = X[:, ::-1] if operator == "expinbase" else X
    operands = [
        [Decimal(v) if is_power else Decimal(v).exp() for v in row] for row in X
    ]
    exact = [DEFINITIONS[operator](*row) for row in operands]
    ranks = np.array([sum(other < value for other in exact) for value in exact])
    model = make(operator, None if is_power else "exp").fit(X, sick)
    np.testing.assert_array_equal(
        rankdata(model.combination_score(X), "min") - 1, ranks
    )
    auc = roc_auc_score(sick, ranks)
    assert roc_auc_score(sick, model.decision_function(X)) == pytest.approx(
        max(auc, 1 - auc)
    )


@pytest.mark.parametrize("operator", ["add", "subtract"])
@pytest.mark.parametrize("shift", [0, -1])
def test_power_search_takes_the_best_defined_power(operator, shift):
    X, sick = problem(3)
    X = X.to_numpy() + shift
    signs = [1, 1, 1] if operator == "add" else [1, -1, -1]
    powers = [k / 10 for k in range(-30, 31, 10 if shift else 1) if k]
    aucs = np.array([roc_auc_score(sick, X**k @ signs) for k in powers])
    best = np.abs(aucs - 0.5).round(12).argmax()
    model = OperatorCombiner(operator).fit(X, sick)
    assert model.power_ == powers[best]
    assert model.direction_ == ("higher" if aucs[best] > 0.5 else "lower")


@pytest.mark.parametrize(
    ("model", "value"),
    [
        (OperatorCombiner("multiply", "log"), 0.0),
        (OperatorCombiner("divide"), 0.0),
        (OperatorCombiner("expinbase"), -1.0),
        (OperatorCombiner("taneja"), -1.0),
        (OperatorCombiner(power=0.5), -1.0),
        (OperatorCombiner(power=-1), 0.0),
    ],
    ids=repr,
)
def test_values_outside_the_domain_are_named_in_fit_and_predict(model, value):
    X, sick = problem()
    bad = X.copy()
    bad.loc[7, "b"] = value
    message = rf"arker 'b' is {value:g} in row 7, but .* Use standardize='tscore'"
    with pytest.raises(ValueError, match=message):
        model.fit(bad, sick)
    with pytest.raises(ValueError, match=message):
        model.fit(X, sick).predict(bad)


@pytest.mark.parametrize("operator", ["taneja", "kumar-johnson", "add", "multiply"])
def test_a_row_of_zeros_scores_zero(operator):
    X, sick = problem()
    assert make(operator).fit(X, sick).combination_score(X[:1] * 0) == 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (OperatorCombiner("baseinexp"), "defined for two markers"),
        (OperatorCombiner("multiply", power=2), "Only add and subtract"),
        (OperatorCombiner(power=0), "same score"),
        (OperatorCombiner("euclidian"), "Did you mean 'euclidean'"),
    ],
)
def test_wrong_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*problem(3))


@pytest.mark.parametrize(
    ("operator", "rows"),
    [
        ("subtract", [(2.2, 1.9), (2.5, 2.2), (2.1, 1.8), (1000.2, 999.9)]),
        ("add", [(0.1, 0.2), (0.15, 0.15), (0.25, 0.05)]),
        ("multiply", [(0.1, 0.6), (0.2, 0.3), (1.2, 0.05)]),
        ("divide", [(0.1, 0.3), (0.7, 2.1), (1.1, 3.3)]),
        ("euclidean", [(0.1, 0.7), (0.5, 0.5)]),
    ],
)
def test_scores_that_tie_on_paper_tie(operator, rows):
    power = 1 if operator in ("add", "subtract") else None
    model = OperatorCombiner(operator, power=power).fit(*problem())
    scores = model.combination_score(pd.DataFrame(rows, columns=["a", "b"]))
    assert len(set(scores)) == 1


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.OneClassWarning")
def test_a_direction_can_be_forced():
    X, sick = problem()
    model = OperatorCombiner("multiply", direction="lower").fit(X, sick)
    assert model.direction_ == "lower"
    assert model.objective_ == pytest.approx(roc_auc_score(sick, -X.prod(axis=1)))
    with pytest.raises(ValueError, match="Pass pos_label"):
        model.fit(X, np.where(sick, "ill", "well"))
