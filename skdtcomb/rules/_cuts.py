"""From a threshold to the limit that calls are compared with."""

import math

import numpy as np
from scipy.special import expit, logit

from .._numerics import Floats, as_typed
from ..metrics import SIGNS
from ._definition import Cut

TINY = np.finfo(np.float64).tiny
# A logit's terms are taken to be at most about this large.
_LOGIT_SIZE = 100.0


def finite_logit(probability: float) -> float:
    """Return log odds that are finite at 0 and 1 too."""
    return float(logit(min(max(probability, TINY), 1 - 2**-53)))


def make_cut(
    threshold: float, direction: str, is_probability: bool, size: float = 0.0
) -> Cut:
    """Give a threshold the limit that scores equal to it on paper reach.

    `size` is that of the terms that add up to such a score.
    """
    at = finite_logit(threshold) if is_probability else threshold
    return Cut(threshold, at, SIGNS[direction] * _slack(at, is_probability, size))


def learnt_cut(
    at: float, linked: Floats, direction: str, is_probability: bool, size: float
) -> Cut:
    """Do so for a cut-off that was chosen among `linked` scores, on their scale."""
    sign, threshold = SIGNS[direction], at
    if is_probability:
        risk = float(expit(at))
        # Halfway between 0.3 and 0.5 is 0.4, also by way of the log odds.
        typed = as_typed(risk)
        threshold = typed if abs(typed - risk) <= 4 * math.ulp(risk) else risk
    # The rows that the criterion left out stay out.
    short = sign * (at - linked)
    room = float(short.compress(short > 0).min(initial=np.inf)) / 2
    slack = min(_slack(at, is_probability, size), room * (room > 1e-15 * abs(at)))
    return Cut(threshold, at, sign * slack)


def whole_cut(at: float, sign: int) -> Cut:
    """Quote a cut-off on whole scores as the first that is positive."""
    first = float(sign * math.ceil(as_typed(sign * at, 1.0)))
    return Cut(first, first, 0.0)


def _slack(at: float, is_probability: bool, size: float) -> float:
    return 1e-12 * abs(at) + 1e-14 * max(size, _LOGIT_SIZE * is_probability)
