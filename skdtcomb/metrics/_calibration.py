"""Whether predicted risks come true."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from .._numerics import Bools, Floats, Ints
from .._numerics.glm import Likelihood, Lowess, estimate_logistic, fit_intercept, lowess
from ._inference import confidence_limits
from ._intervals import Intervals, tail_probability
from ._sample import check_sample, warn_of_reversed_risks

_DRAWS = 1000
_UNDEFINED = np.nan, np.nan


def calibration_statistics(
    y_true: Any,
    y_proba: Any,
    *,
    pos_label: Any = None,
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Say how well risks agree with outcomes, in rows that the model has not seen.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_proba : array-like of shape (n_samples,)
        Predicted probability of `pos_label`.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    confidence_level : float, default=0.95
        The level of the intervals.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Other weights are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row, which is then the unit of the intervals.
    nan_policy : {"raise", "omit"}, default="raise"
        Whether to refuse rows with a missing value, or to drop them.

    Returns
    -------
    DataFrame
        The columns estimate, standard_error, low and high, in these rows:

        - calibration_in_the_large: what to add to each logit. Above 0, risks are
          too low.
        - calibration_slope: what to multiply each logit by. Below 1, risks are too
          extreme.
        - calibration_intercept: the intercept that goes with that slope.
        - observed_over_expected: the cases, over the sum of the risks.
        - ici, e90, emax: the mean (integrated calibration index), 90th percentile and
          largest distance of a risk from `smooth_calibration_curve`. Of these, ici
          has an interval.

        A risk of exactly 0 or 1 has no logit, so the first three come from the other
        rows. ``attrs`` counts such rows in n_certain, those of them that are wrong in
        n_certain_wrong, and the dropped ones in n_omitted.

    See Also
    --------
    smooth_calibration_curve : The observed risk at each predicted one.
    brier_decomposition : The Brier score and its parts.

    References
    ----------
    Van Calster et al. (2016), Journal of Clinical Epidemiology 74, 167-176.

    Austin and Steyerberg (2019), Statistics in Medicine 38, 4051-4065.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.metrics import calibration_statistics
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner().fit(X[::2, :2], y[::2])
    >>> table = calibration_statistics(y[1::2], model.predict_proba(X[1::2, :2])[:, 1])
    >>> table.loc["calibration_slope"].round(2).to_dict()
    {'estimate': 0.61, 'standard_error': 0.08, 'low': 0.46, 'high': 0.76}
    """
    tail = tail_probability(confidence_level)
    risks, n_omitted = _check(
        y_true, y_proba, pos_label, sample_weight, groups, nan_policy
    )
    table = risks.statistics(tail)
    table.attrs["n_omitted"] = n_omitted
    return table


def smooth_calibration_curve(
    y_true: Any,
    y_proba: Any,
    *,
    pos_label: Any = None,
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> pd.DataFrame:
    """Estimate the share of cases at each predicted risk, by lowess.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_proba : array-like of shape (n_samples,)
        Predicted probability of `pos_label`.
    pos_label : label, default=None
        The diseased class. Needed unless the labels are booleans, {0, 1} or {-1, 1}.
    confidence_level : float, default=0.95
        The level of the pointwise limits.
    sample_weight : array-like of shape (n_samples,), default=None
        Whole numbers count subjects. Other weights are sampling weights.
    groups : array-like of shape (n_samples,), default=None
        The patient or cluster of each row, which is then the unit of the limits.
    nan_policy : {"raise", "omit"}, default="raise"
        Whether to refuse rows with a missing value, or to drop them.

    Returns
    -------
    DataFrame
        Up to 128 `predicted` risks, each with the `observed` one from `low` to `high`.
        ``attrs`` holds n_omitted.

    References
    ----------
    Austin and Steyerberg (2014). Graphical assessment of internal and external
    calibration of logistic regression models by using loess smoothers. *Statistics in
    Medicine* 33, 517-535.

    Examples
    --------
    >>> from skdtcomb.metrics import smooth_calibration_curve
    >>> smooth_calibration_curve([0, 0, 1, 0, 1, 1], 3 * [0.2] + 3 * [0.8]).round(2)
       predicted  observed   low  high
    0        0.2      0.33  0.06  0.79
    1        0.8      0.67  0.21  0.94
    """
    tail_probability(confidence_level)
    risks, n_omitted = _check(
        y_true, y_proba, pos_label, sample_weight, groups, nan_policy
    )
    table = risks.curve(confidence_level)
    table.attrs["n_omitted"] = n_omitted
    return table


def _check(
    y_true: Any,
    y_proba: Any,
    pos_label: Any,
    weights: Any,
    groups: Any,
    nan_policy: str,
) -> tuple[Calibration, int]:
    named = {"y_proba": y_proba}
    sample = check_sample(y_true, named, pos_label, weights, nan_policy, groups=groups)
    (risk,) = sample.columns
    if risk.min() < 0 or risk.max() > 1:
        raise ValueError(
            f"y_proba must lie in [0, 1]; it runs from {risk.min():g} to "
            f"{risk.max():g}. Pass a column of predict_proba, not a score."
        )
    warn_of_reversed_risks(sample, sample.counts("higher")[0].auc())
    return Calibration(
        sample.positive, risk, sample.weights, sample.units
    ), sample.n_omitted


class Calibration:
    """Checked risks and outcomes. Without `units`, weights count separate subjects."""

    def __init__(
        self, positive: Bools, risk: Floats, weights: Floats | None, units: Ints | None
    ) -> None:
        weights = np.ones(len(risk)) if weights is None else weights
        kept = weights > 0
        self.positive, self.risk, self.weights = (
            positive[kept],
            risk[kept],
            weights[kept],
        )
        self.units, self.degrees = None, np.inf
        if units is not None:
            self.units = np.unique(units[kept], return_inverse=True)[1]
            self.weights /= self.weights.mean()
            self.degrees = max(int(self.units.max()), 1)

    def statistics(self, tail: float | None) -> pd.DataFrame:
        """Tabulate the measures, with limits unless `tail` is None."""
        inner = (self.risk > 0) & (self.risk < 1)
        rows = np.full((7, 4), np.nan)
        rows[:3, :2], rows[3, :2] = self._recalibration(inner), self._log_ratio()
        gaps = np.abs(self._smooth.at(self.risk) - self.risk)
        ici = float(np.average(gaps, weights=self.weights))
        rows[4:, 0] = ici, _percentile(gaps, self.weights, 0.9), gaps.max()
        if tail is None:
            rows[:, 1] = np.nan
        else:
            for row in rows[:4]:
                row[2:] = confidence_limits(row[0], row[1], self.degrees, tail)
            rows[4, 2:] = self._ici_limits(ici, tail)
        rows[3] = np.exp(rows[3, [0, 0, 2, 3]]) * [1, rows[3, 1], 1, 1]
        names = [
            f"calibration_{name}" for name in ("in_the_large", "slope", "intercept")
        ]
        index = pd.Index(
            [*names, "observed_over_expected", "ici", "e90", "emax"], name="measure"
        )
        table = pd.DataFrame(rows, index, ["estimate", "standard_error", "low", "high"])
        wrong = ~inner & (self.risk != self.positive)
        table.attrs = {
            "n_certain": int((~inner).sum()),
            "n_certain_wrong": int(wrong.sum()),
        }
        return table

    def curve(self, confidence_level: float) -> pd.DataFrame:
        """Tabulate the smooth, with Wilson's limits for the rows that it rests on."""
        smooth = self._smooth
        height = smooth.at(smooth.anchors).clip(0, 1)
        size = 1 / (smooth.matrix**2 @ (self._design_effect / smooth.weights))
        wilson = Intervals("wilson", confidence_level, None)
        _, low, high = wilson.proportion(height * size, (1 - height) * size)
        columns = {"observed": height, "low": low, "high": high}
        return pd.DataFrame({"predicted": smooth.anchors, **columns})

    @cached_property
    def _smooth(self) -> Lowess:
        return lowess(self.risk, self.positive.astype(np.float64), self.weights)

    @cached_property
    def _design_effect(self) -> float:
        """The variance of the mean residual, over that for separate subjects."""
        residual = self.positive - self._smooth.at(self.risk)
        separate = float(self.weights @ residual**2)
        return max(self._variance(residual) / separate, 1) if separate else 1

    def _variance(self, terms: Floats) -> float:
        """Return the variance of the weighted sum of some terms, whose mean is zero."""
        if self.units is None:
            return float(self.weights @ terms**2)
        sums = np.bincount(self.units, self.weights * terms)
        return float(sums @ sums) * (1 + 1 / self.degrees)

    def _recalibration(self, inner: Bools) -> list[tuple[float, float]]:
        """Return the shift, the slope and its intercept, each with its error."""
        positive, weights = self.positive[inner], self.weights[inner]
        if positive.all() or not positive.any():
            return [_UNDEFINED] * 3
        linked = logit(self.risk[inner])
        shift = fit_intercept(linked, positive, weights)
        shifted = expit(linked + shift)
        information = weights @ (shifted * (1 - shifted))
        coef, errors = estimate_logistic(linked[:, None], positive, weights)
        variance = information
        if self.units is not None:
            residual = np.zeros(len(inner))
            residual[inner] = positive - shifted
            variance = self._variance(residual)
            fit = Likelihood(linked[:, None], positive, weights)
            errors = fit.cluster_errors(self.units[inner])
        line = zip(coef[::-1], errors[::-1], strict=True)
        in_the_large = shift, np.sqrt(variance) / information
        return [
            in_the_large,
            *(line if np.isfinite(errors).all() else [_UNDEFINED] * 2),
        ]

    def _log_ratio(self) -> tuple[float, float]:
        observed, expected = self.weights @ self.positive, self.weights @ self.risk
        if not expected:
            return _UNDEFINED
        variance = self._variance(self.positive - observed / expected * self.risk)
        return float(np.log(observed / expected)), float(np.sqrt(variance) / observed)

    def _ici_limits(self, ici: float, tail: float) -> tuple[float, float]:
        """Find how large the gaps that were seen could be, and still give this ICI.

        Noise alone gives an ICI above zero, so a bootstrap interval would never cover
        a well calibrated model. This one scales the gaps, and adds the smooth's noise.
        """
        smooth = self._smooth
        # Each cell's weight goes to the anchors beside it.
        places = np.interp(smooth.x, smooth.anchors, np.arange(len(smooth.anchors)))
        nearest = places.round().astype(np.intp)
        share = np.bincount(nearest, smooth.weights) / smooth.weights.sum()
        prior = 1 / (smooth.weights.sum() + 2)
        chance = smooth.at(smooth.x).clip(prior, 1 - prior)
        spread = np.sqrt(self._design_effect * chance * (1 - chance) / smooth.weights)
        factor = smooth.matrix * spread
        # The noise of so wide a smoother lies in a few directions.
        squares, shapes = np.linalg.eigh(factor @ factor.T)
        shapes = shapes[:, -12:] * np.sqrt(squares[-12:].clip(0))
        draws = np.random.default_rng(0).standard_normal((_DRAWS, shapes.shape[1]))
        noise = (draws @ shapes.T).astype(np.float32)
        gap = smooth.at(smooth.anchors) - smooth.anchors
        shape = gap / size if (size := share @ np.abs(gap)) else np.ones(len(gap))
        shape, share = shape.astype(np.float32), share.astype(np.float32)
        # An ICI differs from the truth by at most the mean size of the noise.
        sizes = np.abs(noise) @ share
        # An ICI below that of noise alone is luck, and must not lower the upper limit.
        plausible, reach = max(ici, float(np.median(sizes))), float(sizes.max())
        truths = np.linspace(
            max(ici - reach, 0), plausible + reach, 12, dtype=np.float32
        )
        seen = [np.abs(noise + truth * shape) @ share for truth in truths]
        least, most = np.maximum.accumulate(
            np.quantile(seen, [tail, 1 - tail], axis=1), 1
        )
        low, high = np.interp(ici, most, truths), np.interp(plausible, least, truths)
        # Smoothing flattens the curve, by about as much as smoothing it again does.
        flattened = smooth.matrix @ smooth.at(smooth.x) - smooth.at(smooth.anchors)
        bias = float(share @ np.abs(flattened))
        return min(max(float(low) - bias, 0), ici), min(max(float(high) + bias, ici), 1)


def _percentile(values: Floats, weights: Floats, share: float) -> float:
    """Interpolate as R and NumPy do, with each value repeated by its weight."""
    order = values.argsort()
    running = weights[order].cumsum()
    below, rest = divmod(share * (running[-1] - 1), 1)
    pair = running.searchsorted([below, below + 1], "right").clip(max=len(values) - 1)
    return float(values[order[pair]] @ [1 - rest, rest])
