import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import brentq

from skdtcomb.survival import (
    time_dependent_accuracy,
    time_dependent_auc,
    time_dependent_roc,
    time_dependent_test,
)
from tests.reference import read_data, reference_cases


def cases(kind):
    return reference_cases(
        "survival", lambda case: case["kind"] == kind and not case.get("peer_fault")
    )


def call(function, case, *arguments, **settings):
    data = read_data(case["data"])
    outcome = pd.DataFrame({name: data[case[name]] for name in ("time", "event")})
    scores = [data[name] for name in case.get("markers", [case.get("marker")])]
    settings["direction"] = case.get("direction", case.get("directions"))
    settings["controls"] = case.get("controls", "event_free")
    return function(outcome, *scores, *arguments, cause=case["cause"], **settings)


@cases("auc")
def test_auc(case):
    table = call(time_dependent_auc, case, case["horizons"], interval="wald")
    assert_allclose(table.auc, case["auc"], rtol=1e-10)
    if case["se_is_target"]:
        assert_allclose(table.standard_error, case["se"], rtol=1e-8)
    if "lower" in case:
        assert_allclose([table.low, table.high], [case["lower"], case["upper"]])
    if "n_cases" in case:
        assert table.n_cases.tolist() == case["n_cases"]


@cases("compare")
def test_paired_test(case):
    table = call(time_dependent_test, case, case["horizons"])
    assert_allclose(table.difference, case["difference"], atol=1e-12)
    if case["se_is_target"]:
        assert_allclose(table.standard_error, case["se"], rtol=1e-8)
        assert_allclose(table.pvalue, case["p_value"], rtol=1e-6)


def implied_error(estimate, low, n):
    """The standard error of the binomial sample that has this exact lower limit."""

    def miss(size):
        return stats.beta.ppf(0.025, size * estimate, size * (1 - estimate) + 1) - low

    return np.sqrt(estimate * (1 - estimate) / brentq(miss, 1, 1e5) * n / (n - 1))


@cases("cutoff")
def test_measures_at_a_cutoff(case):
    for k, horizon in enumerate(case["horizons"]):
        # R calls a marker positive strictly above the cut-off.
        table = call(time_dependent_accuracy, case, horizon, case["cutoff"] + 1e-6)
        for name in ("sensitivity", "specificity", "ppv", "npv"):
            estimate, low, _ = table.loc[name]
            assert_allclose(estimate, case[name][k], err_msg=name)
            if case["se_is_target"]:
                error = implied_error(estimate, low, 312)
                assert_allclose(error, case[f"se_{name}"][k], 1e-6, err_msg=name)


@cases("curve")
def test_curve(case):
    for horizon, fpr, tpr in zip(
        case["horizons"], case["fpr"], case["tpr"], strict=True
    ):
        curve = call(time_dependent_roc, case, horizon)
        assert_allclose([curve.fpr, curve.tpr], [fpr, tpr], atol=1e-12)
