import numpy as np
from numpy.testing import assert_allclose

from skdtcomb.metrics import accuracy_table, delong_auc, delong_test, partial_auc
from tests.reference import read_data, reference_cases


def cases(kind):
    return reference_cases("roc", lambda case: case["kind"] == kind)


def call(function, case, *arguments, **settings):
    data = read_data(case["data"])
    scores = [data[name] for name in case.get("markers", [case.get("marker")])]
    settings["direction"] = case.get("direction", case.get("directions"))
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
        assert_allclose(table.loc[name], np.array(expected, float), 1e-9, err_msg=name)
