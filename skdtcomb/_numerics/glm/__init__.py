"""Logistic regression, Firth's correction, and inference on the coefficients."""

from .inference import Estimates, Likelihood, estimate_logistic
from .logistic import fit_logistic

__all__ = ["Estimates", "Likelihood", "estimate_logistic", "fit_logistic"]
