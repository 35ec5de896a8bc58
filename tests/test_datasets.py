import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit

from skdtcomb._validation import count_at_limits, read_table
from skdtcomb.datasets import make_follow_up, make_laboratory_table, make_visits
from skdtcomb.longitudinal import LongitudinalQDA, to_profiles
from tests.samples import unpenalized


@pytest.mark.parametrize(("prevalence", "n_centres"), [(0.35, 1), (0.1, 4)])
def test_the_true_risk_is_calibrated_and_leaves_nothing_to_learn(prevalence, n_centres):
    X, y, risk = make_laboratory_table(
        40_000,
        prevalence=prevalence,
        n_centres=n_centres,
        numeric=True,
        return_truth=True,
        random_state=0,
    )
    assert y.mean() == prevalence
    markers = np.log1p(X.select_dtypes("number"))
    inputs = np.c_[
        logit(risk).clip(-20, 20), (markers - markers.mean()) / markers.std()
    ]
    fit = unpenalized(solver="newton-cholesky").fit(inputs, y)
    assert_allclose(np.r_[fit.intercept_, fit.coef_[0]], np.eye(11)[1], atol=0.08)


def test_the_export_hides_values_and_changes_no_other():
    X, y = make_laboratory_table(n_centres=3, random_state=1)
    numbers, same_y = make_laboratory_table(n_centres=3, numeric=True, random_state=1)
    assert y.equals(same_y)
    limits = np.where(X.centre == "B", 1, 0.5)
    assert count_at_limits(X.crp) == ((numbers.crp < limits).sum(), 0)
    assert count_at_limits(X.d_dimer) == (0, (numbers.d_dimer > 5000).sum())
    values, columns = read_table(X)
    shown = X.notna() & ~X.isin(["<0.5", "<1", ">5000"])
    assert_array_equal(values[shown], read_table(numbers)[0][shown])
    assert list(X.columns[X.isna().any()]) == ["ferritin", "albumin", "smoker"]
    assert [c.kind for c in columns[-3:]] == ["ordered", "ordered", "nominal"]


def test_a_fit_to_the_visits_finds_their_model():
    visits, truth = make_visits(4000, return_truth=True, random_state=0)
    X, y = to_profiles(
        visits.assign(psa=np.log(visits.psa)),
        subject="patient",
        time="date",
        markers="psa",
        label="relapse",
        time_unit="years",
    )
    model = LongitudinalQDA("RIS").fit(X, y)
    for label, parameters in truth.parameters.items():
        for name, value in parameters.items():
            assert_allclose(model.parameters_[label][name], value, atol=0.03)
    assert_allclose(truth.fit(X, y).priors_, model.priors_)


def test_follow_up_censors_times_of_the_stated_hazard():
    _, outcome, truth = make_follow_up(20_000, return_truth=True, random_state=0)
    assert_array_equal(outcome.event, outcome.time == truth.time)
    assert (outcome.time <= truth.time).all()
    for _, part in outcome.groupby(pd.qcut(truth.hazard, 3), observed=True):
        expected = (truth.hazard[part.index] * part.time).sum()
        assert part.event.sum() == pytest.approx(expected, abs=3 * expected**0.5)


@pytest.mark.parametrize("make", [make_laboratory_table, make_visits, make_follow_up])
def test_seeds_repeat_and_sizes_are_checked(make):
    first, again, other = (str(make(5, random_state=seed)) for seed in (0, 0, 1))
    assert first == again != other
    with pytest.raises(ValueError, match=r"n_s\w+ must be"):
        make(10**9)
