"""Arrays in, arrays out: counts and ranks, searches, solvers and bases."""

from .arrays import Bools, Floats, Ints
from .decimals import as_on_paper
from .hashing import hash_rows
from .linear import linear_score
from .moments import (
    one_observation,
    sample_sd,
    unless_equal,
    weighted_mean,
    weighted_quantiles,
)
from .monotone import fit_network, network_logit
from .rank_map import match_ranks
from .resampling import Random, make_rng, stratified_sampler
from .risk_curve import smooth_shares
from .rounding import as_typed, lowest_equal, midpoint, repeated_values

__all__ = [
    "Bools",
    "Floats",
    "Ints",
    "Random",
    "as_on_paper",
    "as_typed",
    "fit_network",
    "hash_rows",
    "linear_score",
    "lowest_equal",
    "make_rng",
    "match_ranks",
    "midpoint",
    "network_logit",
    "one_observation",
    "repeated_values",
    "sample_sd",
    "smooth_shares",
    "stratified_sampler",
    "unless_equal",
    "weighted_mean",
    "weighted_quantiles",
]
