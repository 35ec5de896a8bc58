import numpy as np
from numpy.testing import assert_allclose

from skdtcomb.metrics import accuracy_table, delong_auc, delong_test, partial_auc
from tests.reference import read_data, reference_cases


def cases(kind, file="roc"):
    return reference_cases(file, lambda case: case["kind"] == kind)


def call(function, case, *arguments, **settings):
    data = read_data(case["data"])
    scores = [data[name] for name in case.get("markers", [case.get("marker")])]
    settings["direction"] = case.get("direction", case.get("directions"))
    if case.get("cluster"):
        settings["groups"] = data[case["cluster"]]
    if "weight" in case:
        settings["sample_weight"] = data[case["weight"]]
    if "conf_level" in case:
        settings["confidence_level"] = case["conf_level"]
    labels = data[case["label"]]
    return function(
        labels, *scores, *arguments, pos_label=case["pos_label"], **settings
    )


@cases("auc")
def test_auc(case):
    r = call(delong_auc, case, interval="wald")
    assert_allclose(
        [r.auc, r.standard_error**2, r.low, r.high, r.statistic, r.pvalue],
        [case["auc"], case["variance"], *case["ci"], case["z"], case["p_value"]],
        rtol=1e-10,
    )


@cases("paired_test")
def test_paired_test(case):
    r = call(delong_test, case, alternative=case["alternative"])
    assert_allclose([*r.aucs, r.low, r.high], case["aucs"] + case["ci"], rtol=1e-10)
    assert_allclose(
        [r.difference, r.standard_error, r.statistic, r.pvalue],
        [case[key] for key in ("difference", "std_error", "z", "p_value")],
        rtol=1e-10,
    )


@cases("partial_auc")
def test_partial_auc(case):
    result = call(partial_auc, case, case["range"], focus=case["focus"])
    expected = np.array([case["raw"], case["mcclish"]], float)
    assert_allclose([result.raw, result.mcclish], expected, atol=1e-13)


@cases("accuracy_table")
def test_accuracy_table(case):
    table = call(accuracy_table, case, case["cutoff"], interval=case["interval"])
    assert sorted(table.index) == sorted(case["measures"])
    assert all(table.attrs[cell] == case[cell] for cell in ("tp", "fp", "tn", "fn"))
    for name, expected in case["measures"].items():
        found, expected = table.loc[name].to_numpy(), np.array(expected, float)
        # R gives no limits to a ratio of 0 or infinity.
        given = np.isnan(expected[0]) | ~np.isnan(expected)
        assert_allclose(found[given], expected[given], 1e-9, err_msg=name)
        assert not np.isnan(found[~given]).any()


@cases("clustered_auc", "paired")
def test_clustered_auc(case):
    both = call(delong_test, case)
    assert_allclose(
        [*both.aucs, both.standard_error**2, both.pvalue],
        [*case["auc"], case["variance_of_difference"], case["p_value"]],
    )
    for k, variance in enumerate(case["variance"]):
        one = {"markers": [case["markers"][k]], "direction": case["directions"][k]}
        assert_allclose(call(delong_auc, case | one).standard_error ** 2, variance)


@cases("survey_auc", "paired")
def test_survey_auc(case):
    result = call(delong_auc, case)
    assert_allclose(result.auc, case["auc"])
    # The reference has two estimates, which also use the strata of the survey.
    assert 0.98 * case["own_se_linearised"] <= result.standard_error
    assert result.standard_error <= 1.02 * case["se_jackknife"]


@cases("survey_compare", "paired")
def test_survey_comparison(case):
    result = call(delong_test, case)
    assert_allclose(result.difference, case["difference"])
    assert_allclose(result.standard_error, case["se_jackknife"], rtol=0.02)
