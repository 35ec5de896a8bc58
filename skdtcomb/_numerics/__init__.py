"""Arrays in, arrays out: counts and ranks, searches, solvers and bases."""

from .arrays import Bools, Floats, Ints
from .linear import linear_score
from .moments import sample_sd, unless_equal, weighted_mean, weighted_quantiles
from .monotone import fit_network, network_logit
from .operators import EPSILON, OPERATORS, TRANSFORMS, operate
from .resampling import Random, make_rng, stratified_sampler
from .rounding import as_typed, lowest_equal, midpoint, starts_new_value

__all__ = [
    "EPSILON",
    "OPERATORS",
    "TRANSFORMS",
    "Bools",
    "Floats",
    "Ints",
    "Random",
    "as_typed",
    "fit_network",
    "linear_score",
    "lowest_equal",
    "make_rng",
    "midpoint",
    "network_logit",
    "operate",
    "sample_sd",
    "starts_new_value",
    "stratified_sampler",
    "unless_equal",
    "weighted_mean",
    "weighted_quantiles",
]
