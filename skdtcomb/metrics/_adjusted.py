"""The AUC among patients who are alike in their covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .._numerics import Floats, make_rng
from .._numerics.ranks import TOLERANCE
from .._public import public
from .._validation import (
    Column,
    as_pandas,
    check_aligned,
    check_number,
    check_option,
    column_names,
    read_column,
    table_columns,
)
from ._covariates import (
    DECIMALS,
    by_regression,
    design_matrix,
    resample_regression,
    within_strata,
)
from ._inference import auc_inference
from ._intervals import check_resamples, tail_probability
from ._result import Result
from ._sample import SIGNS, check_sample, missing_rows
from ._variance import standard_error


@public("skdtcomb.metrics")
@dataclass(frozen=True, repr=False)
class AdjustedAUC(Result):
    """The result of `adjusted_auc`.

    Attributes
    ----------
    auc : float
        The chance that a case outranks a control with the same covariates.
    standard_error : float
        It includes the error of the adjustment.
    low, high : float
        The confidence interval.
    confidence_level : float
        Its level.
    statistic, pvalue : float
        The two-sided score test against 0.5.
    method : str
        The kind of adjustment.
    coefficients : dict or None
        The regression of the score on the covariates among controls.
    sigma : float or None
        The standard deviation of its residuals.
    direction : {"higher", "lower"}
        The scores that point to disease.
    n_omitted : int
        Rows dropped under ``nan_policy="omit"``.

    Examples
    --------
    >>> from skdtcomb.metrics import adjusted_auc
    >>> y, centre = [0, 0, 0, 1] * 2, ["A"] * 4 + ["B"] * 4
    >>> result = adjusted_auc(y, [1, 2, 3, 4, 11, 12, 13, 14], centre)
    >>> result.auc, result.cutoffs(["A", "B"], specificity=0.9).round(3)
    (1.0, array([ 3., 13.]))
    """

    auc: float
    standard_error: float
    low: float
    high: float
    confidence_level: float
    statistic: float
    pvalue: float
    method: str
    direction: str
    coefficients: dict[str, float] | None = None
    sigma: float | None = None
    n_omitted: int = 0
    _state: Any = field(default=None, repr=False, compare=False)

    def cutoffs(self, covariates: Any, specificity: float = 0.9) -> Floats:
        """Give each patient the cut-off that has this specificity at their covariates.

        Parameters
        ----------
        covariates : array-like of shape (n_patients,) or (n_patients, n_covariates)
            The same columns as in `adjusted_auc`.
        specificity : float, default=0.9
            The share of such controls who are to be negative.

        Returns
        -------
        ndarray of shape (n_patients,)
            A score at or past it is positive. It lies just past the last control who
            is to be negative.
        """
        columns, fit, _ = self._state
        table = _as_covariates(covariates)
        names, given = [column.name for column in columns], column_names(table)
        if given != names and given != column_names(np.empty((1, len(names)))):
            if not set(names) <= set(given):
                raise ValueError(f"covariates needs the columns {names}; got {given}.")
            table = table[names]
        values = [c.read(v) for c, v in zip(columns, table_columns(table), strict=True)]
        missing_rows(_named(columns, values), None)
        if fit.strata is None:
            expected = design_matrix(columns, values).to_numpy() @ fit.coef.to_numpy()
            return SIGNS[self.direction] * (expected + self._margins(specificity)[0])
        margins = self._margins(specificity)
        found = margins.reindex(pd.MultiIndex.from_arrays(values)).to_numpy()
        if (unseen := np.isnan(found)).any():
            raise ValueError(
                f"No control has the covariates of row {unseen.argmax()}, so it has no "
                "cut-off. Use wider strata, or method='empirical'."
            )
        return SIGNS[self.direction] * found

    def sensitivity(self, specificity: float = 0.9) -> float:
        """Return the share of the sample's cases that reach their own cut-offs.

        Parameters
        ----------
        specificity : float, default=0.9
            As in `cutoffs`.

        Returns
        -------
        float
            A point of the covariate-adjusted ROC curve.
        """
        _, fit, positive = self._state
        margins = self._margins(specificity)
        own = margins[0] if fit.strata is None else margins[fit.strata[positive]]
        return float(np.mean(fit.residuals[positive] >= np.asarray(own)))

    def _margins(self, specificity: float) -> pd.Series:
        """Return the lowest positive residual of each stratum, or the only one."""
        _, fit, positive = self._state
        level = check_number("specificity", specificity, 0, 1, strict=True)
        if self.method == "normal":
            return pd.Series([fit.sigma * ndtri(level)])

        def margin(residuals: Any) -> float:
            last = np.quantile(residuals, level - TOLERANCE, method="inverted_cdf")
            return float(last + fit.sigma * 10**-DECIMALS + abs(last) * 1e-11)

        if fit.strata is None:
            return pd.Series([margin(fit.residuals[~positive])])
        controls = pd.Series(fit.residuals, fit.strata)[~positive]
        margins = controls.groupby(controls.index).agg(margin)
        return margins.set_axis(pd.MultiIndex.from_tuples(margins.index))


def adjusted_auc(
    y_true: Any,
    y_score: Any,
    covariates: Any,
    *,
    method: str = "empirical",
    pos_label: Any = None,
    direction: str | None = None,
    interval: str = "score",
    confidence_level: float = 0.95,
    n_resamples: int = 1000,
    random_state: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> AdjustedAUC:
    """Estimate the AUC with each case compared to controls of the same covariates.

    A marker that merely rises with age has a high AUC if the cases are older. Its
    adjusted AUC [1]_ is 0.5.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        A marker, or a model's score on rows that it was not fitted to.
    covariates : array-like of shape (n_samples,) or (n_samples, n_covariates)
        Numbers enter the regression as straight lines. Text and categories get a term
        for each level, so give numbered centres the type "category".
    method : {"empirical", "normal", "stratified"}, default="empirical"
        The first two regress the score on the covariates among controls, and place
        each case's residual among the controls' or on a normal curve. They assume that
        covariates only shift the score, so take the logarithm of a skewed marker.
        "stratified" compares within each combination of values, and assumes nothing.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}, default=None
        The scores that point to disease. None is "higher", with a warning if the
        adjusted AUC is clearly below 0.5.
    interval : {"score", "bootstrap"}, default="score"
        "score" is shaped as that of `delong_auc`. "bootstrap" is ROCnReg's percentile
        interval, for a regression without `groups`. It is too narrow with few cases.
    confidence_level : float, default=0.95
        The level of the interval.
    n_resamples : int, default=1000
        For "bootstrap".
    random_state : int, Generator or None, default=None
        For "bootstrap".
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row.
    nan_policy : {"raise", "omit"}, default="raise"
        "omit" drops the rows that lack any value.

    Returns
    -------
    AdjustedAUC
        The AUC with its interval. Its `cutoffs` gives covariate-specific cut-offs.

    References
    ----------
    .. [1] Janes and Pepe (2009). Biometrika 96, 371-382.

    Examples
    --------
    >>> from skdtcomb.datasets import make_laboratory_table
    >>> from skdtcomb.metrics import adjusted_auc
    >>> X, y = make_laboratory_table(numeric=True, random_state=0)
    >>> result = adjusted_auc(y, X["albumin"], X["age"], direction="lower")
    >>> print(f"{result.auc:.2f} ({result.low:.2f} to {result.high:.2f})")
    0.70 (0.63 to 0.75)
    """
    method = check_option("method", method, ["empirical", "normal", "stratified"])
    interval = check_option("interval", interval, ["score", "bootstrap"])
    if interval == "bootstrap" and (method == "stratified" or groups is not None):
        raise ValueError(
            "interval='bootstrap' takes neither strata nor groups. Use the default "
            "interval."
        )
    way = "higher" if direction is None else check_option("direction", direction, SIGNS)
    tail, table = tail_probability(confidence_level), _as_covariates(covariates)
    check_aligned(y_true=y_true, y_score=y_score, covariates=as_pandas(covariates))
    values, columns = zip(
        *map(read_column, table_columns(table), column_names(table), strict=True),
        strict=True,
    )
    named = {"y_score": y_score} | _named(columns, values)
    sample = check_sample(y_true, named, pos_label, None, nan_policy, groups=groups)
    score, *kept = sample.columns
    score, positive = SIGNS[way] * score, sample.positive
    if method == "stratified":
        fit = within_strata(score, positive, pd.MultiIndex.from_arrays(kept))
    else:
        design = design_matrix(columns, kept)
        fit = by_regression(score, positive, design, method)
    auc, error = sample.mean_of_cases(fit.placed), standard_error(sample, fit.terms)
    sample.settle(direction, auc)
    inference = auc_inference(auc, error, sample.sizes(), tail)
    if interval == "bootstrap":
        draws = check_resamples(n_resamples), make_rng(random_state)
        areas = resample_regression(fit, positive, design, method, *draws)
        low, high = np.quantile(areas, [tail, 1 - tail]).tolist()
        inference = inference._replace(low=low, high=high)
    return AdjustedAUC(
        auc=auc,
        standard_error=error,
        confidence_level=confidence_level,
        method=method,
        direction=way,
        coefficients=None if fit.coef is None else (SIGNS[way] * fit.coef).to_dict(),
        sigma=None if fit.coef is None else fit.sigma,
        n_omitted=sample.n_omitted,
        _state=(columns, fit, positive),
        **inference._asdict(),
    )


def _as_covariates(covariates: Any) -> Any:
    table = as_pandas(covariates)
    if isinstance(table, str):
        raise ValueError(f"covariates is {table!r}. Pass the column, not its name.")
    table = pd.DataFrame(table)
    if not table.shape[1] or not table.columns.is_unique:
        raise ValueError("covariates needs one column or more, with different names.")
    return table


def _named(columns: Sequence[Column], values: Sequence[Floats]) -> dict[str, Floats]:
    return {f"Covariate {c.name!r}": v for c, v in zip(columns, values, strict=True)}
