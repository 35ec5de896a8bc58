import numpy as np
import pytest
from numpy.testing import assert_allclose

from skdtcomb.cutoffs import (
    InfeasibleCutoffError,
    inconclusive_range,
    optimal_cutoff,
    threshold_table,
)
from skdtcomb.cutoffs._criteria import R_NAMES
from tests.reference import needs_reference, read_data, reference_cases


def columns(case):
    data = read_data(case["data"])
    return data[case["label"]], data[case["marker"]]


def cost_of_best_observed(case):
    """The cost of R's cut-off over that of calling nobody positive, or else 0."""
    params, name = case["params"], R_NAMES.get(case["criterion"], case["criterion"])
    by_cost = "cost_benefit", "min_misclassification_cost", "max_accuracy"
    if name not in by_cost and not params.get("generalized"):
        return 0
    p = params.get("prevalence", (columns(case)[0] == case["pos_label"]).mean())
    ratio = params.get(
        "cost_ratio", params.get("cost_fp", 1) / params.get("cost_fn", 1)
    )
    false_alarms = (1 - p) / p * (1 - case["specificity"][0])
    return 1 - case["sensitivity"][0] + ratio * false_alarms


@reference_cases("cutoffs")
def test_optimal_cutoff(case):
    arguments = (*columns(case), case["criterion"])
    settings = {key: case[key] for key in ("pos_label", "direction")} | case["params"]
    if not case["cutoffs"]:
        with pytest.raises(InfeasibleCutoffError, match="The highest"):
            optimal_cutoff(*arguments, **settings)
        return
    result = optimal_cutoff(*arguments, **settings)
    if cost_of_best_observed(case) > 1 + 1e-9:  # R cannot call nobody positive
        assert (abs(result.cutoff), result.tp, result.fp) == (np.inf, 0, 0)
        return
    assert_allclose(result.cutoffs, case["cutoffs"], rtol=1e-14)
    assert_allclose(result.sensitivities, case["sensitivity"], atol=1e-14)
    assert_allclose(result.specificities, case["specificity"], atol=1e-14)
    assert result.cutoff == result.cutoffs[0 if case["direction"] == "higher" else -1]


@needs_reference
@pytest.mark.parametrize(
    ("p_adjust", "expected"),
    [(None, 7.4309e-05), ("altman_5", 4.2236e-05), ("altman_10", 3.1738e-05)],
)
def test_adjusted_p_values(p_adjust, expected):
    data = read_data("elas")
    result = optimal_cutoff(data.status, data.elas, "MinPvalue", p_adjust=p_adjust)
    assert result.pvalue == pytest.approx(5.9575e-07, rel=1e-4)
    assert result.adjusted_pvalue == pytest.approx(expected, rel=1e-4)


def table_of(case, method):
    names = [
        "pos_label",
        "direction",
        "prevalence",
        "grid_min",
        "grid_max",
        "grid_step",
    ]
    interval = case.get("interval", "approximate").replace("approximate", "wald")
    return threshold_table(
        *columns(case),
        method,
        interval=interval,
        confidence_level=case.get("conf_level", 0.95),
        **{name: case[name] for name in names if name in case},
    )


@reference_cases("tradeoff", lambda case: case["kind"] != "inconclusive")
def test_threshold_table(case):
    table = table_of(case, case["kind"])
    assert len(table) == case["n_rows"]
    for expected in case["rows"]:
        place = expected.get("index", table.cutoff.searchsorted(expected["cutoff"]))
        for name in expected.keys() - {"index"}:
            values = np.array(expected[name], float, ndmin=1)
            found = [name, f"{name}_low", f"{name}_high"][: len(values)]
            is_ratio = name.endswith("_lr") or (
                name.endswith("pv") and case.get("prevalence")
            )
            if is_ratio and not table.loc[place, ["tp", "fp", "tn", "fn"]].all():
                # With an empty cell, R's limits are missing or too narrow.
                _, low, high = table.loc[place, found]
                assert not low > values[1] + 1e-8
                assert not high < values[2] - 1e-8
                assert np.isnan([low, high]).any() == np.isnan(values[0])
                values, found = values[:1], found[:1]
            assert_allclose(table.loc[place, found].astype(float), values, 1e-8, 1e-14)


@reference_cases("tradeoff", lambda case: case["kind"] == "inconclusive")
def test_inconclusive_range(case):
    result = inconclusive_range(table_of(case, case["model"]), case["level"])
    assert (result.empty, result.direction) == (case["empty"], case["direction"])
    for name in ("sensitivity", "specificity"):
        assert_allclose(getattr(result, name), case[name], rtol=1e-10)
        assert_allclose(getattr(result, f"{name}_cutoff"), case[f"{name}_cutoff"])


@needs_reference
@pytest.mark.parametrize("seed", range(5))
def test_neural_curves_follow_the_data(seed):
    data = read_data("rocdata")
    empirical = threshold_table(data.Gold, data.test1)
    neural = threshold_table(data.Gold, data.test1, "neural", random_state=seed)
    for name in ("sensitivity", "specificity"):
        fitted = np.interp(empirical.cutoff, neural.cutoff, neural[name])
        assert np.sqrt(np.mean((fitted - empirical[name]) ** 2)) <= 0.02


@reference_cases("planning", lambda case: case["kind"] == "neyman_pearson")
def test_neyman_pearson_order(case):
    # A case lies just above each control, so every rank is a cut-off of its own.
    n = case["n_controls"]
    y, score = np.arange(2 * n) % 2, np.arange(2 * n)
    floor = {"specificity": 1 - case["alpha"], "confidence_level": 1 - case["delta"]}
    if case["order"] is None:
        needed = f"needs {case['min_controls']} controls; there are {n}"
        with pytest.raises(InfeasibleCutoffError, match=needed):
            optimal_cutoff(y, score, "specificity_at_least", **floor)
    else:
        result = optimal_cutoff(y, score, "specificity_at_least", **floor)
        assert result.tn == case["order"]
