"""The coefficient table of a logistic model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from .._numerics import Floats, Ints
from .._numerics.glm import Estimates, Likelihood
from ..metrics import confidence_limits, tail_pvalue


def wald_table(
    estimates: Estimates, names: Sequence[str], tail: float, degrees: float = np.inf
) -> pd.DataFrame:
    """Tabulate the limits and tests that follow from the standard errors alone."""
    coef, errors = estimates
    errors = np.where(np.isfinite(errors), errors, np.nan)
    limits = [
        confidence_limits(*each, degrees, tail)
        for each in zip(coef, errors, strict=True)
    ]
    z = coef / errors
    pvalues = [tail_pvalue(each, degrees, "two-sided") for each in z]
    note = "Limits and tests are Wald's."
    return _table(estimates, names, np.array(limits), z**2, pvalues, "Wald", note)


def cluster_table(
    fit: Likelihood, names: Sequence[str], tail: float, clusters: Ints
) -> pd.DataFrame:
    """Tabulate them for rows that come in clusters, where no likelihood ratio holds."""
    estimates = fit.estimates._replace(errors=fit.cluster_errors(clusters))
    table = wald_table(estimates, names, tail, max(int(clusters.max()), 1))
    table.attrs["note"] += " Standard errors allow for groups and weights."
    return table


def likelihood_table(
    fit: Likelihood, names: Sequence[str], tail: float
) -> pd.DataFrame:
    """Tabulate profile limits and likelihood-ratio tests."""
    errors, z = fit.estimates.errors, -float(ndtri(tail))
    limits, statistics = np.full((len(errors), 2), np.nan), np.full(len(errors), np.nan)
    for j in np.flatnonzero(np.isfinite(errors)).tolist():
        limits[j] = fit.limits(j, z)
    # A term that separates the classes can still be tested.
    for j in np.flatnonzero(~np.isnan(errors)).tolist():
        statistics[j] = fit.ratio_statistic(j)
    kind = "likelihood with Firth's penalty" if fit.penalty else "likelihood"
    note = f"Limits are profiles of the {kind}, and p is its ratio test."
    pvalues = chdtrc(1, statistics)
    return _table(
        fit.estimates, names, limits, statistics, pvalues, "likelihood ratio", note
    )


def _table(
    estimates: Estimates,
    names: Sequence[str],
    limits: Floats,
    statistics: Floats,
    pvalues: Sequence[float],
    test: str,
    note: str,
) -> pd.DataFrame:
    coef, errors = estimates
    known = np.isfinite(errors)
    with np.errstate(over="ignore"):
        odds = np.exp([np.where(known, coef, np.nan), *limits.T])
    odds[:, 0] = np.nan  # the intercept is no ratio
    columns = {
        "coef": coef,
        "standard_error": np.where(known, errors, np.nan),
        "low": limits[:, 0],
        "high": limits[:, 1],
        "odds_ratio": odds[0],
        "odds_ratio_low": odds[1],
        "odds_ratio_high": odds[2],
        "statistic": statistics,
        "pvalue": pvalues,
        "test": test,
    }
    table = pd.DataFrame(columns, pd.Index(["Intercept", *names], name="term"))
    if np.isinf(errors).any():
        note += (
            " The classes separate, so some terms have no finite odds ratio, and their "
            "coefficients are arbitrary; firth=True gives finite ones."
        )
    if np.isnan(errors).any():
        note += " A term that is constant, or follows from the others, has no figures."
    table.attrs["note"] = note
    return table
