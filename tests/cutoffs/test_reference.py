import numpy as np
import pytest
from numpy.testing import assert_allclose

from skdtcomb.cutoffs import (
    InfeasibleCutoffError,
    inconclusive_range,
    optimal_cutoff,
    threshold_table,
)
from tests.reference import needs_reference, read_data, reference_cases


def columns(case):
    data = read_data(case["data"])
    return data[case["label"]], data[case["marker"]]


@reference_cases("cutoffs")
def test_optimal_cutoff(case):
    arguments = (*columns(case), case["criterion"])
    settings = {key: case[key] for key in ("pos_label", "direction")} | case["params"]
    if not case["cutoffs"]:
        with pytest.raises(InfeasibleCutoffError, match="The highest"):
            optimal_cutoff(*arguments, **settings)
        return
    result = optimal_cutoff(*arguments, **settings)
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
