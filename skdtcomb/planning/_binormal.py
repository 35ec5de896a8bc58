"""Variances of AUCs, times the number of cases, for scores that are normal by class."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri


class Binormal(NamedTuple):
    """A ROC curve: its area, and the controls' standard deviation over the cases'."""

    auc: float
    sd_ratio: float


def rating_variance(auc: float, controls_per_case: float) -> float:
    """Return Obuchowski's variance of one AUC, which leaves room for ratings."""
    squared = (1.414 * ndtri(auc)) ** 2
    spread = 5 * squared + 8 + (squared + 8) / controls_per_case
    return 0.0099 * math.exp(-squared / 2) * spread


def delong_covariance(
    first: Binormal,
    second: Binormal,
    correlation: tuple[float, float],
    controls_per_case: float,
) -> float:
    """Return the covariance that DeLong's method estimates.

    `correlation` is that of the two scores among controls, and among cases.
    """
    ratios = first.sd_ratio * second.sd_ratio
    scale = math.hypot(1, first.sd_ratio) * math.hypot(1, second.sd_ratio)
    h, k = ndtri([first.auc, second.auc])
    # Two case-control pairs are correlated through the subject that they share.
    by_case = _orthant_covariance(h, k, correlation[1] / scale)
    by_control = _orthant_covariance(h, k, correlation[0] * ratios / scale)
    return by_case + by_control / controls_per_case


def _orthant_covariance(h: float, k: float, rho: float) -> float:
    """Return P(U < h, V < k) - P(U < h) P(V < k), by Plackett's identity."""
    nodes, weights = np.polynomial.legendre.leggauss(32)
    angles = (nodes + 1) / 2 * math.asin(rho)
    exponent = (h * h + k * k - 2 * h * k * np.sin(angles)) / (2 * np.cos(angles) ** 2)
    return float(weights @ np.exp(-exponent)) * math.asin(rho) / (4 * math.pi)


def obuchowski_covariance(
    first: Binormal,
    second: Binormal,
    correlation: tuple[float, float],
    controls_per_case: float,
) -> float:
    """Return Obuchowski and McClish's covariance of two fitted binormal curves."""
    (a1, b1, f1, g1), (a2, b2, f2, g2) = _gradient(first), _gradient(second)
    (rn, ra), ratio = correlation, controls_per_case
    return (
        f1 * f2 * (ra + rn * b1 * b2 / ratio + ra**2 * a1 * a2 / 2)
        + g1 * g2 * b1 * b2 * (rn**2 + ratio * ra**2) / (2 * ratio)
        + (f1 * g2 * a1 * b2 + f2 * g1 * a2 * b1) * ra**2 / 2
    )


def obuchowski_variance(curve: Binormal, controls_per_case: float) -> float:
    """Return their variance of one curve, which omits the cross term for ratings."""
    a, b, f, g = _gradient(curve)
    ratio = controls_per_case
    return f**2 * (1 + b**2 / ratio + a**2 / 2) + (g * b) ** 2 * (1 + 1 / ratio) / 2


def _gradient(curve: Binormal) -> tuple[float, float, float, float]:
    """Return the binormal intercept and slope, and the AUC's derivative in each."""
    z, b = float(ndtri(curve.auc)), curve.sd_ratio
    scale = math.hypot(1, b)
    f = math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / scale
    return z * scale, b, f, -z * b * f / scale
