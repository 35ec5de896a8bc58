"""The fast likelihoods against dense ones, and the fits against known truths."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logit

from skdtcomb.longitudinal import (
    LongitudinalQDA,
    ProfileModel,
    _structures,
    simulate_profiles,
)
from tests.longitudinal import dense

each_structure = pytest.mark.parametrize("structure", dense.STRUCTURES)
MEANS = ["constant", "linear", "quadratic"]


@each_structure
@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), n_markers=st.integers(1, 3), terms=st.integers(1, 3))
def test_posterior_after_each_visit_is_the_dense_one(structure, seed, n_markers, terms):
    truth, X, y = dense.random_study(seed, structure, n_markers, 4, 0.3, terms)
    truth.set_params(priors=[0.7, 0.3]).fit(X, y)
    found = truth.posterior_by_visit(X)
    for visits in found:
        early = X.iloc[:, : visits * (n_markers + 1)]
        first, second = (dense.log_densities(p, early) for p in truth.parameters)
        expected = expit(second - first + logit(0.3))
        assert_allclose(found[visits], expected, rtol=1e-8)
        assert_allclose(truth.combination_score(early), expected, rtol=1e-8)


def nudged(parameters, rng):
    """Move every parameter a little, within its structure."""
    moved = {}
    for name, value in parameters.items():
        step = 1e-3 * rng.normal(size=np.shape(value))
        if name in ("D", "Sigma", "R", "V"):
            turn = np.eye(len(value)) + step * (value != 0)
            moved[name] = turn @ value @ turn.T
        else:
            moved[name] = value if name == "times" else value * (1 + step)
    return moved


@each_structure
@pytest.mark.parametrize("method", ["ML", "REML"])
@pytest.mark.parametrize(("missing", "n_terms"), [(0, 1), (0, 2), (0.15, 3)])
def test_fit_is_a_maximum_of_the_dense_likelihood(structure, method, missing, n_terms):
    missing *= structure != "unstructured"
    truth, X, y = dense.random_study(n_terms, structure, 2, 16, missing, n_terms)
    model = LongitudinalQDA(structure, mean=MEANS[n_terms - 1], method=method).fit(X, y)
    rng, reml = np.random.default_rng(0), method == "REML"
    fitted, own = model.parameters_[1], X[y == 1]
    best = dense.log_likelihood(fitted, own, reml)
    assert model.log_likelihood_[1] == pytest.approx(best, abs=1e-8)
    for other in [truth.parameters[1], *(nudged(fitted, rng) for _ in range(6))]:
        assert dense.log_likelihood(other, own, reml) < best


@each_structure
def test_simulated_parameters_are_recovered(structure):
    missing = 0.1 * (structure not in ("unstructured", "KRON_CAR1", "KRON_CS"))
    truth, X, y = dense.random_study(7, structure, 2, 15_000, missing)
    model = LongitudinalQDA(structure).fit(X, y)
    for label, expected in enumerate(truth.parameters):
        for name, value in expected.items():
            assert_allclose(model.parameters_[label][name], value, atol=0.04, rtol=0.04)


@pytest.mark.parametrize("structure", dense.STRUCTURES[:-1])
def test_bic_finds_the_true_structure(structure):
    _, X, y = dense.random_study(3, structure, 2, 300, missing=0)
    model = LongitudinalQDA().fit(X, y)
    assert model.covariance_ == structure
    assert model.bic_.sum() == min(model.candidates_.values())
    assert {*model.candidates_, *model.skipped_} == set(dense.STRUCTURES)


@pytest.mark.parametrize("structure", ["KRON_CAR1", "KRON_CS"])
@pytest.mark.parametrize(
    ("seed", "truth", "size"), [(6, "KRON_CS", 8), (17, "MVRI", 25)]
)
def test_both_kronecker_fits_reach_the_same_maximum(
    structure, seed, truth, size, monkeypatch
):
    _, X, y = dense.random_study(seed, truth, 2, size, missing=0)
    if seed == 6:  # no correlation at all
        X[X.filter(like="x").columns] = np.random.default_rng(6).normal(size=(16, 8))
    expected = LongitudinalQDA(structure).fit(X, y).log_likelihood_
    monkeypatch.setattr(_structures, "fit_whole_visits", _structures.fit_any_visits)
    found = LongitudinalQDA(structure).fit(X, y).log_likelihood_
    assert_allclose(found, expected, atol=1e-6, rtol=0)


def test_long_profiles_with_gaps_are_not_mistaken_for_singular():
    each = {"beta": [[4, 0.2]] * 4, "Sigma": (np.eye(4) + 1) / 2, "phi": 0.7}
    X, y = simulate_profiles(ProfileModel([each] * 2), 100, range(30), random_state=0)
    gaps = np.random.default_rng(0).random(X.shape) < 0.1
    X, y = X.mask(gaps & ~X.columns.str.startswith("time:"))[94:], y[94:]
    found = LongitudinalQDA("KRON_CAR1").fit(X, y).log_likelihood_[1]
    assert found > dense.log_likelihood(each, X[y == 1])


def test_two_visits_at_varying_times_reach_the_maximum_of_a_dense_search():
    each = {"beta": [0, 1], "D": np.array([[25.0, -5], [-5, 9]]), "sigma2": 1.0}
    for seed in range(4):
        times = np.random.default_rng(seed).exponential(0.5, (24, 2)).cumsum(axis=1)
        X, y = simulate_profiles(ProfileModel([each] * 2), 12, times, random_state=seed)
        t, values = times[:12], X.filter(like="x").to_numpy()[:12]
        Z = np.stack([np.ones_like(t), t], axis=2)

        def deviance(p, Z=Z, values=values):
            root = Z @ [[p[0], 0], [p[1], p[2]]]
            V = root @ root.transpose(0, 2, 1) + (p[3] ** 2 + 1e-6) * np.eye(2)
            error = (values - Z @ p[4:])[..., None]
            squares = np.vdot(error, np.linalg.solve(V, error))
            return np.linalg.slogdet(2 * np.pi * V)[1].sum() + squares

        starts = np.random.default_rng(0).normal(size=(4, 6)) * 3
        best = min(minimize(deviance, start).fun for start in starts)
        found = -2 * LongitudinalQDA("RIS").fit(X, y).log_likelihood_[0]
        assert found == pytest.approx(best, abs=1e-2)


def test_balanced_random_intercept_is_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 5)) + 2 * rng.normal(size=(60, 1))
    y = np.arange(60) % 2
    model = LongitudinalQDA("RI", mean="constant", method="REML", times=1).fit(
        values, y
    )
    own = values[y == 1]
    within = own.var(axis=1, ddof=1).mean()
    assert model.parameters_[1]["sigma2"] == pytest.approx(within)
    between = own.mean(axis=1).var(ddof=1) - within / 5
    assert model.parameters_[1]["D"].item() == pytest.approx(between)


@pytest.mark.parametrize("structure", dense.INDEPENDENT)
def test_zero_variance_is_a_valid_fit(structure):
    noise = np.random.default_rng(0).normal(size=(40, 5))
    line = np.vander(np.arange(5.0), 2)
    values = noise - noise @ line @ np.linalg.pinv(line)  # no subject has its own line
    y = np.arange(40) % 2
    fitted = LongitudinalQDA(structure, times=1).fit(values, y).parameters_[0]
    assert_allclose(fitted["D"], 0, atol=1e-10)
    assert fitted["sigma2"] == pytest.approx(np.mean(values[y == 0] ** 2))
    assert fitted.get("phi", 0) < 1e-8


def test_small_classes_never_fail_and_larger_models_never_fit_worse():
    weak = {"beta": [4, -1], "D": [[0.3, 0.4], [0.4, 2]], "sigma2": 0.5}
    singular = 0
    for seed in range(150):
        X, y = simulate_profiles(
            ProfileModel([weak, weak]),
            25,
            lambda rng, n: rng.uniform(0.02, 0.2, (n, 6)).cumsum(axis=1),
            random_state=seed,
        )
        ri, ris, car = (LongitudinalQDA(name).fit(X, y) for name in dense.INDEPENDENT)
        assert (ris.log_likelihood_ > ri.log_likelihood_ - 1e-8).all()
        assert (car.log_likelihood_ > ri.log_likelihood_ - 1e-8).all()
        singular += np.linalg.cond(ris.parameters_[0]["D"]) > 1e8
    assert singular > 30


@each_structure
@pytest.mark.parametrize(
    ("scale", "offset", "stretch", "start"),
    [(1e-9, 0, 1, 0), (1e9, 0, 3e7, 1.7e9), (1, 1e9, 1e-4, 0), (1, 0, 1, 2020)],
)
def test_units_do_not_matter(structure, scale, offset, stretch, start):
    _, X, y = dense.random_study(1, structure, 2, 30, missing=0)
    is_time = X.columns.str.startswith("time:")
    other = X * np.where(is_time, stretch, scale) + np.where(is_time, start, offset)
    model = LongitudinalQDA(structure, mean="quadratic")
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(other, y).predict_proba(other), expected, atol=1e-4)


@pytest.mark.parametrize("structure", dense.INDEPENDENT)
@pytest.mark.parametrize("noise", [1e-2, 1e-6, 1e-8])
def test_residuals_may_be_far_smaller_than_the_differences_between_subjects(
    structure, noise
):
    D = np.eye(2) if structure == "RIS" else 1.0
    each = {"beta": [0, 1], "D": D, "sigma2": noise}
    each |= {"phi": 0.5} if structure == "RICAR1" else {}
    X, y = simulate_profiles(ProfileModel([each, each]), 500, range(6), random_state=0)
    fitted = LongitudinalQDA(structure).fit(X, y).parameters_[0]
    assert fitted["sigma2"] == pytest.approx(noise, rel=0.15)
    assert_allclose(fitted["D"], D, atol=0.2)


def test_long_profiles_score_as_the_dense_normal():
    each = {"beta": [0, 0.01], "D": np.eye(1), "sigma2": 1.0, "phi": 0.999}
    truth = ProfileModel([each, each | {"beta": [0.5, 0.01]}])
    X, y = simulate_profiles(truth, 2, np.arange(150) / 10, random_state=0)
    first, second = (dense.log_densities(p, X) for p in truth.parameters)
    assert_allclose(logit(truth.fit(X, y).combination_score(X)), second - first, 1e-6)
    model = LongitudinalQDA("RICAR1").fit(X, y)
    expected = dense.log_likelihood(model.parameters_[0], X[y == 0])
    assert model.log_likelihood_[0] == pytest.approx(expected, abs=1e-5)
