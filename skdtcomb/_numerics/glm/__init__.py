"""Models of a binary outcome: logistic regression with its inference, and lowess."""

from .inference import Estimates, Likelihood, estimate_logistic, fit_intercept
from .local_regression import Lowess, lowess
from .logistic import fit_logistic

__all__ = [
    "Estimates",
    "Likelihood",
    "Lowess",
    "estimate_logistic",
    "fit_intercept",
    "fit_logistic",
    "lowess",
]
