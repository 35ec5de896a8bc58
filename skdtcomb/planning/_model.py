"""Studies that develop a model."""

import math

import numpy as np
from scipy.special import entr, expit, logit, ndtri

from .._validation import check_number
from ._size import SampleSize, check_share, round_up

# Riley's margins: for the optimism of Nagelkerke's R², and for the mean risk.
_MARGIN = 0.05


def model_sample_size(
    n_parameters: int,
    *,
    prevalence: float,
    auc: float | None = None,
    r2: float | None = None,
    shrinkage: float = 0.9,
) -> SampleSize:
    """Plan a study that develops a logistic model, by Riley's three criteria.

    The slopes should need little shrinkage, Nagelkerke's R² should be at most 0.05
    too hopeful, and the mean risk should be known to within 0.05.

    Parameters
    ----------
    n_parameters : int
        The slopes of every candidate term, whether or not it is kept in the end.
    prevalence : float
        The share of cases among those who are enrolled.
    auc : float, default=None
        The AUC that the model is expected to have on new patients.
    r2 : float, default=None
        Its Cox-Snell R², in place of `auc`.
    shrinkage : float, default=0.9
        The calibration slope that is aimed for.

    Returns
    -------
    SampleSize
        The number to enrol by each criterion and by all, and the cases and controls
        that are expected among them.

    References
    ----------
    Riley et al. (2019), Statistics in Medicine 38, 1276-1296.

    Riley, Van Calster and Collins (2021), Statistics in Medicine 40, 859-864.

    Examples
    --------
    >>> from skdtcomb.planning import model_sample_size
    >>> plan = model_sample_size(10, prevalence=0.2, auc=0.8)
    >>> plan.n_total, plan.n_cases
    (441, 89)
    """
    check_number("n_parameters", n_parameters, 1, integer=True)
    prevalence = check_share("prevalence", prevalence)
    shrinkage = check_share("shrinkage", shrinkage)
    if (auc is None) == (r2 is None):
        raise ValueError("Pass either the auc or the r2 that the model should have.")
    highest = -math.expm1(-2 * _entropy(prevalence))
    if auc is not None:
        r2 = _cox_snell(check_number("auc", auc, 0.501, 1, strict=True), prevalence)
    r2 = check_share("r2", r2)
    if r2 >= min(highest, shrinkage):
        raise ValueError(
            f"The Cox-Snell R² is {r2:.3g}, but must lie below shrinkage and below "
            f"{highest:.3g}, the most that this prevalence allows. Multiply "
            "Nagelkerke's R² by that figure."
        )

    def size_for(slope: float) -> int:
        return round_up(n_parameters / ((slope - 1) * math.log1p(-r2 / slope)))

    criteria = {
        "shrinkage": size_for(shrinkage),
        "optimism": size_for(r2 / (r2 + _MARGIN * highest)),
        "mean_risk": round_up((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence)),
    }
    total = max(criteria.values())
    cases = round_up(total * prevalence)
    return SampleSize(cases, total - cases, total, auc=auc, criteria=criteria, r2=r2)


def _entropy(risk: float | np.ndarray) -> np.ndarray:
    return entr(risk) + entr(1 - risk)


def _cox_snell(auc: float, prevalence: float) -> float:
    """Return the R² of a score that is normal in each class, with equal variances."""
    gap = math.sqrt(2) * ndtri(auc)
    nodes, weights = np.polynomial.hermite_e.hermegauss(96)
    scores = nodes + np.array([[gap], [0]])
    left = _entropy(expit(logit(prevalence) + gap * (scores - gap / 2))) @ weights
    loss = left @ [prevalence, 1 - prevalence] / weights.sum()
    return -math.expm1(2 * (loss - _entropy(prevalence)))
