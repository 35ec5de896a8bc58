"""A small neural network whose output rises with its input.

It has one input, five logistic hidden units and a logistic output. Its parameters
are the units' centres, the logarithms of their slopes and of their output weights
(which keeps both positive), and the output's bias.
"""

import numpy as np
from scipy.optimize import leastsq
from scipy.special import expit

from .arrays import Floats
from .resampling import Random

_UNITS = 5
_STARTS = 3
# A slight pull towards the start stops a unit from sharpening into a step for ever.
_DECAY = 0.002


def network_logit(parameters: Floats, x: Floats) -> Floats:
    """Compute the logit of the network's output."""
    centers, slopes, weights = _unpack(parameters)
    return weights @ expit(slopes[:, None] * (x - centers[:, None])) + parameters[-1]


def fit_network(x: Floats, share: Floats, rng: Random) -> Floats:
    """Fit a share that rises with x, whose spread is about 1, by least squares."""

    def attempt() -> tuple[float, Floats]:
        # Start with the units spread over where the share does its rising.
        levels = (np.arange(_UNITS) + rng.random(_UNITS)) / _UNITS
        start = np.concatenate(
            [np.interp(levels, share, x), rng.normal(0.7, 0.3, 2 * _UNITS), [-5]]
        )
        fitted, _, info, *_ = leastsq(
            _residuals,
            start,
            (x, share, start),
            _jacobian,
            full_output=True,
            col_deriv=True,
            ftol=1e-4,
            maxfev=100,
            diag=np.ones(len(start)),
        )
        return info["fvec"] @ info["fvec"], fitted

    with np.errstate(all="ignore"):
        return min((attempt() for _ in range(_STARTS)), key=lambda fit: fit[0])[1]


def _unpack(parameters: Floats) -> tuple[Floats, Floats, Floats]:
    centers, log_slopes, log_weights = parameters[:-1].reshape(3, _UNITS)
    return centers, np.exp(log_slopes), np.exp(log_weights)


def _residuals(parameters: Floats, x: Floats, share: Floats, start: Floats) -> Floats:
    errors = expit(network_logit(parameters, x)) - share
    return np.concatenate([errors, _DECAY * (parameters - start)])


def _jacobian(parameters: Floats, x: Floats, share: Floats, start: Floats) -> Floats:
    centers, slopes, weights = (part[:, None] for part in _unpack(parameters))
    inputs = slopes * (x - centers)
    hidden = expit(inputs)
    terms = weights * hidden
    output = expit(terms.sum(axis=0) + parameters[-1])
    rises = terms * (1 - hidden)
    of_logit = np.vstack([-slopes * rises, inputs * rises, terms, np.ones(len(x))])
    return np.hstack([of_logit * (output * (1 - output)), _DECAY * np.eye(len(start))])
