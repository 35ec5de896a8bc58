"""Observed against predicted risk."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._evaluation import apply_model, calibration_table, check_fitted, known_rows
from .._numerics import Bools, Floats, Ints
from .._public import public
from .._validation import check_number
from ..metrics import Calibration, check_sample, warn_of_reversed_risks
from . import _style


@public("skdtcomb.plot")
@dataclass(eq=False, repr=False)
class CalibrationCurveDisplay(_style.Display):
    """The share of cases against predicted risk: a smooth curve, and groups of rows.

    Attributes
    ----------
    table : DataFrame
        For each group its size n, the mean `predicted` probability, and the `observed`
        share of cases from `low` to `high`.
    curve : DataFrame or None
        A result of `metrics.smooth_calibration_curve`.
    figure_, ax_ : matplotlib Figure and Axes
        Where it was last drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skdtcomb import LogisticCombiner
    >>> from skdtcomb.plot import CalibrationCurveDisplay
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = LogisticCombiner(pos_label=0).fit(X[::2, :2], y[::2])
    >>> display = CalibrationCurveDisplay.from_estimator(model, X[1::2, :2], y[1::2])
    >>> len(display.table)
    10
    """

    table: pd.DataFrame
    curve: pd.DataFrame | None = None

    _size = (4.8, 4.8)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        pos_label: Any = None,
        n_bins: int = 10,
        confidence_level: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Draw the calibration of a fitted classifier that has `predict_proba`.

        Parameters
        ----------
        estimator : classifier
            A fitted classifier, pipeline or search.
        X : array-like of shape (n_samples, n_markers)
            Marker values. On the training rows the figure is optimistic.
        y : array-like of shape (n_samples,)
            Labels of two classes.
        pos_label : label, default=None
            The diseased class, unless the estimator names it or the labels are
            booleans, {0, 1} or {-1, 1}.
        n_bins : int, default=10
            The most groups of equal size. Each has at least 20 rows.
        confidence_level : float, default=0.95
            The level of the intervals and of the band.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        CalibrationCurveDisplay
            The drawn display.
        """
        cohort = check_fitted(estimator, X, y, pos_label)
        if (risk := apply_model(estimator, cohort).probability) is None:
            raise ValueError(
                f"{type(estimator).__name__} gives no probabilities to calibrate. Use "
                "a probability model, such as LogisticCombiner."
            )
        rows, weights = known_rows(cohort)
        positive = cohort.positive[rows]
        return cls._of(positive, risk[rows], confidence_level, n_bins, weights).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_proba: Any,
        *,
        pos_label: Any = None,
        n_bins: int = 10,
        confidence_level: float = 0.95,
        ax: Any = None,
    ) -> Self:
        """Draw the calibration of any probabilities.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            Labels of two classes.
        y_proba : array-like of shape (n_samples,)
            Probabilities of `pos_label`.
        pos_label : label, default=None
            The diseased class, unless the labels are booleans, {0, 1} or {-1, 1}.
        n_bins : int, default=10
            The most groups of equal size. Each has at least 20 rows.
        confidence_level : float, default=0.95
            The level of the intervals and of the band.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        CalibrationCurveDisplay
            The drawn display.
        """
        sample = check_sample(y_true, {"y_proba": y_proba}, pos_label, None, None)
        (risk,) = sample.columns
        for extreme in risk.min(), risk.max():
            check_number("Each value of y_proba", float(extreme), 0, 1)
        warn_of_reversed_risks(sample, sample.counts("higher")[0].auc())
        return cls._of(sample.positive, risk, confidence_level, n_bins).plot(ax)

    @classmethod
    def _of(
        cls,
        positive: Bools,
        risk: Floats,
        level: float,
        n_bins: int = 10,
        weights: Floats | None = None,
        units: Ints | None = None,
    ) -> Self:
        table = calibration_table(positive, risk, level, n_bins, weights)
        if units is not None and np.bincount(units).max() > 1:
            table = table.assign(low=np.nan, high=np.nan)  # they take rows for patients
        elif weights is not None:
            units = np.arange(len(risk))
        return cls(table, Calibration(positive, risk, weights, units).curve(level))

    def _draw(self, ax: Any) -> None:
        table, curve, entries = self.table, self.curve, []
        _style.unit_square(ax, "Predicted probability", "Observed share of cases")
        top = table[["predicted", "observed", "high"]].max(axis=None)
        color = _style.BLUE
        if curve is not None:
            line = _style.draw_series(ax, curve.predicted, curve.observed, "Smoothed")
            entries, color = [(line, "Smoothed (lowess)")], line.get_color()
            if curve.low.notna().any():
                limits = curve.predicted, curve.low, curve.high
                band = ax.fill_between(*limits, color=color, alpha=0.15, linewidth=0)
                entries.append((band, "Pointwise band"))
        (dots,) = ax.plot(table.predicted, table.observed, "o", color=color, ms=4)
        ax.vlines(table.predicted, table.low, table.high, color, linewidth=0.8)
        if top < 1 / 3:  # the risks of a rare disease would fill one corner
            ends = -0.03 * top, 1.5 * top
            ax.set(xlim=ends, ylim=ends)
        _style.add_legend(ax, [*entries, (dots, "Groups of like risk")], columns=2)
