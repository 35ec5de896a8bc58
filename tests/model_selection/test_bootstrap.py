import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier

from skdtcomb import CutoffClassifier, PenalizedCombiner
from skdtcomb.model_selection import Bootstrap, PatientKFold


@given(st.integers(2, 30), st.integers(2, 30), st.booleans(), st.integers(0, 99))
def test_test_rows_are_those_not_drawn_and_both_sides_hold_both_classes(
    a, b, stratify, seed
):
    y = np.repeat(["a", "b"], [a, b])
    for train, test in Bootstrap(3, stratify=stratify, random_state=seed).split(y, y):
        assert len(train) == a + b
        assert test.tolist() == sorted(set(range(a + b)) - set(train))
        assert set(y[train]) == set(y[test]) == {"a", "b"}
        assert not stratify or (y[train] == "a").sum() == a


def test_rows_are_drawn_evenly_with_replacement():
    y = np.arange(100) < 40
    trains = [train for train, _ in Bootstrap(1000, stratify=False).split(y, y)]
    copies = np.array([np.bincount(train, minlength=100) for train in trains])
    assert (copies == 0).mean() == pytest.approx(0.99**100, abs=0.005)
    assert np.abs(copies.mean(axis=0) - 1).max() < 0.13
    assert copies[:, y].sum(axis=1).var() == pytest.approx(100 * 0.4 * 0.6, rel=0.15)


def test_whole_groups_are_drawn():
    groups = np.repeat(np.arange(20), np.arange(20) % 3 + 1)
    y = (groups < 8) | (np.arange(len(groups)) % 7 == 0)
    for train, test in Bootstrap(20).split(y, y, groups):
        copies = np.bincount(train, minlength=len(y))
        assert all(np.ptp(copies[groups == group]) == 0 for group in range(20))
        assert copies[np.unique(groups, return_index=True)[1]].sum() == 20
        assert not set(groups[train]) & set(groups[test])


def test_draws_follow_the_seed_and_not_the_names_of_the_labels():
    y = np.arange(30) % 3 == 0

    def draws(splitter, labels):
        return [train.tolist() for train, _ in splitter.split(y, labels)]

    copy = pickle.loads(pickle.dumps(clone(Bootstrap(3))))
    assert draws(Bootstrap(3), y) == draws(copy, ~y)
    assert draws(Bootstrap(3), y) != draws(Bootstrap(3, random_state=1), y)


@pytest.mark.parametrize("stratify", [True, False])
@pytest.mark.parametrize(("n_rows", "n_folds"), [(101, 5), (303, 3), (303, 10)])
def test_default_inner_folds_do_not_part_copies(stratify, n_rows, n_folds):
    y = np.random.default_rng(0).random(n_rows) < 0.4
    for train, _ in Bootstrap(30, stratify=stratify).split(y, y):
        for inner, held_out in StratifiedKFold(n_folds).split(train, y[train]):
            assert not set(train[inner]) & set(train[held_out])


def noise(n_markers):
    return np.random.default_rng(0).normal(size=(100, n_markers)), np.arange(100) % 2


def fitted(estimator, X, y):
    result = cross_validate(estimator, X, y, cv=Bootstrap(10), return_estimator=True)
    return result["estimator"]


def test_a_grid_search_does_not_reward_memory():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]})
    assert np.mean([s.best_score_ for s in fitted(search, *noise(10))]) < 0.6


@pytest.mark.filterwarnings("ignore::skdtcomb.exceptions.ConstantScoreWarning")
def test_a_tuned_lasso_picks_no_noise_unless_its_folds_part_the_copies():
    def picked(cv):
        models = fitted(PenalizedCombiner(cv=cv), *noise(200))
        return np.median([model.get_support().sum() for model in models])

    assert picked(5) <= 3
    assert picked(StratifiedKFold(shuffle=True, random_state=0)) > 20


def test_an_out_of_fold_cutoff_does_not_see_copies():
    X, y = noise(10)
    rule = CutoffClassifier(
        KNeighborsClassifier(5, weights="distance"),
        "sensitivity_at_least",
        cutoff_params={"sensitivity": 0.4},
    )
    # With copies on both sides, most cases would score exactly 1.
    assert max(model.threshold_ for model in fitted(rule, X, y)) < 0.8


@pytest.mark.parametrize(
    ("params", "y", "groups", "message"),
    [
        ({}, [0, 0, 0, 1], None, "Class 1 has only 1 sample"),
        ({}, [0, 0, 1, 1], [0, 1, 1, 2], "None of 1000 draws"),
        ({"n_resamples": 0}, [0, 0, 1, 1], None, "n_resamples must be an integer"),
    ],
)
def test_bad_input_is_explained(params, y, groups, message):
    with pytest.raises(ValueError, match=message):
        next(Bootstrap(**params).split(np.eye(4), y, groups))


@pytest.mark.parametrize("splitter", [Bootstrap, PatientKFold])
@pytest.mark.parametrize(
    "source", [int, np.random.default_rng, np.random.RandomState, np.random.seed]
)
def test_every_kind_of_random_state_repeats_its_splits(splitter, source):
    X, y = np.arange(40.0)[:, None], np.arange(40) % 2
    first, again, other = (
        next(splitter(random_state=source(seed)).split(X, y))[1].tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other
