import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score, roc_curve
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from benchmarks import honesty
from skdtcomb import LogisticCombiner, PenalizedCombiner, compare_combiners
from skdtcomb._evaluation import AUCEstimate, Folds, estimate_auc
from skdtcomb._resampling import check_cohort, held_out_splits
from skdtcomb.exceptions import ConstantScoreWarning
from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, simulate_profiles
from skdtcomb.metrics import delong_auc, delong_test
from skdtcomb.model_selection import Bootstrap, PatientKFold, bootstrap_roc
from skdtcomb.model_selection._choice import _inner_splits, choose
from skdtcomb.model_selection._methods import default_panel
from skdtcomb.rules import Sum
from tests.model_selection.data import simulate


def numbers(result):
    return result.table.drop(columns="fit_time")


def test_a_method_row_equals_a_plain_loop():
    X, y = simulate()
    loop = []
    for train, test in PatientKFold(n_repeats=3).split(X, y):
        model = LogisticCombiner().fit(X[train], y[train])
        called = model.predict(X[test])
        auc = roc_auc_score(y[test], model.decision_function(X[test]))
        loop.append([auc, *recall_score(y[test], called, average=None)])
    auc, specificity, sensitivity = np.mean(loop, axis=0)
    model = LogisticCombiner().fit(X, y)

    result = compare_combiners(X, y, "logistic")
    row = result.table.loc["logistic"]
    assert row.auc == pytest.approx(auc) == result.expected_auc
    assert (row.sensitivity, row.specificity) == pytest.approx(
        (sensitivity, specificity)
    )
    assert row.youden == pytest.approx(sensitivity + specificity - 1)
    assert row.apparent_auc == pytest.approx(
        roc_auc_score(y, model.decision_function(X))
    )
    assert row.gain == pytest.approx(auc - result.table.auc[["x0", "x1"]].max())
    assert row.auc_low < row.auc < row.auc_high
    assert row.gain_low < row.gain < row.gain_high
    assert row.fit_time > 0
    np.testing.assert_array_equal(result.best_estimator.coef_, model.coef_)


@pytest.mark.parametrize("shift", [-1, 0])
def test_a_marker_takes_direction_and_cutoff_from_the_training_rows(shift):
    X, y = simulate(101, [0])
    X[y == 1] += shift + X[y == 0].mean() - X[y == 1].mean()
    loop, signs = [], set()
    for train, test in PatientKFold(n_repeats=3).split(X, y):
        signs.add(sign := -1 if roc_auc_score(y[train], X[train, 0]) < 0.4999 else 1)
        x = sign * X[:, 0]
        fpr, tpr, cutoffs = roc_curve(y[train], x[train], drop_intermediate=False)
        best = np.flatnonzero(tpr - fpr >= (tpr - fpr).max() - 1e-12)[-1]
        called = x[test] >= cutoffs[best]
        loop.append([roc_auc_score(y[test], x[test]), recall_score(y[test], called)])
    assert signs == ({-1} if shift else {-1, 1})
    row = compare_combiners(X, y, "logistic").table.loc["x0"]
    assert [row.auc, row.sensitivity] == pytest.approx(np.mean(loop, axis=0))


@given(st.integers(0, 999))
def test_one_fold_has_delongs_auc_and_standard_errors(seed):
    X, y = simulate(40, seed=seed)
    X = X.round()
    folds = Folds.of(check_cohort(X, y, np.arange(40), None, []))
    first, second = (estimate_auc(folds, [x]) for x in X.T)
    expected = delong_auc(y, X[:, 0])
    assert (first.value, first.error()) == pytest.approx(
        (expected.auc, expected.standard_error)
    )
    paired = delong_test(y, *X.T).standard_error
    assert first.minus(second).error() == pytest.approx(paired)


@pytest.mark.parametrize(
    ("cv", "n_fits"),
    [
        (5, 20),
        (2, 16),
        (StratifiedShuffleSplit(3, random_state=0), 12),
        (Bootstrap(2), 8),
    ],
    ids=str,
)
def test_inner_splits_stay_inside_the_training_rows(cv, n_fits):
    cohort = check_cohort(*simulate(), None, None, [])
    splits = held_out_splits(cv, cohort, 2, 0)
    inner = _inner_splits(Folds.of(cohort, splits), 0)
    assert len({fit.tobytes() for own in inner for fit, _ in own}) == n_fits
    for (train, _), own in zip(splits, inner, strict=True):
        assert len(own) == 4
        for fit, test in own:
            assert set(fit) | set(test) == set(train)
            assert not set(fit) & set(test)


def test_expected_auc_is_that_of_choosing_inside_each_fold():
    X, y = simulate(100, [0.5] * 4)
    methods = [KNeighborsClassifier(k) for k in (8, 13, 22)]
    splits = list(PatientKFold().split(X, y))
    aucs = []
    for train, test in splits:
        inner = [(np.setdiff1d(train, f), f) for _, f in splits if f is not test]
        scores = [
            cross_val_score(m, X, y, cv=inner, scoring="roc_auc") for m in methods
        ]
        model = clone(methods[np.mean(scores, axis=1).argmax()]).fit(X[train], y[train])
        aucs.append(roc_auc_score(y[test], model.predict_proba(X[test])[:, 1]))
    result = compare_combiners(X, y, methods, n_repeats=1)
    assert result.expected_auc == pytest.approx(np.mean(aucs))
    assert result.expected_auc not in result.table.auc.tolist()


class OneMarker(LogisticCombiner):
    def __init__(self, column=0):
        super().__init__()
        self.column = column

    def _fit_score(self, data):
        x = data.markers[:, self.column]
        slope = x[data.positive].mean() - x[~data.positive].mean()
        return Sum.of([data.terms[self.column]], [slope], 0.0)


@pytest.mark.slow
def test_on_noise_the_winner_looks_good_but_is_expected_at_one_half():
    methods = [OneMarker(column) for column in range(6)]
    results = [
        compare_combiners(
            *simulate(100, [0] * 6, seed), methods, n_repeats=1, max_markers=0
        )
        for seed in range(60)
    ]
    assert np.mean([result.table.auc.max() for result in results]) > 0.57
    assert np.mean([r.expected_auc for r in results]) == pytest.approx(0.5, abs=0.02)


@pytest.mark.slow
def test_intervals_hold_on_noise_where_delongs_alone_would_not():
    rows = [
        compare_combiners(
            *simulate(100, [0, 0], seed), "logistic", n_repeats=1, max_markers=0
        ).table.loc["logistic"]
        for seed in range(200)
    ]
    assert 0.92 <= np.mean([row.auc_low <= 0.5 <= row.auc_high for row in rows]) < 1


@pytest.mark.parametrize(
    ("first_rank", "lead", "error", "winner"),
    [
        (-1, 0.03, 0.02, "first"),
        (-1, 0.05, 0.02, "second"),
        (0, 0.004, 0.02, "first"),
        (0, 0.004, 0.002, "second"),
        (0, 0.01, 0.02, "second"),
    ],
)
def test_the_lead_that_it_takes_to_win(first_rank, lead, error, winner):
    aucs = {
        name: AUCEstimate(value, (500, 500), np.array([term]), np.empty(0), np.empty(0))
        for name, value, term in [("first", 0.8, 0), ("second", 0.8 + lead, error)]
    }
    assert choose(aucs, {"first": first_rank, "second": 3}) == winner


def test_auto_wins_by_default_but_gives_way_to_a_far_better_method():
    pairs = [simulate(100, [0.7] * 3, seed) for seed in range(8)]
    results = [compare_combiners(*pair, n_repeats=1, max_markers=0) for pair in pairs]
    on_top = sum(result.table.index[0] == "auto" for result in results)
    assert on_top < 5 < sum(result.best_method == "auto" for result in results)
    # Only a small difference between two markers tells the classes apart.
    X, y = simulate(200, [0, 2])
    X[:, 1] = X[:, 0] + X[:, 1] / 1e4
    result = compare_combiners(X, y, n_repeats=1)
    assert result.best_method == "logistic"
    assert result.expected_auc > 0.85


@pytest.mark.parametrize("seed", range(4))
def test_the_simpler_method_wins_unless_it_is_clearly_worse(seed):
    X, y = simulate(200, seed=seed)
    twin = BaggingClassifier(LogisticCombiner(), 1, bootstrap=False)
    assert compare_combiners(X, y, [twin, "logistic"]).best_method == "logistic"
    X[y == 1, 1] *= 4
    methods = {"plain": "logistic", "bayes": GaussianNB()}
    assert compare_combiners(X, y, methods).best_method == "bayes"


@pytest.mark.parametrize("groups", [None, np.arange(300) % 100])
def test_repeated_rows_neither_leak_nor_narrow_the_interval(groups):
    X, y = simulate()
    once = compare_combiners(X, y, KNeighborsClassifier(1)).table.iloc[:, 1:4]
    thrice = compare_combiners(
        np.tile(X, (3, 1)), np.tile(y, 3), KNeighborsClassifier(1), groups=groups
    ).table.iloc[:, 1:4]
    pd.testing.assert_frame_equal(once, thrice, atol=1e-9 if groups is None else 0.05)


def test_names_of_labels_change_nothing(cancer):
    X, y = cancer
    methods = ["logistic", GaussianNB()]
    with pytest.raises(ValueError, match="which class is the diseased one"):
        compare_combiners(X, y, methods)
    named = compare_combiners(X, y, methods, pos_label="benign", n_repeats=1)
    coded = compare_combiners(X, y == "benign", methods, n_repeats=1)
    pd.testing.assert_frame_equal(numbers(named), numbers(coded))
    assert named.best_estimator.pos_label_ == "benign"
    assert list(named.best_estimator.feature_names_in_) == list(X)


def test_the_criterion_reaches_named_methods_and_markers():
    rule = {"cutoff": "sensitivity_at_least", "cutoff_params": {"sensitivity": 0.95}}
    table = compare_combiners(*simulate(400), "logistic", **rule).table
    np.testing.assert_allclose(table.sensitivity, 0.95, atol=0.015)


def test_what_cannot_run_keeps_a_row_with_the_reason():
    X, y = simulate()
    X = pd.DataFrame({"logistic": X[:, 0], "gap": np.r_[np.nan, X[1:, 1]]})
    methods = [
        ("logistic", LogisticCombiner()),
        ("imputed", make_pipeline(SimpleImputer(), LogisticCombiner())),
        make_pipeline(SimpleImputer(), KNeighborsClassifier(90)),
        ("large folds only", make_pipeline(SimpleImputer(), KNeighborsClassifier(70))),
    ]
    result = compare_combiners(X, y, methods, n_repeats=1)
    table = result.table
    assert (result.best_method, result.best_marker) == ("imputed", "logistic (2)")
    assert list(table.index[table.auc.isna()]) == [
        "logistic",
        "KNeighborsClassifier",
    ]
    assert "'gap' has a missing value" in table.note["logistic"]
    assert table.note["gap"] == "On the 99 of 100 rows that have it."
    assert "Failed in 5 of 5 folds" in table.note["KNeighborsClassifier"]
    assert table.note["logistic"] in repr(pickle.loads(pickle.dumps(result)))
    with pytest.raises(
        ValueError, match=r"No method could run(?s:.*)'gap' has a missing"
    ):
        compare_combiners(X, y, LogisticCombiner())


def test_a_constant_score_is_a_note_and_a_warning_only_if_it_wins():
    empty = PenalizedCombiner(alpha=10)
    table = compare_combiners(*simulate(), ["logistic", empty]).table
    assert table.note["PenalizedCombiner"] == "Constant score in 15 of 15 folds."
    with pytest.warns(ConstantScoreWarning, match="In 16 of 16 fits") as caught:
        compare_combiners(*simulate(), empty)
    assert [warning.filename for warning in caught] == [__file__]


def test_only_the_strongest_of_many_markers_are_listed():
    X, y = simulate(100, [0, -2, 0, 1, 0, 0, 0])
    table = compare_combiners(X, y, "logistic", max_markers=2).table
    assert list(table.index[table.kind == "marker"]) == ["x1", "x3"]
    assert "2 more markers" in repr(compare_combiners(X, y, "logistic"))


def test_documents_have_no_single_markers():
    y = np.arange(20) % 2
    notes = [f"{'fever' if case else 'well'} w{row}" for row, case in enumerate(y)]
    reader = make_pipeline(CountVectorizer(), MultinomialNB())
    result = compare_combiners(notes, y, reader, n_repeats=1)
    assert result.best_marker is None
    perfect = delong_auc(y, y)
    assert result.expected_auc_interval == pytest.approx((perfect.low, 1))
    assert "MultinomialNB" in repr(result)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((100, 1), "logistic"),
        ((8, 2), "logistic"),
        ((100, 10), "logistic"),
        ((20, 10), "lasso ridge"),
        ((100, 20), "logistic lasso ridge"),
        ((100, 500), "lasso ridge"),
    ],
)
def test_the_default_panel_suits_the_shape(shape, expected):
    cohort = check_cohort(*simulate(shape[0], [0] * shape[1]), None, None, [])
    assert default_panel(cohort) == ["auto", "additive", *expected.split()]


@pytest.mark.parametrize(
    ("model", "method"), [(honesty.normal, "logistic"), (honesty.u_shaped, "quadratic")]
)
@pytest.mark.slow
def test_intervals_cover_the_true_auc_of_the_final_fit(model, method):
    rng = np.random.default_rng(0)
    X_new, y_new = honesty.draw(model, 10_000, rng)
    errors, covered = [], []
    for _ in range(200):
        X, y = honesty.draw(model, 200, rng)
        result = compare_combiners(X, y, method, n_repeats=1, max_markers=0)
        true = delong_auc(y_new, result.best_estimator.decision_function(X_new)).auc
        low, high = result.expected_auc_interval
        errors.append(result.expected_auc - true)
        covered.append(low <= true <= high)
    assert abs(np.mean(errors)) < 0.015
    assert 0.92 <= np.mean(covered) < 1


def test_profiles_get_the_longitudinal_models_beside_the_last_value():
    flat = {"beta": [4, 0], "D": 1.0, "sigma2": 0.5}
    truth = ProfileModel({0: flat, 1: flat | {"beta": [4, 0.4]}})
    X, y = simulate_profiles(truth, 60, [0, 1, 2, 3], random_state=0)
    result = compare_combiners(X, y, n_repeats=1)
    assert set(result.estimators) == {"RI", "RIS", "RICAR1"}
    assert result.best_method == "RI"
    assert result.best_marker.endswith("(last value)")
    model, row = LongitudinalQDA("RIS"), result.table.loc["RIS"]
    risk = cross_val_predict(model, X, y, cv=PatientKFold(), method="predict_proba")
    assert row.brier == pytest.approx(brier_score_loss(y, risk[:, 1]))
    assert row.bic == pytest.approx(model.fit(X, y).bic_.sum())
    assert f"{row.bic:.3f}" in repr(result)
    first_visit = LongitudinalQDA("RI", mean="constant", max_visits=2)
    early = compare_combiners(X, y, first_visit, n_repeats=1)
    assert early.table.auc[early.best_marker] < result.table.auc[result.best_marker]
    curves = bootstrap_roc(LongitudinalQDA("RI"), X, y, n_resamples=10)
    assert curves.auc["632+"] == pytest.approx(result.expected_auc, abs=0.05)
    assert curves.selection_frequency is None


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"methods": ["logistik"]}, "Did you mean 'logistic'"),
        ({"methods": []}, "methods is empty"),
        ({"cutoff": 0.5}, "must be a criterion"),
        ({"cutoff": "yoden"}, "Did you mean 'youden'"),
        ({"cv": LeaveOneOut()}, "only one class"),
        ({"cv": KFold(), "n_repeats": 2}, "n_repeats needs a number"),
        ({"cv": 1}, "number of folds"),
        ({"confidence_level": 95}, "confidence_level"),
        (
            {"groups": np.arange(100) % 4, "methods": ["SL", "logistic"]},
            "at least 3 patients, or 3 groups",
        ),
        (
            {
                "cv": list(StratifiedKFold().split(*simulate())),
                "groups": np.arange(100) % 9,
            },
            "a group on both sides",
        ),
    ],
)
def test_bad_input_is_explained(params, message):
    with pytest.raises(ValueError, match=message):
        compare_combiners(*simulate(), **({"methods": "logistic"} | params))


def test_the_default_panels_names_can_be_asked_for():
    X, y = simulate()
    default = compare_combiners(X, y).table
    asked = compare_combiners(X, y, ["additive", "RI"]).table
    assert asked.auc["additive"] == default.auc["additive"]
    assert "no columns of visit times" in asked.note["RI"]


def test_a_row_with_another_cutoff_criterion_says_so():
    rule = {"cutoff": "sensitivity_at_least", "cutoff_params": {"sensitivity": 0.9}}
    methods = {"own": LogisticCombiner(), "same": LogisticCombiner(**rule), "SL": "SL"}
    notes = compare_combiners(*simulate(), methods, **rule).table.note
    assert notes[notes != ""].to_dict() == {
        "own": "Its cut-off criterion is youden, not sensitivity_at_least "
        "(sensitivity=0.9)."
    }


def test_a_row_number_among_the_markers_is_warned_of():
    X, y = simulate()
    with pytest.warns(UserWarning, match="'x2' holds consecutive whole numbers"):
        compare_combiners(np.c_[X, np.arange(len(y)) + 1], y, ["logistic"])


def test_many_repeats_do_not_put_noise_markers_below_chance():
    missed = []
    for seed in range(12):
        X, y = simulate(60, np.zeros(6), seed)
        table = compare_combiners(X, y, ["SL"], n_repeats=10).table
        missed += (table.auc_high[table.kind == "marker"] < 0.5).tolist()
    assert np.mean(missed) < 0.05
