"""A smooth estimate of how the two classes share each value of one score.

The log likelihood ratio is a line plus bumps with a normal prior. It is fitted on two
scales and under three priors, and the six risks are averaged by their evidence
in Laplace's approximation. Every value keeps its subjects, so ties and a pile at a
detection limit stay where they are.
"""

import numpy as np
from scipy.special import expit, log_expit, ndtr, ndtri

from .arrays import Floats
from .ranks import weight_at

# The bumps' heights and widths, from an almost straight curve to one with a shoulder.
_PRIOR_SDS = np.array([0.15, 0.6, 2.5])
_WIDTHS = np.array([1.4, 1.3, 0.8])
# Of the intercept and the slope: enough to keep them finite under separation.
_LINE_PRECISIONS = [0.01, 0.05]
_REACH = 2.4  # of the bumps' centres, in standard deviations
_BIN_EDGES = ndtr(np.linspace(-3.5, 3.5, 120))
_MAX_STEPS = 50


def smooth_shares(
    values: Floats, cases: Floats, controls: Floats, size: float
) -> tuple[Floats, Floats]:
    """Smooth the share of each class at or above each of some ascending values.

    `size` is the harmonic mean of the numbers of cases and of controls.
    """
    below = 1 - (cases + controls) / 2
    weight = weight_at(cases + controls) / 2
    place = below + weight / 2
    # Neighbours are pooled, so that the fit takes the same time for any sample.
    starts = np.arange(len(values))
    if len(values) > len(_BIN_EDGES):
        found = place.searchsorted(_BIN_EDGES)
        starts = np.unique(np.concatenate([[0], found - 1, found]).clip(0, starts[-1]))
    in_bin = weight_at(cases[starts]), weight_at(controls[starts])
    pooled = (in_bin[0] + in_bin[1]) / 2
    centers = below[starts] + pooled / 2
    size_of_values = max(-values[0], values[-1]) or 1.0  # so that nothing overflows
    scales = _scales(
        np.interp(centers, place, values / size_of_values), centers, pooled
    )
    risk = _mean_risk(scales, size * in_bin[0], size * in_bin[1])
    risk = np.interp(place, centers, risk)
    return _at_or_above(weight * risk), _at_or_above(weight * (1 - risk))


def _at_or_above(weight: Floats) -> Floats:
    total = weight[::-1].cumsum()[::-1]
    return total / total[0]


def _scales(values: Floats, places: Floats, weight: Floats) -> Floats:
    """Return normal scores, which suit any skew, and values, which keep distances."""
    low, middle, high = np.interp([0.25, 0.5, 0.75], places, values)
    # Logarithmic far from the middle, so that no outlier sets the scale.
    own = np.arcsinh((values - middle) / (3 * (high - low) or 1.0))
    own -= weight @ own
    normal = ndtri(places.clip(1e-12, 1 - 1e-12))
    return np.array([normal, own / (np.sqrt(weight @ own**2) or 1.0)])


def _mean_risk(scales: Floats, cases: Floats, controls: Floats) -> Floats:
    total = cases + controls
    # More subjects show finer detail.
    widths = _WIDTHS * np.clip((100 / total.sum()) ** 0.15, 0.25, 1)
    centers = np.linspace(-_REACH, _REACH, round(2 * _REACH / widths.min()) + 1)
    width = np.tile(widths, len(scales))[:, None, None]
    x = scales.repeat(len(_PRIOR_SDS), axis=0)[:, None]
    bumps = np.exp(-0.5 * ((x - centers[:, None]) / width) ** 2)
    design = np.concatenate([np.ones_like(x), x, bumps], axis=1)
    precision = np.empty(design.shape[:2])
    precision[:, :2] = _LINE_PRECISIONS
    precision[:, 2:] = np.tile(_PRIOR_SDS**-2, len(scales))[:, None]
    penalty = precision[:, None] * np.eye(len(centers) + 2)
    # Newton's method on all six at once. Apart, the calls would cost six times as much.
    coef, logit = np.zeros(precision.shape), np.zeros((len(x), len(total)))
    for _ in range(_MAX_STEPS):
        risk = expit(logit)
        hessian = (design * (total * risk * (1 - risk))[:, None]) @ design.swapaxes(
            1, 2
        )
        hessian += penalty
        slope = design @ (cases - total * risk)[..., None]
        step = np.linalg.solve(hessian, slope - (precision * coef)[..., None])[..., 0]
        coef += step
        logit = (coef[:, None] @ design)[:, 0]
        if np.abs(step).max() < 0.01:
            break
    evidence = log_expit(logit) @ total - logit @ controls
    evidence += (np.log(precision) - precision * coef**2).sum(axis=1) / 2
    evidence -= np.linalg.slogdet(hessian)[1] / 2
    belief = np.exp(evidence - evidence.max())
    return belief @ expit(logit) / belief.sum()
