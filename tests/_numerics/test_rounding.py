from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skdtcomb._numerics import lowest_equal, midpoint, repeated_values

tenths = st.integers(-2000, 2000)


@given(tenths, tenths, tenths)
def test_a_difference_reaches_a_cutoff_as_it_does_in_decimals(a, b, cutoff):
    for typed in (cutoff, a - b, a - b + 1):
        assert (a / 10 - b / 10 >= lowest_equal(typed / 10)) == (a - b >= typed)


@given(st.lists(st.tuples(tenths, tenths, tenths), min_size=1, max_size=60))
def test_sums_have_as_many_values_as_in_decimals(rows):
    terms = np.array([*rows, (1, 2, -3), *((k, 0, 0) for k in range(-90, 91))])
    floats = np.unique((terms / 10).sum(axis=1))
    assert len(floats) - len(repeated_values(floats)) == len(
        np.unique(terms.sum(axis=1))
    )


@pytest.mark.parametrize(
    "values", [1e12 + np.arange(5) / 100, 10.0 ** np.arange(-300, 1, 20)]
)
def test_large_offsets_and_tiny_risks_stay_distinct(values):
    assert not len(repeated_values(values))


@given(tenths, st.integers(1, 500))
def test_the_midpoint_of_decimals_is_a_decimal(low, gap):
    exact = Decimal(2 * low + gap) / 20
    assert midpoint(low / 10, (low + gap) / 10) == float(exact)


@given(st.floats(-1e300, 1e300), st.integers(1, 3))
def test_the_midpoint_splits_close_floats(below, steps):
    above = below
    for _ in range(steps):
        above = float(np.nextafter(above, np.inf))
    if steps > 1 or lowest_equal(above) == above:
        assert below < lowest_equal(midpoint(below, above)) <= above
