import numpy as np
import pytest

from skdtcomb._numerics.ranks.counts import count_table
from tests.samples import binormal


@pytest.mark.parametrize("weights", [None, np.arange(60) % 4 / 2])
def test_a_negated_table_is_the_table_of_the_negated_score(weights):
    y, score = binormal(60, decimals=1)
    np.testing.assert_array_equal(
        count_table(score, y == 1, weights).negated(),
        count_table(-score, y == 1, weights),
    )
