"""Mixed models of repeated visits."""

from .kalman import Process, add_log_density, gaussian_terms
from .kronecker import fit_any_visits, fit_whole_visits, regress
from .random_effects import NEGLIGIBLE, MixedFit, Optimum, fit_mixed
from .visits import Summary, best_rate, cross_products, summarize

__all__ = [
    "NEGLIGIBLE",
    "MixedFit",
    "Optimum",
    "Process",
    "Summary",
    "add_log_density",
    "best_rate",
    "cross_products",
    "fit_any_visits",
    "fit_mixed",
    "fit_whole_visits",
    "gaussian_terms",
    "regress",
    "summarize",
]
