"""The stratified bootstrap draw."""

from typing import Any, TypeAlias

import numpy as np

from .arrays import Ints

Random: TypeAlias = np.random.Generator | np.random.RandomState


def make_rng(random_state: Any) -> Random:
    """Turn None or a seed into a generator. A generator of either kind is kept."""
    if isinstance(random_state, np.random.RandomState):
        return random_state
    return np.random.default_rng(random_state)


def stratified_draws(strata: np.ndarray, n_resamples: int, rng: Random) -> Ints:
    """Draw units with replacement, so that every stratum keeps its size.

    `strata` holds a boolean or a small whole number for each unit. Entry (b, i) of
    the result is a unit of the same stratum as unit i. The draws are the same
    whether they are asked for at once or over several calls.
    """
    strata = strata.astype(np.intp)
    sizes = np.bincount(strata)
    uniform = rng.random((n_resamples, len(strata)))
    uniform *= sizes[strata]
    places = uniform.astype(np.intp)
    places += (sizes.cumsum() - sizes)[strata]
    return strata.argsort(kind="stable").take(places)
