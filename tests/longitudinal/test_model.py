import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, simulate_profiles
from tests.longitudinal import dense

FLAT = {"beta": [0, 0], "D": 1.0, "sigma2": 1.0}
TRUTH = ProfileModel({"well": FLAT, "ill": FLAT | {"beta": [100, 0]}})


@pytest.mark.parametrize("structure", dense.STRUCTURES)
def test_draws_have_the_models_moments(structure):
    parameters = dense.random_parameters(np.random.default_rng(0), structure, 2)
    times = np.tile(dense.SCHEDULE, (20_000, 1))
    times[0, -1] = np.nan
    X, _ = simulate_profiles(
        ProfileModel([parameters] * 2), 10_000, times, random_state=0
    )
    assert X.iloc[0, -3:].isna().all()
    marker, t, _ = next(dense.long_rows(X.iloc[1:2]))
    _, mean, V = dense.moments(parameters, marker, t)
    values = X.filter(like="x").to_numpy()[1:]
    white = (values - mean) @ np.linalg.inv(np.linalg.cholesky(V)).T
    assert_allclose(white.mean(axis=0), 0, atol=0.03)
    assert_allclose(np.cov(white.T), np.eye(8), atol=0.04)


def test_classes_sizes_names_and_seeds():
    def draw(seed):
        sizes = {"well": 3, "ill": 2}
        return simulate_profiles(
            TRUTH,
            sizes,
            lambda rng, n: rng.random((n, 3)),
            markers="psa",
            random_state=seed,
        )

    X, y = draw(1)
    assert y.tolist() == ["ill"] * 2 + ["well"] * 3
    assert ((X["psa[1]"] > 50) == (y == "ill")).all()
    assert (np.diff(X.filter(like="time")) > 0).all()
    assert X.equals(draw(1)[0])
    assert not X.equals(draw(None)[0])
    assert draw(np.random.RandomState(0))[0].equals(draw(np.random.RandomState(0))[0])
    assert len(simulate_profiles(TRUTH, {"well": 3, "ill": 0}, [0, 1])[0]) == 3


def test_the_true_model_is_calibrated_and_beats_a_fitted_one():
    truth, X, y = dense.random_study(1, "RICAR1", 1, 20_000)
    few = (X.index % 1000) == 0
    proba = truth.fit(X[few], y[few]).combination_score(X)
    tenths = np.minimum(proba * 10, 9).astype(int)
    errors = np.bincount(tenths, y - proba) / np.sqrt(np.bincount(tenths) / 4 + 1)
    assert np.abs(errors).max() < 3.5
    fitted = LongitudinalQDA("RICAR1").fit(X[few], y[few]).combination_score(X)
    assert roc_auc_score(y, proba) > roc_auc_score(y, fitted)


@pytest.mark.parametrize("structure", dense.STRUCTURES)
def test_a_fitted_model_serves_as_a_truth(structure):
    _, X, y = dense.random_study(0, "KRON_UN", 2, 30, missing=0)
    model = LongitudinalQDA(structure, mean="quadratic").fit(X, y)
    copy = ProfileModel(model.parameters_).fit(X, y)
    assert_allclose(copy.predict_proba(X), model.predict_proba(X), atol=1e-9)
    draws = [
        simulate_profiles(m, 5, dense.SCHEDULE, random_state=0) for m in (model, copy)
    ]
    assert_allclose(draws[0][0], draws[1][0], atol=1e-7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sigma": 1}, "sets of keys"),
        ({"beta": [1, 2, 3, 4]}, "1 to 3 coefficients"),
        ({"beta": [0, np.nan]}, "finite"),
        ({"beta": [[0], [1]], "D": np.eye(2)}, "same markers"),
        ({"D": np.eye(3)}, "1 by 1 or 2 by 2"),
        ({"D": [[1, 2], [2, 1]]}, "positive semidefinite"),
        ({"D": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"sigma2": 0}, r"sigma2 must be one number in \(0"),
        ({"phi": 1}, r"phi must be one number in \[0, 1\)"),
    ],
)
def test_bad_parameters_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        simulate_profiles(ProfileModel([FLAT, FLAT | change]), 5, [0, 1])


@pytest.mark.parametrize(
    ("model", "n_subjects", "times", "message"),
    [
        (LongitudinalQDA(), 5, [0, 1], "fitted"),
        (TRUTH, -1, [0, 1], "n_subjects"),
        (TRUTH, 5, np.ones((3, 2)), r"\(10, n_visits\)"),
        (TRUTH, 5, range(3000), "at most 2,000"),
        (TRUTH, 10**9, [0, 1], "GB"),
        (ProfileModel([{"mu": [0], "V": 1}] * 2), 5, [0, 1], "describes 1 visits"),
        (ProfileModel([FLAT | {"phi": 0.5}] * 2), 5, [1, 1], "distinct times"),
    ],
)
def test_bad_simulations_are_refused(model, n_subjects, times, message):
    with pytest.raises(ValueError, match=message):
        simulate_profiles(model, n_subjects, times)
