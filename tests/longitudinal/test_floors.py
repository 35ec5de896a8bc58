import numpy as np
import pytest

from skdtcomb.longitudinal import LongitudinalQDA, ProfileModel, simulate_profiles

FLAT = {"beta": [0, 0], "D": 1.0, "sigma2": 1.0}
TRUTH = ProfileModel({0: FLAT, 1: FLAT | {"beta": [0, 0.4]}})
TIMES = np.arange(6)


def test_a_floor_holds_on_new_subjects():
    new_cases, _ = simulate_profiles(TRUTH, {0: 0, 1: 2000}, TIMES, random_state=0)

    def mean_sensitivity(**params):
        model = LongitudinalQDA(
            "unstructured",
            cutoff="sensitivity_at_least",
            cutoff_params={"sensitivity": 0.9, **params},
        )
        studies = (
            simulate_profiles(TRUTH, 39, TIMES, random_state=s) for s in range(1, 41)
        )
        return np.mean([model.fit(*each).predict(new_cases).mean() for each in studies])

    assert mean_sensitivity(method="empirical") < 0.85
    assert 0.885 < mean_sensitivity() < 0.95


@pytest.mark.parametrize("floor", [0.8, 0.9])
def test_probabilities_that_round_to_one_do_not_tie(floor):
    # A tiny prior for the controls moves every log odds, and changes no order.
    X, y = simulate_profiles(TRUTH, 100, TIMES, random_state=0)
    rule = {"cutoff": "specificity_at_least", "cutoff_params": {"specificity": floor}}
    plain = LongitudinalQDA("RI", **rule).fit(X, y)
    extreme = LongitudinalQDA("RI", priors=[1e-30, 1], **rule).fit(X, y)
    assert (extreme.combination_score(X) == 1).all()
    np.testing.assert_array_equal(extreme.predict(X), plain.predict(X))
