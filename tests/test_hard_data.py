"""Hard but real data give a right answer: no hang, NaN or constant score."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from skdtcomb import compare_combiners, make_combiner
from skdtcomb.cutoffs import bootstrap_cutoff, optimal_cutoff, threshold_table
from skdtcomb.metrics import delong_auc

# None of these depends on a marker's unit or origin.
INVARIANT = """logistic PT PCL TS SL minimax minmax stepwise lasso ridge polyreg splines
nsgam sgam pls lda""".split()  # noqa: SIM905


def cohort(n_rows=200, n_cases=80, n_markers=2, shift=2.0):
    rng = np.random.default_rng(1)
    sick = rng.permutation(n_rows) < n_cases
    X = rng.normal(size=(n_rows, n_markers))
    X[:, :2] += shift * sick[:, None]
    return X.round(2), sick


@cache
def hard(case):
    X, sick = cohort()
    if case == "detection limit":
        X[:, 1] = np.maximum(X[:, 1], np.quantile(X[:, 1], 0.8))
    if case == "outlier":
        X[np.argmax(sick), 1] = 1e6
    return {
        "5 in 5,000": cohort(5000, 5, shift=3),
        "8 rows": cohort(8, 4, shift=4),
        "duplicate columns": (X[:, [0, 1, 0]], sick),
        "separation": cohort(shift=12),
        "wide": cohort(30, 14, 60, shift=4),
    }.get(case, (X, sick))


CASES = [
    *("5 in 5,000", "8 rows", "detection limit", "outlier"),
    *("duplicate columns", "separation", "wide"),
]


@pytest.mark.parametrize(
    ("name", "case"),
    [
        (name, case)
        for name in [*INVARIANT, "scoring", "add", "lassoreg"]
        for case in CASES
        if (name, case) != ("minmax", "wide")  # noise markers set both of its extremes
    ],
)
def test_the_score_is_about_as_good_as_one_marker(name, case):
    X, sick = hard(case)
    model = make_combiner(name).fit(X, sick)
    decision = model.decision_function(X)
    assert np.isfinite(decision).all()
    assert roc_auc_score(sick, decision) >= roc_auc_score(sick, X[:, 0]) - 0.05
    assert 0 < model.predict(X).sum() < len(X)


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
@pytest.mark.parametrize("name", INVARIANT)
def test_extreme_units_and_offsets_change_no_call(name, unit, offset):
    X, sick = cohort(shift=1)
    moved = X * unit + offset
    np.testing.assert_array_equal(
        make_combiner(name).fit(moved, sick).predict(moved),
        make_combiner(name).fit(X, sick).predict(X),
    )


@pytest.mark.parametrize("case", CASES)
def test_comparison_has_a_finite_answer(case):
    result = compare_combiners(*hard(case), n_repeats=1)
    low, high = result.expected_auc_interval
    assert 0 <= low <= result.expected_auc <= high <= 1
    assert result.expected_auc > 0.85


@pytest.mark.parametrize("case", CASES)
def test_functions_of_a_score_have_a_finite_answer(case):
    X, sick = hard(case)
    score = X[:, 1]
    result = delong_auc(sick, score)
    assert result.auc == pytest.approx(roc_auc_score(sick, score))
    assert result.low < result.high
    best = optimal_cutoff(sick, score)
    assert best.sensitivity == pytest.approx(np.mean(score[sick] >= best.cutoff))
    assert np.isfinite(bootstrap_cutoff(sick, score, n_resamples=50).low)
    table = threshold_table(sick, score, "binormal")
    assert table[["sensitivity", "specificity"]].notna().all(axis=None)
