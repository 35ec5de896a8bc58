import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdtcomb._numerics.resampling import make_rng, stratified_sampler

STRATA = np.array([0, 2, 0, 0, 2, 3, 0])


@pytest.mark.parametrize("seed", [0, np.random.RandomState(0)])
def test_units_are_drawn_evenly_within_their_stratum(seed):
    draws = stratified_sampler(STRATA, make_rng(seed))(20_000)
    assert (STRATA[draws] == STRATA).all()
    assert_allclose(np.bincount(draws.ravel()) / 20_000, 1, atol=0.02)


def test_batches_do_not_change_the_draws():
    rng = make_rng(1)
    batches = [stratified_sampler(STRATA, rng)(size) for size in (1, 3, 2)]
    assert_array_equal(np.vstack(batches), stratified_sampler(STRATA, make_rng(1))(6))
