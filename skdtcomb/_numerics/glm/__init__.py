"""Models of a binary outcome: logistic regression with its inference, and lowess."""

from .inference import Estimates, Likelihood, estimate_logistic, fit_intercept
from .logistic import fit_logistic
from .lowess import Lowess, lowess

__all__ = [
    "Estimates",
    "Likelihood",
    "Lowess",
    "estimate_logistic",
    "fit_intercept",
    "fit_logistic",
    "lowess",
]
