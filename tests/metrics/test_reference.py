import numpy as np
from numpy.testing import assert_allclose

from skdtcomb.metrics import (
    accuracy_table,
    adjusted_auc,
    compare_tests,
    delong_auc,
    delong_test,
    partial_auc,
    sensitivity_at_specificity,
    specificity_at_sensitivity,
)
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
    both = call(delong_test, case, interval="wald")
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


def in_bands(limits, case, k=slice(None)):
    return all(
        case[band][k][0] - 1e-12 <= limit <= case[band][k][1] + 1e-12
        for limit, band in zip(limits, ["lower_band", "upper_band"], strict=True)
    )


BOOTSTRAP = {"interval": "bootstrap", "n_resamples": 20_000, "random_state": 0}


@reference_cases("paired", lambda c: c["kind"] in ("ci_sensitivity", "ci_specificity"))
def test_one_measure_at_the_other(case):
    function, levels = specificity_at_sensitivity, case.get("sensitivity")
    if case["kind"] == "ci_sensitivity":
        function, levels = sensitivity_at_specificity, case["specificity"]
    for k, level in enumerate(levels):
        result = call(function, case, level, **BOOTSTRAP)
        assert_allclose(result.estimate, case["estimate"][k])
        assert in_bands([result.low, result.high], case, k)


@cases("ci_partial_auc", "paired")
def test_partial_auc_bootstrap(case):
    r = call(partial_auc, case, case["range"], focus=case["focus"], **BOOTSTRAP)
    scaled = r.mcclish, r.mcclish_low, r.mcclish_high
    estimate, *limits = scaled if case["mcclish"] else (r.raw, r.low, r.high)
    assert_allclose(estimate, case["estimate"])
    assert in_bands(limits, case)


def paired_table(case):
    """R's second test comes first, as R subtracts the first from the second."""
    y, first, second = np.repeat([1, 0], 4), [1, 1, 0, 0] * 2, [1, 0] * 4
    return compare_tests(
        y, second, first, sample_weight=case["cases"] + case["controls"]
    )


@cases("paired_rates", "paired")
def test_paired_rates(case):
    row = paired_table(case).loc[case["measure"]]
    assert_allclose([row["second"], row["first"]], case["estimates"])
    assert_allclose(row.estimate, case["difference"], atol=1e-14)
    assert_allclose([row.low, row.high], case["ci"]["tango"], atol=1e-6)
    assert_allclose(row.pvalue, case["mcnemar_p"] or 1, rtol=1e-6)


@cases("paired_predictive_values", "paired")
def test_paired_predictive_values(case):
    row = paired_table(case).loc[case["measure"]].drop("contrast").astype(float)
    expected = [
        *case["estimates"][::-1],
        case["ratio"],
        *case["ratio_ci"],
        case["wgs_p"],
    ]
    assert_allclose(row, expected)


@cases("paired_likelihood_ratios", "paired")
def test_paired_likelihood_ratios(case):
    row = paired_table(case).loc[f"{case['measure']}_lr"]
    assert_allclose(
        [1 / row.estimate, 1 / row.high, 1 / row.low, row.pvalue],
        [case["ratio_first_over_second"], *case["ci"], case["p_value"]],
        atol=case["tolerance"],
    )


def adjusted(case, names, method, **settings):
    data = read_data(case["data"])
    return call(adjusted_auc, case, data[names], method=method, **settings)


@cases("adjusted_auc", "covariates")
def test_adjusted_auc(case):
    result = adjusted(case, case["covariates"], case["errors"])
    assert_allclose(result.auc, case.get("own_auc_ties_half", case["auc"]))
    assert_allclose(
        [*result.coefficients.values(), result.sigma], [*case["coef"], case["sigma"]]
    )
    cutoffs = [result.cutoffs(case["at"], 1 - rate) for rate in case["fpr"]]
    assert_allclose(cutoffs, case["thresholds"], atol=1e-7)
    if not case.get("peer_fault"):
        assert_allclose([result.sensitivity(1 - f) for f in case["fpr"]], case["tpr"])


@cases("adjusted_auc_ci", "covariates")
def test_adjusted_auc_interval(case):
    result = adjusted(case, case["covariates"], case["errors"], **BOOTSTRAP)
    assert_allclose([result.low, result.high], case["ci"], atol=case["tolerance"])


@cases("stratified_auc", "covariates")
def test_stratified_auc(case):
    result = adjusted(case, case["strata"], "stratified")
    assert_allclose(result.auc, case["auc"])
    assert_allclose(result.standard_error, case["se_random_weights"], rtol=0.01)
    cutoffs = [result.cutoffs(case["levels"], 1 - rate) for rate in case["fpr"]]
    assert_allclose(cutoffs, case["thresholds"], atol=1e-7)
    assert_allclose([result.sensitivity(1 - f) for f in case["fpr"]], case["tpr"])
