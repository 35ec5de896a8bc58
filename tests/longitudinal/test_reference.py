"""Agreement with R's nlme on the primary biliary cirrhosis profiles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, to_profiles
from skdtcomb.metrics import biserial_correlation, brier_decomposition
from tests.reference import read_data, reference_cases

PARAMETERS = ["beta", "D", "sigma2", "Sigma", "phi"]


def profiles(case):
    return to_profiles(
        read_data("pbc_profiles"),
        subject="id",
        time="years",
        markers=case["markers"],
        label="died",
    )


def stored_model(case):
    parameters = {}
    for label, fit in case["classes"].items():
        given = {name: fit[name] for name in PARAMETERS if name in fit}
        given["beta"] = np.reshape(fit["beta"], (len(case["markers"]), -1))
        parameters[int(label)] = given
    return ProfileModel(parameters, priors=[104 / 161, 57 / 161])


def assert_posteriors(model, X, case, tolerance):
    by_visit = model.posterior_by_visit(X)
    for expected, found in [(case, by_visit[6]), (case["first_2_visits"], by_visit[2])]:
        ids = list(map(int, expected["posterior"]))
        posterior = list(expected["posterior"].values())
        assert_allclose(found[ids], posterior, rtol=0, atol=tolerance)
    assert_allclose(model.predict_proba(X)[:, 1], by_visit[6], rtol=0, atol=1e-13)


@reference_cases("longitudinal")
def test_stored_parameters_score_as_in_r(case):
    X, y = profiles(case)
    model = stored_model(case).fit(X, y)
    assert_posteriors(model, X, case, 1e-12)
    for expected, visits in [(case, None), (case["first_2_visits"], 2)]:
        proba = model.set_params(max_visits=visits).fit(X, y).combination_score(X)
        assert roc_auc_score(y, proba) == pytest.approx(expected["auc"], abs=1e-12)
        assert np.mean((y - proba) ** 2) == pytest.approx(expected["brier"], abs=1e-12)


@reference_cases("longitudinal")
def test_fit_agrees_with_nlme(case):
    X, y = profiles(case)
    model = LongitudinalQDA(case["structure"], mean=case["mean"], method=case["method"])
    model.fit(X, y)
    on_boundary = any(fit["boundary"] for fit in case["classes"].values())
    # nlme can only approach a singular D, so there our likelihood may be higher.
    below, above, parameters, posterior = {
        "MVRI": (1e-6, 1e-6, 1e-4, 1e-4),
        "MVRIS": (0, 0.01, 5e-3, 0.02),
    }.get(
        case["structure"],
        (0, 1e-4, 1e-5, 1e-4) if on_boundary else (1e-8, 1e-8, 1e-5, 1e-5),
    )
    for label in (0, 1):
        expected = case["classes"][str(label)]
        gain = model.log_likelihood_[label] - expected["loglik"]
        if on_boundary and not expected["boundary"]:
            assert -1e-8 <= gain <= above
        else:
            assert -below <= gain <= above
        assert model.bic_[label] + 2 * gain == pytest.approx(expected["bic"], abs=1e-9)
        assert model.n_parameters_ == expected["n_params"]
        assert set(model.parameters_[label]) == set(PARAMETERS) & set(expected)
        for name, value in model.parameters_[label].items():
            assert_allclose(
                np.ravel(value), np.ravel(expected[name]), rtol=0, atol=parameters
            )
    assert_posteriors(model, X, case, posterior)


@reference_cases("longitudinal", keep=lambda case: "measures" in case)
def test_measures_of_the_posterior(case):
    X, y = profiles(case)
    proba = stored_model(case).fit(X, y).combination_score(X)
    found = vars(brier_decomposition(y, proba)) | {
        "point_biserial": biserial_correlation(y, proba),
        "biserial": biserial_correlation(y, proba, kind="latent"),
    }
    expected = case["measures"] | {"brier": case["brier"], "n_omitted": 0}
    assert found == pytest.approx(expected, abs=1e-11)
