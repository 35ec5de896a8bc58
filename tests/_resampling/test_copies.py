import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

from skdtcomb import LogisticCombiner, compare_combiners
from skdtcomb._resampling import check_cohort, held_out_splits
from skdtcomb._resampling._copies import find_patients


def study(n_rows, n_markers, shift=1.0, correlation=0.0, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 2
    X = np.sqrt(1 - correlation) * rng.normal(size=(n_rows, n_markers))
    X += np.sqrt(correlation) * rng.normal(size=(n_rows, 1))
    return X + shift * y[:, None], y


def oversampled_noise(seed):
    """Two whole-number columns, with 40 cases in 600 copied up to 560."""
    rng = np.random.default_rng(seed)
    X, y = rng.integers(25, size=(600, 2)), (np.arange(600) < 40).astype(int)
    rows = np.r_[0:600, rng.integers(40, size=520)]
    return X[rows], y[rows]


SEPARATE = {
    "one rounded marker": ((1, 3), lambda X: X.round(1)),
    "classes that do not overlap": ((1, 8), lambda X: X.round(1)),
    "a marker and a function of it": ((1, 3), lambda X: np.exp(X.round(1) * [1, -2])),
    "correlated": ((2, 1, 0.99), lambda X: X.round(1)),
    "grades": ((6, 1, 0.8), np.round),
    "zero-inflated": ((3, 1, 0.5), lambda X: X.clip(0.5)),
    "zero-inflated and rounded": ((3, 1, 0.5), lambda X: X.clip(0.5).round(1)),
    "symptoms": ((8, 1, 0.3), lambda X: X > 0.5),
    "age and a strong test": ((2, 3), lambda X: np.c_[X[:, 0].round(1), X[:, 1] > 1.5]),
}


@pytest.mark.parametrize("n_rows", [60, 400, 5000])
@pytest.mark.parametrize("name", SEPARATE)
def test_rows_that_coincide_by_chance_are_separate_patients(name, n_rows):
    settings, record = SEPARATE[name]
    for seed in range(5):
        X, y = study(n_rows, *settings, seed=seed)
        assert len(set(find_patients(record(X), y))) == n_rows


@pytest.mark.parametrize(
    ("n_rows", "n_markers", "record"),
    [
        (30, 2, np.asarray),
        (200, 1, np.asarray),
        (300, 3, lambda X: X.round(1)),
        (200, 3, lambda X: X.clip(0.5)),
        (300, 30, lambda X: X > 0),
    ],
)
def test_the_copies_in_a_bootstrap_sample_are_found(n_rows, n_markers, record):
    for seed in range(5):
        X, y = study(n_rows, n_markers, seed=seed)
        rows = np.random.default_rng(seed).integers(n_rows, size=n_rows)
        patients = pd.Series(find_patients(record(X)[rows], y[rows]))
        assert (patients.groupby(rows).nunique() == 1).all()


def test_rounding_a_marker_does_not_widen_the_interval():
    X, y = study(400, 1, shift=3)
    exact, rounded = (
        compare_combiners(table, y, [LogisticCombiner()], n_repeats=1).table.iloc[0]
        for table in (X, X.round(1))
    )
    width = exact.auc_high - exact.auc_low
    assert rounded.auc_high - rounded.auc_low == pytest.approx(width, rel=0.15)


@pytest.mark.parametrize("cv", [5, StratifiedKFold(5, shuffle=True, random_state=0)])
def test_a_forest_learns_nothing_from_oversampled_noise(cv):
    forest = RandomForestClassifier(10)
    aucs = [
        compare_combiners(
            *oversampled_noise(seed), {"f": forest}, cv=cv, n_repeats=1
        ).table.auc["f"]
        for seed in range(2)
    ]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.1)


def test_listed_splits_that_part_copies_are_refused():
    X, y = oversampled_noise(0)
    with pytest.raises(ValueError, match="or copies of a row"):
        held_out_splits(
            list(StratifiedKFold().split(X, y)),
            check_cohort(X, y, None, None, []),
            1,
            0,
        )
