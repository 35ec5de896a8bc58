import pytest
from numpy.testing import assert_allclose

from skdtcomb.cutoffs import InfeasibleCutoffError, optimal_cutoff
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
