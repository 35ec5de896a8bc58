import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.tree import DecisionTreeClassifier

from skdtcomb._resampling import make_splits, split_weighted
from skdtcomb.model_selection import PatientKFold


def folds(X, y, groups=None, **params):
    fold_of = np.full(len(y), -1)
    for fold, (train, test) in enumerate(PatientKFold(**params).split(X, y, groups)):
        assert sorted([*train, *test]) == list(range(len(y)))
        assert (fold_of[test] == -1).all()
        fold_of[test] = fold
    assert (fold_of >= 0).all()
    return fold_of


def together(fold_of, patients):
    return (pd.Series(fold_of).groupby(patients).nunique() == 1).all()


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return rng.normal(size=(60, 3)), (np.arange(60) < 17).astype(int)


@given(st.integers(2, 30), st.integers(2, 30), st.integers(2, 10), st.integers(0, 99))
def test_folds_are_stratified_and_as_many_as_the_rarer_class_allows(a, b, k, seed):
    X = np.random.default_rng(seed).normal(size=(a + b, 2))
    y = np.repeat([0, 1], [a, b])
    table = pd.crosstab(folds(X, y, n_splits=k, random_state=seed), y).to_numpy()
    assert len(table) == min(a, b, k) == PatientKFold(k).get_n_splits(X, y)
    assert table.min() >= 1
    assert np.ptp(table, axis=0).max() <= 1
    assert np.ptp(table.sum(axis=1)) <= 1


def test_folds_ignore_order_multiplicity_units_and_label_names(data):
    X, y = data
    rng = np.random.default_rng(1)
    rows = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 6, 60)))
    renamed = np.where(y, "a", "b")
    assert (folds(1e9 + 1e3 * X[rows], renamed[rows]) == folds(X, y)[rows]).all()


def test_numbers_stored_as_text_give_the_same_folds(data):
    X, y = data
    assert (folds(pd.DataFrame(X).astype(str), y) == folds(X, y)).all()


def test_seeds_and_repeats_give_other_folds(data):
    assert (folds(*data) != folds(*data, random_state=1)).any()
    splitter = PatientKFold(n_repeats=3)
    tests = {tuple(test) for _, test in splitter.split(*data)}
    assert len(tests) == 15 == splitter.get_n_splits()


KINDS = {
    "missing": lambda X: np.where(X > 1, np.nan, X),
    "wide": lambda X: np.hstack([np.full((len(X), 9), np.nan), X]),
    "text frame": lambda X: pd.DataFrame(
        {"site": "a", "x": X[:, 0], "z": X[:, 1].astype(str), "gap": None}
    ),
    "nullable": lambda X: pd.DataFrame(X).astype("Float64").mask(X > 1),
    "sparse": lambda X: sparse.coo_matrix(np.where(X > -1, X, 0)),
    "documents": lambda X: [f"note {row}" for row in X],
    "records": lambda X: [{"x": row[0]} for row in X],
    "ragged": lambda X: [row[: 1 + (row[0] > 0)] for row in X],
    "images": lambda X: np.stack([X, X], axis=2),
    "polars": lambda X: pytest.importorskip("polars").DataFrame(
        {"site": ["a"] * len(X), "x": X[:, 0], "z": X[:, 1]}
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_copies_stay_together_in_any_kind_of_table(data, kind):
    X, y = data
    # A record is one column, of hashes that differ between versions of Python.
    rows = np.random.default_rng(2).integers(60, size=180 if kind == "records" else 60)
    fold_of = folds(KINDS[kind](X[rows]), y[rows])
    assert together(fold_of, rows)
    assert fold_of.max() == 4


def test_oversampled_cases_stay_together(data):
    X, y = data
    rows = np.r_[np.repeat(np.arange(4), 50), 17:60]
    assert together(folds(X[rows], y[rows]), rows)


def test_one_coincidence_does_not_part_the_copies(data):
    X, y = data
    X[0] = X[-1]
    rows = np.repeat(np.arange(60), 2)
    assert together(folds(X[rows], y[rows]), rows)


def test_discrete_markers_are_not_held_out_by_pattern():
    rng = np.random.default_rng(3)
    X = rng.integers(2, size=(1000, 2))
    y = (X[:, 0] ^ X[:, 1]) ^ (rng.random(1000) < 0.1)
    accuracy = cross_val_score(DecisionTreeClassifier(), X, y, cv=PatientKFold())
    assert accuracy.mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("levels", [[0, 1], [0, 1, 2, 3]])
def test_a_discrete_marker_that_separates_the_classes_gives_even_folds(levels):
    x = np.repeat(levels, 25)
    assert np.ptp(np.bincount(folds(x[:, None], x > x.mean()), minlength=5)) == 0


def test_a_pile_at_the_detection_limit_is_spread():
    X = np.random.default_rng(0).normal(size=(200, 2)).clip(0.5)
    pile = (X == 0.5).all(axis=1)
    assert np.bincount(folds(X, np.arange(200) % 2)[pile], minlength=5).min() >= 10


@pytest.mark.parametrize("decimals", [0, 1, 8])
@given(st.integers(0, 999), st.integers(2, 6))
def test_weighted_rows_are_split_as_repeated_rows_are(decimals, seed, heaviest):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(60, 2)).clip(0).round(decimals), np.arange(60) % 2
    counts = np.r_[2, 2, rng.integers(heaviest, size=58)]
    cells = np.unique(np.c_[X, y], axis=0, return_inverse=True)[1].ravel()
    repeated = rng.permutation(np.arange(60).repeat(counts))
    expected = [
        np.bincount(cells[repeated[test]], minlength=60)
        for _, test in make_splits(5, X[repeated], y[repeated])
    ]
    rows, weights, splits = split_weighted(5, X, y, counts)
    found = [np.bincount(cells[rows][test], weights[test], 60) for _, test in splits]
    np.testing.assert_allclose(found, expected)


def test_an_outcome_of_time_and_event_is_stratified_by_event(data):
    X, y = data
    outcome = pd.DataFrame({"time": X[:, 0] ** 2, "event": y})
    assert (folds(X, outcome) == folds(X, y)).all()
    assert (folds(X, outcome.to_records(index=False)) == folds(X, y)).all()


@given(st.integers(0, 999))
def test_groups_stay_together_and_every_fold_has_both_classes(seed):
    rng = np.random.default_rng(seed)
    groups = np.r_[0, 1, 2, 3, rng.integers(12, size=40)]
    y = np.r_[0, 0, 1, 1, rng.random(40) < 0.1]
    fold_of = folds(None, y, [f"id{group}" for group in groups])
    assert together(fold_of, groups)
    assert pd.crosstab(fold_of, y).to_numpy().min() >= 1


def test_groups_arrive_through_metadata_routing(data):
    groups = np.arange(60) // 3
    with sklearn.config_context(enable_metadata_routing=True):
        result = cross_validate(
            LogisticRegression(),
            *data,
            cv=PatientKFold(),
            params={"groups": groups},
            return_indices=True,
        )
        GridSearchCV(LogisticRegression(), {"tol": [1e-4]}, cv=PatientKFold()).fit(
            *data
        )
    for train, test in zip(*result["indices"].values(), strict=True):
        assert not set(groups[train]) & set(groups[test])


def test_grid_search_accepts_fewer_folds_than_asked(data):
    search = GridSearchCV(LogisticRegression(), {"tol": [1e-4]}, cv=PatientKFold(10))
    assert search.fit(data[0], np.arange(60) < 3).n_splits_ == 3


def test_pickles_and_clones(data):
    splitter = pickle.loads(pickle.dumps(clone(PatientKFold(3, random_state=7))))
    assert repr(splitter) == "PatientKFold(n_repeats=1, n_splits=3, random_state=7)"


def test_other_splitters_pass_through(data):
    assert make_splits(KFold(2), *data)[0][1].tolist() == list(range(30))


@pytest.mark.parametrize(
    ("params", "y", "groups", "message"),
    [
        ({}, list("aaab"), None, "Class 'b' has only 1 sample"),
        ({}, [0, 0, 1, 1], [1, 2, 3, 3], "Class 1 has only 1 group"),
        ({}, [0, 0, 1, 1], [1, 2, None, 3], "groups is missing"),
        ({}, [0, 0, 1, 1], ["P1", "P1 ", "P2", "P3"], "P1 "),
        ({}, [0, 0, 1], None, "inconsistent numbers"),
        ({"n_splits": 1}, [0, 0, 1, 1], None, "number of folds must be an integer"),
    ],
)
def test_bad_input_is_explained(params, y, groups, message):
    with pytest.raises(ValueError, match=message):
        next(PatientKFold(**params).split(np.eye(4), y, groups))
