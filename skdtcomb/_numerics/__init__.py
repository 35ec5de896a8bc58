"""Arrays in, arrays out: counts and ranks, searches, solvers and bases."""

from .arrays import Bools, Floats, Ints
from .linear import linear_score
from .moments import sample_sd, unless_equal, weighted_mean, weighted_quantiles
from .monotone import fit_network, network_logit
from .operators import EPSILON, OPERATORS, TRANSFORMS, operate
from .resampling import Random, make_rng, stratified_sampler

__all__ = [
    "EPSILON",
    "OPERATORS",
    "TRANSFORMS",
    "Bools",
    "Floats",
    "Ints",
    "Random",
    "fit_network",
    "linear_score",
    "make_rng",
    "network_logit",
    "operate",
    "sample_sd",
    "stratified_sampler",
    "unless_equal",
    "weighted_mean",
    "weighted_quantiles",
]
