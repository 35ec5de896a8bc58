"""Decision curves."""

from typing import Any

import numpy as np
import pandas as pd

from .._numerics import lowest_equal
from .._validation import check_vector
from ._intervals import check_prevalence
from ._sample import check_sample, warn_of_reversed_risks


def net_benefit(
    y_true: Any,
    y_score: Any,
    thresholds: Any = None,
    *,
    pos_label: Any = None,
    prevalence: float | None = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Compute the net benefit of treating those whose risk reaches each threshold.

    At a threshold t it is (TP - FP * t / (1 - t)) / n.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        Predicted probabilities of `pos_label`, or booleans for a fixed test.
    thresholds : float or array-like, default=None
        Risks in [0, 1) at which treatment is worth it. None means 0.01 to 0.99.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    prevalence : float, default=None
        The population's, if the sample's differs. `y_score` is not adjusted, so it
        must hold risks in that population.
    sample_weight : array-like of shape (n_samples,), default=None
        Integer weights equal repeated rows.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack a label, a score or a weight.

    Returns
    -------
    DataFrame
        The columns threshold, net_benefit, treat_all and treat_none. ``attrs`` holds
        n_omitted.

    References
    ----------
    Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating
    prediction models. *Medical Decision Making* 26, 565-574.

    Examples
    --------
    >>> from skdtcomb.metrics import net_benefit
    >>> net_benefit([0, 0, 1, 1], [0.1, 0.3, 0.4, 0.8], [0.2, 0.5])
       threshold  net_benefit  treat_all  treat_none
    0        0.2       0.4375      0.375         0.0
    1        0.5       0.2500      0.000         0.0
    """
    thresholds = np.arange(1, 100) / 100 if thresholds is None else thresholds
    thresholds = check_vector("thresholds", np.atleast_1d(thresholds))
    if (outside := (thresholds < 0) | (thresholds >= 1)).any():
        raise ValueError(
            f"thresholds must lie in [0, 1); got {thresholds[outside][0]}."
        )
    sample = check_sample(
        y_true, {"y_score": y_score}, pos_label, sample_weight, nan_policy
    )
    counts, _ = sample.counts("higher")
    lowest, highest = counts.cutoffs[[0, -1]]
    if lowest < 0 or highest > 1:
        raise ValueError(
            f"y_score must hold probabilities, but spans {lowest:g} to {highest:g}. "
            "Use predict_proba, or booleans for the result of a fixed test."
        )
    warn_of_reversed_risks(sample, counts.auc())
    n1, n0 = counts.n_positive, counts.n_negative
    p = check_prevalence(prevalence) or n1 / (n1 + n0)
    places = counts.cutoffs.searchsorted(thresholds * lowest_equal(1.0))
    found = np.append(counts.tp, 0)[places] / n1
    alarmed = np.append(counts.fp, 0)[places] / n0
    harm = (1 - p) * thresholds / (1 - thresholds)
    table = pd.DataFrame(
        {
            "threshold": thresholds,
            "net_benefit": p * found - harm * alarmed,
            "treat_all": p - harm,
            "treat_none": 0.0,
        }
    )
    table.attrs["n_omitted"] = sample.n_omitted
    return table
