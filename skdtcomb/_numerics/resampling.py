"""Random generators, and the stratified bootstrap draw."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import Ints

type Random = np.random.Generator


def make_rng(random_state: Any) -> Random:
    """Return a generator. As in scikit-learn, None follows NumPy's global seed."""
    source = np.random if random_state is None else random_state
    if hasattr(source, "randint"):
        return np.random.default_rng(source.randint(2**31 - 1))
    return np.random.default_rng(random_state)


def stratified_sampler(strata: np.ndarray, rng: Random) -> Callable[[int], Ints]:
    """Return a function that draws resamples in which every stratum keeps its size.

    `strata` holds a boolean or a small whole number for each unit. Entry (b, i) of
    a result is a unit of the same stratum as unit i. The draws are the same
    whether they are asked for at once or over several calls.
    """
    strata = strata.astype(np.intp)
    sizes, members = np.bincount(strata), strata.argsort(kind="stable")
    own_size, own_start = sizes[strata].astype(float), (sizes.cumsum() - sizes)[strata]

    def draw(n_resamples: int) -> Ints:
        uniform = rng.random((n_resamples, len(strata)))
        uniform *= own_size
        places = uniform.astype(np.intp)
        places += own_start
        return members.take(places)

    return draw
